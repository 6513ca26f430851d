"""What differs from note to note: a prompt's modules, and the values of its variables.

Both are looked for from the input's folder upwards, so that each project can have its own. Of two
values for one variable, the later in this list counts:

1. the default in a module
2. the vault's `vars`
3. the node's `vars`
4. the properties of the nearest `vars_from` note
5. the input's `vars_property`, and then the command line, which `run/context.py` adds
"""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from reconcile.config.placeholders import templates_of
from reconcile.config.reader import Reader
from reconcile.config.types import Config, Node
from reconcile.config.workflows import Choices, choices_for
from reconcile.model.errors import FatalError
from reconcile.model.placeholders import variables_in
from reconcile.model.text import as_text, as_vars, lookup
from reconcile.vault.note import parse

MODULES = "MODULES"  # the name of a folder that holds modules for the notes beside and below it


class Composed(Struct):
    """A node's instructions for the notes of one folder."""

    text: str  # the prompt and its modules, with the placeholders still in them
    vars: dict[str, str] = {}
    sources: dict[str, str] = {}  # for each variable, where its value came from, in words
    unset: frozenset[str] = frozenset()  # the variables that are used, and `compose` found none for
    modules: tuple[str, ...] = ()  # their paths
    choices: Choices = Choices()  # of the workflow note

    def set_vars(self, values: Mapping[str, str], source: str) -> None:
        """Set variables over those given before."""
        for name, value in values.items():
            self.vars[name] = value
            self.sources[name] = source


def compose(config: Config, reader: Reader, node: Node, folder: str) -> Composed:
    """Modules and variables for an input in `folder`.

    Raises FatalError if a module is missing, or the workflow note cannot be followed.
    """
    choices = choices_for(config, reader, node, folder)
    modules = _module_paths(config, reader, node, folder, more=choices.modules)
    texts = [node.body, *(reader.body(path) for path in modules)]
    composed = Composed(
        "\n\n".join(text for text in texts if text), modules=modules, choices=choices
    )

    for path in modules:
        defaults = as_vars(lookup(_properties(reader, path), "vars"))
        composed.set_vars(defaults, f"default of {path}")
    composed.set_vars(config.settings.vars, "the vault")
    composed.set_vars(node.vars, "the node")
    if node.vars_from:
        note = reader.nearest(node.vars_from, folder)
        if note:
            composed.set_vars(_variables_of(_properties(reader, note)), note)

    missing = _variables_used(config, node, composed.text) - composed.vars.keys()
    empty = {name for name in node.output_variables if not composed.vars.get(name, "").strip()}
    composed.unset = frozenset(missing | empty)
    return composed


def _module_paths(
    config: Config, reader: Reader, node: Node, folder: str, *, more: tuple[str, ...]
) -> tuple[str, ...]:
    paths = []
    # A workflow note may name only modules proper, as any other note is open to agents.
    for name in (*node.modules, *(name.removesuffix(".md") for name in more)):
        if name in node.modules and name.lower().endswith(".md"):
            # A file's name, such as `STYLE.md`, stands for a note that a project may have or not.
            path = reader.nearest(name, folder)
        else:
            path = _required_module(config, reader, node, name, folder=folder)
        if path:
            paths.append(path)
    return tuple(dict.fromkeys(paths))


def _required_module(config: Config, reader: Reader, node: Node, name: str, *, folder: str) -> str:
    """The nearest `MODULES/NAME.md`, or else the module that the whole vault shares."""
    shared = f"{config.settings.modules_dir}/{name}.md"
    nearest = reader.nearest(f"{MODULES}/{name}.md", folder)
    in_module_dirs = [f"{each}/{name}.md" for each in node.module_dirs]
    for path in [nearest] if nearest else [*in_module_dirs, shared]:
        if reader.text(path) is not None:
            return path
    raise FatalError(shared, "this module is missing", "Write it, or take it out of modules.")


def _properties(reader: Reader, path: str) -> dict[str, Any]:
    return parse(reader.text(path) or "").properties


def _variables_of(properties: Mapping[str, Any]) -> dict[str, str]:
    """Each property that has a value is a variable, and so is each entry of `vars`."""
    plain = {key: as_text(value) for key, value in properties.items() if key != "vars" and value}
    return plain | as_vars(lookup(properties, "vars"))


def _variables_used(config: Config, node: Node, prompt: str) -> set[str]:
    # A script is not given the system prompt.
    system_prompt = config.system_prompt if config.default_executor(node).ai else ""
    templates = [prompt, system_prompt, *node.command]
    templates += [template.text for template in templates_of(node)]
    return variables_in("\n".join(templates))
