"""A clipping: a note with a stranger's text, and the properties of Obsidian's Web Clipper."""

import re

from msgspec import Struct

from reconcile.config.builtins import INSTRUCTION_FILES
from reconcile.model.debris import is_debris
from reconcile.model.text import one_line
from reconcile.sources.plain_text import words
from reconcile.vault import escaping
from reconcile.vault.edit import set_properties
from reconcile.vault.names import safe_name

_NAME_BYTES = 160  # the outputs that are named after it need room too
# An agent would obey a post with the title "Agents".
_INSTRUCTION_FILES = {name.casefold() for name in INSTRUCTION_FILES}


class Clipping(Struct, frozen=True, kw_only=True):
    """Only the source and the body have been made harmless."""

    source: str
    title: str = ""
    author: str = ""
    published: str = ""  # as YYYY-MM-DD
    body: str = ""

    @property
    def properties(self) -> dict[str, str]:
        """All four, even if they are empty."""
        return {
            "source": self.source,
            "title": _value(self.title),
            "author": _value(self.author),
            "published": self.published,
        }

    @property
    def file_name(self) -> str:
        """A name that may be taken."""
        # Dataview would run a name in backticks wherever it is listed.
        title = words(self.title).replace("`", "'")
        stem = safe_name(title, _NAME_BYTES)
        if is_debris(f"{stem}.md"):
            # As in "Yours for ~$5". No node would take such a file as its input.
            stem = re.sub(r"[~()_-]", " ", stem)
        if f"{stem}.md".casefold() in _INSTRUCTION_FILES:
            stem += " (clipping)"
        return safe_name(f"{stem}.md")

    def as_note(self) -> bytes:
        """The whole file."""
        header = set_properties(b"", self.properties)
        return header + (f"{self.body}\n".encode() if self.body else b"")


def _value(text: str) -> str:
    return escaping.property_value(one_line(words(text)))
