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
from reconcile.vault.header import parse_for_editing
from reconcile.vault.note import Block
from reconcile.vault.spelling import (
    Item,
    Unquoted,
    comments_in,
    items_in,
    value_in,
    value_to_copy,
    with_comments,
    with_items,
)

# What needs no quotes: words of which the first starts with a letter, or a date.
_BARE = re.compile(r"[^\W\d_][\w./-]*(?: [\w./-]+)*|\d{4}-\d\d-\d\d")
# Words that some YAML readers take for something other than text.
_KEYWORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
# Characters that JSON leaves as they are, but that YAML refuses or takes for a line end.
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Templater would run what follows, also in frontmatter. To YAML, the second form says the same.
_TEMPLATER_OPENING = ("<%", "<\\u0025")


class CannotEdit(Exception):
    """The note is in no state to take the edit."""


def set_properties(data: bytes, properties: Mapping[str, Any]) -> bytes:
    """Set properties where they stand, in any letter case, or add them; None removes one.

    Comments stay. Raises CannotEdit, with the cause, if the note's frontmatter is unreadable.
    """
    saved = decode(data)
    note = parse_for_editing(saved.text)
    if note.flaw:
        raise CannotEdit(note.flaw)

    before = note.text
    for key, value in properties.items():
        note.blocks = _with_property(note.blocks, key, value, saved.newline)

    if note.blocks and not note.opening:
        rule = f"---{saved.newline}"
        note.opening = rule
        note.closing = rule

    if note.text == before:
        return data
    return saved.encode(note.text)


def _with_property(blocks: list[Block], key: str, value: Any, newline: str) -> list[Block]:
    result = []
    for block in blocks:
        result += with_value(block, value, newline) if _has_key(block, key) else [block]
    if value is not None and not any(_has_key(block, key) for block in blocks):
        result.append(_new_block(key, value, newline))
    return result


def with_value(block: Block, value: Any, newline: str) -> list[Block]:
    """What stands in a property's place once it has this value."""
    comments = comments_in(block.raw)
    if value is None:
        return [Block(None, comment.text + newline) for comment in comments]
    if block.value == _as_read(value) and not _must_lose_quotes(block, value):
        return [block]  # it keeps its own quotes
    new = _with_known_items(block, value, newline) or _new_block(block.key or "", value, newline)
    return with_comments(new, comments, newline)


def _must_lose_quotes(block: Block, value: Any) -> bool:
    """As when `"4"` is to become the number."""
    is_typed = isinstance(value, int | float | Unquoted)
    return is_typed and not isinstance(value_to_copy(block), Unquoted)


def _new_block(key: str, value: Any, newline: str) -> Block:
    raw = render(key, value, newline)
    return Block(key=key, raw=raw, value=value_in(raw))


def _with_known_items(block: Block, value: Any, newline: str) -> Block | None:
    """A list in which the items that stay keep their spelling. None unless both are lists.

    Whoever adds to a list has read it as text, and would else turn its numbers into that.
    """
    old_items = items_in(block)
    if not old_items or not isinstance(value, list | tuple):
        return None
    known = {item.value: item for item in old_items if isinstance(item.value, str)}
    items = []
    for item in value:
        if isinstance(item, str) and item in known:
            items.append(known[item])
        else:
            items.append(Item(_as_read(item), [f"- {on_one_line(item)}"]))
    listed = with_items(block, items, newline)
    return listed if value_in(listed.raw) == listed.value else None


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
        lines = [f"{on_one_line(key)}:"]
        lines += [f"  - {on_one_line(item)}" for item in value]
    else:
        lines = [f"{on_one_line(key)}: {on_one_line(value)}"]
    return newline.join(lines) + newline


def on_one_line(value: Any) -> str:
    """The value as YAML: bare where that is safe, and else as JSON, which YAML reads too."""
    if isinstance(value, str) and not isinstance(value, Unquoted):
        text = printable(value)
        if _BARE.fullmatch(text) and text.lower() not in _KEYWORDS:
            return text
        value = text
    as_json = _as_json(value).replace(*_TEMPLATER_OPENING)
    return _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", as_json)


def _as_json(value: Any) -> str:
    """But for what is `Unquoted`, at any depth."""
    if isinstance(value, Unquoted):
        return str(value)
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_as_json, value)) + "]"
    if isinstance(value, dict):
        pairs = (f"{_as_json(str(key))}: {_as_json(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    return json.dumps(value, ensure_ascii=False)
