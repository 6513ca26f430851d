"""Paths with placeholders in them.

What the vault's owner has written may make folders: a date's pattern, a daily note, a variable. A
value from a note or a model is a stranger's. It becomes part of one name, so it can neither climb
out of its folder nor start a dot-name. Only a folder that a model has chosen among the vault's own
stays a path.
"""

import posixpath
import re
from collections.abc import Callable

from reconcile.model.link_text import WIKILINK, wiki_target
from reconcile.model.placeholders import Values, fill_with, placeholders_in, split_names
from reconcile.vault.escaping import can_link
from reconcile.vault.names import tidy_name

# The end of an entity, and the start of a query. A tidy name has no other sign that spoils a link.
_SPOILS_LINK = re.compile("[;`]")


class EmptyValue(Exception):
    """A placeholder in a path has no value, so the path would not be the one that was meant."""

    def __init__(self, name: str) -> None:
        super().__init__("{{" + name + "}} is empty")
        self.name = name


def fill_path(template: str, values: Values, is_folder: Callable[[str], bool] | None = None) -> str:
    """The path, not yet tidied or checked. Raises EmptyValue.

    With `is_folder`, foreign values stay as they are where they name a folder that is there: it
    is asked about the path as far as the end of the name that holds the last of them.
    """
    head = _as_far_as_foreign(template, values)
    if head and is_folder:
        for tame in (_as_written, _as_folders):
            folder = _fill(head, values, tame)
            if is_folder(folder):
                return folder + _fill(template.removeprefix(head), values, as_name)
    return _fill(template, values, as_name)


def as_name(value: str) -> str:
    """A text as one name that a link can hold. A link in it stands for its target's name."""
    name = tidy_name(WIKILINK.sub(lambda link: posixpath.basename(_target_of(link)), value))
    return name if can_link(f"{name}.md") else tidy_name(_SPOILS_LINK.sub(" ", name))


def _target_of(link: re.Match[str]) -> str:
    path, _, _ = wiki_target(link["inside"]).partition("#")
    return path.strip().removesuffix(".md")


def _has_only_signs(value: str) -> bool:
    """Whether a name would keep nothing of it, as of `???`, `..` or `[[#Heading]]`."""
    return tidy_name(f"word {WIKILINK.sub(_target_of, value)}") == "word"


def _as_written(value: str) -> str:
    """With signs that we would put into no name, as in `Areas/C#`, if the path is ordinary."""
    path = value.strip().strip("/")
    has_dot_name = any(name.strip().startswith(".") for name in path.split("/"))
    is_ordinary = path.isprintable() and "\\" not in path and not has_dot_name
    return path if is_ordinary else as_name(value)


def _as_folders(value: str) -> str:
    path = WIKILINK.sub(_target_of, value)
    return "/".join(map(tidy_name, path.strip("/").split("/")))


def _fill(template: str, values: Values, tame: Callable[[str], str]) -> str:
    def value_of(name: str) -> str | None:
        value = values.get(name)
        if value is None:
            return None
        is_foreign = values.is_foreign(name)
        if not value.strip() or (is_foreign and _has_only_signs(value)):
            raise EmptyValue(name)
        if name in values.chosen_folders:
            return _as_written(value)
        return tame(value) if is_foreign else value

    return fill_with(template, value_of)


def _as_far_as_foreign(template: str, values: Values) -> str:
    """The template's names up to the last that holds a foreign value."""
    names = split_names(template)
    while names and not any(map(values.is_foreign, placeholders_in(names[-1]))):
        names.pop()
    return "/".join(names)
