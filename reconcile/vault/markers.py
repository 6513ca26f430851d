"""Markers: instructions that people type into a note for an agent.

A node's pattern says what its markers look like, and is used in one of two ways:

- A pattern that begins and ends with `%%` is about Obsidian's comments. Each comment in which it
  matches is a marker, such as `%% #ai translate this %%`.
- Any other pattern is a wake word. The whole line in which it matches is the marker.

What stands in code is an example and no instruction, so code is blanked out first. A marker is
known by its text and not by its place, so that typing above it does not make it a new one.
"""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from reconcile.model.subjects import marker_key
from reconcile.vault.code import BLANK, hide_code
from reconcile.vault.encoding import TEXT_LIMIT, decode, hashable, is_text, printable, unix_lines

if TYPE_CHECKING:
    import regex

TIME_LIMIT = 2.0  # seconds of processor time, for one pattern on one note

_COMMENT_MARK = "%%"
# A user's pattern that begins and ends with `%%`, apart from flags such as `(?i)` and anchors.
_COMMENT_PATTERN = re.compile(r"(?:\(\?[a-zA-Z]+\))*\^?%%.*%%\$?", re.DOTALL)
_LEADING_LINE_END = re.compile(r"\A(?:\r\n?|\n)")


class Found(Struct, frozen=True):
    """A marker, and where it stands in the text."""

    text: str
    key: str
    start: int
    end: int


def find(text: str, pattern: str) -> list[Found]:
    """Every marker, in order. Raises TimeoutError if the pattern takes over TIME_LIMIT.

    A key is made from the marker's own bytes, so give the text of `decode` and not of `plain`.
    """
    if not _is_about_comments(pattern):
        spans = _matching_lines(hide_code(text), _TimedPattern(pattern))
    elif _COMMENT_MARK in text:
        spans = _matching_comments(hide_code(text), _TimedPattern(pattern))
    else:
        return []  # as for most notes of a scan

    found = []
    occurrences = Counter[str]()
    for start, end in spans:
        written = unix_lines(text[start:end])
        hashed = hashable(written).strip()
        key = marker_key(hashed, occurrences[hashed])
        occurrences[hashed] += 1
        found.append(Found(text=printable(written).strip(), key=key, start=start, end=end))
    return found


def keys_in(path: str, data: bytes | None, patterns: Iterable[str]) -> set[str]:
    """The keys of a file's markers, for any of the patterns. None at all if one takes too long."""
    if not data or not is_text(path) or len(data) > TEXT_LIMIT:
        return set()
    text = unix_lines(decode(data).text)
    try:
        return {marker.key for pattern in patterns for marker in find(text, pattern)}
    except TimeoutError:
        return set()


def remove(data: bytes, pattern: str, key: str) -> bytes:
    """Take one marker out, and its line if it had that to itself."""
    saved = decode(data)
    for marker in find(saved.text, pattern):
        if marker.key != key:
            continue
        before = saved.text[: marker.start]
        after = saved.text[marker.end :]
        if not before or before.endswith(("\r", "\n")):
            after = _LEADING_LINE_END.sub("", after)
        return saved.encode(before + after)
    return data


@lru_cache(maxsize=64)
def compiled(pattern: str) -> "regex.Pattern[str]":
    """The pattern with AI4PKM's flags. Inside a comment, a dot also crosses lines.

    Raises ValueError if it is no regex.
    """
    # Unlike `re`, it can time out. It is slow to import, and only some vaults have markers.
    import regex

    flags = regex.IGNORECASE | regex.MULTILINE
    if _is_about_comments(pattern):
        flags |= regex.DOTALL
    try:
        return regex.compile(pattern, flags)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(error) from None


def _is_about_comments(pattern: str) -> bool:
    return _COMMENT_PATTERN.fullmatch(pattern) is not None


class _TimedPattern:
    """A user's pattern, whose searches share one time limit, since a regex can run for years."""

    def __init__(self, pattern: str) -> None:
        self._compiled = compiled(pattern)
        self._deadline = time.process_time() + TIME_LIMIT

    def search(self, text: str, position: int = 0) -> "regex.Match[str] | None":
        seconds_left = self._deadline - time.process_time()
        if seconds_left <= 0:
            raise TimeoutError
        return self._compiled.search(text, position, timeout=seconds_left)


def _matching_comments(text: str, pattern: _TimedPattern) -> Iterator[tuple[int, int]]:
    """The start and end of each comment in which the pattern matches."""
    # The marks are paired first, or a match could run from one comment through prose to the next.
    end = 0
    while True:
        start = text.find(_COMMENT_MARK, end)
        if start < 0:
            return
        closing = text.find(_COMMENT_MARK, start + len(_COMMENT_MARK))
        if closing < 0:
            return
        end = closing + len(_COMMENT_MARK)
        if pattern.search(unix_lines(text[start:end])):
            yield start, end


def _matching_lines(text: str, pattern: _TimedPattern) -> Iterator[tuple[int, int]]:
    """The start and end of each match, widened to whole lines."""
    # This lets `$` see the end of a CRLF line, and moves no character.
    text = text.replace("\r", "\n")
    position = 0
    while position < len(text):
        match = pattern.search(text, position)
        if not match:
            return
        start, end = _lines_around(text, match)
        # A pattern such as `.*` also matches blank lines, and what was code.
        if text[start:end].strip(f"{BLANK} \t"):
            yield start, end
        position = end + 1


def _lines_around(text: str, match: "regex.Match[str]") -> tuple[int, int]:
    # A `\s*` takes in the line ends around a wake word, which must not add the lines beyond them.
    first = match.end() - len(match[0].lstrip("\n"))
    last = match.start() + len(match[0].rstrip("\n"))

    start = text.rfind("\n", 0, first) + 1
    end = text.find("\n", max(first, last))
    if end < 0:
        end = len(text)
    return start, end
