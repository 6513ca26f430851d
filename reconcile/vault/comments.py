"""Which of a text's `%%` marks belong together, and which of those comments are requests.

Obsidian pairs the marks from left to right. One stray mark, as in `100%% sure`, then turns the
note inside out: prose counts as a comment, which we would delete, and a request counts as prose.

So each two neighbouring marks get a weight for how much they look like a comment, and the reading
with the greatest sum is taken. Without a stray, that is Obsidian's reading, since two comments
outweigh the one that the prose between them would make. Where two readings look alike, the one
that deletes nothing wins.

The weights are a guess, though. In `%% a %% #ai b %% c`, either the first or the last mark is the
stray, and `#ai b` is a request or prose. Such a request is *in doubt*: it runs, and is not removed.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from msgspec import Struct

from reconcile.vault.code import Span, blanked, inline_code
from reconcile.vault.deadline import Deadline
from reconcile.vault.layout import Block, Layout

MARK = "%%"

# Whether the node's pattern matches a comment, given with its marks.
Matches = Callable[[str], bool]

# Weights. They lie close together, so that the number of comments counts before their looks. No
# bonus lifts one to the next.
_IN_ONE_LINE = 1040
_IN_ONE_BLOCK = 1030
_IN_ONE_BLOCK_AMID_PROSE = 1020  # on lines of its own, with prose beside a mark
_ACROSS_BLOCKS = 1010
_UNUSUAL = 1000
_LAST_RESORT = 1  # it is a comment only if its marks have no other use
# Bonuses.
_OPENS_WITH_KEYWORD = 2
_NO_GAP_INSIDE_MARKS = 4
_BOTH_MARKS_ALONE = 2
_WOULD_DELETE = -1
# From this weight on, two marks look so much like a comment that they may be one after all.
_CONVINCING = _ACROSS_BLOCKS + _NO_GAP_INSIDE_MARKS + _WOULD_DELETE

_MARK = re.compile(MARK)
_MARK_AND_SPACE = re.compile(r"%%[\s>]*")
_MARK_THAT_BEGINS_LINE = re.compile(
    r"^(?:[ \t>]|[-*+][ \t]|\d+[.)][ \t]|\[[ xX]\] )*%%", re.MULTILINE
)
_LINE_END = re.compile(r"[ \t]*(?:\n|\Z)")
_BEFORE_PERCENT_SIGN = re.compile(r"(?<=[\d\\])|(?<=%[dfs])|(?<=\d[df])")  # 100%%, \%%, %.1f%%
_FIRST_WORD = re.compile(r"[\s>]*\S*")
_FIRST_LINE = re.compile(r"[\s>]*[^\n]*")
_GAP = re.compile(r"[ \t]*\n[ \t>]*\n")


class Request(Struct, frozen=True):
    """A comment in which the node's pattern matches."""

    span: Span
    is_in_doubt: bool  # with another mark taken for the stray one, its text would be prose


class _Mark(Struct, frozen=True, gc=False):
    start: int
    end: int
    block: Block
    begins_line: bool
    ends_line: bool
    like_percent_sign: bool

    @property
    def alone(self) -> bool:
        return self.begins_line and self.ends_line


class _Pair(Struct, frozen=True, gc=False):
    """Two neighbouring marks, taken as a comment."""

    opening: _Mark
    closing: _Mark
    weight: int  # 0 if they cannot be one
    is_request: bool
    is_unmistakable: bool  # it fills one line, and opens with the keyword


def may_hold_request(text: str, matches: Matches) -> bool:
    """A quick test that needs no layout: whether the pattern matches between any two marks."""
    if _matches_between_marks(text, matches):
        return True
    # A request may quote a mark in code.
    without_code = blanked(text, inline_code(text, (0, len(text))))
    if without_code.count(MARK) == text.count(MARK):
        return False
    return _matches_between_marks(without_code, matches)


def places(text: str) -> Iterator[Span]:
    """Where `requests` needs a true layout: from each mark to the first text after it."""
    return (match.span() for match in _MARK_AND_SPACE.finditer(text))


def requests(layout: Layout, matches: Matches, deadline: Deadline) -> list[Request]:
    """The comments that are requests, in order."""
    text = layout.visible
    marks = list(_marks(layout, deadline))
    pairs = [_pair(text, opening, closing, matches) for opening, closing in pairwise(marks)]
    comments = {pair.opening: pair for pair in _heaviest_reading(pairs)}
    closings = {pair.closing for pair in comments.values()}
    strays = set(marks) - comments.keys() - closings
    in_doubt = _in_doubt(pairs, set(comments.values()), strays)

    found: list[Request] = []
    # Two marks that are left over, each alone on its line, comment out all that is between them.
    found_before_long_comment: int | None = None
    for mark in marks:
        if comment := comments.get(mark):
            if comment.is_request:
                found.append(Request((mark.start, comment.closing.end), comment in in_doubt))
        elif mark.alone and mark in strays:
            if found_before_long_comment is not None:
                del found[found_before_long_comment:]
                found_before_long_comment = None
            elif not _GAP.match(text, mark.end):
                found_before_long_comment = len(found)
    return found


