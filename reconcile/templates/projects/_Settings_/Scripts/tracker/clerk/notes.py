"""A note and its properties. An edit keeps the other properties, and all comments."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from .this_run import Refusal
from .yaml_values import as_yaml, block_indent, comments_in, read_list, read_text

# The opening `---` line with the properties, and the closing line.
HEADER = re.compile(
    r"(?P<head>\ufeff?---[ \t]*\r?\n(?:.*\n)*?)(?P<closing>---[ \t]*\r?(?:\n|\Z))",
)
# The rest of a key's line, and the lines below it that are indented or items. Blank lines and
# comments belong to the value only if more of it follows.
VALUE = r"(?P<value>.*\n(?:(?:[ \t]*\r?\n|#.*\n)*(?:[ \t]+\S|-\s|\]).*\n)*)"
# The first line of a header that is neither blank nor a comment must be a key at the left margin.
# YAML also allows `{a: b}`, or all keys indented, but a line of ours would break such a header.
ODD_START = re.compile(r".*\n(?:[ \t]*(?:#.*)?\r?\n)*(?:[ \t]+[^\s#]|[{\[]|-\s)")


class Note:
    """Each edit is saved at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Bytes that are not UTF-8 survive the way there and back.
        text = path.read_bytes().decode(errors="surrogateescape")
        header = HEADER.match(text)
        self._head = header["head"] if header else ""
        self._closing = header["closing"] if header else ""
        self.body = text[header.end() :] if header else text
        self.newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"

    @property
    def text(self) -> str:
        """All of it."""
        return self._head + self._closing + self.body

    @property
    def has_properties(self) -> bool:
        """Whether its header can be read. One that is half typed cannot."""
        return bool(self._head) and not ODD_START.match(self._head)

    @property
    def why_unreadable(self) -> str:
        """For the refusal to edit a note that has none."""
        remedy = "Put them between two --- lines, with each name at the start of its line."
        return f"The properties of {self.path} cannot be read. {remedy}"

    def _find(self, key: str) -> re.Match[str] | None:
        """A property's lines. The key may be in quotes, and in any letter case."""
        if not self.has_properties:
            return None
        pattern = rf"""^["']?{key}["']?[ \t]*:{VALUE}"""
        return re.search(pattern, self._head, re.MULTILINE | re.IGNORECASE)

    def get(self, key: str) -> str:
        """A property as text; empty if it is not set."""
        return ", ".join(self.items(key))

    def items(self, key: str) -> list[str]:
        """A property as a list."""
        found = self._find(key)
        return read_list(found["value"]) if found else []

    def put(self, key: str, value: str | list[str]) -> None:
        """Set a property. An empty value removes it."""
        if not value:
            self._replace(key, [])
        elif isinstance(value, list):
            self._replace(key, _list_lines(key, value))
        elif not self._says(key, value):
            self._replace(key, [f"{key}: {as_yaml(value)}"])

    def _says(self, key: str, text: str) -> bool:
        found = self._find(key)
        return found is not None and read_text(found["value"]) == text

    def add_item(self, key: str, item: str) -> None:
        """Add to the end of a list."""
        found = self._find(key)
        indent = block_indent(found["value"]) if found else None
        if found and indent is not None:
            line = f"{indent}- {as_yaml(item)}{self.newline}"
            self._splice(found.end(), found.end(), line)
        else:
            self.put(key, [*self.items(key), item])

    def replace_item(self, key: str, item: str, others: list[str], comment: str = "") -> None:
        """Put the others, if any, where a list has the item. The comment goes below the list."""
        found = self._find(key)
        if found is None:
            return
        remarks = [f"# {' '.join(comment.split())}"] if comment else []
        items = [new for old in self.items(key) for new in (others if old == item else [old])]
        indent = block_indent(found["value"])
        if indent is None or not items:
            self._replace(key, _list_lines(key, items), remarks)
            return

        opening, *entries = re.split(rf"(?m)^(?={indent}-\s)", found[0])
        text = opening
        for entry in entries:
            if read_text(entry.lstrip()[1:]) == item:
                lines = [f"{indent}- {as_yaml(other)}" for other in others]
                text += self._joined(lines + comments_in(entry))
            else:
                text += entry
        self._splice(found.start(), found.end(), text + self._joined(remarks))

    def put_body(self, body: str) -> None:
        """Replace all that follows the properties."""
        if self._closing and not self._closing.endswith("\n"):
            self._closing = f"---{self.newline}"
        self.body = body
        self._save()

    def _replace(self, key: str, lines: list[str], remarks: Sequence[str] = ()) -> None:
        """The comments of the old value follow the new one."""
        found = self._find(key)
        if found:
            lines = [*lines, *comments_in(found["value"]), *remarks]
            self._splice(found.start(), found.end(), self._joined(lines))
        else:
            self._splice(len(self._head), len(self._head), self._joined(lines))

    def _joined(self, lines: list[str]) -> str:
        return "".join(line + self.newline for line in lines)

    def _splice(self, start: int, end: int, text: str) -> None:
        if not self.has_properties:
            raise Refusal(self.why_unreadable)
        self._head = self._head[:start] + text + self._head[end:]
        self._save()

    def _save(self) -> None:
        self.path.write_bytes(self.text.encode(errors="surrogateescape"))


def _list_lines(key: str, items: list[str]) -> list[str]:
    return [f"{key}:", *(f"  - {as_yaml(item)}" for item in items)] if items else []


def create_note(path: Path, properties: dict[str, object], body: str) -> None:
    """Write a new note, without the empty properties. A note that is there stays."""
    if path.exists():
        return
    lines = [f"{key}: {as_yaml(value)}\n" for key, value in properties.items() if value]
    write_text(path, f"---\n{''.join(lines)}---\n{body}")


def write_text(path: Path, text: str) -> None:
    """Write a file of the tracker's own, and the folders that it needs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(errors="replace"))
