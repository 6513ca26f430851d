"""What goes wrong, in the form that a user reads: place, cause and remedy."""

import difflib
from collections.abc import Iterable

from msgspec import Struct

# How alike two words must be, from 0 to 1, for one to be offered as a slip for the other.
_SLIP_SIMILARITY = 0.55


class Problem(Struct, frozen=True):
    """One error or warning. It prints as `FILE:LINE: NODE: CAUSE. REMEDY`."""

    file: str
    cause: str
    remedy: str
    line: int | None = None
    node: str | None = None  # set if it concerns only this node

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        parts = [place, self.node, self.cause.rstrip(".")]
        statement = ": ".join(part for part in parts if part)
        return f"{statement}. {self.remedy}".strip()


class FatalError(Exception):
    """The usage, the config, the vault or the manifest is wrong: the exit code is 2."""

    def __init__(self, file: str, cause: str, remedy: str, line: int | None = None) -> None:
        self.problem = Problem(file, cause, remedy, line)
        super().__init__(str(self.problem))


class Refused(Exception):
    """A well-formed command that cannot be carried out: the exit code is 1."""


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a slip for, or None if none is like it."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=_SLIP_SIMILARITY)
    if not close:
        return None
    return by_lower_case[close[0]]


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for a word that is none of the choices."""
    choices = list(choices)
    if not choices:
        return "There is none to choose from."
    close = nearest(word, choices)
    if close:
        return f'Did you mean "{close}"?'
    return f"Use one of: {', '.join(choices)}."
