"""Adds text at the end of a section of a note, and changes no byte that is there.

A *section* is a heading with all that follows it, up to the next heading of the same or a higher
level. The addition has to be seen, and has to leave the section whole for the next one. So:

- Its own headings are moved down below the section's, and what it leaves open is closed.
- A code block in which the note ends is closed first.
- A comment in which the note ends stays open, and the addition goes above it. Someone may be typing
  `%% #ai ...` there, and to close that would send off half a request.
"""

import re

from msgspec import Struct

from reconcile.vault.edit import CannotEdit
from reconcile.vault.encoding import decode, unix_lines
from reconcile.vault.headings import Heading, comparable, headings_in
from reconcile.vault.note import OPENING, parse
from reconcile.vault.open_ends import Comments, closed, closing_line
from reconcile.vault.quoting import with_unix_lines

_NEW_HEADING_LEVEL = 2  # the first level is for a note's title
_DEEPEST_LEVEL = 6

_LIST_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])(?:\s|\Z)")
_TABLE_ROW = re.compile(r"\|")


class _Place(Struct, frozen=True):
    """Where an addition goes, in a body with LF line ends."""

    end: int  # of the deepest section that the body has, of those that were named
    missing: list[str]  # the lines of the headings to be made there
    level: int  # of the heading that the addition will stand under; 0 for none


def appended(data: bytes, heading: str, text: str) -> bytes:
    """The note with the text at the end of the heading's section, or with no heading at its end.

    `A#B` is the heading B within the section A. A heading that is missing is made. Raises
    CannotEdit if the note takes too long to read, or if its properties would change.
    """
    addition = _without_blank_edges(unix_lines(text))
    if not addition:
        return data

    saved = decode(data)
    note = parse(saved.text)
    body = note.body
    header = saved.text.removesuffix(body)
    lines = with_unix_lines(body)
    try:
        position, inserted = _insertion(lines.text, heading, addition)
    except TimeoutError:
        raise CannotEdit("the search for its headings passed the limit of time") from None

    _, position = lines.in_source((0, position))
    before = header + body[:position]
    if before and not before.endswith(("\n", "\r")):
        inserted = f"\n{inserted}"
    elif not before and OPENING.match(inserted):
        inserted = inserted.replace("---", "***", 1)  # the same rule, but it opens no properties

    result = before + inserted.replace("\n", saved.newline) + body[position:]
    after = parse(result)
    if after.properties != note.properties or after.flaw != note.flaw:
        raise CannotEdit("the text would close the --- in its first line, and so make properties")
    return saved.encode(result)


def _insertion(body: str, heading: str, addition: str) -> tuple[int, str]:
    """The place in the body, and the whole lines that go there."""
    place = _place_for(body, heading)
    addition = closed(_below_level(addition, place.level))
    addition = "\n\n".join([*place.missing, addition])

    if place.end == len(body) and (closing := closing_line(body)):
        return place.end, f"{closing}\n\n{addition}\n"

    above = body[: _end_of_last_line(body[: place.end])]
    below = body[len(above) :]
    lines = f"{addition}\n"
    if above and not _continues(above, addition):
        lines = f"\n{lines}"
    if below.partition("\n")[0].strip() and not _continues(above, addition):
        lines = f"{lines}\n"
    return len(above), lines


def _place_for(body: str, heading: str) -> _Place:
    comments = Comments(body)
    names = [" ".join(name.split()) for name in heading.split("#") if name.strip()]
    headings = _headings_of(body) if names else []
    inside = [found for found in headings if not comments.hide(found.start)]

    end = comments.open_from
    level = 0
    while names:
        found = next((one for one in inside if comparable(one.text) == comparable(names[0])), None)
        if found is None:
            break
        del names[0]
        level = found.level
        later = [one for one in inside if one.start > found.start]
        end = next((one.start for one in later if one.level <= level), end)
        inside = [one for one in later if one.start < end]

    missing = []
    for name in names:
        if level < _DEEPEST_LEVEL:
            level = max(level + 1, _NEW_HEADING_LEVEL)
            missing.append(_heading_line(level, name))
    return _Place(end, missing, level)


def _headings_of(body: str) -> list[Heading]:
    """A body may begin with a rule, which must not be taken for the start of properties."""
    return [
        Heading(found.level, found.text, found.start - 1, found.end - 1)
        for found in headings_in(f"\n{body}")
    ]


def _heading_line(level: int, text: str) -> str:
    if level > _DEEPEST_LEVEL:
        return f"**{text}**"
    return f"{'#' * level} {text}"


def _below_level(text: str, level: int) -> str:
    """The text with its headings all moved down, as far as it takes for none to end the section."""
    headings = _headings_of(text)
    steps = max((level + 1 - heading.level for heading in headings), default=0)
    if steps <= 0:
        return text

    pieces = []
    done = 0
    for heading in headings:
        pieces.append(text[done : heading.start])
        pieces.append(_heading_line(heading.level + steps, heading.text) + "\n")
        done = heading.end
    pieces.append(text[done:])
    return "".join(pieces).rstrip()


def _continues(above: str, addition: str) -> bool:
    """Whether the addition carries on the list or the table in which the text above ends."""
    # The indented lines below a list item belong to that item.
    unindented = (line for line in reversed(above.split("\n")) if line[:1].strip())
    last_line = next(unindented, "")
    return any(kind.match(last_line) and kind.match(addition) for kind in (_LIST_ITEM, _TABLE_ROW))


def _end_of_last_line(text: str) -> int:
    """Where the last line that is not blank ends, with its line end. 0 if there is none."""
    last_word_end = len(text.rstrip())
    if not last_word_end:
        return 0
    line_end = text.find("\n", last_word_end)
    return len(text) if line_end < 0 else line_end + 1


def _without_blank_edges(text: str) -> str:
    """The first line keeps its indentation, as an item of a nested list needs to."""
    first_word = len(text) - len(text.lstrip())
    first_line = text.rfind("\n", 0, first_word) + 1
    return text[first_line:].rstrip()
