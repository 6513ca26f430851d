"""Finds a run's lines in the text that it left, with what people have done to that since.

Mostly nobody has, and each hunk stands where its entry says. Otherwise a line that the file had
only once is known wherever it has gone. A blank line, or one with twins, is known only by its
neighbours. When in doubt a line is not found, and so counts as a person's.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from reconcile.lineage.entries import Hunk
from reconcile.lineage.keys import BLANK, key_at, unpacked

# A search of the whole text is far quicker than making an index of it, but not for many lines.
_MOST_SEARCHES = 20


class Found(Struct, frozen=True):
    """Where a hunk is."""

    keys: list[str]  # of its added lines
    places: list[int | None]  # of each of those
    start: int  # where its removed lines have stood

    def places_of_missing(self) -> Iterator[int]:
        """Where each line would stand that was not found. A person's edit of it may be there."""
        # `start` is the place of the first line that was found, if any was.
        numbers = (number for number, place in enumerate(self.places) if place is not None)
        expected = self.start - next(numbers, 0)
        for key, place in zip(self.keys, self.places, strict=True):
            if place is None and key != BLANK:
                yield expected
            expected = (expected if place is None else place) + 1

    @property
    def missing_keys(self) -> list[str]:
        """Of its lines that have been edited or deleted."""
        return [key for key, place in zip(self.keys, self.places, strict=True) if place is None]

    @property
    def missing(self) -> int:
        """How many those are, not counting blank ones."""
        return sum(key != BLANK for key in self.missing_keys) if None in self.places else 0


class Locator:
    """For the hunks of one entry, from the top down. No line is found twice."""

    def __init__(self, keys: list[str], twins: Mapping[str, int], shift: int) -> None:
        self.shift = shift  # how far people's edits have moved the last hunk that was found
        self._keys = keys
        self._twins = twins
        self._taken: set[int] = set()
        self._searches = 0
        self._index: dict[str, list[int]] = defaultdict(list)

    def find(self, hunk: Hunk) -> Found:
        added = unpacked(hunk.added)
        above, below = unpacked(hunk.around)
        pattern = [above, *added, below]
        for start in (hunk.start + self.shift, hunk.start):
            if self._is_at(pattern, start):
                places = range(start, start + len(added))
                self._taken.update(places)
                self.shift = start - hunk.start
                return Found(added, list(places), start)
        return self._search(pattern, hunk.start)

    def _is_at(self, pattern: list[str], start: int) -> bool:
        keys = self._keys
        end = start + len(pattern) - 2
        if not 0 <= start <= end <= len(keys) or not self._taken.isdisjoint(range(start, end)):
            return False
        return [key_at(keys, start - 1), *keys[start:end], key_at(keys, end)] == pattern

    def _search(self, pattern: list[str], recorded_start: int) -> Found:
        added = pattern[1:-1]
        places: list[int | None] = [None] * len(added)
        # The sure lines come first, and each takes its neighbours along.
        for number in sorted(range(len(added)), key=lambda number: self._doubt(added[number])):
            if places[number] is not None:
                continue
            expected = recorded_start + self.shift + number
            place = self._place_of(pattern[number : number + 3], expected)
            if place is not None:
                self.shift = place - number - recorded_start
                self._take_stretch(added, places, number, place)
        self._leave_blanks_of_edited_lines(added, places)

        start = next((place for place in places if place is not None), None)
        if start is None:
            start = self._gap(pattern[0], pattern[-1], expected=recorded_start + self.shift)
        return Found(added, places, start)

    def _doubt(self, key: str) -> int:
        if key == BLANK:
            return 2
        return 1 if key in self._twins else 0

    def _place_of(self, with_neighbours: list[str], expected: int) -> int | None:
        above, key, below = with_neighbours
        if key == BLANK:
            # There are too many to look at them all.
            return expected if self._is_at(with_neighbours, expected) else None

        def neighbours_at(place: int) -> int:
            return (key_at(self._keys, place - 1) == above) + (
                key_at(self._keys, place + 1) == below
            )

        is_as_expected = key_at(self._keys, expected) == key and expected not in self._taken
        if is_as_expected and key not in self._twins and neighbours_at(expected):
            return expected  # which spares a search
        all_places = self._places_of(key)
        places = [place for place in all_places if place not in self._taken]
        if len(all_places) < self._twins.get(key, 1):
            # One of the twins has gone, and it may well have been this.
            places = [place for place in places if neighbours_at(place) == 2]
        return min(places, key=lambda at: (-neighbours_at(at), abs(at - expected)), default=None)

    def _take_stretch(
        self, added: list[str], places: list[int | None], number: int, place: int
    ) -> None:
        """Take a line, and those above and below it that are still as the run left them."""
        for numbers in (range(number, len(added)), range(number - 1, -1, -1)):
            for each in numbers:
                at = place + each - number
                is_free = places[each] is None and at not in self._taken
                if not is_free or key_at(self._keys, at) != added[each]:
                    break
                places[each] = at
                self._taken.add(at)

    def _leave_blanks_of_edited_lines(self, added: list[str], places: list[int | None]) -> None:
        """A paragraph that a person has reworded is theirs, with the blank line above it."""
        for number, place in enumerate(places[:-1]):
            if place is None or added[number] != BLANK or places[number + 1] is not None:
                continue
            is_followed = place + 1 < len(self._keys) and self._keys[place + 1] != BLANK
            if is_followed and place + 1 not in self._taken:
                places[number] = None

    def _gap(self, above: str, below: str, expected: int) -> int:
        """Where a hunk stands that has no line of its own to be found by."""
        after_above = {place + 1 for place in self._places_of(above)}
        before_below = set(self._places_of(below))
        # A blank neighbour says little.
        by_text = (after_above if above != BLANK else None) or before_below
        places = (after_above & before_below) or by_text or after_above
        return _nearest(places or [max(0, min(expected, len(self._keys)))], expected)

    def _places_of(self, key: str) -> list[int]:
        self._searches += 1
        if self._searches <= _MOST_SEARCHES:
            return _all_places(self._keys, key)
        if not self._index:
            for place, each in enumerate(self._keys):
                self._index[each].append(place)
        return self._index.get(key, [])


def _nearest(places: Iterable[int], expected: int) -> int:
    return min(places, key=lambda place: (abs(place - expected), place))


def _all_places(keys: list[str], key: str) -> list[int]:
    places: list[int] = []
    with contextlib.suppress(ValueError):
        while True:
            places.append(keys.index(key, places[-1] + 1 if places else 0))
    return places
