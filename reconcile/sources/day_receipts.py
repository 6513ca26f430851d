"""Which lines of a day have been written before.

The file cannot tell, since people and agents edit it. So each line that is written leaves a receipt
in the state, and is never written again.

The service goes on working on what it has sent: it names a speaker, corrects a word, or shifts a
time. Such a line is still the one of its receipt. To write it anew would make a second marker of
one "Hey PKM". Only words that were added at its end are news.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable

from msgspec import Struct

from reconcile.model.text import short_hash
from reconcile.sources.day_lines import SPEECH, Line

_HASH_LENGTH = 8
_LARGEST_SHIFT = 120  # seconds


class Receipt(Struct, frozen=True, array_like=True):
    """What the state keeps of a line."""

    level: int
    second: int
    text: str  # a hash
    length: int


def receipt_for(line: Line) -> Receipt:
    """A heading's hash is that of its line in the file, by which it can be found there."""
    text = line.text if line.level == SPEECH else line.written
    return Receipt(line.level, line.second, text_hash(text), len(line.text))


def text_hash(text: str) -> str:
    """As in a receipt."""
    return short_hash(text)[:_HASH_LENGTH]


def added_words(line: Line, receipt: Receipt) -> str:
    """What has been said in a line since it was written."""
    if text_hash(line.text[: receipt.length]) != receipt.text:
        return ""
    added = line.text[receipt.length :]
    return added.lstrip(" .,;") if any(map(str.isalnum, added)) else ""


def pair(lines: list[Line], receipts: list[Receipt]) -> tuple[dict[int, Receipt], list[Receipt]]:
    """The receipt of each line that has one, by the line's place, and those that are left over."""
    present = list(map(receipt_for, lines))
    paired: dict[int, Receipt] = {}
    left = dict(enumerate(receipts))

    def pair_by(key: Callable[[Receipt], Hashable]) -> None:
        candidates = defaultdict(list)
        for number, receipt in left.items():
            candidates[key(receipt)].append(number)
        for place, receipt in enumerate(present):
            numbers = [] if place in paired else candidates[key(receipt)]
            for number in numbers:
                if abs(left[number].second - receipt.second) <= _LARGEST_SHIFT:
                    paired[place] = left.pop(number)
                    numbers.remove(number)
                    break

    pair_by(lambda receipt: receipt)
    pair_by(lambda receipt: (receipt.level, receipt.text))
    pair_by(lambda receipt: (receipt.level, receipt.second))
    return paired, list(left.values())
