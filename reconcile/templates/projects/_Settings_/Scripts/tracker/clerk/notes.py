"""A note and its properties. An edit leaves every other byte as it is."""

from __future__ import annotations

import re
from pathlib import Path

from .this_run import Refusal
from .yaml_values import as_yaml, block_indent, read_list, read_text

# The opening `---` line with the properties, and the closing line.
HEADER = re.compile(
    r"(?P<head>\ufeff?---[ \t]*\r?\n(?:.*\n)*?)(?P<closing>---[ \t]*\r?(?:\n|\Z))",
)
# The rest of a key's line, and the lines below it that are indented or items. Blank lines and
# comments belong to the value only if more of it follows.
VALUE = r"(?P<value>.*\n(?:(?:[ \t]*\r?\n|#.*\n)*(?:[ \t]+\S|-\s|\]).*\n)*)"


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
        return bool(self._head)

    def _find(self, key: str) -> re.Match[str] | None:
        """A property's lines. The key may be in quotes, and in any letter case."""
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
            self._replace(key, [f"{key}:", *(f"  - {as_yaml(item)}" for item in value)])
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
            self._head = self._head[: found.end()] + line + self._head[found.end() :]
            self._save()
        else:
            self.put(key, [*self.items(key), item])

    def put_body(self, body: str) -> None:
        """Replace all that follows the properties."""
        if self._closing and not self._closing.endswith("\n"):
            self._closing = f"---{self.newline}"
        self.body = body
        self._save()

    def _replace(self, key: str, lines: list[str]) -> None:
        if not self.has_properties:
            raise Refusal(f"The properties of {self.path} cannot be read. Mend its --- lines.")
        found = self._find(key)
        if not found and not lines:
            return
        start = found.start() if found else len(self._head)
        end = found.end() if found else len(self._head)
        written = "".join(line + self.newline for line in lines)
        self._head = self._head[:start] + written + self._head[end:]
        self._save()

    def _save(self) -> None:
        self.path.write_bytes(self.text.encode(errors="surrogateescape"))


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
