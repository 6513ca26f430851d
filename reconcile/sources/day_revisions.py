"""Which words of revised lines have been written before.

The service joins lines, splits them, corrects them and adds to them. So the lines that have no
receipt are taken as one row of words, and each receipt that has no line is looked for among the
words of its time. If its letters are not there, they have been corrected, and it stands for as
many letters from that time on.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import inf

from msgspec import Struct

from reconcile.sources.day_lines import Line
from reconcile.sources.day_receipts import (
    LARGEST_SHIFT,
    TELLING_LETTERS,
    Receipt,
    letters_of,
    text_hash,
)

_LETTERS_A_SECOND = 12
_NEAR = 5  # seconds
_CLEARLY_MORE = 7  # letters. A correction may well add fewer.

_WITHOUT_SPACES = "\u3040-\u30ff\u3400-\u9fff"  # in Chinese and Japanese, a sign counts as a word
_WORD = re.compile(rf"[{_WITHOUT_SPACES}]\W*|[^\s{_WITHOUT_SPACES}]+\s*")
_ENDS_SENTENCE = re.compile(r"[.?!\u3002]\s*$")


class _Word(Struct, kw_only=True):
    place: int  # of its line
    text: str
    letters: str
    time: float  # a guess
    leeway: float  # by which the guess may be off
    opens_line: bool
    opens_sentence: bool
    is_written: bool = False


def unwritten(
    lines: dict[int, Line], receipts: list[Receipt]
) -> tuple[dict[int, str], list[Receipt]]:
    """By place, what is new in each line that was written before; and the receipts of no line."""
    if not receipts:
        return {}, []
    speech = _Speech(lines)
    # A short line's words may also stand in a long one.
    longest_first = sorted(receipts, key=lambda receipt: -receipt.length)
    corrected = [receipt for receipt in longest_first if not speech.find(receipt)]
    corrected.sort(key=lambda receipt: receipt.time)
    left_over = [receipt for receipt in corrected if not speech.find_corrected(receipt)]
    return speech.news(), left_over


class _Speech:
    """The words of some lines, which are marked as their receipts are found."""

    def __init__(self, lines: dict[int, Line]) -> None:
        self._words = [word for place, line in lines.items() for word in _words_of(place, line)]
        self._by_time = sorted((word.time, number) for number, word in enumerate(self._words))
        # For each corrected line, the letters of its receipts that no word has used up.
        self._spare: Counter[int] = Counter()

    def find(self, receipt: Receipt) -> bool:
        """Mark the words that have the receipt's very letters, if there are any."""
        is_telling = receipt.length >= TELLING_LETTERS
        for start in self._near(receipt, most_doubt=inf if is_telling else 1):
            stretch = self._stretch(start, receipt.length)
            if not stretch or not (is_telling or self._is_at_an_edge(start, len(stretch))):
                continue
            if text_hash("".join(word.letters for word in stretch)) == receipt.text:
                _mark(stretch)
                return True
        return False

    def find_corrected(self, receipt: Receipt) -> bool:
        """Mark the words that stand in its stead. In doubt a word is left, and so written again."""
        start = next(filter(self._opens_stretch, self._near(receipt, most_doubt=1)), None)
        if start is None:
            return False
        first = self._words[start]
        end = receipt.time + receipt.length / _LETTERS_A_SECOND + _NEAR
        place = first.place
        spare = receipt.length
        for word in self._stretch(start, receipt.length) or [first]:
            is_past_end = spare < _CLEARLY_MORE or word.time > end
            if word is not first and word.opens_sentence and is_past_end:
                break
            word.is_written = True
            place = word.place
            spare -= len(word.letters)
        self._spare[place] += max(spare, 0)
        return True

    def news(self) -> dict[int, str]:
        """For each line in which a receipt was found, the words that are left. Often none are."""
        revised = {word.place for word in self._words if word.is_written} | set(self._spare)
        left = defaultdict(list)
        for word in self._words:
            if not word.is_written:
                left[word.place].append(word.text)

        news = {}
        for place in revised:
            text = "".join(left[place]).strip()
            least = self._spare[place] + _CLEARLY_MORE if place in self._spare else 1
            news[place] = text if len(letters_of(text)) >= least else ""
        return news

    def _near(self, receipt: Receipt, most_doubt: float) -> list[int]:
        """The numbers of the unmarked words at which it may start, the nearest first."""
        first = bisect_left(self._by_time, (receipt.time - LARGEST_SHIFT,))
        end = bisect_right(self._by_time, (receipt.time + LARGEST_SHIFT,))
        # The start of a line is sure, and a time within it is not.
        doubts = {
            number: abs(time - receipt.time) / self._words[number].leeway
            for time, number in self._by_time[first:end]
            if not self._words[number].is_written
        }
        near = [number for number, doubt in doubts.items() if doubt <= most_doubt]
        return sorted(near, key=doubts.__getitem__)

    def _opens_stretch(self, number: int) -> bool:
        return self._words[number].opens_line or self._words[number - 1].is_written

    def _is_at_an_edge(self, start: int, count: int) -> bool:
        """Whether so many words open a sentence or end one."""
        after = self._words[start + count : start + count + 1]
        return self._words[start].opens_sentence or not after or after[0].opens_sentence

    def _stretch(self, start: int, letters: int) -> list[_Word]:
        """The unmarked words from there on, as far as they fit into so many letters."""
        stretch = []
        for number in range(start, len(self._words)):
            word = self._words[number]
            letters -= len(word.letters)
            if word.is_written or letters < 0:
                break
            stretch.append(word)
        return stretch


def _mark(words: list[_Word]) -> None:
    for word in words:
        word.is_written = True


def _words_of(place: int, line: Line) -> Iterator[_Word]:
    seconds = 0.0
    before = ""
    for text in _WORD.findall(line.text):
        letters = letters_of(text)
        yield _Word(
            place=place,
            text=text,
            letters=letters,
            time=line.time + seconds,
            leeway=_NEAR + 2 * seconds,
            opens_line=not before,
            opens_sentence=not before or bool(_ENDS_SENTENCE.search(before)),
        )
        seconds += len(letters) / _LETTERS_A_SECOND
        before = text
