"""Small pure helpers for text: hashes, messages, and the values of properties."""

import hashlib
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import msgspec

_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def short_hash(*parts: object) -> str:
    """Sixteen hex digits that stand for the parts. Stored in manifests, so it must not change."""
    return hashlib.sha256(_encode_sorted(parts)).hexdigest()[:16]


def caseless(text: str) -> str:
    """What is left of a name or a path for a disk that overlooks letter case."""
    if text.isascii():
        return text.lower()
    # Folding can take a letter and its accent apart.
    return unicodedata.normalize("NFC", text.casefold())


# Messages.


def count(number: int, noun: str) -> str:
    """`1 job`, `2 jobs`."""
    if number == 1:
        return f"{number} {noun}"
    return f"{number} {noun}s"


def day_and_time(time: datetime) -> str:
    """A time for a message that may be read on another day."""
    return f"{time:%Y-%m-%d %H:%M}"


def paragraphs(parts: Iterable[str]) -> str:
    """The parts that are not empty. A full stop keeps them apart even on a single line."""
    *earlier, last = list(filter(None, parts)) or [""]
    ended = [part if part.rstrip().endswith((".", "!", "?")) else f"{part}." for part in earlier]
    return "\n\n".join([*ended, last])


def one_line(text: str, limit: int = 300) -> str:
    """The text on a single line of at most `limit` characters."""
    # The text may be a whole log. Four times the limit leaves room for the spaces that will go.
    beginning = text[: limit * 4]
    line = " ".join(beginning.split())
    if len(line) <= limit:
        return line
    return line[: limit - len("...")] + "..."


# The values of properties and of config keys, which people write in whatever shape they like.


def lookup(properties: Mapping[str, Any] | None, key: str) -> Any:
    """A property in any letter case, or None. The empty key, of an unset setting, finds none."""
    if not properties or not key:
        return None
    wanted = key.casefold()
    for name, value in properties.items():
        if name.casefold() == wanted:
            return value
    return None


def as_text(value: Any) -> str:
    """A value as a person would write it: `a, b` for a list, `true`, and nothing for None."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        return ", ".join(as_text(item) for item in value)
    return msgspec.json.encode(value, enc_hook=str).decode()  # the hook is for kinds of `str`


def as_list(value: Any) -> list[str]:
    """A value that may be one item, several or none, as its non-empty items."""
    items = value if isinstance(value, list | tuple) else [value]
    return [text for text in map(as_text, items) if text]


def as_vars(value: Any) -> dict[str, str]:
    """Variables in a property: a mapping, or a list of `name=value` or `{name, default}`."""
    if isinstance(value, dict):
        return {name: as_text(item) for name, item in value.items()}

    items = value if isinstance(value, list) else [value]
    variables = {}
    for item in items:
        if isinstance(item, dict) and "default" in item:
            variables[as_text(item.get("name"))] = as_text(item["default"])
        elif isinstance(item, str) and "=" in item:
            name, _, text = item.partition("=")
            variables[name.strip()] = text.strip()
    return variables
