"""Bytes to text and back, without losing a byte.

A file is UTF-8, or UTF-16 if its byte order mark says so. No other encoding is guessed. A *stray
byte*, one that fits no character, is decoded to a lone surrogate, as Python does for file names.
Such text can be saved again exactly, but not printed or put into JSON. So there are two ways in:

- `decode`, for text that is edited and written back;
- `plain`, for text that is only read. It shows a stray byte as `\\xe9`.
"""

import codecs
import os
import re

import webencodings
from msgspec import Struct

TEXT_LIMIT = 32 * 2**20  # a larger file is treated as an attachment
NOTE_SUFFIXES = (".md", ".markdown")
_TEXT_SUFFIXES = frozenset(
    {*NOTE_SUFFIXES, ".txt", ".canvas", ".base", ".json", ".yaml", ".yml", ".csv", ".tsv"}
    | {".html", ".htm", ".xml", ".org", ".rst", ".tex", ".bib", ".srt", ".vtt", ".ics", ".eml"}
    | {".py", ".sh", ".js", ".css", ".toml", ".log", ""}
)

UNREADABLE_CHARACTER = "\ufffd"

_MARKS = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16le": codecs.BOM_UTF16_LE,
    "utf-16be": codecs.BOM_UTF16_BE,
}
_STRAY_BYTE = re.compile("[\ud800-\udfff]")


def is_note(path: str) -> bool:
    """Whether the file is Markdown, and so may have properties."""
    return path.lower().endswith(NOTE_SUFFIXES)


def is_text(path: str) -> bool:
    """Whether the file is read as text. All others are attachments."""
    if path.endswith(".md"):
        return True  # nearly every file of a scan, and `splitext` is slow
    return os.path.splitext(path)[1].lower() in _TEXT_SUFFIXES


class Text(Struct, frozen=True, gc=False):
    """A file's text, with its line ends and stray bytes, and the way in which it was saved."""

    text: str
    codec: str = "utf-8"
    mark: bytes = b""  # the byte order mark, if it had one

    def encode(self, text: str) -> bytes:
        """Other text, saved the way this was."""
        if self.codec == "utf-8":
            return self.mark + text.encode("utf-8", "surrogateescape")
        # UTF-16 has no room for the stray bytes that a merge may bring from another file.
        return self.mark + printable(text).encode(self.codec)

    @property
    def newline(self) -> str:
        """The line end that the first line has."""
        first_line, line_feed, _ = self.text.partition("\n")
        if not line_feed:
            return "\r" if "\r" in self.text else "\n"
        return "\r\n" if first_line.endswith("\r") else "\n"


def decode(data: bytes) -> Text:
    """Any bytes as text that encodes to the same bytes again."""
    try:
        text, encoding = webencodings.decode(data, webencodings.UTF8, "surrogateescape")
        if encoding is not webencodings.UTF8:
            text.encode(encoding.name)  # raises if it has stray bytes
    except UnicodeError:
        # Damaged UTF-16 could not be saved again as it was. Taken as UTF-8, it keeps every byte.
        return Text(data.decode("utf-8", "surrogateescape"))
    mark = _MARKS[encoding.name]
    return Text(text, encoding.name, mark if data.startswith(mark) else b"")


def plain(data: bytes) -> str:
    """Decoded for reading only: printable text with LF line ends."""
    return printable(unix_lines(decode(data).text))


def unix_lines(text: str) -> str:
    """The text with LF line ends."""
    if "\r" not in text:
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """Text that can be shown and stored anywhere, with each stray byte spelled as `\\xe9`.

    One sign for all of them would make different texts equal, and a merge could then drop an edit.
    """
    if not _has_stray_bytes(text):
        return text
    return _STRAY_BYTE.sub(lambda stray: f"\\x{_byte_of(stray[0]).hex()}", text)


def with_gaps(text: str) -> str:
    """The text with UNREADABLE_CHARACTER for each stray byte. This is for settings.

    There, the backslash of `\\xe9` would be an escape, or a separator of folders.
    """
    return _STRAY_BYTE.sub(UNREADABLE_CHARACTER, text) if _has_stray_bytes(text) else text


def hashable(text: str) -> str:
    """The text as digests and marker keys take it: with one character for each stray byte.

    Those are stored, so this table must stay, or every such file would count as modified. It says
    nothing about what the bytes mean, and its result is never shown.
    """
    if not _has_stray_bytes(text):
        return text
    return _STRAY_BYTE.sub(lambda stray: _byte_of(stray[0]).decode("cp1252", "replace"), text)


def _has_stray_bytes(text: str) -> bool:
    if text.isascii():
        return False
    try:
        text.encode()  # faster than a search
    except UnicodeEncodeError:
        return True
    return False


def _byte_of(surrogate: str) -> bytes:
    return bytes([ord(surrogate) & 0xFF])
