"""What a property's lines hold besides its value: comments, and how each list item is written.

Values are read as text, so `1`, `true` and `"1"` cannot be told apart afterwards. An item that is
to stay a number is therefore carried over as it is spelled.
"""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import yaml

from reconcile.vault.note import KEY, Block, Note, parse, split_lines
from reconcile.vault.values import DEPTH_LIMIT, LOADER

INDENT = "  "

# What YAML would stumble over or count differently: links, placeholders, all but plain ASCII.
_NOT_FOR_YAML = re.compile(r"!?\[\[[^\[\]\r\n,]*\]\]|\{\{[^{}\r\n]*\}\}|[^ -~\t\r\n]")
_COMMENT = re.compile(r"(?<=\s)#[^\r\n]*")
_DASH = re.compile(r"([ \t]*)-(?!\S)")
_OPENERS = (yaml.FlowSequenceStartToken, yaml.FlowMappingStartToken)
_CLOSERS = (yaml.FlowSequenceEndToken, yaml.FlowMappingEndToken)
# What a YAML reader may take for a number, a time or a truth value, if it has no quotes.
_MAY_BE_TYPED = re.compile(
    r"[-+]?\.?[0-9](?:[\w:.+-]*\w)?|true|false|yes|no|on|off", re.IGNORECASE | re.ASCII
)


class Unquoted(str):
    """A value such as `4.50` or `true`, which keeps its type by being written without quotes."""

    __slots__ = ()


class Comment(NamedTuple):
    """A comment within a property."""

    text: str  # from its `#`
    start: int  # in the property's `raw`
    is_beside_key: bool


class Item(NamedTuple):
    """An item of a list."""

    value: Any
    lines: list[str]  # from its dash, with the comment lines above; not indented, and without ends

    @property
    def comments(self) -> list[str]:
        """The texts of those on its lines."""
        return [comment.text for comment in comments_in("\n".join(["key:", *self.lines, ""]))]


def comments_in(raw: str) -> list[Comment]:
    """The comments in the lines of one property."""
    if "#" not in raw:
        return []
    # With its texts blotted out, each `#` that is left after a space starts a comment.
    blotted = list(_for_yaml(raw))
    for token in _tokens(raw):
        if isinstance(token, yaml.ScalarToken):
            start, end = _span(token)
            if token.style in ("|", ">"):
                start += len(split_lines(raw[start:end])[0])  # its first line may have a comment
            blotted[start:end] = [sign if sign in "\r\n" else "x" for sign in raw[start:end]]

    first_line = len(split_lines(raw)[0])
    return [
        Comment(raw[found.start() : found.end()].rstrip(), found.start(), found.end() < first_line)
        for found in _COMMENT.finditer("".join(blotted))
    ]


def with_comments(block: Block, wanted: Sequence[Comment], newline: str = "\n") -> list[Block]:
    """The property with just these comments. One that has no place in it goes on a line above."""
    wanted_texts = {comment.text for comment in wanted}
    present = comments_in(block.raw)
    raw = _without(block.raw, [one for one in present if one.text not in wanted_texts])
    if raw != block.raw and value_in(raw) != block.value:
        raw = block.raw  # a value that is read as typed has its comment in it

    present_texts = {comment.text for comment in present}
    above = []
    for comment in wanted:
        if comment.text in present_texts:
            continue
        present_texts.add(comment.text)
        if comment.is_beside_key and (commented := _beside_key(raw, comment, block.value)):
            raw = commented
        else:
            above.append(Block(None, comment.text + newline))
    return [*above, Block(block.key, raw, block.value)]


def _without(raw: str, comments: list[Comment]) -> str:
    pieces = []
    position = 0
    for comment in comments:
        before = raw[position : comment.start].rstrip(" \t")
        # A line that holds nothing else goes too.
        pieces.append(before.removesuffix("\n").removesuffix("\r"))
        position = comment.start + len(comment.text)
    return "".join(pieces) + raw[position:]


def _beside_key(raw: str, comment: Comment, value: Any) -> str:
    """The property with the comment on its first line; empty if that would change its value."""
    first_line = split_lines(raw)[0].rstrip()
    commented = f"{first_line} {comment.text}{raw[len(first_line) :]}"
    return commented if value_in(commented) == value else ""


def value_in(raw: str) -> Any:
    """The value that the lines of one property are read as; None if they are unreadable."""
    return next(iter(parse(f"---\n{raw}---\n").properties.values()), None)


def properties_to_copy(note: Note) -> dict[str, Any]:
    """The note's properties, in which each number and truth value is `Unquoted`."""
    return {block.key: value_to_copy(block) for block in note.blocks if block.key is not None}


