"""Which files a node watches, and why a given file is not among them.

A file is selected in two steps. Its path must be among the node's `Paths`, which a `Matcher`
decides. It must then meet the node's `Conditions`.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from reconcile.model.conditions import Conditions
from reconcile.model.debris import is_debris
from reconcile.model.patterns import (
    folder_regex,
    gitignore,
    gitignore_in_any_case,
    glob_regex,
    is_hidden,
)

SelectorKind = Literal["created", "modified", "deleted", "marker", "batch"]


class Paths(Struct, frozen=True, omit_defaults=True):
    """A set of vault paths. `model/patterns.py` describes the kinds of pattern.

    The manifest stores it, so the names and the defaults of its fields must not change.
    """

    folders: tuple[str, ...] = ()  # none means the whole vault
    patterns: tuple[str, ...] = ("*.md",)  # globs, for the part of the path below a folder
    excludes: tuple[str, ...] = ()  # globs, for the whole path
    ignore: tuple[str, ...] = ()  # a gitignore list
    skip: tuple[str, ...] = ()  # plain prefixes: reconcile's own notes and settings
    private: tuple[str, ...] = ()  # a gitignore list that overlooks letter case
    templates: tuple[str, ...] = ()  # folders and notes that Obsidian has as templates


class Selector(Struct, frozen=True, omit_defaults=True):
    """A node's file trigger. The manifest keeps it, to tell later what a change has widened."""

    kind: SelectorKind
    paths: Paths
    when: dict[str, Any] = {}
    marker: str = ""  # the regex, if the kind is `marker`
    tagged: tuple[str, ...] = ()
    has_window: bool = False  # of a batch
    refresh: bool = False  # of a created node: it follows the changes of what it has processed

    @property
    def conditions(self) -> Conditions:
        """What a file among its paths must be like."""
        return Conditions(self.when, self.tagged)


# Looks ahead: no name in the rest of the path starts with a dot.
_NOT_HIDDEN = r"(?!\.)(?!.*/\.)"
_MATCHES_NOTHING = "(?!)"


class Matcher:
    """`Paths`, compiled. Call it with a path to learn whether that is among them."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._is_named = re.compile(_named_regex(paths), re.DOTALL).fullmatch
        self._is_excluded = re.compile(_any_glob(paths.excludes) or _MATCHES_NOTHING).fullmatch
        self._ignored = gitignore(paths.ignore)
        self._private = gitignore_in_any_case(paths.private)
        self._templates = tuple(f"{place}/" for place in paths.templates)
        self._accepted: set[str] = set()  # each pass asks about the same paths again

    def __call__(self, path: str) -> bool:
        # This runs for every file and every node, so it calls nothing for a rule that is empty.
        if path in self._accepted:
            return True
        paths = self._paths
        if self._is_named(path) is None or path.startswith(paths.skip):
            return False
        if paths.excludes and self._is_excluded(path):
            return False
        if paths.ignore and path in self._ignored:
            return False
        if paths.private and path in self._private:
            return False
        if paths.templates and self.is_template(path):
            return False
        if is_debris(path):
            return False
        self._accepted.add(path)
        return True

    def among(self, paths: Iterable[str]) -> list[str]:
        """Those that it accepts. For the paths that it has seen before, this spares a call each."""
        accepted = self._accepted
        return [path for path in paths if path in accepted or self(path)]

    def is_template(self, path: str) -> bool:
        """Whether the path is left out as one of the vault's templates."""
        return f"{path}/".startswith(self._templates)

    def leaves_out(self, folder: str) -> bool:
        """Whether all that is in the folder is skipped, ignored or private."""
        if f"{folder}/".startswith(self._paths.skip):
            return True
        return self._ignored.covers(folder) or self._private.covers(folder)

    def mismatch(self, path: str) -> str | None:
        """The rule that keeps a path out, in words, or None if it is in."""
        paths = self._paths
        if self(path):
            return None
        if not self._is_in_a_folder(path):
            return f"it is outside input_path ({', '.join(paths.folders)})"
        if path.startswith(paths.skip):
            return "reconcile's own notes and settings are never inputs"
        if path in self._ignored or path in self._private:
            return "it matches ignore, private or .reconcileignore"
        if self.is_template(path):
            return "it is a template in Obsidian's settings, and input_path does not name it"
        if is_debris(path):
            return "it is a sync-conflict copy or a temporary file; rename it to have it count"
        if self._is_excluded(path):
            return f"it matches trigger_exclude_pattern ({'|'.join(paths.excludes)})"
        if is_hidden(path):
            return "dot-files and dot-folders are no inputs unless input_path names them"
        return f"it does not match input_pattern ({'|'.join(paths.patterns)})"

    def _is_in_a_folder(self, path: str) -> bool:
        folders = self._paths.folders
        if not folders:
            return True
        return re.match(rf"(?:{_any_folder(folders)})(?:/|\Z)", path) is not None


@lru_cache(maxsize=256)
def matcher(paths: Paths) -> Matcher:
    """The compiled form, which all who ask about the same paths share."""
    return Matcher(paths)


def _named_regex(paths: Paths) -> str:
    """Matches the paths that `folders` and `patterns` name, before any is left out."""
    names = _any_glob(paths.patterns)
    if not paths.folders:
        return rf"{_NOT_HIDDEN}(?:.*/)?(?:{names})"
    # The part below the folder is optional, because `input_path` may name a single file.
    return rf"(?:{_any_folder(paths.folders)})(?:/{_NOT_HIDDEN}(?:{names}))?"


def _any_glob(globs: Iterable[str]) -> str:
    return "|".join(glob_regex(glob) for glob in globs)


def _any_folder(folders: Iterable[str]) -> str:
    return "|".join(folder_regex(folder) for folder in folders)
