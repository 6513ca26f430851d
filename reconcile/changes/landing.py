"""Lands a change set on the files as they are now, wherever they now are.

Each change follows its file's id to the present path, and is merged there. Only then are files
moved and made, since a name that one of them wants may be one that another is leaving.
"""

import contextlib
import itertools
import posixpath
from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from reconcile.changes.additions import without_addition
from reconcile.changes.begun_twice import as_an_edit
from reconcile.changes.file_changes import FileChange
from reconcile.changes.later_edits import only_undos_took_text
from reconcile.changes.merge import Overlap, is_mergeable, merge, only_inserts
from reconcile.changes.pending import PendingWrites
from reconcile.changes.replaced_page import replaces_page
from reconcile.changes.restored_properties import with_properties_in_place
from reconcile.changes.shared_note import frame_of, with_run_added
from reconcile.changes.source_properties import OURS, without_ours
from reconcile.changes.store import BlobReader, ChangeStore
from reconcile.changes.workspaces.selection import Selection
from reconcile.model.changes import UNKNOWN
from reconcile.model.text import one_line
from reconcile.vault import edit
from reconcile.vault.encoding import is_note
from reconcile.vault.files import hash_bytes
from reconcile.vault.likeness import is_another_note
from reconcile.vault.link_edits import with_paths_changed_alike
from reconcile.vault.names import alternatives, former_alternatives, is_alternative, with_addition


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


class Claim(Struct, frozen=True):
    """Which of a run's files are outputs, and whose.

    Two inputs can lead an agent to the same name for its output. The second must not replace the
    first, while a rerun for the same input should replace its own earlier output.
    """

    owner: str  # as in `Provenance.owner`
    outputs: frozenset[str]  # by their paths in the workspace
    shared: str = ""  # a day's note, to which the run can only add
    named: str = ""  # the name that the run was given for its output
    needs_no_output: bool = False  # by its `output_type`
    names_sources: bool = False  # its node has `provenance`

    # The rest is only of a node with `refresh`, whose outputs stay its own when people edit them.
    refreshes: bool = False
    earlier: dict[str, str] = {}  # where the job's outputs are, by each name that they have had
    added_to: frozenset[str] = frozenset()  # others' outputs that the job has written to before
    # With this or `needs_no_output`, a change to another input's output is an edit, and no clash.
    has_other_work: bool = False  # it has written its named output, or is a refresh


class Fallback(Struct, frozen=True):
    """A person has approved changes that are known not to merge, so both versions are kept."""

    label: str  # for the names of the copies
    # The files of an earlier commit that was torn. To merge twice would double the insertions.
    may_be_written: frozenset[str]


