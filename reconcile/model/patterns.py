"""Path patterns: gitignore lists, AI4PKM's fnmatch patterns, and folders with a `*` in them."""

import fnmatch
import re
from functools import lru_cache

from pathspec import GitIgnoreSpec


class Patterns:
    """A gitignore list. Test a folder with a trailing slash."""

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
        return self._spec.match_file(path.replace("\n", " "))

    def cover(self, folder: str) -> bool:
        """Whether everything in the folder matches, so that a walk can leave it out."""
        return not self._has_exceptions and f"{folder}/" in self


@lru_cache(maxsize=256)
def gitignore(lines: tuple[str, ...]) -> Patterns:
    """The compiled list."""
    return Patterns(lines)


def _translate(pattern: str) -> str:
    return fnmatch.translate(pattern)[:-2]  # without the closing anchor


def glob_regex(pattern: str) -> str:
    """An fnmatch pattern, in which `*` crosses folders, with its extension in any letter case."""
    head, dot, extension = pattern.rpartition(".")
    if not dot or not extension.isalnum():
        return _translate(pattern)
    return f"{_translate(head)}(?i:\\.{extension})"


def folder_regex(folder: str) -> str:
    """A folder in which `*` stands for one name, or part of one; all else is literal."""
    names = ("[^/]*".join(map(re.escape, name.split("*"))) for name in folder.split("/"))
    return "/".join(name if name.startswith(r"\.") else rf"(?!\.){name}" for name in names)


def inside(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies below it. The empty folder is the vault."""
    return not folder or path == folder or path.startswith(folder + "/")
