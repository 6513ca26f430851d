"""The vault as a job's pending writes will leave it, seen by its owner or by an agent.

To an agent, the private notes are not there. So nothing that it is told, or is not told, depends on
them. Nothing is listed or read before it is asked for.
"""

from collections.abc import Iterable
from functools import cached_property

from reconcile.changes.pending import PendingWrites
from reconcile.changes.workspaces.selection import Selection
from reconcile.config.privacy import leads_to_private
from reconcile.config.types import Node
from reconcile.model.patterns import inside, is_hidden
from reconcile.vault.catalogue import Catalogue, catalogue_of
from reconcile.vault.facts import Fact


class Outlook:
    """Its paths are those that the files will have, unless a method says otherwise."""

    def __init__(self, pending: PendingWrites, node: Node, *, hides_private: bool) -> None:
        self._pending = pending
        self._selection = Selection(pending.config, node)
        self._hides_private = hides_private

    @cached_property
    def _catalogue(self) -> Catalogue:
        return catalogue_of(self._pending.vault)

    @cached_property
    def present_paths(self) -> list[str]:
        """The files as they are named before the writes."""
        return self._visible(self._catalogue.paths)

    @cached_property
    def paths(self) -> list[str]:
        """The files after the writes."""
        planned = self._pending.planned
        untouched = [path for path in self.present_paths if path not in planned]
        return untouched + self._visible(filter(self._is_written, planned))

    def path_after(self, present_path: str) -> str | None:
        """Where a file will be. None if it is deleted."""
        if present_path not in self._pending.planned:
            return present_path
        path = self._pending.planned_path_of(present_path)
        return path if path and self._visible([path]) and self._is_written(path) else None

    def _is_written(self, path: str) -> bool:
        # As in the catalogue: Obsidian knows nothing hidden, such as what is moved to `.trash`.
        return self._pending.planned[path] is not None and not is_hidden(path)

    def read(self, path: str) -> bytes:
        """A file's bytes; none if it cannot be read. Raises Evicted."""
        if path in self._pending.planned:
            return self._pending.planned[path] or b""
        try:
            return self._pending.vault.read(path) or b""
        except OSError:
            return b""

    def present_facts(self, fact: Fact) -> dict[str, list[str]]:
        """The fact of each note that can be read, by its present path and from its present text."""
        by_path = self._catalogue.facts(fact).by_path
        return {path: by_path[path] for path in self._visible(by_path)}

    def is_private(self, path: str) -> bool:
        """Also true of a symbolic link to a private note."""
        return leads_to_private(self._pending.config, self._pending.vault, path)

    def may_suggest(self, path: str) -> bool:
        """Whether the agent may read the file, and it is the user's rather than ours."""
        config = self._pending.config
        is_ours = config.is_in_tasks_folder(path) or inside(path, config.settings.logs_dir)
        return not is_ours and self._selection.takes(path)

    def _visible(self, paths: Iterable[str]) -> list[str]:
        if not self._hides_private:
            return list(paths)
        return [path for path in paths if not self.is_private(path)]
