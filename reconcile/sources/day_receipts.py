"""Which lines of a day have been written before.

The file cannot tell, since people and agents edit it. So each line that is written leaves a receipt
in the state, and is never written again.

The service goes on working on what it has sent: it names a speaker, corrects a word, or shifts a
time. Such a line is still the one of its receipt. To write it anew would make a second marker of
one "Hey PKM". `day_revisions.py` finds the lines whose words have changed.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable

from msgspec import Struct

from reconcile.model.text import short_hash
from reconcile.sources.day_lines import SPEECH, Line

_HASH_LENGTH = 8
LARGEST_SHIFT = 120  # seconds
TELLING_LETTERS = 10  # a shorter line, such as "Yes.", may have been said at any time


class Receipt(Struct, frozen=True, array_like=True):
    """What the state keeps of a line."""

    level: int
    time: int
    text: str  # a hash
    length: int  # of what was hashed


def receipt_for(line: Line) -> Receipt:
    """A heading's hash is that of its line in the file, by which it can be found there."""
    text = letters_of(line.text) if line.level == SPEECH else line.written
    return Receipt(line.level, line.time, text_hash(text), len(text))


def letters_of(text: str) -> str:
    """What stays of speech when the service punctuates it anew."""
    return "".join(filter(str.isalnum, text.casefold()))


def text_hash(text: str) -> str:
    """As in a receipt."""
    return short_hash(text)[:_HASH_LENGTH]


def pair(lines: list[Line], receipts: list[Receipt]) -> tuple[dict[int, Receipt], list[Receipt]]:
    """The receipt of each line that has one, by the line's place, and those that are left over."""
    present = list(map(receipt_for, lines))
    paired: dict[int, Receipt] = {}
    left = dict(enumerate(receipts))

    def pair_by(key: Callable[[Receipt], Hashable], *, only_headings: bool = False) -> None:
        candidates = defaultdict(list)
        for number, receipt in left.items():
            if receipt.level != SPEECH or not only_headings:
                candidates[key(receipt)].append(number)
        for place, receipt in enumerate(present):
            numbers = [] if place in paired else candidates[key(receipt)]
            for number in numbers:
                if abs(left[number].time - receipt.time) <= LARGEST_SHIFT:
                    paired[place] = left.pop(number)
                    numbers.remove(number)
                    break

    pair_by(lambda receipt: receipt)
    pair_by(lambda receipt: (receipt.level, receipt.text))
    pair_by(lambda receipt: (receipt.level, receipt.time), only_headings=True)
    pair_by(lambda receipt: receipt.level, only_headings=True)
    return paired, list(left.values())
