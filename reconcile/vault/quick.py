"""A short cut to the properties of the frontmatter that nearly all notes have.

It gives exactly what `note.parse` would, or declines. A scan of a large vault spends most of its
time here.
"""

import re
from typing import Any

_BARE = r"""(?!(?:null|Null|NULL)\n)\w[^\n:#]*(?::[^\s:#][^\n:#]*)*(?<!\s)"""
_QUOTED = r'''"(?!(?:null|Null|NULL|~)")[^\n"\\]*"'''
_VALUE = rf"(?:{_BARE}|{_QUOTED})"
# Anchored to a line's start, or a long line that is no entry would be tried from each character.
_ENTRY = re.compile(rf"(?m)^((\w[\w-]*):(?: ({_VALUE})\n|\n((?: *- {_VALUE}\n)*)))")


def split(text: str, limit: int) -> tuple[dict[str, Any], str] | None:
    """The properties and the body of a valid text with LF line ends, or None."""
    if not text.startswith("---"):
        return {}, text
    end = text.find("\n---\n", 3, limit)
    if end < 4 or text[3] != "\n":
        return None
    properties: dict[str, Any] = {}
    covered = 3
    for entry, key, value, items in _ENTRY.findall(text, 4, end + 1):
        covered += len(entry)
        if value:
            properties[key] = value[1:-1] if value[0] == '"' else value
        elif items:
            found = [line.lstrip()[2:] for line in items[:-1].split("\n")]
            properties[key] = [item[1:-1] if item[0] == '"' else item for item in found]
        else:
            properties[key] = ""
    return (properties, text[end + 5 :]) if covered == end else None
