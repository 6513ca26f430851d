"""Fetched text, without what no note should hold."""

import re

# Control characters other than white space, halves of characters, and byte order marks.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff]")


def cleaned(text: str) -> str:
    """The text, with its lines."""
    return _UNPRINTABLE.sub("", text)


def words(text: str) -> str:
    """The text on one line."""
    return " ".join(cleaned(text).split())
