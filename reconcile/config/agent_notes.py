"""Nodes that are written as notes in `agents_dir`: keys in the frontmatter, the prompt below."""

import posixpath
import re

from msgspec import Struct

from reconcile.config import yaml_source
from reconcile.config.reader import Reader
from reconcile.config.section import Section
from reconcile.model.selector import is_debris

_HEADER = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)


class AgentNote(Struct, frozen=True):
    """A node as a note writes it."""

    keys: Section
    prompt: str


def paths_in(reader: Reader, folder: str) -> list[str]:
    """The notes of the folder that may be nodes."""
    paths = []
    for name in reader.names(folder):
        # A sync conflict's copy would be a second node with the same id.
        if name.lower().endswith(".md") and not name.startswith(".") and not is_debris(name):
            paths.append(posixpath.join(folder, name))
    return paths


def parse(path: str, text: str) -> AgentNote | None:
    """The node, or None for a note without frontmatter, such as a README. Raises FatalError."""
    header = _HEADER.match(text)
    if header is None:
        return None
    keys = yaml_source.parse(path, header[1], first_line=2).tidied()
    if "name" not in keys and "title" not in keys:
        file_name = posixpath.basename(path)
        keys.put("name", file_name[: -len(".md")], keys.place)
    return AgentNote(keys, prompt=text[header.end() :].strip())
