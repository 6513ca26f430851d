"""A line stays a run's if only a link in it has followed a rename.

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
from reconcile.vault.names import stem

MOST_SPELLINGS = 500  # of one line

# Of each link, only one of the three groups has the path.
_LINK = re.compile(
    r"""
      \[\[ ([^\[\]|\#\\]+) [^\[\]]* \]\]
    | \[ [^\[\]]* \] \( (?: <([^<>\#]+) | ([^()<>\# ]+) )
    """,
    re.VERBOSE,
)


class FormerLinks:
    """The ways in which links may once have been spelled."""

    def __init__(self, ledger: Ledger) -> None:
        self._paths: dict[str, list[str]] = defaultdict(list)  # by a file's present name
        for seen in ledger.departed.values():
            self._paths[name_key(seen.path)] += [left.path for left in seen.departures]

    def spellings_of(self, line: str) -> Iterator[str]:
        """The line itself comes first."""
        choices = []
        done = 0
        for link in _LINK.finditer(line):
            choices += [[line[done : link.start()]], list(dict.fromkeys(self._of_link(link)))]
            done = link.end()
        return map("".join, islice(product(*choices, [line[done:]]), MOST_SPELLINGS))

    def _of_link(self, link: re.Match[str]) -> Iterator[str]:
        group = link.lastindex or 0
        written = link[group]
        before = link.string[link.start() : link.start(group)]
        after = link.string[link.end(group) : link.end()]
        is_encoded = before.endswith("(")
        present = unquote(written) if is_encoded else written

        yield link[0]
        yield before + posixpath.basename(written) + after  # it gets its folder if a namesake comes
        for former in self._paths.get(name_key(present), ()):
            path = former if written.endswith(".md") else former.removesuffix(".md")
            path = path.replace(" ", "%20") if is_encoded else path
            name = posixpath.basename(path)
            for spelling in (name, path, posixpath.join(posixpath.dirname(written), name)):
                yield before + spelling + after
                # A link's text that was the file's name may have got the new name too.
                new_name = posixpath.basename(present).removesuffix(".md")
                old_before = before.replace(f"[{new_name}]", f"[{stem(former)}]")
                yield old_before + spelling + after.replace(f"|{new_name}]", f"|{stem(former)}]")
