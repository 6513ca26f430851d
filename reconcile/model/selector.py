"""Which files a node watches, and why a given file is not among them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from reconcile.model.patterns import folder_regex, gitignore, glob_regex
from reconcile.model.text import as_list, as_text

Kind = Literal["created", "modified", "deleted", "marker", "batch"]

_DEBRIS = re.compile(
    r"\.sync-conflict-\d{8}-\d{6}|\([^()/]*[Cc]onflicted copy[^()/]*\)"
    r"|~(?:syncthing~|\$)|~\Z|\.(?:tmp|temp|swp|part|crdownload)\Z|\.tmp\.\d+\.[0-9a-f]+\Z"
)


def is_debris(path: str) -> bool:
    """Whether a name is that of a sync-conflict copy or a temporary file."""
    if path.endswith(".md") and "onflict" not in path and "~" not in path:
        return False
    return _DEBRIS.search(path.rpartition("/")[2]) is not None


class Paths(Struct, frozen=True, omit_defaults=True):
    """A set of vault paths. No folders means the whole vault; `skip` holds path prefixes."""

    folders: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ("*.md",)
    excludes: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()


class Selector(Struct, frozen=True, omit_defaults=True):
    """A node's file trigger. The manifest keeps it, to tell later what a change has widened."""

    kind: Kind
    paths: Paths
    when: dict[str, Any] = {}
    marker: str = ""


class Matcher:
    """`Paths`, compiled."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        names = "|".join(map(glob_regex, paths.patterns))
        visible = r"(?!\.)(?!.*/\.)"
        if paths.folders:
            folders = "|".join(map(folder_regex, paths.folders))
            self._within = re.compile(rf"(?:{folders})(?:/|\Z)").match
            source = rf"(?:{folders})(?:/{visible}(?:{names}))?"
        else:
            self._within = re.compile("").match
            source = rf"{visible}(?:.*/)?(?:{names})"
        self._named = re.compile(source, re.DOTALL).fullmatch
        self._excluded = re.compile("|".join(map(glob_regex, paths.excludes)) or "(?!)").fullmatch
        self._ignored = gitignore(paths.ignore)
        self._accepted: set[str] = set()  # each pass asks about the same paths again

    def __call__(self, path: str) -> bool:
        if path in self._accepted:
            return True
        paths = self._paths
        accepted = (
            self._named(path) is not None
            and not path.startswith(paths.skip)
            and not (paths.excludes and self._excluded(path))
            and not (paths.ignore and path in self._ignored)
            and not is_debris(path)
        )
        if accepted:
            self._accepted.add(path)
        return accepted

    def mismatch(self, path: str) -> str | None:
        """The rule that keeps a path out, or None if it is in."""
        paths = self._paths
        if self(path):
            return None
        if not self._within(path):
            return f"it is outside input_path ({', '.join(paths.folders)})"
        if path.startswith(paths.skip):
            return "reconcile's own notes and settings are never inputs"
        if path in self._ignored:
            return "it matches ignore, private or .reconcileignore"
        if is_debris(path):
            return "it is a sync-conflict copy or a temporary file"
        if self._excluded(path):
            return f"it matches trigger_exclude_pattern ({'|'.join(paths.excludes)})"
        if "/." in f"/{path}":
            return "dot-files and dot-folders are no inputs unless input_path names them"
        return f"it does not match input_pattern ({'|'.join(paths.patterns)})"


@lru_cache(maxsize=256)
def matcher(paths: Paths) -> Matcher:
    """The compiled form."""
    return Matcher(paths)


def unmet(when: Mapping[str, Any], properties: Mapping[str, Any]) -> str | None:
    """The first condition that the properties do not meet, in words, or None."""
    by_key = {key.casefold(): value for key, value in properties.items()}
    for key, wanted in when.items():
        found = by_key.get(key.casefold())
        if not _meets(wanted, _comparable(key, found), key):
            return f"{key} is {as_text(found) or 'empty'}, and must be {_describe(wanted)}"
    return None


def _comparable(key: str, value: Any) -> set[str]:
    words = {item.strip().casefold() for item in as_list(value)}
    if key.casefold() == "tags":  # `tags: a, b` and `#a` are older spellings that Obsidian wrote
        return {tag.lstrip("#") for word in words for tag in word.replace(",", " ").split()}
    return words


def _meets(wanted: Any, found: set[str], key: str) -> bool:
    if isinstance(wanted, dict):
        return not _meets(wanted["not"], found, key)
    if isinstance(wanted, list):
        return any(_meets(choice, found, key) for choice in wanted)
    return not found if wanted in (None, "") else bool(_comparable(key, wanted) & found)


def _describe(wanted: Any) -> str:
    if isinstance(wanted, dict):
        return f"other than {_describe(wanted['not'])}"
    if isinstance(wanted, list):
        return " or ".join(map(_describe, wanted))
    return as_text(wanted) or "empty"