def value_to_copy(block: Block) -> Any:
    """One of those. A text that the property has both with and without quotes stays text."""
    scalars = [token for token in _tokens(block.raw) if isinstance(token, yaml.ScalarToken)]
    unquoted = {token.value for token in scalars if token.plain}
    unquoted -= {token.value for token in scalars if not token.plain}

    def marked(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: marked(item) for key, item in value.items()}
        if isinstance(value, list):
            return [marked(item) for item in value]
        return Unquoted(value) if value in unquoted and _MAY_BE_TYPED.fullmatch(value) else value

    return marked(block.value)


def items_in(block: Block) -> list[Item] | None:
    """The items of a list as they are spelled. None if it is no list, or they cannot be told."""
    if not isinstance(block.value, list):
        return None
    first_token = next(_tokens(block.raw), None)
    if isinstance(first_token, yaml.FlowSequenceStartToken):
        spellings = _bracketed_items(block.raw)
    else:
        spellings = _dashed_items(block.raw)
    if len(spellings) != len(block.value):
        return None
    return [Item(value, lines) for value, lines in zip(block.value, spellings, strict=True)]


def _bracketed_items(raw: str) -> list[list[str]]:
    spellings = []
    spans: list[tuple[int, int]] = []
    depth = 0
    for token in _tokens(raw):
        if isinstance(token, _CLOSERS):
            depth -= 1
        if depth > 1 or (depth == 1 and not isinstance(token, yaml.FlowEntryToken)):
            spans.append(_span(token))
        elif spans:
            lines = split_lines(raw[spans[0][0] : spans[-1][1]])
            spellings.append(["- " + " ".join(line.strip() for line in lines)])
            spans = []
        if isinstance(token, _OPENERS):
            depth += 1
    return spellings


def _dashed_items(raw: str) -> list[list[str]]:
    lines = [line.rstrip("\r\n") for line in split_lines(raw)[1:]]
    if all(_DASH.match(line) or not line.strip() for line in lines):
        # One item to a line may be unevenly indented.
        return [[line.lstrip()] for line in lines if line.strip()]

    indent = _indent_of(raw)
    spellings: list[list[str]] = []
    undecided: list[str] = []  # comments and blank lines, which go with the line after them
    for line in lines:
        unindented = line.removeprefix(indent)
        if unindented.startswith("-"):
            spellings.append([*undecided, unindented])
            undecided = []
        elif spellings and line.strip() and not line.lstrip().startswith("#"):
            spellings[-1] += [*undecided, unindented]
            undecided = []
        elif spellings and unindented.startswith((" ", "\t")) and not undecided:
            spellings[-1].append(unindented)  # it may be a line of the item's text
        else:
            undecided.append(unindented)
    if spellings:
        spellings[-1] += undecided
    return spellings


def with_items(block: Block, items: Sequence[Item], newline: str = "\n") -> Block:
    """The property as a list of these items, with its key spelled and its lines indented as now."""
    key = block.raw[: _value_start(block.raw)]
    indent = _indent_of(block.raw)
    lines = [key if items else f"{key} []"]
    lines += [indent + line if line else "" for item in items for line in item.lines]
    return Block(block.key, newline.join(lines) + newline, [item.value for item in items])


def _indent_of(raw: str) -> str:
    dashes = filter(None, map(_DASH.match, split_lines(raw)[1:]))
    return next((dash[1] for dash in dashes), INDENT)


def _value_start(raw: str) -> int:
    key = KEY.match(raw)
    return key.end() if key else 0


def _for_yaml(raw: str) -> str:
    """The value alone, as YAML can scan it. Each character stays in its place."""
    start = _value_start(raw)
    value = _NOT_FOR_YAML.sub(lambda found: "x" * len(found[0]), raw[start:])
    return " " * start + value.replace("\t", " ")


def _tokens(raw: str) -> Iterator[Any]:
    """YAML's tokens of the value, as far as it is YAML and within DEPTH_LIMIT."""
    depth = 0
    with contextlib.suppress(yaml.YAMLError):
        for token in yaml.scan(_for_yaml(raw), LOADER):
            if isinstance(token, _OPENERS):
                depth += 1
            elif isinstance(token, _CLOSERS):
                depth -= 1
            if depth > DEPTH_LIMIT:
                return
            if not isinstance(token, yaml.StreamStartToken):
                yield token


def _span(token: Any) -> tuple[int, int]:
    return token.start_mark.index, token.end_mark.index
