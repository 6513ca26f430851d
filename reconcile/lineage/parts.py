"""A text file as the two lists of lines that the lineage follows: its header and its body.

Obsidian lays frontmatter out anew whenever a property is edited, and a list's first line belongs to
all who have added to the list. So the header is not taken as it is written. Each property, or each
item of a list, counts as one line, which is a small piece of YAML.
"""

import json
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from reconcile.lineage.keys import key_of
from reconcile.vault.edit import render
from reconcile.vault.encoding import decode, is_note, unix_lines
from reconcile.vault.note import Block, Note, parse
from reconcile.vault.spelling import value_to_copy


class Parts(Struct, frozen=True):
    """Lines have no line ends."""

    note: Note
    properties: dict[str, list[str]]  # by name in lower case, and sorted by that: its lines
    body: list[str]

    @property
    def header(self) -> list[str]:
        return [line for lines in self.properties.values() for line in lines]

    @property
    def has_open_end(self) -> bool:
        """Whether the last line lacks a line end, as is usual in Obsidian."""
        return bool(self.body) and not self.note.body.endswith("\n")


def parts_of(path: str, data: bytes | None, ignored: frozenset[str]) -> Parts:
    """The `ignored` properties, which plugins keep up, are nobody's."""
    text = unix_lines(decode(data or b"").text)
    note = parse(text) if is_note(path) else Note(text)
    blocks = {block.key.lower(): block for block in note.blocks if block.key is not None}
    properties = {name: lines_of(blocks[name]) for name in sorted(blocks.keys() - ignored)}
    return Parts(note, properties, split(note.body))


def split(text: str) -> list[str]:
    """The lines of a text with LF line ends."""
    return text.removesuffix("\n").split("\n") if text else []


def lines_of(block: Block) -> list[str]:
    """Those that stand for one property."""
    name = block.key or ""
    value = value_to_copy(block)
    if isinstance(value, list) and value:
        return [render(name, [item]) for item in value]
    return [render(name, value)]


def block_in(header_line: str) -> Block:
    """The property, with just that line's value."""
    blocks = parse(f"---\n{header_line}---\n").blocks
    return blocks[0] if blocks else Block("", header_line, header_line)


def header_key(header_line: str) -> str:
    """It is the same for a single value, and for a list of only that."""
    block = block_in(header_line)
    value = block.value[0] if isinstance(block.value, list) and block.value else block.value
    return key_of(json.dumps([(block.key or "").lower(), value or ""], sort_keys=True))


def value_of(header_lines: Iterable[str]) -> Any:
    """What the lines of one property come to, for `set_properties`. None if there are none."""
    values = [value_to_copy(block_in(line)) for line in header_lines]
    filled = [value for value in values if value]
    if len(filled) <= 1:
        return next(iter(filled or values), None)
    return [item for value in filled for item in (value if isinstance(value, list) else [value])]
