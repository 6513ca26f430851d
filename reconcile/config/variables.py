"""What differs from note to note: a prompt's modules, and the values of its variables."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from reconcile.config.reader import Reader
from reconcile.config.types import Config, Node
from reconcile.model.errors import FatalError
from reconcile.model.text import as_text, as_vars, lookup, variables_in
from reconcile.vault.note import parse

MODULES = "MODULES"


class Composed(Struct):
    """A node's instructions for the notes of one folder."""

    text: str
    vars: dict[str, str] = {}
    sources: dict[str, str] = {}  # name: where its value came from
    unset: frozenset[str] = frozenset()

    def give(self, values: Mapping[str, str], source: str) -> None:
        """Set variables over those given before."""
        self.vars.update(values)
        self.sources.update(dict.fromkeys(values, source))


def _module(config: Config, reader: Reader, name: str, folder: str) -> str | None:
    if name.lower().endswith(".md"):
        return reader.nearest(name, folder)
    shared = f"{config.settings.modules_dir}/{name}.md"
    path = reader.nearest(f"{MODULES}/{name}.md", folder) or shared
    if reader.text(path) is None:
        raise FatalError(shared, "this module is missing", "Write it, or take it out of modules.")
    return path


def _properties(reader: Reader, path: str) -> dict[str, Any]:
    return parse(reader.text(path) or "").properties


def compose(config: Config, reader: Reader, node: Node, folder: str) -> Composed:
    """Modules and variables for an input in `folder`. Raises FatalError if a module is missing."""
    composed, texts = Composed(""), [node.body]
    for name in node.modules:
        if path := _module(config, reader, name, folder):
            texts.append(reader.body(path) or "")
            composed.give(as_vars(lookup(_properties(reader, path), "vars")), f"default of {path}")
    composed.give(config.settings.vars, "the vault")
    composed.give(node.vars, "the node")
    if node.vars_from and (path := reader.nearest(node.vars_from, folder)):
        properties = _properties(reader, path)
        own = {key: as_text(value) for key, value in properties.items() if key != "vars" and value}
        composed.give(own | as_vars(lookup(properties, "vars")), path)
    composed.text = "\n\n".join(filter(None, texts))
    templates = [
        composed.text,
        config.system_prompt * config.default_executor(node).ai,
        node.review_body,
        node.workdir,
    ]
    templates += [node.branch, node.move_to, *node.command, as_text(node.set_properties)]
    composed.unset = frozenset(variables_in("\n".join(templates)) - composed.vars.keys())
    return composed