class RunLanding(Landing):
    """For what a run did to its workspace."""

    def __init__(
        self, pending: PendingWrites, blob: BlobReader, claim: Claim, fallback: Fallback | None
    ) -> None:
        super().__init__(pending, blob)
        self._claim = claim
        self._fallback = fallback
        if claim.names_sources:
            self._kept_up |= OURS

    def land(self, changes: Sequence[FileChange]) -> None:
        super().land(changes)
        if guessed := [change.origin for change in changes if change.is_guess]:
            names = one_line(", ".join(guessed))
            remark = f"Only equal contents tell where {names} went. Check the links to them."
            self._pending.remarks.append(remark)
        for change in changes:
            if change.is_move:
                self._see_to_arrival(change)

    def _see_to_arrival(self, move: FileChange) -> None:
        """A file that is moved into the output or tasks folder is like one that is made there."""
        pending = self._pending
        is_output = move.destination in self._claim.outputs
        is_request = is_note(move.destination) and pending.config.is_in_tasks_folder(
            move.destination
        )
        if not is_output and not is_request:
            return
        moved = pending.planned_path_of(self.place_of(move) or move.origin)
        if moved and is_output:
            pending.outputs.append(moved)
        if moved and is_request:
            pending.put(moved, _as_request(pending.read(moved) or b""))

    def _plan_content(self, change: FileChange) -> None:
        fallback = self._fallback
        if fallback is None:
            super()._plan_content(change)
            return

        path = (change.origin and self.place_of(change)) or change.destination
        if fallback.may_be_written.isdisjoint([path, change.origin]):
            with contextlib.suppress(Overlap):
                super()._plan_content(change)
                return
        self._set_aside.add(change)
        if change.destination:
            # The name is that of a sync conflict, which triggers no node.
            in_the_way = self._pending.file_above(path) or path
            name = with_addition(in_the_way, f"(Conflicted copy {fallback.label})")
            name += path[len(in_the_way) :]
            self._pending.put_beside(path, name, self._blob(change.after))

    def _merge(self, change: FileChange, path: str) -> None:
        if change.origin == change.destination == self._claim.shared:
            self._add_to(path, base=self._blob(change.before), new=self._new(change))
        elif change.is_move or change.destination not in self._claim.outputs:
            super()._merge(change, path)
        else:
            self._write_output(path, base=self._base(change, path), new=self._new(change))

    def _create(self, change: FileChange) -> None:
        pending = self._pending
        path = pending.spellings.of_folders(change.destination)
        self._check_folders_of(path)
        new = self._new(change)
        if new and is_note(path) and pending.config.is_in_tasks_folder(path):
            pending.put(pending.free_name(path), _as_request(new))
        elif change.destination == self._claim.shared:
            self._add_to(pending.spellings.of(path), base=None, new=new)
        elif change.destination in self._claim.outputs:
            self._write_output(pending.spellings.of(path), base=None, new=new)
        elif pending.spellings.is_misspelled(path):
            pending.put(pending.vacant_name(path), new)
        else:
            # If a person has made it meanwhile too, as with a daily note, it gets both texts.
            self._merge_into(path, base=None, new=new)

    def _new(self, change: FileChange) -> bytes:
        return self._blob(change.after) or b""

    def _add_to(self, path: str, *, base: bytes | None, new: bytes) -> None:
        pending = self._pending
        present = pending.read(path)
        if present is None and base is not None:
            raise Overlap(f"{path}: it was deleted or moved in the vault")
        if present is None:
            pending.owned.add(path)
        else:
            try:
                added = with_run_added(base=base, vault=present, run=new)
            except Overlap as overlap:
                raise Overlap(f"{path}: {overlap}") from None
            new = added.data
            pending.remarks += [f"Dropped {line}." for line in added.dropped(path)]

        pending.put(path, new)
        pending.outputs.append(path)
        pending.frames[path] = frame_of(before=present or b"", after=new)

    def _write_output(self, path: str, *, base: bytes | None, new: bytes) -> None:
        pending = self._pending
        is_named = self._claim.refreshes and path == self._claim.named
        if base is None and path in self._claim.earlier:
            # The run has not seen its earlier output, or has made it again under a former name.
            path = self._claim.earlier[path]
            base = pending.read(path)
        elif pending.read(path) is not None and self._would_replace_another(path, base, new):
            path = self._name_in_place_of(path)
            base = pending.read(path)
        elif base is None and is_note(path) and (begun := pending.read(path)):
            base, new = as_an_edit(vault=begun, run=new)
        pending.outputs.append(path)
        if is_named:
            pending.named_output = path
        if pending.read(path) is None or self._owner_of(path) == self._claim.owner:
            pending.owned.add(path)
        self._merge_into(path, base=base, new=new)

    def _name_in_place_of(self, taken: str) -> str:
        pending = self._pending
        former = filter(pending.read, former_alternatives(taken, self._own_paths()))
        names = map(pending.spellings.of, alternatives(taken))
        path = next(filter(self._is_free_or_own, itertools.chain(former, names)))
        if pending.read(path) is None and not pending.config.is_private(path):
            remark = f"The output's name is another note's, so a numbered copy was made: {path}."
            pending.remarks.append(remark)
        return path

    def _would_replace_another(self, path: str, base: bytes | None, new: bytes) -> bool:
        """Whether an output needs another name, because the file there is not its to replace."""
        if base is None:
            # The run took the name for free, so it has never seen what stands there.
            return not self._is_page_begun_twice(path)
        if self._owner_of(path) in ("", self._claim.owner) or path in self._claim.added_to:
            return False
        # Adding to another input's output is fine, as in a list that every run appends to.
        if self._only_adds(path, base, new):
            return False
        return not self._is_common_page(path) or replaces_page(path, earlier=base, later=new)

    def _only_adds(self, path: str, base: bytes, new: bytes) -> bool:
        if only_inserts(base, new):
            return True
        maker_id, _, _ = self._owner_of(path).partition("/")
        maker = self._pending.config.nodes.get(maker_id)
        if not self._claim.names_sources and not (maker and maker.provenance):
            return False  # its `sources`, if it has any, are what a run has written
        return only_inserts(without_ours(path, base), without_ours(path, new))

    def _is_page_begun_twice(self, path: str) -> bool:
        """Whether a run for another input has made it meanwhile, and it is to have both texts."""
        node, _, _ = self._claim.owner.partition("/")
        if not self._claim.needs_no_output or not self._owner_of(path).startswith(f"{node}/"):
            return False
        if path == self._claim.named:
            return False  # the run was promised that name for itself
        # A page that runs are not shown may be old, and each refresh would add its text again.
        config = self._pending.config
        return is_note(path) and Selection(config, config.nodes.get(node)).takes(path)

    def _is_common_page(self, path: str) -> bool:
        """Whether the run cannot have meant the file for an output of its own."""
        claim = self._claim
        if not claim.refreshes or not is_note(path):
            return False
        if claim.needs_no_output:
            return True
        # A job that has been given a numbered name in its place wants the plain one again.
        own_names = (claim.named, *claim.earlier, *self._own_paths())
        return claim.has_other_work and not any(is_alternative(name, of=path) for name in own_names)

    def _owner_of(self, path: str) -> str:
        provenance = self._pending.ledger.provenance.get(path)
        return provenance.owner if provenance else ""

    def _own_paths(self) -> list[str]:
        written = self._pending.ledger.provenance.values()
        return [provenance.path for provenance in written if provenance.owner == self._claim.owner]

    def _is_free_or_own(self, path: str) -> bool:
        pending = self._pending
        if pending.is_free(path) or self._claim.earlier.get(path) == path:
            return True
        provenance = pending.ledger.provenance.get(path)
        if provenance is None:
            return False
        return provenance.is_own(self._claim.owner, pending.digest(path, pending.read(path)))


def _as_request(task_note: bytes) -> bytes:
    """A task note that an agent writes, without a `run` by which it could speak for another job."""
    try:
        return edit.set_properties(task_note, {"run": None})
    except edit.CannotEdit:
        # Frontmatter that cannot be edited cannot be read either, and so names no run.
        return task_note
