"""What stands around each marker of a note. `model/twins.py` says what for."""

import zlib
from collections.abc import Sequence

from msgspec import Struct

from reconcile.model.twins import Surroundings
from reconcile.vault.code import Span
from reconcile.vault.encoding import unix_lines

# Stands for a marker. Markers come and go, so they are no part of each other's surroundings.
_MARKER = "\0"
_NO_TEXT = f" \t>{_MARKER}"


class _Neighbour(Struct, frozen=True):
    checksum: str = ""
    is_touching: bool = False


def of_spans(text: str, spans: Sequence[Span]) -> list[Surroundings]:
    """For each of the markers, which are given in order."""
    if not spans:
        return []
    lines = _with_markers_replaced(text, spans).split("\n")
    above = _neighbours_before(lines)
    below = _neighbours_before(lines[::-1])[::-1]
    own_lines = [
        checksum for line in lines if _MARKER in line for checksum in _once_for_each_marker(line)
    ]
    return [
        Surroundings(
            own_line=own_line,
            touching_above=upper.checksum if upper.is_touching else "",
            touching_below=lower.checksum if lower.is_touching else "",
            above=upper.checksum,
            below=lower.checksum,
        )
        for own_line, upper, lower in zip(own_lines, above, below, strict=True)
    ]


def _with_markers_replaced(text: str, spans: Sequence[Span]) -> str:
    pieces = []
    done = 0
    for start, end in spans:
        pieces.append(text[done:start])
        done = end
    pieces.append(text[done:])
    return _MARKER.join(unix_lines(piece).replace(_MARKER, "") for piece in pieces)


def _neighbours_before(lines: list[str]) -> list[_Neighbour]:
    """For each marker, the last line with text before its own."""
    neighbours = []
    last_text = ""
    is_touching = False
    for line in lines:
        if _MARKER in line:
            neighbours += [_Neighbour(_checksum(last_text), is_touching)] * line.count(_MARKER)
        if line.strip(_NO_TEXT):
            last_text = line
            is_touching = True
        elif _MARKER not in line:
            is_touching = False
    return neighbours


def _once_for_each_marker(line: str) -> list[str]:
    return [_checksum(line)] * line.count(_MARKER)


def _checksum(line: str) -> str:
    """Space does not count, as the removal of a marker tidies it."""
    words = line.strip(_NO_TEXT).replace(_MARKER, " ").split()
    if not words:
        return ""
    return f"{zlib.crc32(' '.join(words).encode(errors='replace')):08x}"
