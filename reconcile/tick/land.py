"""From a staged change set to stored writes: guards, then the merge."""

import posixpath
from functools import cached_property, partial

from msgspec import structs

from reconcile.changes import guards
from reconcile.changes.merge import Overlap
from reconcile.changes.pending import Claim, PendingWrites, as_change_set
from reconcile.changes.store import APPLIED, ChangesLost
from reconcile.config.types import Node
from reconcile.model.changes import Change, ChangeSet
from reconcile.model.errors import FatalError
from reconcile.model.jobs import Job
from reconcile.model.records import Applying, Held, Overlapped, Write
from reconcile.model.selector import unmet
from reconcile.plan.job_state import JobState
from reconcile.run.context import RunContext, brief_for
from reconcile.tasks.write import Update
from reconcile.tick import ask, finish, notes
from reconcile.tick.briefing import owner_of
from reconcile.tick.desk import Desk
from reconcile.tick.traces import made_in_place
from reconcile.vault.markers import keys_in

MOST_NAMED = 10


def record_writes(desk: Desk, draft: PendingWrites, applying: Applying) -> None:
    """Store the resulting bytes, then record that they are about to be written."""
    if writes := draft.writes():
        desk.store.save(applying.run, APPLIED, as_change_set(writes), draft.blobs())
    told = {"remarks": tuple(draft.remarks), "removes_marker": draft.removes_marker}
    desk.manifest.append(structs.replace(applying, writes=(*applying.writes, *writes), **told))


class Landing:
    """One job's way into the vault."""

    def __init__(self, desk: Desk, node: Node, job: Job, state: JobState) -> None:
        self.desk, self.node, self.state = desk, node, state
        self.job = structs.replace(job, path=desk.input_of(job))
        self.has_input = bool(job.path) and job.event != "deleted"
        self.draft = PendingWrites(desk.view.reader, desk.config)
        self.blob = partial(desk.store.blob, state.staged)

    @cached_property
    def _brief(self) -> RunContext:
        desk = self.desk
        return brief_for(desk.config, desk.view.reader, self.node, self.job, desk.clock.now())

    def land(self) -> None:
        """Apply the staged set, unless a guard or an overlap stops it."""
        desk, state = self.desk, self.state
        try:
            changes = desk.store.load(state.staged) if state.stored else ChangeSet()
            if reasons := self._concerns(changes):
                more = f", and {len(reasons) - MOST_NAMED} more" * (len(reasons) > MOST_NAMED)
                ask.hold(desk, self.job, "changes", "; ".join(reasons[:MOST_NAMED]) + more)
            else:
                self._write(changes)
        except ChangesLost:
            if state.overlaps > 1:
                ask.hold(desk, self.job, "failed", "its staged changes keep getting lost")
            else:
                self._again("its staged changes are lost")
        except Overlap as overlap:
            if state.approved in ("overlap", "torn"):
                ask.hold(desk, self.job, "failed", str(overlap))
            elif state.overlaps or self.node.isolation == "none":
                ask.hold(desk, self.job, "overlap", f"its changes overlap with yours: {overlap}")
            else:
                self._again(str(overlap))
        except FatalError as trouble:
            ask.hold(desk, self.job, "changes", str(trouble))

    def _again(self, reason: str) -> None:
        desk, state = self.desk, self.state
        line = f"Nothing was applied, and the job runs again: {reason}."
        notes.update(desk, notes.path_of(desk, state), state, "IN_PROGRESS", Update(log=line))
        desk.manifest.append(Overlapped(desk.clock.now(), *self.job.key, state.staged, reason))
        desk.report(state, "QUEUED", line)

    def _concerns(self, changes: ChangeSet) -> list[str]:
        desk, node, approved = self.desk, self.node, self.state.approved
        if approved not in (None, "review") or changes.in_place:
            return []
        reasons = guards.concerns(desk.config, node, desk.vault, changes, self.blob)
        asks = node.approval == "before_apply" and not approved
        if asks and not unmet(node.approval_when, self._brief.note.properties):
            reasons.append("the node asks before it applies anything")
        return reasons

    def _is_input(self, change: Change) -> bool:
        return self.has_input and change.path in self.state.paths

    def _take(self, change: Change, claim: Claim) -> None:
        """Merge one change. Once a person has approved an overlap, that goes beside the note."""
        state = self.state
        path = self.job.path if self._is_input(change) else change.path
        begun = state.applying.writes if state.applying and state.approved == "torn" else ()
        try:
            if any(write.path == path for write in begun):
                raise Overlap  # it may be applied already, and merging twice would double it
            self.draft.take(change, self.blob, path, claim)
        except Overlap:
            if state.approved not in ("overlap", "torn"):
                raise
            head, extension = posixpath.splitext(path)
            name = f"{head[:200]} (Conflicted copy {self.node.id} {state.staged}){extension}"
            self.draft.put_beside(path, name, self.blob(change.after))

    def _left_by_run(self, change: Change, in_place: bool) -> str:
        """The input's digest as the run left it. Notes if the run took its own marker out."""
        if in_place:
            return change.after
        path, after = self.job.path, self.blob(change.after)
        if self.job.kind == "marker":
            patterns, text = [self.node.trigger_content_pattern], self.job.subject.split(":")[2]
            gone = keys_in(path, self.blob(change.before), patterns) - keys_in(
                path, after, patterns
            )
            self.draft.removes_marker = text.partition(".")[0] in {
                key.partition(".")[0] for key in gone
            }
        return self.draft.digest(path, after)

    def _write(self, changes: ChangeSet) -> None:
        desk, node, job, draft, work = self.desk, self.node, self.job, self.draft, self.state.work
        outputs = guards.outputs_of(node, changes) if node.output_type != "update_file" else []
        made: tuple[Write, ...] = ()
        if changes.in_place and work:
            made, draft.outputs = made_in_place(desk, work, changes, outputs), outputs
        claim = Claim(
            owner_of(job), frozenset(outputs) - {*self.state.paths}, desk.ledger.provenance
        )
        path, left = job.path, work.job.digest if work else job.digest
        for change in changes.changes:
            if not changes.in_place:
                self._take(change, claim)
            if self._is_input(change):
                left = self._left_by_run(change, changes.in_place)
        draft.find_moves()
        if path in draft.moves:
            path = draft.moves[path]
            left = draft.digest(path, draft.read(path))
        if self.has_input and finish.has_edits(node):
            self._brief.job = structs.replace(job, path=path)
            undisturbed = draft.digest(path, draft.read(path)) == left
            path = finish.after_success(draft, self._brief)
            left = draft.digest(path, draft.read(path)) if undisturbed else left
        if node.workdir and node.remove_worktree:
            finish.leave_worktree(draft, self._brief)
        named = tuple(draft.outputs) or (path,) * (self.has_input and left != job.digest)
        record_writes(
            desk, draft, Applying(desk.clock.now(), *job.key, self.state.staged, made, left, named)
        )

    def give_up(self, record: Held) -> None:
        """Hold the job, after the node's `on_failure` edits if it has any."""
        desk = self.desk
        try:
            if self.node.on_failure and self.has_input:
                finish.after_failure(self.draft, self._brief, record.reason)
                applying = Applying(desk.clock.now(), *record.key, record.run, (), hold=record)
                record_writes(desk, self.draft, applying)
                return
        except (Overlap, FatalError):
            pass
        ask.put(desk, record)
