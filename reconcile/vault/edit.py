"""Edits of properties that leave every other byte of a note as it was.

No YAML library writes here: one that loads and dumps a header also changes quotes, indentation and
comments that nobody asked it to touch.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from reconcile.model.text import as_text
from reconcile.vault.encoding import decode, printable
from reconcile.vault.note import Block, parse

# What needs no quotes: words of which the first starts with a letter, or a date.
_BARE = re.compile(r"[^\W\d_][\w./-]*(?: [\w./-]+)*|\d{4}-\d\d-\d\d")
# Words that some YAML readers take for something other than text.
_KEYWORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
# Characters that JSON leaves as they are, but that YAML refuses or takes for a line end.
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class CannotEdit(Exception):
    """The note is in no state to take the edit."""


def set_properties(data: bytes, properties: Mapping[str, Any]) -> bytes:
    """Set properties where they stand, in any letter case, or add them; None removes one.

    Raises CannotEdit if the note's frontmatter is unreadable.
    """
    saved = decode(data)
    note = parse(saved.text)
    if note.flaw:
        raise CannotEdit(note.flaw)

    before = note.text
    for key, value in properties.items():
        if value is None:
            note.blocks = [block for block in note.blocks if not _has_key(block, key)]
        else:
            _set_property(note.blocks, key, value, saved.newline)

    if note.blocks and not note.opening:
        rule = f"---{saved.newline}"
        note.opening = rule
        note.closing = rule

    if note.text == before:
        return data
    return saved.encode(note.text)


def _set_property(blocks: list[Block], key: str, value: Any, newline: str) -> None:
    as_read = _as_read(value)
    existing = [block for block in blocks if _has_key(block, key)]
    if not existing:
        blocks.append(Block(key=key, raw=render(key, value, newline), value=as_read))
    for block in existing:
        # One that has the value already keeps its own quotes and comments.
        if block.value != as_read:
            block.raw = render(block.key or key, value, newline)


def _has_key(block: Block, key: str) -> bool:
    return block.key is not None and block.key.lower() == key.lower()


def _as_read(value: Any) -> Any:
    """The value as `parse` would give it back, which is with every scalar as text."""
    if isinstance(value, list | tuple):
        return [_as_read(item) for item in value]
    if isinstance(value, dict):
        return {key: _as_read(item) for key, item in value.items()}
    return as_text(value)


def render(key: str, value: Any, newline: str = "\n") -> str:
    """One property as YAML that any reader takes for exactly this value."""
    if isinstance(value, list | tuple) and value:
        lines = [f"{_one_line(key)}:"]
        lines += [f"  - {_one_line(item)}" for item in value]
    else:
        lines = [f"{_one_line(key)}: {_one_line(value)}"]
    return newline.join(lines) + newline


def _one_line(value: Any) -> str:
    """The value as YAML: bare where that is safe, and else as JSON, which YAML reads too."""
    if isinstance(value, str):
        text = printable(value)
        if _BARE.fullmatch(text) and text.lower() not in _KEYWORDS:
            return text
        value = text
    as_json = json.dumps(value, ensure_ascii=False)
    return _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", as_json)
