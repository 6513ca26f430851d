"""The weekly report: dead links, orphans, likely duplicates and stale pages.

It has no date, so a week in which nothing has changed writes nothing.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from . import duplicates
from .layout import ANSWERS, INDEX, LOG, REPORT, SETTINGS, SOURCES, TOPICS
from .prose import Link
from .readings import fingerprint
from .vault import Vault, folded, is_within
from .writing import KeptPart, as_link, as_text

_COMMENT = "%% A script rewrites all below. Put text of your own above this line. %%"
# These link to pages as a matter of course. A link from there makes no page less of an orphan.
_BOOKKEEPING = (INDEX, LOG, REPORT, ANSWERS, SETTINGS)


class PageLink(NamedTuple):
    page: str
    link: Link
    target: str | None  # the file that it leads to
    is_source: bool


def write(vault: Vault, fingerprints: dict[str, str]) -> None:
    """`fingerprints` has those of the sources as they were last read."""
    sections = {
        "Dead links": _dead_links(vault),
        "Orphans": _orphans(vault),
        "Likely duplicates": _likely_duplicates(vault),
        "Stale pages": _stale_pages(vault, fingerprints),
    }
    lines = []
    for heading, findings in sections.items():
        items = [f"- {finding}" for finding in dict.fromkeys(findings)]
        lines += ["", f"## {heading}", "", *(items or ["None."])]
    KeptPart(vault, REPORT, _COMMENT).save(lines[1:])


def _links_of_pages(vault: Vault) -> Iterator[PageLink]:
    for page in vault.pages:
        note = vault.note(page)
        if note is None:
            continue
        listed_sources = set(note.sources)
        for link in note.links:
            target = vault.target(link.path, page)
            is_source = link in listed_sources or is_within(target or link.path, SOURCES)
            yield PageLink(page, link, target, is_source)


def _dead_links(vault: Vault) -> Iterator[str]:
    for page, link, target, is_source in _links_of_pages(vault):
        if target is None:
            if not is_source:  # else the page is listed as stale
                yield f"{as_link(page)}: {as_text(str(link))} leads to no file"
            continue
        linked = vault.note(target) if link.part else None
        if linked and not linked.has_part(link.part):
            kind = "block" if link.part.startswith("^") else "heading"
            yield f"{as_link(page)}: {as_text(str(link))} leads to no {kind}"


def _orphans(vault: Vault) -> Iterator[str]:
    linked = set()
    for path in vault.paths:
        if any(is_within(path, place) for place in _BOOKKEEPING):
            continue
        note = vault.note(path)
        if note:
            linked |= {vault.target(link.path, path) for link in note.links} - {path}
    return (as_link(page) for page in vault.pages if page not in linked)


def _likely_duplicates(vault: Vault) -> Iterator[str]:
    named_alike = duplicates.groups_by_name(vault)
    for group in named_alike:
        yield f"{', '.join(map(as_link, group))}: the names are alike"
    for pair in duplicates.pairs_by_claims(vault):
        if pair not in named_alike:
            yield f"{', '.join(map(as_link, pair))}: many claims are the same"

    # A link by the bare name, which was written for the other note, may now lead to the page.
    for page in vault.pages:
        for other in vault.named(posixpath.basename(page)):
            if not any(is_within(other, place) for place in (TOPICS, SOURCES, *_BOOKKEEPING)):
                yield f"{as_link(page)}: {as_text(other)} has the same name"


def _stale_pages(vault: Vault, fingerprints: dict[str, str]) -> Iterator[str]:
    changed = {
        path
        for path in vault.paths
        if folded(path) in fingerprints
        if fingerprint(vault, path) not in (None, fingerprints[folded(path)])
    }
    for page, link, target, is_source in _links_of_pages(vault):
        if not is_source:
            continue
        if target is None:
            yield f"{as_link(page)}: {as_text(link.path)} is gone"
        elif target in changed:
            yield f"{as_link(page)}: {as_link(target)} has changed since it was read"
