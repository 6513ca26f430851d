"""Bytes to text and back, without losing a byte."""

import codecs
import os

from msgspec import Struct

TEXT_LIMIT = 32 * 2**20
NOTE_SUFFIXES = (".md", ".markdown")
_TEXT_SUFFIXES = frozenset(
    {*NOTE_SUFFIXES, ".txt", ".canvas", ".base", ".json", ".yaml", ".yml", ".csv", ".tsv"}
    | {".html", ".htm", ".xml", ".org", ".rst", ".tex", ".bib", ".srt", ".vtt", ".ics", ".eml"}
    | {".py", ".sh", ".js", ".css", ".toml", ".log", ""}
)
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def is_note(path: str) -> bool:
    """Whether the file is Markdown, and so may have properties."""
    return path.lower().endswith(NOTE_SUFFIXES)


def is_text(path: str) -> bool:
    """Whether the file is read as text. All others are attachments."""
    return path.endswith(".md") or os.path.splitext(path)[1].lower() in _TEXT_SUFFIXES


class Text(Struct, frozen=True):
    """Decoded text, with its line ends as they were.

    Bytes that are no UTF-8 survive a round trip.
    """

    text: str
    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        """Other text, saved the way this was."""
        if self.codec == "utf-8":
            return self.mark + text.encode("utf-8", "surrogateescape")
        return self.mark + printable(text).encode(self.codec)

    @property
    def newline(self) -> str:
        """The line end that the first line has."""
        first = self.text.find("\n")
        if first < 0:
            return "\r" if "\r" in self.text else "\n"
        return "\r\n" if self.text[first - 1 : first] == "\r" else "\n"


def decode(data: bytes) -> Text:
    """Read UTF-8 or, after its byte order mark, UTF-16."""
    if data[:1] >= b"\xef":
        for mark, codec in _MARKS:
            if data.startswith(mark):
                errors = "surrogateescape" if codec == "utf-8" else "strict"
                try:
                    return Text(data[len(mark) :].decode(codec, errors), codec, mark)
                except UnicodeDecodeError:
                    break
    return Text(data.decode("utf-8", "surrogateescape"))


def unix_lines(text: str) -> str:
    """The text with LF line ends."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def printable(text: str) -> str:
    """Text that can be stored anywhere: stray bytes are read as Windows-1252."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return "".join(
            bytes([ord(c) & 0xFF]).decode("cp1252", "replace") if "\ud800" <= c <= "\udfff" else c
            for c in text
        )
    return text


def plain(data: bytes) -> str:
    """Decoded for reading only: valid text with LF line ends."""
    try:
        return unix_lines(data.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        return printable(unix_lines(decode(data).text))
