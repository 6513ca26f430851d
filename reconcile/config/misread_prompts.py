"""A node's prompts and skills as the first release read them on Python 3.11.2.

That Python, which Debian 12 ships, gets possessive regexes wrong. The release knew a property by
one, and so took frontmatter for a part of the prompt. The hashes that it stored there cover it.
"""

from msgspec import structs

from reconcile.config import prompt_files, skills
from reconcile.config.keys import Settings
from reconcile.config.reader import Reader
from reconcile.config.section import Section
from reconcile.config.types import Node
from reconcile.model.text import short_hash
from reconcile.vault.note import parse


def as_misread(node: Node, section: Section, reader: Reader, settings: Settings) -> Node:
    """A copy of the node with those texts, and with their digest."""
    misreader = _Misreader(reader)
    misread = structs.replace(node)
    if node.prompt_file:
        misread.body = misreader.body(node.prompt_file)
    if node.review:
        misread.review_body = prompt_files.review_prompt(node.review, section, misreader, settings)
    misread.loaded_skills = tuple(
        skills.load_skill(misreader, settings, section, name) for name in node.skills
    )
    misread.prompt_digest = short_hash(misread.body, misread.loaded_skills)
    return misread


class _Misreader(Reader):
    """Sees the files as another reader has, so that none is read twice."""

    def __init__(self, reader: Reader) -> None:
        super().__init__(reader.vault, reader.watch)
        self._reader = reader

    def names(self, folder: str) -> list[str]:
        return self._reader.names(folder)

    def text(self, path: str) -> str | None:
        return self._reader.text(path)

    def body(self, path: str) -> str:
        text = self.text(path) or ""
        note = parse(text)
        properties = [block for block in note.blocks if block.key is not None]
        # The first key decided, and one in quotes was still found.
        if properties and not properties[0].raw.startswith(('"', "'")):
            return text.strip()
        return note.body.strip()
