"""Edits that leave every other byte of a note as it was."""

import json
import re
from collections.abc import Mapping
from typing import Any

from reconcile.model.text import as_text
from reconcile.vault.encoding import decode, printable
from reconcile.vault.note import Block, parse

_BARE = re.compile(r"[^\W\d_][\w./-]*(?: [\w./-]+)*|\d{4}-\d\d-\d\d")
_KEYWORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class CannotEdit(Exception):
    """The note is in no state to take the edit."""


def _scalar(value: Any) -> str:
    if isinstance(value, str):
        value = text = printable(value)
        if _BARE.fullmatch(text) and text.lower() not in _KEYWORDS:
            return text
    flow = json.dumps(value, ensure_ascii=False)
    return _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", flow)


def render(key: str, value: Any, newline: str = "\n") -> str:
    """One property as YAML that any reader takes for exactly this value."""
    if isinstance(value, list | tuple) and value:
        return f"{_scalar(key)}:{newline}" + "".join(f"  - {_scalar(v)}{newline}" for v in value)
    return f"{_scalar(key)}: {_scalar(value)}{newline}"


def _as_read(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_as_read(item) for item in value]
    if isinstance(value, dict):
        return {key: _as_read(item) for key, item in value.items()}
    return as_text(value)


def set_properties(data: bytes, properties: Mapping[str, Any]) -> bytes:
    """Set properties where they stand, in any letter case, or add them; None removes one."""
    saved = decode(data)
    note, newline = parse(saved.text), saved.newline
    if note.flaw:
        raise CannotEdit(note.flaw)
    before = note.text
    for key, value in properties.items():
        found = [b for b in note.blocks if b.key is not None and b.key.lower() == key.lower()]
        if value is None:
            note.blocks = [b for b in note.blocks if not any(b is other for other in found)]
        elif not found:
            note.blocks.append(Block(key, render(key, value, newline), _as_read(value)))
        else:
            for block in found:
                if block.value != _as_read(value):
                    block.raw = render(block.key or key, value, newline)
    if note.blocks and not note.opening:
        note.opening = note.closing = f"---{newline}"
    return data if note.text == before else saved.encode(note.text)
