"""Adds what is new to a day's file, and leaves all else in it as it is."""

import contextlib
import posixpath
from collections import defaultdict
from datetime import date
from typing import Any, NamedTuple

from msgspec import structs

from reconcile.changes.diff import differences
from reconcile.sources import day_revisions, day_rows
from reconcile.sources.day_lines import SPEECH, Line
from reconcile.sources.day_receipts import Receipt, pair, receipt_for, text_hash
from reconcile.sources.poll import Poll
from reconcile.vault.edit import CannotEdit, set_properties
from reconcile.vault.encoding import decode, printable
from reconcile.vault.letter_case import spellings_in
from reconcile.vault.note import parse, split_lines


class Updated(NamedTuple):
    """A day's file, and the receipts that go with it."""

    data: bytes
    receipts: list[Receipt]


def path_of(poll: Poll, day: date) -> str:
    """As the vault spells it."""
    return spellings_in(poll.workspace).of(posixpath.join(poll.folder, f"{day}.md"))


def rows_in(data: bytes) -> list[str]:
    """The text of a file's rows, below its properties."""
    return list(map(_text_of, split_lines(parse(decode(data).text).body)))


def updated(
    data: bytes, lines: list[Line], properties: dict[str, Any], receipts: list[Receipt]
) -> Updated:
    """`data` is empty if there is no file."""
    saved = decode(data)
    note = parse(saved.text)
    paired, left_over = pair(lines, receipts)
    rows = _with_headings_renewed(split_lines(note.body), lines, paired)

    speech = {
        place: line
        for place, line in enumerate(lines)
        if line.level == SPEECH and place not in paired
    }
    headings_left = [receipt for receipt in left_over if receipt.level != SPEECH]
    speech_left = [receipt for receipt in left_over if receipt.level == SPEECH]
    news, speech_left = day_revisions.unwritten(speech, speech_left)
    pieces, written, added = _pieces(lines, dict.fromkeys(paired, "") | news)
    if len(written) < len(pieces):
        written |= day_rows.held(pieces, list(map(_text_of, rows)), written | added)

    additions = _additions(rows, pieces, written)
    body = _with_additions(rows, additions, saved.newline)
    if body != note.body:
        header = saved.text.removesuffix(note.body)
        if header and not header.endswith(("\n", "\r")):
            header += saved.newline
        data = saved.encode(header + body)
        # The lines matter more than frontmatter that someone has broken.
        with contextlib.suppress(CannotEdit):
            data = set_properties(data, properties)
    return Updated(data, [*headings_left, *speech_left, *map(receipt_for, lines)])


def _pieces(lines: list[Line], news: dict[int, str]) -> tuple[list[Line], set[int], set[int]]:
    """The lines, each followed by its new words; the places of the written; those of new words."""
    pieces: list[Line] = []
    written = set()
    added = set()
    for place, line in enumerate(lines):
        if place in news:
            written.add(len(pieces))
        pieces.append(line)
        if news.get(place):
            added.add(len(pieces))
            pieces.append(structs.replace(line, text=news[place]))
    return pieces, written, added


def _text_of(row: str) -> str:
    return printable(row.rstrip())


def _with_headings_renewed(
    rows: list[str], lines: list[Line], paired: dict[int, Receipt]
) -> list[str]:
    """A heading follows a new title or star, unless someone has edited it."""
    hashes = [text_hash(_text_of(row)) if row.startswith("#") else "" for row in rows]
    renewed = list(rows)
    for place, receipt in sorted(paired.items()):
        if lines[place].level == SPEECH or receipt.text not in hashes:
            continue
        number = hashes.index(receipt.text)
        hashes[number] = ""  # the next heading with that text has a row of its own
        row = rows[number]
        renewed[number] = lines[place].written + row[len(row.rstrip()) :]
    return renewed


def _additions(rows: list[str], lines: list[Line], written: set[int]) -> dict[int, list[str]]:
    """The new rows, by the number of the row before which they go.

    That is the row of the next line that the file still has. So a recording that comes late stands
    in its place, and what someone has typed stays below the line that it is about.
    """
    row_of = _rows_of(rows, lines, sorted(written))
    found = set(row_of.values())
    additions: dict[int, list[str]] = defaultdict(list)
    pending: list[str] = []
    has_passed_heading = False
    for place, line in enumerate(lines):
        if place not in written:
            pending.append(line.written)
            has_passed_heading = False
            continue
        if place in row_of and pending:
            number = row_of[place]
            # The next conversation's heading may be there in other words.
            while has_passed_heading and number and number - 1 not in found:
                if not rows[number - 1].startswith("#"):
                    break
                number -= 1
            additions[number] += pending
            pending = []
        if line.level != SPEECH:
            has_passed_heading = True
    additions[len(rows)] += pending
    return additions


def _rows_of(rows: list[str], lines: list[Line], places: list[int]) -> dict[int, int]:
    """For those of the lines at these places that stand in the file unedited, their rows."""
    wanted = [lines[place].written for place in places]
    row_of: dict[int, int] = {}
    line_start = 0
    row_start = 0
    for difference in differences(wanted, list(map(_text_of, rows))):
        row_of.update(
            zip(places[line_start:], range(row_start, difference.new_start), strict=False)
        )
        line_start = difference.old_end
        row_start = difference.new_end
    row_of.update(zip(places[line_start:], range(row_start, len(rows)), strict=False))
    return row_of


def _with_additions(rows: list[str], additions: dict[int, list[str]], newline: str) -> str:
    parts = []
    for number, row in enumerate(rows):
        parts += [added + newline for added in additions.get(number, [])]
        parts.append(row)
    body = "".join(parts)
    last = newline.join(additions.get(len(rows), []))
    if not last:
        return body
    if body.endswith(("\n", "\r")):
        return body + last + newline
    # AI4PKM's files have no line end after their last line.
    return body + newline + last if body else last
