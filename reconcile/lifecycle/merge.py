"""From a run's staged changes to the writes that they come to in the vault as it is now.

The guards come first, then the three-way merge of each file, then the node's finishing edits.
None of those files is written here. The step ends with an `Applying` record, or with the reason
why there can be none: a hold for a person, or an overlap that sends the job back to work.
"""

import contextlib
import posixpath
from functools import cached_property

from msgspec import structs

from reconcile.changes import guards, input_edits
from reconcile.changes.input_edits.base import EditedJob
from reconcile.changes.merge import Overlap
from reconcile.changes.pending import Claim, PendingWrites
from reconcile.changes.store import ChangesLost
from reconcile.changes.worktree import GitError
from reconcile.config.types import Node
from reconcile.lifecycle import hold, provenance, task_notes
from reconcile.lifecycle.commit import record_writes
from reconcile.lifecycle.journal import Journal
from reconcile.model.changes import Change, ChangeSet
from reconcile.model.errors import FatalError
from reconcile.model.jobs import Job
from reconcile.model.records import Applying, HoldKind, Overlapped, Write
from reconcile.model.selector import may_meet
from reconcile.model.statuses import TaskStatus
from reconcile.model.subjects import MarkerSubject
from reconcile.plan.job_state import JobState
from reconcile.run.context import RunContext, read_context
from reconcile.survey import Survey
from reconcile.tasks.write import Update
from reconcile.vault.markers import keys_in

MOST_CONCERNS_NAMED = 10


def at_present_path(journal: Journal, job: Job) -> Job:
    """The job with the path that its input has now. It may have been renamed during the run."""
    return structs.replace(job, path=journal.ledger.path_of(job))


def merge_changes(survey: Survey, journal: Journal, node: Node, job: Job, state: JobState) -> None:
    """Record the writes for the job's staged changes, unless a guard or an overlap stops them."""
    _Merge(survey, journal, node, at_present_path(journal, job), state).run()


def fail_job(survey: Survey, journal: Journal, node: Node, job: Job, reason: str) -> None:
    """Mark a job as failed. If its node has `on_failure` edits, their writes come first."""
    held = hold.held_record(survey, journal, job, "failed", reason)
    if node.on_failure and job.has_input:
        # If the edits cannot be made, the failure must be recorded all the same.
        with contextlib.suppress(Overlap, FatalError):
            job = at_present_path(journal, job)
            pending = PendingWrites(survey.reader, survey.config)
            context = read_context(survey.config, survey.reader, node, job, journal.now())
            input_edits.after_failure(_edited_job(pending, context), node.on_failure, reason)
            applying = Applying(journal.now(), *job.key, held.run, writes=(), hold=held)
            record_writes(journal, pending, applying)
            return
    hold.record_hold(survey, journal, held)


def _edited_job(pending: PendingWrites, context: RunContext) -> EditedJob:
    return EditedJob(
        pending=pending,
        node=context.node,
        job=context.job,
        path=context.job.path,
        values=context.values(),
        worktree=context.worktree(pending.vault),
    )


