"""What goes wrong, in the form that a user reads: place, cause and remedy."""

import difflib
from collections.abc import Iterable

from msgspec import Struct


class Problem(Struct, frozen=True):
    """One error or warning. `node` is set when it concerns only that node."""

    file: str
    cause: str
    remedy: str
    line: int | None = None
    node: str | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        parts = [place, self.node, self.cause.rstrip(".")]
        return f"{': '.join(filter(None, parts))}. {self.remedy}".strip()


class FatalError(Exception):
    """Usage, config, vault or manifest trouble: the command stops with exit code 2."""

    def __init__(self, file: str, cause: str, remedy: str, line: int | None = None) -> None:
        self.problem = Problem(file, cause, remedy, line)
        super().__init__(str(self.problem))


class Refused(Exception):
    """A well-formed command that cannot be carried out: exit code 1."""


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a slip for."""
    by_lower = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=0.55)
    return by_lower[close[0]] if close else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for a word that is none of the choices."""
    choices = list(choices)
    if close := nearest(word, choices):
        return f'Did you mean "{close}"?'
    return f"Use one of: {', '.join(choices)}." if choices else "There is none to choose from."
