"""The links by which notes name the files that a job draws on."""

import contextlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from reconcile.changes.link_targets import LinkTargets, Places, staying_at, travellers_in
from reconcile.changes.pending import PendingWrites
from reconcile.config.types import Node
from reconcile.model.links import name_key
from reconcile.model.patterns import is_hidden
from reconcile.model.text import as_text, one_line
from reconcile.vault.catalogue import catalogue_of
from reconcile.vault.edit import CannotEdit
from reconcile.vault.escaping import property_value
from reconcile.vault.link_edits import relinked
from reconcile.vault.links import Link, links_in

_ANY_NOTE = "any note.md"
# Links to be led elsewhere. A Markdown link can hold some signs that a wikilink cannot.
_BLANK_LINKS = (b"[[?]]", b"[source](<?>)")


class SourceLinks:
    """Ask once all moves are planned. `sources` are present paths."""

    def __init__(self, pending: PendingWrites, node: Node, sources: Sequence[str]) -> None:
        self._pending = pending
        self._links_follow = pending.config.updates_links(node.id)
        self._travellers = travellers_in(pending, former_paths={})
        by_present_path = {file.current: file for file in self._travellers}
        files = [by_present_path.get(path) or staying_at(path) for path in sources]
        self.planned_paths = {file.planned for file in files}
        self._sources = [file for file in files if self._may_be_named(file)]

    def _may_be_named(self, file: Places) -> bool:
        if not file.planned or is_hidden(file.planned):
            return False
        if self._pending.config.is_private(file.planned):
            return False
        return self._pending.vault.exists(file.current)

    @cached_property
    def _targets(self) -> LinkTargets:
        return LinkTargets(catalogue_of(self._pending.vault), self._travellers)

    def without_former_names(self, items: list[Any]) -> list[Any]:
        """The items, less our links to the names from which a person has moved a source."""
        pending = self._pending
        dead = set()
        for source in self._sources:
            seen = pending.ledger.file_at(source.current)
            for left in seen.departures if seen else ():
                if not pending.vault.exists(left.path):
                    dead.add(_link_to(left.path))
        return [item for item in items if as_text(item) not in dead]

    def without_dead(self, path: str, items: list[Any]) -> list[Any]:
        """The items of the note at this planned path, less the links that lead to no file."""
        note = self._places_of(path)
        return [item for item in items if not self._is_dead(as_text(item), note)]

    def _is_dead(self, text: str, note: Places) -> bool:
        links = _links_in(text)
        return bool(links) and not any(self._targets.has_match(link, note) for link in links)

    def _places_of(self, path: str) -> Places:
        return next((file for file in self._travellers if file.planned == path), staying_at(path))

    def missing(self, path: str, items: list[Any]) -> list[str]:
        """What to add to the items of the note at this planned path."""
        note = self._places_of(path)
        texts = [as_text(item) for item in items]
        links = [link for text in texts for link in _links_in(text)]
        added = []
        for source in self._sources:
            spelling = self._spelling(source, note)
            if spelling in texts or source.planned in texts:
                continue
            if not any(self._leads_to(link, source, note) for link in links):
                added.append(spelling)
        return added

    def _leads_to(self, link: Link, source: Places, note: Places) -> bool:
        if name_key(link.path) not in (name_key(source.current), name_key(source.planned)):
            return False  # which spares listing the vault
        if self._links_follow:
            return self._targets.of_standing(link, note) == source
        return self._targets.is_reached(source, link, note)

    def _spelling(self, source: Places, note: Places) -> str:
        """The whole path, so that no namesake takes the link over."""
        spelling = _link_to(source.planned)
        if self._links_follow and source.in_workspace != source.planned:
            # Relinking reads a new link as the run would have meant it. If the new path meant
            # another file to the run, relinking gets the old one, and makes that follow.
            meant = [self._targets.of_added(link, note) for link in _links_in(spelling)]
            if any(file not in (None, source) for file in meant):
                return _link_to(source.in_workspace)
        return spelling


def _links_in(text: str) -> list[Link]:
    return links_in(_ANY_NOTE, text.encode(errors="replace"))


def _link_to(path: str) -> str:
    """The path as text, if no link can hold it."""
    for blank in _BLANK_LINKS:
        with contextlib.suppress(CannotEdit):
            return relinked(_ANY_NOTE, blank, lambda _: path).decode()
    return property_value(one_line(path, len(path)))
