"""A short cut to the properties of the frontmatter that nearly all notes have.

It gives exactly what `note.parse` would, or declines. One regex finds the entries of the commonest
forms, and if they cover the whole header, there is nothing else in it. Without it, the first scan
of a vault takes twice as long. For the same reason the loop below calls no helpers.
"""

import re
from typing import Any

# Text that starts with a letter or digit, and has no comment, no `: ` and no space at its end.
_BARE = r"(?!(?:null|Null|NULL)\n)\w[^\n:#]*(?::[^\s:#][^\n:#]*)*(?<!\s)"
# Text in double quotes, without escapes.
_QUOTED = r'"(?!(?:null|Null|NULL|~)")[^\n"\\]*"'
_VALUE = rf"(?:{_BARE}|{_QUOTED})"
# `key: value`, or `key:` above any number of `- value` lines. The groups are the whole entry, the
# key, the value and the list's lines. Without the `^`, a long line that is no entry would be tried
# again from each of its characters.
_ENTRY = re.compile(rf"^((\w[\w-]*):(?: ({_VALUE})\n|\n((?: *- {_VALUE}\n)*)))", re.MULTILINE)

_OPENING = "---\n"
_CLOSING = "\n---\n"


def split(text: str, limit: int) -> tuple[dict[str, Any], str] | None:
    """The properties and the body of a text with LF line ends.

    None if its header has another form, or does not end within `limit` characters.
    """
    if not text.startswith(_OPENING):
        # The opening line may have spaces after its dashes.
        return None if text.startswith("---") else ({}, text)
    start = len(_OPENING)
    closing = text.find(_CLOSING, start - 1, limit)
    if closing < start:
        return None
    end = closing + 1  # after the last entry's line end

    properties: dict[str, Any] = {}
    covered = 0
    for entry, key, value, list_lines in _ENTRY.findall(text, start, end):
        covered += len(entry)
        if value:
            properties[key] = value[1:-1] if value[0] == '"' else value
        elif list_lines:
            items = []
            for line in list_lines[:-1].split("\n"):
                item = line.lstrip()[2:]
                items.append(item[1:-1] if item[0] == '"' else item)
            properties[key] = items
        else:
            properties[key] = ""

    if covered != end - start:
        return None
    return properties, text[closing + len(_CLOSING) :]
