"""Lands a change set on the files as they are now, wherever they now are.

Each change follows its file's id to the present path, and is merged there. Only then are files
moved and made, since a name that one of them wants may be one that another is leaving.
"""

import posixpath
from collections.abc import Sequence

from reconcile.changes.file_changes import FileChange
from reconcile.changes.merge import Overlap, is_mergeable, merge
from reconcile.changes.pending import PendingWrites
from reconcile.changes.store import BlobReader
from reconcile.model.changes import UNKNOWN
from reconcile.vault.files import hash_bytes
from reconcile.vault.likeness import is_another_note
from reconcile.vault.link_edits import with_paths_changed_alike


class Replaced(Overlap):
    """A file's path holds another note. The file itself may have been renamed."""

    def __init__(self, path: str, digest: str) -> None:
        super().__init__(f"{path} has been replaced, or written anew")
        self.path = path
        self.digest = digest  # that the file had


class Landing:
    """The steps that a run's changes and an undo have in common."""

    def __init__(self, pending: PendingWrites, blob: BlobReader) -> None:
        self._pending = pending
        self._blob = blob
        self._set_aside: set[FileChange] = set()  # these leave their files as they are
        self._kept_up = pending.config.ignored_properties  # a change to these is no overlap

    def land(self, changes: Sequence[FileChange]) -> None:
        """Plan the writes. Raises Overlap or ChangesLost."""
        with self._pending.with_folders_giving_way():
            self._plan(changes)

    def _plan(self, changes: Sequence[FileChange]) -> None:
        moves = {}
        for change in changes:
            if not change.origin:
                continue
            self._plan_content(change)
            if change.is_move and change not in self._set_aside:
                path = self.place_of(change) or change.origin
                moves[path] = _after_both_moves(change, path)
                self._pending.paths_in_workspace[path] = change.destination
        for name in self._pending.move_all(moves):
            self._check_folders_of(name)
        for change in changes:
            if not change.origin:
                self._plan_content(change)

    def place_of(self, change: FileChange) -> str | None:
        """Where the file is that the change was made to. None if it is gone."""
        ledger = self._pending.ledger
        if change.file_id not in ledger.files:
            return change.origin  # a set of format 1, or a manifest that git has set back
        return ledger.place_of(change.file_id)

    def _check_folders_of(self, path: str) -> None:
        if file := self._pending.file_above(path):
            raise Overlap(f"{path}: {file} is a file, and no folder")

    def _plan_content(self, change: FileChange) -> None:
        if change.origin:
            self._change(change)
        else:
            self._create(change)

    def _change(self, change: FileChange) -> None:
        path = self.place_of(change)
        if path is not None:
            self._merge(change, path)
        elif change.destination:
            raise Overlap(f"{change.origin}: it was deleted or moved in the vault")

    def _create(self, change: FileChange) -> None:
        raise NotImplementedError

    def _merge(self, change: FileChange, path: str) -> None:
        base = self._base(change, path)
        self._merge_into(path, base=base, new=self._blob(change.after))

    def _base(self, change: FileChange, path: str) -> bytes | None:
        """The version that the change was made from."""
        present = self._pending.read(path)
        if hash_bytes(present) == change.before:
            return present  # nobody else has touched the file, which is the usual case
        if hash_bytes(present) == change.after:
            return present
        # The earlier bytes of an attachment are not kept.
        if change.before == UNKNOWN or not is_mergeable(path, present):
            raise Overlap(f"{path}: it was changed in the vault, and it is no text")
        base = self._blob(change.before)
        if is_another_note(path, earlier=base, later=present):
            raise Replaced(path, self._pending.digest(path, base))
        return base

    def _merge_into(self, path: str, *, base: bytes | None, new: bytes | None) -> None:
        pending = self._pending
        ignored = self._kept_up | pending.mended.get(path, frozenset())
        present = pending.read(path)
        if base and present and base != present and self._was_only_relinked(path, base, present):
            # With the same new paths in all three versions, they are in nobody's way.
            new = new and with_paths_changed_alike(path, new, before=base, after=present)
            base = with_paths_changed_alike(path, base, before=base, after=present)
        try:
            merged = merge(path, base=base, vault=present, run=new, ignored=ignored)
        except Overlap as overlap:
            raise Overlap(f"{path}: {overlap}") from None
        pending.put(path, merged)

    def _was_only_relinked(self, path: str, base: bytes, present: bytes) -> bool:
        pending = self._pending
        before = pending.digest(path, base)
        after = pending.digest(path, present)
        return pending.ledger.was_only_relinked(path, before=before, after=after)


def _after_both_moves(change: FileChange, present: str) -> str:
    """Folder and name are merged each by itself. Where both sides chose one, the person's stays."""
    old_folder, old_name = posixpath.split(change.origin)
    new_folder, new_name = posixpath.split(change.destination)
    folder, name = posixpath.split(present)
    return posixpath.join(
        new_folder if folder == old_folder else folder, new_name if name == old_name else name
    )
