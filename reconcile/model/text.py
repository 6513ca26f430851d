"""Small pure helpers for text: digests, counts and placeholders."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

import msgspec

_encode = msgspec.json.Encoder(order="sorted").encode
_PLACEHOLDER = re.compile(r"\{\{\s*([^{}\n]+?)\s*\}\}")
_LINK = re.compile(r"\[\[([^\]|#]*)[^\]]*\]\]")


def short_hash(*parts: object) -> str:
    """Sixteen hex digits that stand for the parts. Stored in manifests, so it must not change."""
    return hashlib.sha256(_encode(parts)).hexdigest()[:16]


def count(number: int, noun: str) -> str:
    """`1 job`, `2 jobs`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def one_line(text: str, limit: int = 300) -> str:
    """The text on a single line of at most `limit` characters."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def as_text(value: Any) -> str:
    """A config or property value as a person would write it."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        return ", ".join(map(as_text, value))
    return "" if value is None else msgspec.json.encode(value).decode()


def as_list(value: Any) -> list[str]:
    """A value that may be one item, several or none, as its non-empty items."""
    items = value if isinstance(value, list | tuple) else [value]
    return [text for item in items if (text := as_text(item))]


def link_targets(value: Any) -> list[str]:
    """What a property points to: its wiki links without alias or heading, or its bare names."""
    return [
        target.strip()
        for item in as_list(value)
        for target in _LINK.findall(item) or item.split(",")
        if target.strip()
    ]


def variables_in(template: str) -> set[str]:
    """The NAME of each `{{vars.NAME}}`."""
    return {name[5:] for name in _PLACEHOLDER.findall(template) if name.startswith("vars.")}


def fill(template: str, values: Mapping[str, str]) -> str:
    """Fill in the placeholders that are known, in one pass: a value is never itself expanded."""

    def value(match: re.Match[str]) -> str:
        return values.get(match[1], "" if match[1].startswith("note.") else match[0])

    return _PLACEHOLDER.sub(value, template)


def lookup(properties: Mapping[str, Any] | None, key: str) -> Any:
    """A property in any letter case, or None."""
    wanted = key.casefold()
    found = (value for name, value in (properties or {}).items() if name.casefold() == wanted)
    return next(found, None) if key else None


def as_vars(value: Any) -> dict[str, str]:
    """Variables in a property: a mapping, or a list of `name=value` or `{name, default}`."""
    if isinstance(value, dict):
        return {name: as_text(item) for name, item in value.items()}
    found = {}
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict) and "default" in item:
            found[as_text(item.get("name"))] = as_text(item["default"])
        elif isinstance(item, str) and "=" in item:
            name, _, text = item.partition("=")
            found[name.strip()] = text.strip()
    return found
