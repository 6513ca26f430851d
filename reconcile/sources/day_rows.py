"""Which lines a day's file shows to have been written, whatever the state says.

The state may be older than the file, or there may be none. A row may have been edited since.
"""

import re
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

from reconcile.sources.day_lines import SPEECH, STAR, Line, read_stamp
from reconcile.sources.day_receipts import TELLING_LETTERS, letters_of
from reconcile.sources.plain_text import words

_SAID = re.compile(r"\((?P<stamp>\d+/\d+/\d\d \d+:\d\d [AP]M|)\):(?P<text>.*)")
_WORD = re.compile(r"\w+")
_MARKER_WORDS = 2
_ZONES = {timedelta(minutes=minutes) for minutes in range(-12 * 60, 14 * 60 + 1, 15)}


def held(lines: list[Line], rows: list[str], known: set[int] | None) -> set[int]:
    """The places of the lines that have a row. Each row stands for one line.

    `known` has the lines that the state accounts for, and is None if there is no state. With a
    state, a row that fits no line is mostly one that the service has revised since. So it stands
    for an unknown line only if it is that line less its marker.
    """
    accounted = known or set()
    by_text = defaultdict(list)
    by_stamp = defaultdict(list)
    for place in sorted(range(len(lines)), key=lambda place: place not in accounted):
        line = lines[place]
        for spelling in {_comparable(line.unescaped), _comparable(line.written)}:
            by_text[spelling].append(place)
        if line.level == SPEECH:
            by_stamp[line.stamp].append(place)

    found: set[int] = set()
    edited = []
    for row in map(_comparable, rows):
        if free := [place for place in by_text[row] if place not in found]:
            found.add(free[0])
        elif said := _SAID.search(row):
            edited.append(said)

    for said in edited:
        in_row = _words_in(said["text"])
        fits = []
        for place in by_stamp[said["stamp"]]:
            in_line = _words_in(lines[place].text)
            if known is None or place in known or _is_less_its_marker(in_row, in_line):
                # A known line may have several rows, if it has grown.
                fits.append((len(in_row & in_line), place in accounted, place not in found, -place))
        if fits:
            found.add(-max(fits)[-1])
    return found


def _comparable(row: str) -> str:
    return words(row).replace(f"# {STAR}", "# ", 1)


def _words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _is_less_its_marker(in_row: set[str], in_line: set[str]) -> bool:
    """A pattern may take the "Hey PKM", or all that was said."""
    return not in_row or (in_row <= in_line and len(in_line - in_row) <= _MARKER_WORDS)


def offsets_shown(lines: list[Line], rows: list[str]) -> Counter[timedelta]:
    """For each distance from UTC, how many rows show one of the lines in that zone."""
    minutes = defaultdict(set)
    for line in lines:
        letters = letters_of(line.text)
        if line.level == SPEECH and len(letters) >= TELLING_LETTERS:
            minutes[letters].add(datetime.fromtimestamp(line.time, UTC).replace(second=0))

    offsets: Counter[timedelta] = Counter()
    for said in filter(None, map(_SAID.search, rows)):
        if shown := read_stamp(said["stamp"]):
            offsets.update(_ZONES & {shown - time for time in minutes[letters_of(said["text"])]})
    return offsets
