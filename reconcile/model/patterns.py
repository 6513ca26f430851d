"""The three ways in which a config names many paths at once.

| Kind | Keys | `*` matches |
|---|---|---|
| gitignore list | `ignore`, `private`, `reads`, `writes` | part of one name |
| glob, as in AI4PKM | `input_pattern`, `trigger_exclude_pattern` | anything, even a slash |
| folder | `input_path`, `within` | part of one name, but no dot-folder |
"""

import fnmatch
import re
from functools import lru_cache

from pathspec import GitIgnoreSpec


class Patterns:
    """A gitignore list. Ask `path in patterns`, with a trailing slash for a folder."""

    def __init__(self, lines: tuple[str, ...]) -> None:
        self._spec = GitIgnoreSpec.from_lines(lines)
        # Most paths match no line at all, and one regex finds that out far sooner than pathspec.
        sources = [
            re.sub(r"\(\?P<\w+>", "(?:", str(regex.pattern))
            for pattern in self._spec.patterns
            if (regex := getattr(pattern, "regex", None))
        ]
        anywhere = (source if source.startswith("^") else f".*?(?:{source})" for source in sources)
        self._may_match = re.compile("|".join(anywhere) or "(?!)", re.DOTALL).match
        self._has_exceptions = any(line.startswith("!") for line in lines)

    def __contains__(self, path: str) -> bool:
        if self._may_match(path) is None:
            return False
        # pathspec's `**` stops at a line break, which a folder's name may hold.
        return self._spec.match_file(path.replace("\n", " "))

    def cover(self, folder: str) -> bool:
        """Whether everything in the folder matches, so that a walk can leave it out."""
        if self._has_exceptions:
            # A line that starts with `!` may bring back a file anywhere below.
            return False
        return f"{folder}/" in self


@lru_cache(maxsize=256)
def gitignore(lines: tuple[str, ...]) -> Patterns:
    """The compiled list. Raises ValueError or re.error if a line is no pattern."""
    return Patterns(lines)


def glob_regex(pattern: str) -> str:
    """The regex for a glob, without anchors. Its extension matches in any letter case."""
    stem, dot, extension = pattern.rpartition(".")
    if not dot or not extension.isalnum():
        return _without_anchor(pattern)
    return rf"{_without_anchor(stem)}(?i:\.{extension})"


def _without_anchor(glob: str) -> str:
    # The anchor is `\Z`, or `\z` from Python 3.14 on.
    return fnmatch.translate(glob)[:-2]


def folder_regex(folder: str) -> str:
    """The regex for a folder's path, without anchors. All but `*` is literal."""
    return "/".join(_name_regex(name) for name in folder.split("/"))


def _name_regex(name: str) -> str:
    literal_parts = [re.escape(part) for part in name.split("*")]
    regex = "[^/]*".join(literal_parts)
    if name.startswith("."):
        return regex
    # As in a shell, a `*` does not find what is hidden.
    return rf"(?!\.){regex}"


def inside(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies below it. The empty folder is the vault."""
    return not folder or path == folder or path.startswith(folder + "/")