class _Merge:
    def __init__(
        self, survey: Survey, journal: Journal, node: Node, job: Job, state: JobState
    ) -> None:
        self._survey = survey
        self._journal = journal
        self._node = node
        self._job = job
        self._state = state
        self._pending = PendingWrites(survey.reader, survey.config)

    def run(self) -> None:
        state = self._state
        try:
            changes = ChangeSet()
            if state.has_changes:
                changes = self._journal.store.load(state.staged_run)
            if concerns := self._concerns(changes):
                self._hold("changes", _in_one_sentence(concerns))
            else:
                self._record_writes(changes)
        except ChangesLost:
            if state.overlaps > 1:
                self._hold("failed", "its staged changes keep getting lost")
            else:
                self._run_again("its staged changes are lost")
        except Overlap as overlap:
            self._deal_with_overlap(overlap)
        except FatalError as error:
            # A module of the prompt has gone since the run. The work is kept until that is mended.
            self._hold("changes", str(error))

    def _deal_with_overlap(self, overlap: Overlap) -> None:
        if self._keeps_both_versions:
            self._hold("failed", str(overlap))  # not even a copy beside the note can be made
        elif self._state.overlaps or self._node.isolation == "none":
            # One more run is paid for without asking, but no second. A run in the vault itself
            # has made its changes already, and would make them twice.
            self._hold("overlap", f"its changes overlap with yours: {overlap}")
        else:
            self._run_again(str(overlap))

    def _hold(self, kind: HoldKind, reason: str) -> None:
        hold.hold_job(self._survey, self._journal, self._job, kind, reason)

    def _run_again(self, reason: str) -> None:
        journal = self._journal
        state = self._state
        line = f"Nothing was applied, and the job runs again: {reason}."
        # Not QUEUED, which in the note of an open job is a person's wish for a fresh set of tries.
        status = TaskStatus.IN_PROGRESS
        note = task_notes.updated(self._survey, journal, state, status, Update(log=line))
        overlapped = Overlapped(journal.now(), *self._job.key, state.staged_run, reason)
        journal.record(overlapped, note=note)
        journal.report(state, TaskStatus.QUEUED, line)

    @cached_property
    def _context(self) -> RunContext:
        """Most jobs need none, and so are spared reading their input and modules again."""
        survey = self._survey
        return read_context(
            survey.config, survey.reader, self._node, self._job, self._journal.now()
        )

    @property
    def _keeps_both_versions(self) -> bool:
        """Whether a person has approved changes that are known not to merge."""
        return self._state.approved in ("overlap", "torn")

    def _blob(self, content_hash: str) -> bytes | None:
        return self._journal.store.blob(self._state.staged_run, content_hash)

    # The guards.

    def _concerns(self, changes: ChangeSet) -> list[str]:
        """Why the changes need a person's yes."""
        survey = self._survey
        node = self._node
        approved = self._state.approved
        # Overruling a review is no yes to, say, a change of the config: that was not the question.
        has_passed_guards = approved is not None and approved != "review"
        if has_passed_guards or changes.in_place:
            return []

        concerns = guards.concerns(survey.config, node, survey.vault, changes, self._blob)
        asks_first = node.approval == "before_apply" and approved is None
        if asks_first and may_meet(node.approval_when, self._context.note.properties):
            concerns.append("the node asks before it applies anything")
        return concerns

    # The merge.

    def _record_writes(self, changes: ChangeSet) -> None:
        job = self._job
        outputs = []
        if self._node.output_type != "update_file":
            outputs = guards.outputs_of(self._node, changes)

        made_already: tuple[Write, ...] = ()
        if not changes.in_place:
            self._merge_files(changes, outputs)
        elif work := self._state.last_work:
            made_already = provenance.writes_made_in_place(self._survey, work, changes, outputs)
            self._pending.outputs = outputs

        input_path, processed_digest = self._finish_input(changes)
        if self._node.workdir and self._node.remove_worktree:
            self._remove_worktree()

        named_outputs = tuple(self._pending.outputs)
        if not named_outputs and job.has_input and processed_digest != job.digest:
            named_outputs = (input_path,)  # the edited input is the result
        applying = Applying(
            self._journal.now(),
            *job.key,
            run=self._state.staged_run,
            writes=made_already,
            digest=processed_digest,
            outputs=named_outputs,
        )
        record_writes(self._journal, self._pending, applying)

    def _is_of_input(self, change: Change) -> bool:
        return self._job.has_input and change.path in self._state.input_paths

    def _merge_files(self, changes: ChangeSet, outputs: list[str]) -> None:
        # The input may lie in the output folder, but it is the user's and nobody's output.
        own_outputs = frozenset(outputs) - set(self._state.input_paths)
        claim = Claim(self._job.output_owner, own_outputs, self._journal.ledger.provenance)
        for change in changes.changes:
            path = self._job.path if self._is_of_input(change) else change.path
            if self._may_be_written_already(path):
                self._put_beside(path, change)  # merging it twice would double its insertions
                continue
            try:
                self._pending.merge_change(change, self._blob, path, claim)
            except Overlap:
                if not self._keeps_both_versions:
                    raise
                self._put_beside(path, change)

    def _may_be_written_already(self, path: str) -> bool:
        """Whether an earlier commit of these changes, which was torn, included this file."""
        state = self._state
        if state.approved != "torn" or state.applying is None:
            return False
        return any(write.path == path for write in state.applying.writes)

    def _put_beside(self, path: str, change: Change) -> None:
        """Save the agent's version under the name of a sync conflict, which triggers no node."""
        head, extension = posixpath.splitext(path)
        name = f"{head[:200]} (Conflicted copy {self._node.id} {self._state.staged_run}){extension}"
        self._pending.put_beside(path, name, self._blob(change.after))

    # The input.

    def _finish_input(self, changes: ChangeSet) -> tuple[str, str]:
        """Make the finishing edits. Returns the input's path then, and the digest that is done.

        That digest includes the run's edits and ours, so that they owe no further run. It must not
        include what a person typed during the run, which stays owed.
        """
        pending = self._pending
        path = self._job.path
        processed_digest = self._digest_left_by_run(changes)
        self._note_if_run_removed_marker(changes)

        pending.find_moves()
        if path in pending.moves:  # the agent has moved it
            path = pending.moves[path]
            processed_digest = self._pending_digest(path)
        if not self._job.has_input or not input_edits.has_any(self._node):
            return path, processed_digest

        was_edited_meanwhile = self._pending_digest(path) != processed_digest
        self._context.job = structs.replace(self._job, path=path)
        edited = _edited_job(pending, self._context)
        input_edits.after_success(edited)
        if not was_edited_meanwhile:
            processed_digest = self._pending_digest(edited.path)
        return edited.path, processed_digest

    def _pending_digest(self, path: str) -> str:
        return self._pending.digest(path, self._pending.read(path))

    def _change_of_input(self, changes: ChangeSet) -> Change | None:
        of_input = [change for change in changes.changes if self._is_of_input(change)]
        return of_input[-1] if of_input else None

    def _digest_left_by_run(self, changes: ChangeSet) -> str:
        """The input's digest in the workspace when the run ended."""
        change = self._change_of_input(changes)
        if change is None:
            work = self._state.last_work
            return work.job.digest if work else self._job.digest
        if changes.in_place:
            return change.after  # such a set holds digests already
        return self._pending.digest(self._job.path, self._blob(change.after))

    def _note_if_run_removed_marker(self, changes: ChangeSet) -> None:
        marker = MarkerSubject.parse(self._job.subject)
        change = self._change_of_input(changes)
        if marker is None or change is None or changes.in_place:
            return
        patterns = [self._node.trigger_content_pattern]
        before = keys_in(self._job.path, self._blob(change.before), patterns)
        after = keys_in(self._job.path, self._blob(change.after), patterns)
        # Of several markers with one text, it is always the last key that disappears.
        self._pending.removes_marker = any(marker.has_same_text(key) for key in before - after)

    def _remove_worktree(self) -> None:
        worktree = self._context.worktree(self._survey.vault)
        remarks = self._pending.remarks
        try:
            if worktree and not worktree.remove_if_clean():
                remarks.append(f"{worktree.path} has uncommitted changes, and is kept.")
        except GitError as error:
            remarks.append(f"The worktree was not removed: {error}.")


def _in_one_sentence(concerns: list[str]) -> str:
    sentence = "; ".join(concerns[:MOST_CONCERNS_NAMED])
    if len(concerns) > MOST_CONCERNS_NAMED:
        sentence += f", and {len(concerns) - MOST_CONCERNS_NAMED} more"
    return sentence