def _mark_spans(text: str) -> Iterator[Span]:
    return (mark.span() for mark in _MARK.finditer(text))


def _matches_between_marks(text: str, matches: Matches) -> bool:
    return any(matches(text[start:end]) for (start, _), (_, end) in pairwise(_mark_spans(text)))


def _marks(layout: Layout, deadline: Deadline) -> Iterator[_Mark]:
    text = layout.visible
    first_in_line = {match.end() for match in _MARK_THAT_BEGINS_LINE.finditer(text)}
    for start, end in _mark_spans(text[: layout.drawing_start]):
        deadline.check()
        yield _Mark(
            start,
            end,
            layout.block_at(start),
            begins_line=end in first_in_line,
            ends_line=bool(_LINE_END.match(text, end)),
            like_percent_sign=bool(_BEFORE_PERCENT_SIGN.match(text, start)),
        )


def _pair(text: str, opening: _Mark, closing: _Mark, matches: Matches) -> _Pair:
    inside = text[opening.end : closing.start]
    is_request = matches(MARK + inside + MARK)
    if opening.block == closing.block:
        has_keyword = is_request and matches(_shortened(inside, _FIRST_WORD))
        weight = _weight_in_block(opening, closing, inside, has_keyword)
    else:
        has_keyword = False  # as the first line of an essay may have, too
        is_request = is_request and matches(_shortened(inside, _FIRST_LINE))
        weight = _weight_across_blocks(opening, closing, inside)

    if weight and is_request:
        weight += _OPENS_WITH_KEYWORD if has_keyword else _WOULD_DELETE
    fills_line = opening.begins_line and closing.ends_line and "\n" not in inside
    return _Pair(opening, closing, weight, is_request, is_unmistakable=has_keyword and fills_line)


def _shortened(inside: str, beginning: re.Pattern[str]) -> str:
    """The comment with only its beginning, and the space before its closing mark."""
    words = inside.rstrip()
    kept = beginning.match(words)
    assert kept  # it matches any text
    return MARK + kept[0] + inside[len(words) :] + MARK


def _weight_in_block(opening: _Mark, closing: _Mark, inside: str, has_keyword: bool) -> int:
    if closing.begins_line and not closing.ends_line:
        # It looks like the start of the next comment, unless both marks are set off from the text.
        if not opening.ends_line or not inside.strip():
            return 0
        return 0 if opening.like_percent_sign else _IN_ONE_BLOCK_AMID_PROSE
    if opening.like_percent_sign:
        return _LAST_RESORT if has_keyword else 0
    is_set_tight = not inside[:1].isspace()  # as in `%%see page 3%%`
    if closing.like_percent_sign and not is_set_tight:
        return _UNUSUAL if has_keyword or closing.ends_line else 0
    if opening.ends_line and not opening.begins_line:
        # It looks like the end of the last comment.
        return _IN_ONE_BLOCK_AMID_PROSE if has_keyword or closing.ends_line else _LAST_RESORT
    return _IN_ONE_BLOCK if "\n" in inside else _IN_ONE_LINE


def _weight_across_blocks(opening: _Mark, closing: _Mark, inside: str) -> int:
    if opening.block.sealed or closing.block.sealed:
        return 0
    if opening.like_percent_sign or closing.like_percent_sign or not closing.ends_line:
        return 0
    if not opening.begins_line:
        return _UNUSUAL if closing.alone else 0

    weight = _ACROSS_BLOCKS
    backwards = inside.rstrip(" \t>")[::-1]
    if not _GAP.match(inside) and not _GAP.match(backwards):
        weight += _NO_GAP_INSIDE_MARKS
    if opening.alone and closing.alone:
        weight += _BOTH_MARKS_ALONE
    return weight


def _heaviest_reading(pairs: list[_Pair]) -> Iterator[_Pair]:
    """The pairs with the greatest sum that share no mark. Of equal readings, the leftmost."""
    # For each pair, the greatest sum to be had from it and those after it.
    best_from = [0] * (len(pairs) + 2)
    for number in reversed(range(len(pairs))):
        with_it = pairs[number].weight + best_from[number + 2]
        best_from[number] = max(with_it, best_from[number + 1])

    number = 0
    while number < len(pairs):
        pair = pairs[number]
        if pair.weight and pair.weight + best_from[number + 2] == best_from[number]:
            yield pair
            number += 2
        else:
            number += 1


def _in_doubt(pairs: list[_Pair], comments: set[_Pair], strays: set[_Mark]) -> set[_Pair]:
    """The comments that would be prose in another convincing reading.

    A stray may take the nearer mark of the comment beside it. That leaves the other mark over,
    which may do the same to the next comment.
    """
    in_doubt = set()
    for in_order in (pairs, pairs[::-1]):
        left_over = set(strays)
        for rival, comment in pairwise(in_order):
            has_free_mark = rival.opening in left_over or rival.closing in left_over
            is_threat = has_free_mark and rival.weight >= _CONVINCING
            if is_threat and comment in comments and not comment.is_unmistakable:
                in_doubt.add(comment)
                left_over.update((comment.opening, comment.closing))
    return in_doubt
