"""A line stays a run's if only the path of a link in it has changed.

When a note is renamed, Obsidian rewrites the links to it, and so do we. The ledger knows which
names a file has had, so the line's earlier spellings can be tried against the keys of its file's
entries.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product
from urllib.parse import unquote

from reconcile.model.ledger import Ledger
from reconcile.model.links import name_key

MOST_SPELLINGS = 200  # of one line

# Splits a line so that every second piece is the path of a link.
_LINK_PATH = re.compile(r"((?<=\[\[)[^\[\]|#\\]+|(?<=\]\(<)[^<>#]+|(?<=\]\()[^()<># ]+)")


class FormerLinks:
    """The ways in which links may once have been spelled."""

    def __init__(self, ledger: Ledger) -> None:
        self._paths: dict[str, list[str]] = defaultdict(list)  # by a file's present name
        for seen in ledger.departed.values():
            self._paths[name_key(seen.path)] += [left.path for left in seen.departures]

    def spellings_of(self, line: str) -> Iterator[str]:
        """The line itself comes first."""
        choices = [[piece] for piece in _LINK_PATH.split(line)]
        for number in range(1, len(choices), 2):
            [before] = choices[number - 1]
            [path] = choices[number]
            choices[number] = self._spellings_of_path(path, is_encoded=before.endswith("("))
        return map("".join, islice(product(*choices), MOST_SPELLINGS))

    def _spellings_of_path(self, written: str, *, is_encoded: bool) -> list[str]:
        # It has got its folder if a namesake has come.
        spellings = [written, posixpath.basename(written)]
        for former in self._paths.get(name_key(unquote(written) if is_encoded else written), ()):
            path = former if written.endswith(".md") else former.removesuffix(".md")
            path = path.replace(" ", "%20") if is_encoded else path
            with_name_only = posixpath.join(posixpath.dirname(written), posixpath.basename(path))
            spellings += [posixpath.basename(path), path, with_name_only]
        return list(dict.fromkeys(spellings))
