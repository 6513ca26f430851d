"""Requests inside a note: `%% #ai ... %%` comments, or lines with a wake word."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from reconcile.model.subjects import marker_key
from reconcile.vault.encoding import TEXT_LIMIT, decode, is_text, plain, printable, unix_lines
from reconcile.vault.note import split_lines

if TYPE_CHECKING:
    import regex

TIME_LIMIT = 2.0

_COMMENT_PATTERN = re.compile(r"(?:\(\?[a-zA-Z]+\))*\^?%%.*%%\$?", re.DOTALL)
_FENCE = re.compile(r"[ \t>]*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*\Z)|~{3,})(.*)", re.DOTALL)
_TICKS = re.compile(r"`+")
_LINE_END = re.compile(r"[\r\n]|\Z")


class Found(Struct, frozen=True):
    """A marker, and where it stands in the text."""

    text: str
    key: str
    start: int
    end: int


@lru_cache(maxsize=64)
def compiled(pattern: str) -> "regex.Pattern[str]":
    """The pattern with AI4PKM's flags. Inside a comment, a dot also crosses lines.

    Raises ValueError if it is no regex.
    """
    import regex  # slow to import, and only some vaults have markers

    dot = regex.DOTALL if _COMMENT_PATTERN.fullmatch(pattern) else 0
    try:
        return regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE | dot)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(error) from None


def _hide_inline_code(line: str) -> str:
    runs = list(_TICKS.finditer(line))
    following: dict[int, int] = {}
    closer: list[int | None] = [None] * len(runs)
    for index in reversed(range(len(runs))):
        closer[index] = following.get(len(runs[index][0]))
        following[len(runs[index][0])] = index
    pieces, done, index = [], 0, 0
    while index < len(runs):
        if (last := closer[index]) is not None:
            start, end = runs[index].start(), runs[last].end()
            pieces += [line[done:start], "\0" * (end - start)]
            done, index = end, last
        index += 1
    return "".join(pieces) + line[done:]


def hide_code(text: str) -> str:
    """The text with fenced and inline code blanked out, at the same length."""
    if "`" not in text and "~~~" not in text:
        return text
    lines, fence = [], ""
    for line in split_lines(text):
        match = _FENCE.match(line)
        if not fence and not match:
            lines.append(_hide_inline_code(line) if "`" in line else line)
            continue
        if match and not fence:
            fence = match[1]
        elif match and match[1].startswith(fence) and not match[2].strip():
            fence = ""
        content = line.rstrip("\r\n")
        lines.append("\0" * len(content) + line[len(content) :])
    return "".join(lines)


def _spans(visible: str, pattern: str) -> Iterator[tuple[int, int]]:
    search, deadline = compiled(pattern).search, time.process_time() + TIME_LIMIT

    def left() -> float:
        if (seconds := deadline - time.process_time()) <= 0:
            raise TimeoutError
        return seconds

    if _COMMENT_PATTERN.fullmatch(pattern):
        # Pair the marks first, or a match could run from one comment through prose to the next.
        end = 0
        while (start := visible.find("%%", end)) >= 0 and (
            close := visible.find("%%", start + 2)
        ) >= 0:
            end = close + 2
            if search(unix_lines(visible[start:end]), timeout=left()):
                yield start, end
        return
    visible = visible.replace("\r", "\n")  # so that `$` sees the end of a CRLF line
    position = 0
    while position < len(visible) and (match := search(visible, position, timeout=left())):
        first = match.start() + len(match[0]) - len(match[0].lstrip("\n"))
        start = visible.rfind("\n", 0, first) + 1
        line_end = _LINE_END.search(visible, max(first, match.start() + len(match[0].rstrip("\n"))))
        end = line_end.start() if line_end else len(visible)
        if visible[start:end].strip("\0 \t"):
            yield start, end
        position = end + 1


def find(text: str, pattern: str) -> list[Found]:
    """Every marker, in order. Raises TimeoutError if the pattern takes over two seconds."""
    if "%%" not in text and _COMMENT_PATTERN.fullmatch(pattern):
        return []
    found, earlier = [], Counter[str]()
    for start, end in _spans(hide_code(text), pattern):
        marker = printable(unix_lines(text[start:end])).strip()
        found.append(Found(marker, marker_key(marker, earlier[marker]), start, end))
        earlier[marker] += 1
    return found


def remove(data: bytes, pattern: str, key: str) -> bytes:
    """Take one marker out, and its line if it had that to itself."""
    saved = decode(data)
    text = saved.text
    for marker in find(text, pattern):
        if marker.key == key:
            before, after = text[: marker.start], text[marker.end :]
            if not before or before[-1] in "\r\n":
                after = re.sub(r"\A(?:\r\n?|\n)", "", after)
            return saved.encode(before + after)
    return data


def keys_in(path: str, data: bytes | None, patterns: Iterable[str]) -> set[str]:
    """The keys of a file's markers, for any of the patterns."""
    if not data or not is_text(path) or len(data) > TEXT_LIMIT:
        return set()
    try:
        return {marker.key for pattern in patterns for marker in find(plain(data), pattern)}
    except TimeoutError:
        return set()
