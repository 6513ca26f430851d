"""Takes a marker's text out of a note, with the space, bullet or gap that was there only for it."""

import re

from reconcile.vault.code import Span
from reconcile.vault.note import Note, parse, split_lines

_SPACE = " \t"
_LINE_END = re.compile(r"\r\n?|\n|\Z")
# What stands before a line's text: indentation, quote marks, bullets, a box, a heading's signs.
_LINE_PREFIX = re.compile(
    r"""
    (?: [ \t>] | (?P<bullet> [-*+] | \d{1,9}[.)] ) (?:[ \t]\[.\])? (?![^ \t]) )*
    (?: \#{1,6} [ \t]* )?
    """,
    re.VERBOSE,
)


def without(text: str, cuts: list[Span]) -> str:
    """The text without the cuts, which are those of one marker, in order.

    It is unchanged if they would damage the frontmatter.
    """
    if not cuts:
        return text
    note = parse(text)
    in_header = cuts[0][0] < len(text) - len(note.body)

    start = max(text.rfind("\n", 0, cuts[0][0]), text.rfind("\r", 0, cuts[0][0])) + 1
    line_end = _LINE_END.search(text, cuts[-1][1])
    assert line_end  # the end of the text is one
    # What stays: before the first cut, between the cuts, and after the last.
    starts = [start, *(end for _, end in cuts)]
    ends = [*(start for start, _ in cuts), line_end.start()]
    pieces = [text[first:last] for first, last in zip(starts, ends, strict=True)]

    line = pieces[0]
    for piece in pieces[1:]:
        line = _joined_in_property(line, piece) if in_header else _joined(line, piece)

    above = text[:start]
    below = text[line_end.end() :]
    # Text after the marker is the user's, even if it looks like a bullet.
    ends_line = in_header or not "".join(pieces[1:]).strip(_SPACE)
    if ends_line and _can_go(line, below):
        result = _closed_up(split_lines(above), split_lines(below), _quote_depth(line))
    else:
        result = above + line + line_end[0] + below

    if in_header:
        return result if _keeps_other_properties(note, parse(result)) else text
    if not note.opening and parse(result).opening:
        # A rule has come to stand first, and would open frontmatter.
        return line_end[0] + result
    return result


def _joined(left: str, right: str) -> str:
    """The two sides of a cut, with no more space between them than one side had."""
    if left and left[-1] not in _SPACE:
        return left + right
    if right.strip(_SPACE):
        return left + right.lstrip(_SPACE)
    return left + right[1:]  # two spaces at the end were a line break, and still are


def _joined_in_property(left: str, right: str) -> str:
    """A value that is cut out whole takes along its quotes, and its comma in a `[list]`."""
    if left.endswith(('"', "'")) and right.startswith(left[-1]):
        left = left[:-1]
        right = right[1:]
    before = left.rstrip(_SPACE)
    after = right.lstrip(_SPACE)
    if "[" in before and before.endswith(("[", ",")) and after.startswith(","):
        return left + after[1:].lstrip(_SPACE)
    if before.endswith(",") and after.startswith("]"):
        return before[:-1] + right
    return _joined(left, right)


def _keeps_other_properties(before: Note, after: Note) -> bool:
    kept = after.properties
    changed = [key for key, value in before.properties.items() if kept.get(key) != value]
    return bool(after.opening) and len(changed) <= 1 and kept.keys() <= before.properties.keys()


def _can_go(line: str, below: str) -> bool:
    """Whether what is left of the marker's line holds nothing."""
    prefix = _LINE_PREFIX.fullmatch(line)
    if prefix is None:
        return False
    if not prefix["bullet"]:
        return True
    # A bullet stays if lines hang from it. They would move to another item, or turn into code.
    following = next((later for later in split_lines(below) if not _is_gap(later)), "")
    quote_depth = _quote_depth(line)
    return _column(following, quote_depth) < _column(line, quote_depth) + len("- ")


def _column(line: str, quote_depth: int) -> int:
    """Where a line's text begins. A quote that is deeper than `quote_depth` counts as text."""
    indents = _margin(line).split(">")[: quote_depth + 1]
    return len(">".join(indents).expandtabs(4))


def _closed_up(above: list[str], below: list[str], quote_depth: int) -> str:
    """The lines around one that has gone, without the gaps that set only that one off."""
    below.reverse()  # so that the nearest line is last on both sides
    _drop_bare_quote_marks(above, below, quote_depth)
    if _gaps_meet(above, below) and _quote_depth(_nearest(above)) > 0:
        below.pop()
        _drop_bare_quote_marks(above, below, quote_depth)
    if _gaps_meet(above, below) and _quote_depth(_nearest(above)) == 0:
        del (below or above)[-1:]
    return "".join([*above, *reversed(below)])


def _gaps_meet(above: list[str], below: list[str]) -> bool:
    """Whether both sides have a gap of one kind. The start and the end of the note are gaps."""
    upper = _nearest(above)
    lower = _nearest(below)
    return _is_gap(upper) and _is_gap(lower) and _quote_depth(upper) == _quote_depth(lower)


def _drop_bare_quote_marks(above: list[str], below: list[str], quote_depth: int) -> None:
    """Drop the gaps with which the marker's quote would now begin or end."""
    for side, other in ((above, below), (below, above)):
        while _is_gap(_nearest(side)):
            if not _quote_depth(_nearest(other)) < _quote_depth(_nearest(side)) <= quote_depth:
                break
            side.pop()


def _nearest(side: list[str]) -> str:
    return side[-1] if side else ""


def _is_gap(line: str) -> bool:
    return not line.strip(" \t>\r\n")


def _quote_depth(line: str) -> int:
    return _margin(line).count(">")


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t>"))]
