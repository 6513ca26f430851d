"""A text as its lines, and which lines of two versions are the same line, perhaps reworded."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from reconcile.changes.diff import differences
from reconcile.changes.words import split_words

LEAST_LIKENESS = 0.5
MOST_COMPARISONS = 250_000  # of two lines, for one text. Past that, likeness is not looked for.

Pair = tuple[int, int]  # a place in the left list, and one in the right


class Line(Struct, frozen=True, gc=False):
    """A line that is not blank. Blank lines are all alike, so they go with the line below them."""

    text: str  # without its end
    gap: str = ""  # the blank lines above it

    @property
    def kind(self) -> str:
        """The sign that makes it a heading, an item, a quote or a table's row; empty for prose."""
        first = self.text.lstrip()[0]
        return first if first in ("#", "-", "*", "+", ">", "|") else ""


def split(text: str) -> tuple[list[Line], str]:
    """The lines of a text with LF line ends, and the white space that follows the last."""
    lines = []
    blank: list[str] = []
    for line in text.split("\n"):
        if line.strip():
            lines.append(Line(line, gap="".join(f"{each}\n" for each in blank)))
            blank = []
        else:
            blank.append(line)
    if not lines:
        return [], text
    return lines, "".join(f"\n{each}" for each in blank)


def join(lines: Sequence[Line], tail: str) -> str:
    """The reverse of `split`."""
    return "\n".join(line.gap + line.text for line in lines) + tail


@lru_cache(maxsize=4096)
def words_of(text: str) -> frozenset[str]:
    """Its words, without their letter case and without the signs between them."""
    return frozenset(word for word in split_words(text.casefold()) if any(map(str.isalnum, word)))


def likeness(first: str, second: str) -> float:
    """The share of their words that two lines have in common, from 0 to 1."""
    words = words_of(first)
    others = words_of(second)
    if not words or not others:
        return 0.0
    return 2 * len(words & others) / (len(words) + len(others))


class Effort:
    """Counts the comparisons, of which there could be the square of the number of lines."""

    def __init__(self) -> None:
        self._left = MOST_COMPARISONS

    def allows(self, comparisons: int) -> bool:
        """Whether so many more may be made. If so, they are counted."""
        if comparisons > self._left:
            return False
        self._left -= comparisons
        return True


class Pairing:
    """Pairs the places of two lists, in order. Each step works in the gaps that are left."""

    def __init__(self, *, left: int, right: int) -> None:
        self.pairs: list[Pair] = []
        self._ends = (left, right)

    def gaps(self) -> list[tuple[range, range]]:
        """The unpaired places between each two pairs, and at both ends. Many are empty."""
        posts = [(-1, -1), *self.pairs, self._ends]
        return [
            (range(above[0] + 1, below[0]), range(above[1] + 1, below[1]))
            for above, below in pairwise(posts)
        ]

    def pair_equal(self, left: Sequence[Line | None], right: Sequence[Line]) -> None:
        """Pair the lines that have the same text."""
        for left_gap, right_gap in self.gaps():
            if not left_gap or not right_gap:
                continue
            texts = {place: line.text for place in left_gap if (line := left[place])}
            places = list(texts)
            others = [right[place].text for place in right_gap]
            for in_left, in_right in _unchanged(list(texts.values()), others):
                self.pairs.append((places[in_left], right_gap[in_right]))
        self.pairs.sort()

    def pair_alike(self, score: Callable[[int, int], float], effort: Effort) -> None:
        """Pair the places that score at least LEAST_LIKENESS, the best first."""
        for left_gap, right_gap in self.gaps():
            if not effort.allows(len(left_gap) * len(right_gap)):
                continue
            scores = {(left, right): score(left, right) for left in left_gap for right in right_gap}
            alike = [pair for pair, value in scores.items() if value >= LEAST_LIKENESS]
            for pair in sorted(alike, key=scores.__getitem__, reverse=True):
                if self._keeps_order(pair):
                    insort(self.pairs, pair)

    def add(self, pairs: Sequence[Pair]) -> None:
        """Add pairs that keep the order."""
        self.pairs = sorted([*self.pairs, *pairs])

    def _keeps_order(self, pair: Pair) -> bool:
        position = bisect_left(self.pairs, pair)
        above = self.pairs[position - 1] if position else (-1, -1)
        below = self.pairs[position] if position < len(self.pairs) else self._ends
        return above[0] < pair[0] < below[0] and above[1] < pair[1] < below[1]


def _unchanged(old: list[str], new: list[str]) -> Iterator[Pair]:
    in_old = 0
    in_new = 0
    for difference in differences(old, new):
        stretch = range(in_old, difference.old_start)
        yield from zip(stretch, range(in_new, difference.new_start), strict=True)
        in_old = difference.old_end
        in_new = difference.new_end
    yield from zip(range(in_old, len(old)), range(in_new, len(new)), strict=True)
