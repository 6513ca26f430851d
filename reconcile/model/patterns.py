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

from reconcile.model.debris import may_hold_mark, without_marks
from reconcile.model.text import caseless

# The parts of a gitignore line that may not be in a matching path just as they are written.
_NOT_LITERAL = re.compile(
    r"""
      \[.*\]      # all from the first bracket to the last
    | \\.         # an escape
    | [*?/\s\[]   # a wildcard, a slash, a space, or a bracket with no partner
    """,
    re.VERBOSE | re.DOTALL,
)


class Patterns:
    """A gitignore list. Ask `path in patterns`, with a trailing slash for a folder."""

    def __init__(self, lines: tuple[str, ...]) -> None:
        self._spec = GitIgnoreSpec.from_lines(lines)
        self._has_exceptions = any(line.startswith("!") for line in lines)
        # Neither an exception nor a comment can make a path match.
        self._clues = [_clue(line) for line in lines if line and not line.startswith(("!", "#"))]

    def __contains__(self, path: str) -> bool:
        # Each pass asks this of every file, and most match no line. For 100,000 paths and five
        # lines, pathspec alone takes 250 ms, a sixth of a whole pass. Looking for the clues first
        # takes 30 ms, and twice that with `any` in place of the loop.
        for clue in self._clues:
            if clue in path:
                # pathspec's `**` stops at a line break, which a folder's name may hold.
                return self._spec.match_file(path.replace("\n", " "))
        return False

    def may_match_in(self, text: str) -> bool:
        """False if no path matches that is a part of the text."""
        return any(clue in text for clue in self._clues)

    def covers(self, folder: str) -> bool:
        """Whether everything in the folder matches, so that a walk can leave it out."""
        if self._has_exceptions:
            # A line that starts with `!` may bring back a file anywhere below.
            return False
        return f"{folder}/" in self


class PatternsInAnyCase:
    """A gitignore list that overlooks letter case, and the marks of conflict copies.

    It is asked as `Patterns` is.
    """

    def __init__(self, lines: tuple[str, ...]) -> None:
        # Folding can change a name's length, as from ß to ss, so that a `?` would miss it.
        self._as_written = gitignore(lines)
        self._folded = gitignore(tuple(caseless(line) for line in lines))

    def __contains__(self, path: str) -> bool:
        if caseless(path) in self._folded or path in self._as_written:
            return True
        original = without_marks(path)
        return original != path and caseless(original) in self._folded

    def may_match_in(self, text: str) -> bool:
        """False if no path matches that is a part of the text."""
        if may_hold_mark(text):
            return True
        return self._as_written.may_match_in(text) or self._folded.may_match_in(caseless(text))

    def covers(self, folder: str) -> bool:
        """Whether everything in the folder matches."""
        return self._folded.covers(caseless(folder))


def _clue(line: str) -> str:
    """A text that is in every path that the line matches: `draft` for `/In/draft*`.

    It is empty for a line such as `*`, so that pathspec is asked about every path.
    """
    return max(_NOT_LITERAL.split(line), key=len)


@lru_cache(maxsize=256)
def gitignore(lines: tuple[str, ...]) -> Patterns:
    """The compiled list. Raises ValueError or re.error if a line is no pattern."""
    return Patterns(lines)


@lru_cache(maxsize=256)
def gitignore_in_any_case(lines: tuple[str, ...]) -> PatternsInAnyCase:
    """The same for a list that must hide or guard a file however that is spelled."""
    return PatternsInAnyCase(lines)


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


def is_hidden(path: str) -> bool:
    """Whether one of the path's names starts with a dot. Obsidian knows no such file."""
    return "/." in f"/{path}"


def inside(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies below it. The empty folder is the vault."""
    return not folder or path == folder or path.startswith(folder + "/")
