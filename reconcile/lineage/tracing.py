"""From a file's texts before and after a write, to the hunks of its entry."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from enum import Enum
from functools import cache

from msgspec import structs

from reconcile.changes.diff import Difference, changed_part, differences
from reconcile.changes.text_edits import MOST_LINES
from reconcile.lineage.entries import FileEntry, Hunk
from reconcile.lineage.keys import BLANK, EDGE, key_at, key_of, packed, unpacked
from reconcile.lineage.parts import Parts, header_key
from reconcile.vault.encoding import printable

# A line is taken for a rewording only of one among so many that were removed next.
_REACH = 8
# Scripts without spaces have no words to compare, so each of their characters is one.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|\w+")


class Keep(Enum):
    """Of which removed lines the text is stored."""

    NONE = "none"
    REWORDED = "reworded"
    ALL = "all"


def traced(
    file: FileEntry, *, before: Parts, after: Parts, keep: Keep, taken_out: Collection[int] = ()
) -> FileEntry:
    """The entry, with its lines filled in.

    No comparison can tell which of two equal lines has gone. A retraction knows, and gives their
    places in the body as `taken_out`.
    """
    body = _Comparison(before.body, after.body, keep, taken_out)
    body_hunks = tuple(body.hunks())
    return structs.replace(
        file,
        body=body_hunks,
        header=tuple(_header_hunks(before, after, keep)),
        twins=body.twins_of(body_hunks) or None,
        had_open_end=before.has_open_end and not after.has_open_end,
    )


def _header_hunks(before: Parts, after: Parts, keep: Keep) -> Iterator[Hunk]:
    """Each property is compared by itself, so that one can be taken back without the next."""
    keys = [header_key(line) for line in after.header]
    start = 0
    for name in sorted(before.properties.keys() | after.properties.keys()):
        old_lines = before.properties.get(name, [])
        new_lines = after.properties.get(name, [])
        if old_lines != new_lines:
            old_keys = [header_key(line) for line in old_lines]
            for found in differences(old_keys, keys[start : start + len(new_lines)]):
                old = slice(found.old_start, found.old_end)
                removed = _as_stored(old_lines[old], old_keys[old], keep is Keep.ALL)
                yield _hunk(keys, start + found.new_start, start + found.new_end, removed)
        start += len(new_lines)


def _hunk(keys: list[str], start: int, end: int, removed: tuple[str, ...] | str) -> Hunk:
    around = packed([key_at(keys, start - 1), key_at(keys, end)])
    return Hunk(start, around, packed(keys[start:end]), removed)


def _as_stored(lines: list[str], keys: list[str], wants_text: bool) -> tuple[str, ...] | str:
    # JSON has no room for stray bytes.
    if lines and wants_text and all(printable(line) == line for line in lines):
        return tuple(lines)
    return packed(keys)


class _Comparison:
    def __init__(
        self, old: list[str], new: list[str], keep: Keep, taken_out: Collection[int]
    ) -> None:
        self._old = old
        self._new = new
        self._old_keys = [key_of(line) for line in old]
        self._new_keys = [key_of(line) for line in new]
        self._keep = keep
        self._taken_out = taken_out

    def hunks(self) -> Iterator[Hunk]:
        found = self._differences()
        removed = {key for one in found for key in self._old_keys[one.old_start : one.old_end]}
        added = {key for one in found for key in self._new_keys[one.new_start : one.new_end]}
        not_reworded = (removed & added) | {BLANK}  # the first were moved

        for difference in found:
            old_start, old_end, new_start, new_end = difference
            for old, new in self._rewordings(difference, not_reworded):
                yield from self._replacement(Difference(old_start, old, new_start, new))
                yield self._rewording(old, new)
                old_start = old + 1
                new_start = new + 1
            yield from self._replacement(Difference(old_start, old_end, new_start, new_end))

    def twins_of(self, hunks: tuple[Hunk, ...]) -> dict[str, int]:
        counts = Counter(self._new_keys)
        added = (key for hunk in hunks for key in unpacked(hunk.added))
        return {key: counts[key] for key in added if counts[key] > 1 and key != BLANK}

    def _differences(self) -> list[Difference]:
        old_keys = list(self._old_keys)
        for place in self._taken_out:
            old_keys[place] = EDGE  # which no new line equals
        part = changed_part(old_keys, self._new_keys)
        if part.length > MOST_LINES:
            return [part]

        found: list[Difference] = []
        for difference in differences(old_keys, self._new_keys):
            room = difference.new_start - (found[-1].new_end if found else 0)
            found.append(_blanks_first(difference, old_keys, self._new_keys, room))
        return found

    def _rewordings(self, part: Difference, others: set[str]) -> Iterator[tuple[int, int]]:
        """The places of each old line, and of the new one that it has become."""
        first_old = part.old_start
        words_in = cache(_words_in)  # one old line may be compared with thousands
        for new in range(part.new_start, part.new_end):
            olds = range(first_old, min(first_old + _REACH, part.old_end))
            likeness = {
                old: _likeness(words_in(self._old[old]), words_in(self._new[new]))
                for old in olds
                if others.isdisjoint([self._old_keys[old], self._new_keys[new]])
            }
            best = max(likeness, key=likeness.__getitem__, default=None)
            if best is not None and likeness[best] >= 0.5:
                yield best, new
                first_old = best + 1

    def _rewording(self, old: int, new: int) -> Hunk:
        wants_text = self._keep is not Keep.NONE
        removed = _as_stored([self._old[old]], [self._old_keys[old]], wants_text)
        return structs.replace(_hunk(self._new_keys, new, new + 1, removed), is_rewording=True)

    def _replacement(self, part: Difference) -> Iterator[Hunk]:
        if part.length:
            old = slice(part.old_start, part.old_end)
            removed = _as_stored(self._old[old], self._old_keys[old], self._keep is Keep.ALL)
            yield _hunk(self._new_keys, part.new_start, part.new_end, removed)


def _blanks_first(difference: Difference, old: list[str], new: list[str], room: int) -> Difference:
    """A paragraph comes or goes with either the blank line above it, or the one below.

    What is added at a note's end mostly brings the one above. Within the note we say the same, or
    a paragraph that is taken out would leave two blank lines on one side and none on the other.
    """
    old_start, old_end, new_start, new_end = difference
    is_replacement = old_start < old_end and new_start < new_end
    if is_replacement or old_end == len(old):
        return difference
    keys, start, end = (
        (old, old_start, old_end) if old_start < old_end else (new, new_start, new_end)
    )
    shift = 0
    while shift < room and keys[start - shift - 1] == keys[end - shift - 1] == BLANK:
        shift += 1
    return Difference(*(place - shift for place in difference))


def _words_in(line: str) -> set[str]:
    return set(_WORD.findall(line))


def _likeness(old_words: set[str], new_words: set[str]) -> float:
    """From 0 to 1. A line that has only been added to is alike, however much was added."""
    if not old_words or not new_words:
        return 0
    shared = 2 * len(old_words & new_words) / (len(old_words) + len(new_words))
    is_within = old_words <= new_words or new_words <= old_words
    return max(shared, 0.5) if is_within else shared
