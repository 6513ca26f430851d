"""The index: a line for each page, in the order of their paths.

`reconcile retract` takes out what the runs on a page wrote when it deletes that page. So a run on a
page writes that page's line and no other. A run without a page puts the whole list right.
"""

from __future__ import annotations

import re

from .layout import INDEX
from .prose import links_in
from .vault import Vault, folded
from .writing import KeptPart, as_link

_COMMENT = "%% A script keeps the list below. Put links of your own above this line. %%"
# A line with more than this has a person's words in it, and is never removed.
_ENTRY = re.compile(r"- (?:\[\[[^\[\]]+\]\]|`[^`]+`)")


def update(vault: Vault, only_page: str) -> None:
    index = KeptPart(vault, INDEX, _COMMENT)
    remarks = [line for line in index.lines if not _ENTRY.fullmatch(line)]
    remarked_on = {_page_of(line, vault, index.path) for line in remarks}
    pages = [only_page] if only_page else vault.pages
    wanted = [f"- {as_link(page)}" for page in pages if page not in remarked_on]

    lines = list(index.lines)
    if not only_page:
        rightful = {*wanted, *remarks}
        lines = _each_entry_once([line for line in lines if line in rightful])
    listed = set(lines)
    for entry in dict.fromkeys(wanted):
        if entry not in listed:
            lines.insert(_place_for(entry, lines), entry)
    index.save(lines)


def _page_of(line: str, vault: Vault, origin: str) -> str | None:
    """The page with a link to which the line starts."""
    link = next(links_in(line), None) if line.startswith("- [[") else None
    return vault.target(link.path, origin) if link else None


def _each_entry_once(lines: list[str]) -> list[str]:
    seen = set()
    kept = []
    for line in lines:
        if line not in seen or not _ENTRY.fullmatch(line):
            kept.append(line)
        seen.add(line)
    return kept


def _place_for(entry: str, lines: list[str]) -> int:
    """Below the last item that sorts before it, or else above the first."""
    items = [number for number, line in enumerate(lines) if line.startswith(("- [[", "- `"))]
    order = _order(entry)
    for number in reversed(items):
        if _order(lines[number]) <= order:
            return number + 1
    return items[0] if items else len(lines)


def _order(line: str) -> str:
    return folded(line.partition("|")[0])
