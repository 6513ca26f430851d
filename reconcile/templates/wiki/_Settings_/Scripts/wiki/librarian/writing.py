"""Writes into a note that a person may write in too, and keeps a stranger's words harmless."""

from __future__ import annotations

import re
import sys
import unicodedata

from .notes import encoding_of
from .vault import Vault, is_note, title_of

_LONGEST_TEXT = 200
# What would end a link's path, or act from inside it.
_BREAKS_LINK = re.compile(r"[\[\]|#^<`\\]|%%|&\w+;|\s\.md$")


def as_text(words: str) -> str:
    """Someone's words as inline code, in which they can do nothing."""
    words = "".join(" " if _is_control(sign) else sign for sign in words[:_LONGEST_TEXT])
    words = words.replace("`", "'").strip()
    # Comments, Templater and Dataview's fields work even in code, and `=` would start a query.
    words = re.sub(r"(?<=[%<])%|(?<=:):", r" \g<0>", words)
    if re.match(r"[\s\ufeff]*\$?=", words):
        words = f'"{words}"'
    return f"`{words}`"


def as_link(path: str) -> str:
    """A link that shows the file's name, or the path as text if no link can hold it."""
    if _BREAKS_LINK.search(path) or any(map(_is_control, path)):
        return as_text(path)
    path = unicodedata.normalize("NFC", path)
    target = path[: -len(".md")] if is_note(path) else path
    return f"[[{target}|{title_of(path)}]]"


def _is_control(sign: str) -> bool:
    """Line ends of all kinds are, and so is a stray byte of a file's name."""
    return unicodedata.category(sign) in ("Cc", "Cs", "Zl", "Zp")


class KeptPart:
    """The `lines` of a note below a given comment.

    A note without that comment gets it at its end, so no text of a person is ever taken for ours.
    """

    def __init__(self, vault: Vault, path: str, comment: str) -> None:
        self._vault = vault
        self.path = vault.spelled(path)
        if any(each.lower() == path.lower() for each in vault.not_downloaded):
            sys.exit()  # what it says is not known. A later run finds it downloaded.
        data = vault.read(self.path) or b""
        self._encoding = encoding_of(data)
        # With this, a stray byte is written back as it was.
        self._errors = "surrogateescape" if self._encoding == "utf-8" else "replace"
        text = data.decode(self._encoding, self._errors)
        self._newline = "\r\n" if "\r\n" in text else "\n"

        found = re.search(re.escape(comment), text)
        if found:
            self._above = text[: found.end()]
            below = text[found.end() :].strip("\r\n")
        else:
            gap = self._newline * 2 if text else ""
            self._above = text.rstrip("\r\n") + gap + comment
            below = ""
        self.lines = re.split(r"\r\n?|\n", below) if below else []

    def save(self, lines: list[str]) -> None:
        if lines == self.lines:
            return
        text = self._newline.join([self._above, "", *lines, ""])
        self._vault.write(self.path, text.encode(self._encoding, self._errors))
