"""File names that are safe on every system and in a wiki link."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator

NAME_BYTES = 240  # of 255, leaving room for a number

_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f#^:|\\/*?"<>\[\]]|%%')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|\Z)")


def nfc(text: str) -> str:
    """The form in which paths are compared and stored."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def stem(path: str) -> str:
    """A file's name without folder and extension."""
    return posixpath.splitext(posixpath.basename(path))[0]


def _cut(text: str, limit: int) -> str:
    if len(text.encode()) <= limit:
        return text
    return text.encode()[: limit - 3].decode(errors="ignore") + "..."


def safe_name(name: str, limit: int = NAME_BYTES) -> str:
    """Any text as one file name, cut to `limit` bytes before its extension."""
    name = " ".join(_UNSAFE.sub(" ", nfc(name)).split()).strip(". ") or "Untitled"
    if _DEVICE.match(name):
        name = f"_{name}"
    head, extension = posixpath.splitext(name)
    if len(extension) > 12:
        head, extension = name, ""
    return _cut(head, limit - len(extension.encode())) + extension


def alternatives(path: str) -> Iterator[str]:
    """The path, then `name 2.md`, `name 3.md` and so on, as Obsidian numbers them."""
    yield path
    folder, name = posixpath.split(path)
    head, extension = posixpath.splitext(name)
    head = _cut(head, 248 - len(extension.encode()))
    number = 2
    while True:
        yield posixpath.join(folder, f"{head} {number}{extension}")
        number += 1


def wiki_link(path: str) -> str:
    """A link to a vault path."""
    return f"[[{path.removesuffix('.md')}]]"
