"""Lands what a run did to its workspace: its outputs, its requests, and what will not merge."""

import contextlib
import itertools
from collections.abc import Sequence

from msgspec import Struct

from reconcile.changes.begun_twice import as_an_edit
from reconcile.changes.file_changes import FileChange
from reconcile.changes.landing import Landing
from reconcile.changes.merge import Overlap, only_inserts
from reconcile.changes.pending import PendingWrites
from reconcile.changes.replaced_page import replaces_page
from reconcile.changes.shared_note import frame_of, with_run_added
from reconcile.changes.source_properties import OURS, without_ours
from reconcile.changes.store import BlobReader
from reconcile.changes.workspaces.selection import Selection
from reconcile.model.text import one_line
from reconcile.vault import edit
from reconcile.vault.encoding import is_note
from reconcile.vault.names import alternatives, former_alternatives, is_alternative, with_addition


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
