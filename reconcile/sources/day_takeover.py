"""Takes over an output folder for which there is no state, such as AI4PKM's."""

import json
import posixpath
import re
from collections import defaultdict
from datetime import date, timedelta

from reconcile.sources.day_lines import SPEECH, STAR, Line
from reconcile.sources.day_receipts import Receipt, receipt_for
from reconcile.sources.plain_text import words
from reconcile.sources.poll import Poll
from reconcile.vault.encoding import plain

_DAY_FILE = re.compile(r"(\d{4}-\d\d-\d\d)\.md")
_STAMP = re.compile(r"\((\d+/\d+/\d\d \d+:\d\d [AP]M|)\):")
_WORD = re.compile(r"\w+")


def first_day(poll: Poll, today: date) -> date:
    """AI4PKM's last day, or else the newest file's, or else `start_days_ago`."""
    if last_synced := _last_synced(poll):
        return min(last_synced, today)
    paths = [path for path in poll.not_downloaded if posixpath.dirname(path) == poll.folder]
    paths += map(str, poll.workspace.locate(poll.folder).glob("*.md"))
    names = (_DAY_FILE.fullmatch(posixpath.basename(path)) for path in paths)
    days = (_as_date(name[1]) for name in names if name)
    earliest = today - timedelta(days=poll.order.source.start_days_ago)
    return max((day for day in days if day and day <= today), default=earliest)


def _last_synced(poll: Poll) -> date | None:
    data = poll.workspace.read(posixpath.join(poll.folder, "state.json"))
    try:
        return _as_date(json.loads(plain(data or b""))["last_sync_date"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None  # as AI4PKM does


def _as_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


def receipts_by_file(lines: list[Line], rows: list[str]) -> list[Receipt]:
    """Receipts for the lines that a file with these rows shows to have been written.

    Those are the lines that it holds, edited or not, and all before them in their conversations,
    which someone must have deleted.
    """
    held = _held(lines, [_comparable(row) for row in rows])
    last_speech = {
        lines[place].conversation: place for place in sorted(held) if lines[place].level == SPEECH
    }
    return [
        receipt_for(line)
        for place, line in enumerate(lines)
        if place in held or place < last_speech.get(line.conversation, 0)
    ]


def _held(lines: list[Line], rows: list[str]) -> set[int]:
    """The places of the lines that have a row. Each row stands for one line."""
    by_text = defaultdict(list)
    by_stamp = defaultdict(list)
    for place, line in enumerate(lines):
        for spelling in {_comparable(line.unescaped), _comparable(line.written)}:
            by_text[spelling].append(place)
        if line.level == SPEECH:
            by_stamp[line.stamp].append(place)

    held: set[int] = set()
    edited = []
    for row in rows:
        if free := [place for place in by_text[row] if place not in held]:
            held.add(free[0])
        else:
            edited.append(row)

    for row in edited:
        stamp = _STAMP.search(row)
        if stamp and (free := [place for place in by_stamp[stamp[1]] if place not in held]):
            held.add(max(free, key=lambda place: _words_in_common(row, lines[place])))
    return held


def _comparable(row: str) -> str:
    return words(row).replace(f"# {STAR}", "# ", 1)


def _words_in_common(row: str, line: Line) -> int:
    return len(set(_WORD.findall(row)) & set(_WORD.findall(line.unescaped)))
