"""The differences between two lists of tokens, in time that grows only with their length.

The smallest set of differences takes quadratic time to find, and a tick compares texts while it
holds the lock. So only a short stretch is compared exactly:

1. What is the same at both ends is passed over, and so are tokens that only one list has.
2. A long rest is cut at the tokens that each list has exactly once.
3. Each part is compared through a window of fixed size, which moves along both lists.

The differences always turn the one list into the other. At worst they are larger than need be.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

Tokens = Sequence[str]
_Match = tuple[int, int]  # the places of one token in the old list and in the new

_WINDOW = 1024
_NARROWEST_WINDOW = 64


class Difference(NamedTuple):
    """`old[old_start:old_end]` has become `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int

    @property
    def length(self) -> int:
        """The tokens on its longer side."""
        return max(self.old_end - self.old_start, self.new_end - self.new_start)


def differences(
    old: Tokens, new: Tokens, is_filler: Callable[[str], bool] | None = None
) -> list[Difference]:
    """What turns `old` into `new`, in order.

    A filler, such as a space, is too common to show that two places belong together.
    """
    whole = changed_part(old, new)
    old_part = old[whole.old_start : whole.old_end]
    new_part = new[whole.new_start : whole.new_end]

    found = []
    old_start = whole.old_start
    new_start = whole.new_start
    ends = (len(old_part), len(new_part))
    for old_place, new_place in [*_telling_matches(old_part, new_part, is_filler), ends]:
        old_end = whole.old_start + old_place
        new_end = whole.new_start + new_place
        if old[old_start:old_end] != new[new_start:new_end]:
            found.append(_trimmed(old, new, Difference(old_start, old_end, new_start, new_end)))
        old_start = old_end + 1
        new_start = new_end + 1
    return _in_settled_places(old, new, found)


def changed_part(old: Tokens, new: Tokens) -> Difference:
    """All from the first token that differs to the last, as one difference."""
    return _trimmed(old, new, Difference(0, len(old), 0, len(new)))


def _trimmed(old: Tokens, new: Tokens, difference: Difference) -> Difference:
    old_start, old_end, new_start, new_end = difference
    while old_start < old_end and new_start < new_end and old[old_start] == new[new_start]:
        old_start += 1
        new_start += 1
    while old_start < old_end and new_start < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end -= 1
        new_end -= 1
    return Difference(old_start, old_end, new_start, new_end)


def _telling_matches(
    old: Tokens, new: Tokens, is_filler: Callable[[str], bool] | None
) -> list[_Match]:
    """The tokens that stay, other than fillers."""
    shared = set(old).intersection(new)
    if is_filler:
        shared = {token for token in shared if not is_filler(token)}
    if not shared:
        return []

    old_places = [place for place, token in enumerate(old) if token in shared]
    new_places = [place for place, token in enumerate(new) if token in shared]
    matches = _matches([old[place] for place in old_places], [new[place] for place in new_places])

    if len(old) == len(new):
        # Among repeated tokens many pairings are as good, and the likeliest is that none has moved.
        in_place = [(place, place) for place in old_places if old[place] == new[place]]
        if len(in_place) >= len(matches):
            return in_place
    return [(old_places[in_old], new_places[in_new]) for in_old, in_new in matches]


def _matches(old: Tokens, new: Tokens) -> list[_Match]:
    matches: list[_Match] = []
    old_start = 0
    new_start = 0
    for old_end, new_end in _anchors(old, new):
        matches += _through_window(old, new, Difference(old_start, old_end, new_start, new_end))
        matches.append((old_end, new_end))
        old_start = old_end + 1
        new_start = new_end + 1
    matches += _through_window(old, new, Difference(old_start, len(old), new_start, len(new)))
    return matches


def _anchors(old: Tokens, new: Tokens) -> list[_Match]:
    """Where to cut long lists. A window alone loses its way at a change larger than itself."""
    windows = max(len(old), len(new)) // _WINDOW
    if not windows:
        return []
    in_old = Counter(old)
    in_new = Counter(new)
    new_places = {token: place for place, token in enumerate(new)}
    unique = [
        (place, new_places[token])
        for place, token in enumerate(old)
        if in_old[token] == 1 and in_new[token] == 1
    ]
    anchors = _longest_ascending(unique)
    # A few may be chance, or tokens that were moved, and would put all the others out of step.
    return anchors if len(anchors) > 2 * windows else []


def _longest_ascending(matches: list[_Match]) -> list[_Match]:
    """The most matches that are in order in the new list too."""
    lowest_ends: list[int] = []  # for each length of a chain, the lowest place that it can end at
    lengths = []
    for _, place in matches:
        length = bisect_left(lowest_ends, place)
        lowest_ends[length : length + 1] = [place]
        lengths.append(length + 1)

    chain: list[_Match] = []
    for match, length in zip(reversed(matches), reversed(lengths), strict=True):
        if length == len(lowest_ends) - len(chain):
            chain.append(match)
    return chain[::-1]


def _through_window(old: Tokens, new: Tokens, part: Difference) -> Iterator[_Match]:
    old_start, old_end, new_start, new_end = part
    while old_start < old_end and new_start < new_end:
        old_left = old_end - old_start
        new_left = new_end - new_start
        longest = max(old_left, new_left)
        old_window = old[old_start : old_start + _width(old_left, longest)]
        new_window = new[new_start : new_start + _width(new_left, longest)]

        matches = _longest_common(old_window, new_window)
        old_step = len(old_window)
        new_step = len(new_window)
        if longest > _WINDOW:
            # The far half was paired without sight of what follows, so it is done again.
            old_step = (old_step + 1) // 2
            new_step = (new_step + 1) // 2
            near = [match for match in matches if match[0] < old_step and match[1] < new_step]
            if len(near) < len(matches):
                old_step, new_step = matches[len(near)]
            matches = near

        for in_old, in_new in matches:
            yield old_start + in_old, new_start + in_new
        old_start += old_step
        new_start += new_step


def _width(left: int, longest: int) -> int:
    """The window takes the same share of both lists, so that it reaches their ends together."""
    return min(left, max(_NARROWEST_WINDOW, left * _WINDOW // longest))


def _longest_common(old: Tokens, new: Tokens) -> list[_Match]:
    """A longest common subsequence, by the bit-vector method of Crochemore and others.

    A row of the usual table is one integer, with a bit for each old token: 1 if the subsequence is
    as long without that token. The table is filled from the ends, so it is read from the starts.
    """
    bits_of: dict[str, int] = {}
    for bit, token in enumerate(reversed(old)):
        bits_of[token] = bits_of.get(token, 0) | 1 << bit

    all_bits = (1 << len(old)) - 1
    row = all_bits
    rows = []
    for token in reversed(new):
        matching = row & bits_of.get(token, 0)
        row = ((row + matching) | (row - matching)) & all_bits
        rows.append(row)
    rows.reverse()

    matches = []
    in_old = 0
    in_new = 0
    while in_old < len(old) and in_new < len(new):
        if old[in_old] == new[in_new]:
            matches.append((in_old, in_new))
            in_old += 1
            in_new += 1
        elif rows[in_new] >> (len(old) - 1 - in_old) & 1:
            in_old += 1
        else:
            in_new += 1
    return matches


def _in_settled_places(old: Tokens, new: Tokens, found: list[Difference]) -> list[Difference]:
    """The differences, with each bare insertion or deletion at one agreed place.

    Beside tokens like its own it could stand at several. Two sides that made the same change must
    name the same one: the last that makes it whole lines, or else the last of all.
    """
    settled: list[Difference] = []
    for number, difference in enumerate(found, start=1):
        old_start, old_end, new_start, new_end = difference
        room_before = old_start - (settled[-1].old_end if settled else 0)
        room_after = (found[number].old_start if number < len(found) else len(old)) - old_end
        shift = 0
        if old_start == old_end:
            shift = _shift(new, range(new_start, new_end), before=room_before, after=room_after)
        elif new_start == new_end:
            shift = _shift(old, range(old_start, old_end), before=room_before, after=room_after)
        settled.append(Difference(*(place + shift for place in difference)))
    return settled


def _shift(tokens: Tokens, block: range, *, before: int, after: int) -> int:
    last = 0
    while last < after and tokens[block.start + last] == tokens[block.stop + last]:
        last += 1

    shift = last
    while not tokens[block.stop + shift - 1].endswith("\n"):
        if shift == -before or tokens[block.start + shift - 1] != tokens[block.stop + shift - 1]:
            return last
        shift -= 1
    return shift
