"""Lands the reverse of an applied set, keeping what others have written since."""

from functools import partial

from reconcile.changes.additions import without_addition
from reconcile.changes.file_changes import FileChange
from reconcile.changes.landing import Landing
from reconcile.changes.later_edits import only_undos_took_text
from reconcile.changes.pending import PendingWrites
from reconcile.changes.restored_properties import with_properties_in_place
from reconcile.changes.store import ChangeStore
from reconcile.vault.encoding import is_note
from reconcile.vault.files import hash_bytes


class UndoLanding(Landing):
    """For the reverse of an applied set."""

    def __init__(self, pending: PendingWrites, store: ChangeStore, run: str) -> None:
        super().__init__(pending, partial(store.blob, run))
        self._store = store
        self._run = run
        self.not_found: list[str] = []  # files that the run made, and that are not to be found

    def _change(self, change: FileChange) -> None:
        if not change.destination and self.place_of(change) is None:
            self.not_found.append(change.origin)
        super()._change(change)

    def _merge(self, change: FileChange, path: str) -> None:
        if hash_bytes(self._pending.read(path)) == change.before:
            # The very bytes, even if the run changed their encoding or their line ends.
            self._pending.put(path, self._blob(change.after))
        elif change.frame:
            self._take_out_addition(change, path)
        else:
            super()._merge(change, path)

    def _merge_into(self, path: str, *, base: bytes | None, new: bytes | None) -> None:
        pending = self._pending
        present = pending.read(path)
        super()._merge_into(path, base=base, new=new)
        merged = pending.read(path)
        if is_note(path) and present and new and merged and merged != present:
            pending.put(path, with_properties_in_place(merged, earlier=new, present=present))

    def _take_out_addition(self, change: FileChange, path: str) -> None:
        frame = self._blob(change.frame) or b""
        present = self._pending.read(path) or b""
        others_were_undone = self._others_were_undone(path, present)
        if others_were_undone:
            # With an equal entry gone, the note may look as if this one had been undone.
            filled = self._blob(change.before) or b""
        else:
            filled = self._base(change, path) or b""
        rest = without_addition(
            frame=frame, filled=filled, present=present, others_were_undone=others_were_undone
        )
        if rest is None:
            self._merge_into(path, base=filled, new=frame)
        else:
            self._pending.put(path, rest)

    def _others_were_undone(self, path: str, present: bytes) -> bool:
        """Whether an undo has changed the file since the run, and nothing else has taken text."""
        provenance = self._pending.ledger.provenance.get(path)
        if provenance is None or provenance.edits[-1].digest != self._pending.digest(path, present):
            return False  # a person has edited it
        return only_undos_took_text(self._store, provenance, since_run=self._run)

    def _create(self, change: FileChange) -> None:
        """Bring back a deleted file. A note that has its name by now is another note."""
        pending = self._pending
        data = self._blob(change.after)
        is_back = pending.ledger.place_of(change.file_id) is not None
        if is_back or pending.read(change.destination) == data:
            return
        path = pending.vacant_name(change.destination)
        self._check_folders_of(path)
        pending.put(path, data)
        pending.restored[path] = change.file_id
