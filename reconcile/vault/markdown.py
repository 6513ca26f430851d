"""markdown-it's block parser, set up for notes. It is slow to import, so import this module late.

It differs from CommonMark in three ways:

- Of HTML, only the elements that hold code are blocks. Any other would swallow the fences in it.
- A list that is indented with tabs is a list, however far it is indented.
- What is nested too deeply is read as paragraphs and fences, where markdown-it would skip it.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from reconcile.vault.deadline import Deadline

Kind = Literal["prose", "row", "code"]

_NESTING_LIMIT = 100  # a quote is one level, and a list with its item two
_INDENT_LIMIT = 8  # how often a list that is indented too far is read again

_KINDS: dict[str, Kind] = {
    "paragraph_open": "prose",
    "heading_open": "prose",
    "tr_open": "row",
    "fence": "code",
    "code_block": "code",
    "html_block": "code",
}
_CODE_ELEMENT = re.compile(r"<(?:pre|script|style)(?![^\s>])", re.IGNORECASE)
_TABBED_ITEM = re.compile(r"[ >]*\t[ \t]*(?:[-*+]|\d+[.)])[ \t]")


def leaf_blocks(text: str, deadline: Deadline, depth: int = 0) -> Iterator[tuple[Kind, int, int]]:
    """Each block that holds no other, with its first line and the line after its last."""
    tokens: list[Token] = []
    # The block parser by itself changes no character, and leaves the inline syntax alone.
    parser = _parser()
    parser.block.parse(text, parser, {"deadline": deadline}, tokens)

    lines = text.split("\n")
    for token in tokens:
        if token.type not in _KINDS or token.map is None:
            continue
        first, after = token.map
        if token.type != "code_block" or not _TABBED_ITEM.match(lines[first]):
            yield _KINDS[token.type], first, after
        elif depth < _INDENT_LIMIT:
            for kind, start, end in leaf_blocks(_unindented(token.content), deadline, depth + 1):
                yield kind, first + start, first + end
        else:
            yield "prose", first, after


def _unindented(text: str) -> str:
    """The text without the indentation of its first line."""
    indent = text[: len(text) - len(text.lstrip(" \t"))]
    return "\n".join(line.removeprefix(indent) for line in text.split("\n"))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * _NESTING_LIMIT})
    parser.enable("table")
    parser.disable("reference")  # it would leave out a footnote such as `[^1]: #tag`
    rules = parser.block.ruler
    rules.at("html_block", _code_element, {"alt": ["paragraph", "blockquote"]})
    # As a rule that might end other blocks, it is also asked at each line of a long one.
    rules.before("table", "limits", _keep_limits, {"alt": ["paragraph", "blockquote", "list"]})
    return parser


def _code_element(state: StateBlock, line: int, end: int, only_asking: bool) -> bool:
    if not _CODE_ELEMENT.match(state.src, state.bMarks[line] + state.tShift[line]):
        return False
    return rules_block.html_block(state, line, end, only_asking)


def _keep_limits(state: StateBlock, line: int, end: int, only_asking: bool) -> bool:
    state.env["deadline"].check()
    if only_asking or state.level < _NESTING_LIMIT:
        return False
    if rules_block.fence(state, line, end, False):
        return True
    return rules_block.paragraph(state, line, end, False)
