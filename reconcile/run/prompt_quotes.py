"""Other people's text in a prompt.

Text from notes, from people and from earlier runs is data. It is quoted or kept to one line, so
that it cannot open a section of its own, and no placeholder in it is expanded.
"""

import re

from reconcile.config.builtins import BUILTINS
from reconcile.config.types import Executor
from reconcile.model.mentions import inert
from reconcile.model.text import one_line

MOST_PATHS = 2000
LONGEST_VALUE = 2000

_BACKTICKS = re.compile("`+")
_SHORTEST_FENCE = 3


class Quotes:
    """The forms that such text takes, for one executor."""

    def __init__(self, executor: Executor) -> None:
        # Agent CLIs attach the file that an `@path` names. A script must get its text as it is.
        self.escapes_mentions = executor.kind in BUILTINS

    def escaped(self, text: str) -> str:
        """With nothing that the executor itself would act on."""
        return inert(text) if self.escapes_mentions else text

    def line(self, text: str) -> str:
        """On one line, and cut if it is long."""
        return self.escaped(one_line(text, LONGEST_VALUE))

    def block(self, text: str) -> str:
        """As a Markdown quote."""
        return "\n".join(f"> {line}".rstrip() for line in self.escaped(text).splitlines())

    def verbatim(self, text: str) -> str:
        """With its lines as they are, for a model that may have to repeat them.

        The fence is longer than any in the text, so the text cannot close it.
        """
        longest = max(map(len, _BACKTICKS.findall(text)), default=0)
        fence = "`" * max(longest + 1, _SHORTEST_FENCE)
        lines = self.escaped(text).strip("\n")
        return f"{fence}markdown\n{lines}\n{fence}"

    def path(self, path: str) -> str:
        """On one line, and whole."""
        return self.escaped(path.replace("\n", "\\n").replace("\r", "\\r"))

    def path_list(self, paths: list[str], most: int = MOST_PATHS) -> list[str]:
        """A list item for each."""
        lines = [f"- {self.path(path)}" for path in paths[:most]]
        if len(paths) > most:
            more = len(paths) - most
            lines.append(f"- and {more} more, in the file that $RECONCILE_CONTEXT names")
        return lines
