"""The lines that a retraction leaves, because other people's lines would lose their meaning.

The first source on a topic makes the page, its headings and its tables, and later ones add below
them. Had the first never come, the second would have made those.
"""

import re
from collections.abc import Callable, Collection, Iterator

from reconcile.lineage.weave import Line

_HEADING = re.compile(r"(#{1,6})\s")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")

_TITLE = 1  # the level of a page's title
_TEXT = 7  # below any heading


def scaffolding(
    lines: list[Line], leaving: Collection[Line], is_own_heading: Callable[[str], bool]
) -> set[Line]:
    """Those of the `leaving` lines that must stay. One that `is_own_heading` never does."""
    blocks = list(_code_blocks(lines))
    code = {line for block in blocks for line in block}
    prose = [line for line in lines if line not in code]

    needed = set(_headings_in_use(lines, leaving, code, is_own_heading))
    for frame, content in (*map(_fences_and_code, blocks), *_heads_and_rows(prose)):
        if any(line not in leaving and not line.is_blank for line in content):
            needed.update(frame)
    kept = {line for line in needed if line in leaving}
    return kept | set(_blanks_around(kept, lines, leaving))


def _code_blocks(lines: list[Line]) -> Iterator[list[Line]]:
    """Each with both of its fences."""
    block: list[Line] = []
    opening = ""
    for line in lines:
        fence = _FENCE.match(line.text or "")
        if block:
            block.append(line)
            if fence and fence[1].startswith(opening):
                yield block
                block = []
        elif fence:
            block = [line]
            opening = fence[1]


def _fences_and_code(block: list[Line]) -> tuple[list[Line], list[Line]]:
    opening, *code, closing = block
    return [opening, closing], code


def _heads_and_rows(lines: list[Line]) -> Iterator[tuple[list[Line], list[Line]]]:
    """Of each table."""
    for place, line in enumerate(lines):
        if place and _TABLE_RULE.fullmatch(line.text or ""):
            end = place + 1
            while end < len(lines) and "|" in (lines[end].text or ""):
                end += 1
            yield lines[place - 1 : place + 1], lines[place + 1 : end]


def _headings_in_use(
    lines: list[Line],
    leaving: Collection[Line],
    code: set[Line],
    is_own_heading: Callable[[str], bool],
) -> Iterator[Line]:
    # Going upwards: a heading is in use if its level is less than this.
    below = 0
    for line in reversed(lines):
        heading = None if line in code else _HEADING.match(line.text or "")
        level = len(heading[1]) if heading else _TEXT
        if line in leaving:
            if level < below and not is_own_heading(line.text or ""):
                below = level
                yield line
        elif heading:
            below = level
        elif not line.is_blank:
            # People add to a page's end, whichever section happens to be the last.
            below = _TEXT if line.author else max(below, _TITLE + 1)


def _blanks_around(kept: set[Line], lines: list[Line], leaving: Collection[Line]) -> Iterator[Line]:
    """A kept line stays apart from its new neighbours, if it was apart from its old ones."""
    above: Line | None = None
    between: list[Line] = []
    for line in lines:
        if line in leaving and line not in kept:
            between.append(line)
            continue
        if above and between and not above.is_blank and not line.is_blank:
            if line in kept and between[-1].is_blank:
                yield between[-1]
            elif above in kept and between[0].is_blank:
                yield between[0]
        above = line
        between = []
