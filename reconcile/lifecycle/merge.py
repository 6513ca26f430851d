"""From a run's staged changes to the writes that they come to in the vault as it is now.

The guards come first, then the three-way merge of each file, then the node's finishing edits and
its checks. None of those files is written here. The step ends with an `Applying` record, or with
the reason why there can be none: a hold for a person, or something that sends the job back to work.
"""

import contextlib
from functools import cached_property

from msgspec import structs

from reconcile.changes import guards, input_edits
from reconcile.changes.checks.base import CheckedRun
from reconcile.changes.file_changes import FileChange, as_it_stands, by_file
from reconcile.changes.landing import Claim, Fallback, Replaced, RunLanding
from reconcile.changes.merge import Overlap
from reconcile.changes.pending import PendingWrites
from reconcile.changes.store import ChangesLost
from reconcile.changes.worktree import GitError
from reconcile.config.replies import use_of_reply
from reconcile.config.types import Node
from reconcile.lifecycle import file_ids, hold, node_state, provenance, task_notes
from reconcile.lifecycle.checking import Checking
from reconcile.lifecycle.commit import record_writes
from reconcile.lifecycle.daily_notes import settle_shared_output
from reconcile.lifecycle.finishing import Finishing, edited_job
from reconcile.lifecycle.job_input import JobInput
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.links import former_paths, with_links_kept
from reconcile.lifecycle.replaced import follow_replaced
from reconcile.lifecycle.workdir import worktree_of
from reconcile.model.changes import ChangeSet
from reconcile.model.conditions import Conditions
from reconcile.model.errors import FatalError
from reconcile.model.jobs import Job
from reconcile.model.records import Applying, HoldKind, Overlapped, Write
from reconcile.model.statuses import TaskStatus
from reconcile.plan import lost_inputs
from reconcile.plan.job_state import JobState
from reconcile.run.context import RunContext, read_context
from reconcile.survey import Survey
from reconcile.tasks.write import Update
from reconcile.vault.eviction import Evicted
from reconcile.vault.files import hash_bytes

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
    if node.on_failure and job.has_input and not lost_inputs.is_lost(journal.ledger, job):
        try:
            job = at_present_path(journal, job)
            pending = PendingWrites(survey.reader, survey.config, journal.ledger)
            context = read_context(survey.config, survey.reader, node, job, journal.now())
            input_edits.after_failure(edited_job(pending, context), node.on_failure, reason)
            applying = Applying(journal.now(), *job.key, held.run, writes=(), hold=held)
            record_writes(journal, pending, with_links_kept(pending, applying, state=None))
            return
        except Evicted:
            raise  # the edits can be made later
        except (Overlap, FatalError):
            pass  # the edits cannot be made, and the failure must be recorded all the same
    hold.record_hold(survey, journal, held)


class _Merge:
    def __init__(
        self, survey: Survey, journal: Journal, node: Node, job: Job, state: JobState
    ) -> None:
        self._survey = survey
        self._journal = journal
        self._node = node
        self._job = job
        self._state = state
        self._pending = PendingWrites(survey.reader, survey.config, journal.ledger)

    def run(self) -> None:
        state = self._state
        try:
            changes = ChangeSet()
            if state.has_changes:
                changes = self._with_id_of_input(self._journal.store.load(state.staged_run))
            self._check_and_merge(changes)
        except ChangesLost:
            if state.overlaps > 1:
                self._hold("failed", "its staged changes keep getting lost")
            else:
                self._run_again("its staged changes are lost")
        except Replaced as replaced:
            # If the file is found, the job's next step is this one again.
            since = state.last_work.at if state.last_work else 0.0
            if not follow_replaced(self._survey, self._journal, replaced, since):
                self._deal_with_overlap(replaced)
        except Overlap as overlap:
            self._deal_with_overlap(overlap)
        except Evicted:
            raise  # the job waits at this step, with nothing to ask a person
        except FatalError as error:
            # A module of the prompt has gone since the run. The work is kept until that is mended.
            self._hold("changes", str(error))

    def _with_id_of_input(self, changes: ChangeSet) -> ChangeSet:
        """A set of format 1 knows the input only by the names that it had."""
        if self._state.staged_file_ids or not self._job.has_input:
            return changes
        named = []
        for change in changes.changes:
            is_input = change.path in self._state.input_paths and not change.is_creation
            named.append(structs.replace(change, file_id=self._job.file_id if is_input else ""))
        return structs.replace(changes, changes=tuple(named))

    def _check_and_merge(self, changes: ChangeSet) -> None:
        outputs = []
        if self._node.output_type != "update_file":
            work = self._state.last_work
            outputs = guards.outputs_of(self._node, work.job if work else self._job, changes)
        self._fetch_files(changes)
        file_changes = self._by_file(changes, outputs)
        job_input = JobInput(self._pending, self._node, self._job, self._state, file_changes)

        if changes.in_place:
            checking = self._checking(file_changes, in_place=True)
            self._record_made_in_place(changes, job_input, outputs, checking)
        elif job_input.is_lost and job_input.is_needed:
            reason = f"its input, {self._job.path}, was deleted, or both moved and edited"
            self._journal.record(lost_inputs.ending(self._job, self._journal.now(), reason))
        elif job_input.has_lost_marker_unseen:
            self._journal.record(lost_inputs.for_removed_marker(self._job.key, self._journal.now()))
        elif concerns := self._concerns(changes):
            self._ask_about(_in_one_sentence(concerns), file_changes, job_input, outputs)
        else:
            self._merge_files(file_changes, job_input, outputs, self._checking(file_changes))

    def _checking(
        self, changes: list[FileChange], *, in_place: bool = False, concerns: str = ""
    ) -> Checking:
        since = self._state.staged_since
        now = self._journal.now()
        run = CheckedRun(
            pending=self._pending,
            node=self._node,
            job=self._job,
            changes=changes,
            blob=None if in_place else self._blob,
            values=lambda: self._context.values().plus({"answer": ""}),
            former_paths=lambda: former_paths(self._journal.ledger, since=since, now=now),
        )
        return Checking(
            survey=self._survey,
            journal=self._journal,
            state=self._state,
            run=run,
            concerns=concerns,
        )

    def _fetch_files(self, changes: ChangeSet) -> None:
        """All at once, which is quicker. One that stays evicted stops the merge if it is read."""
        paths = [file_ids.last_path(self._journal.ledger, change) for change in changes.changes]
        if self._job.has_input:
            paths.append(self._job.path)
        self._survey.vault.fetch(paths)

    def _by_file(self, changes: ChangeSet, outputs: list[str]) -> list[FileChange]:
        if changes.in_place:
            return [as_it_stands(change) for change in changes.changes]  # it has no texts
        # Finishing edits follow the input. They must not take an output that quotes it for it.
        always_new = outputs if input_edits.has_any(self._node) else ()
        return by_file(changes.changes, self._blob, always_new)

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
        if has_passed_guards:
            return []

        concerns = guards.concerns(survey.config, node, survey.vault, changes, self._blob)
        followed = self._at_other_paths(changes)
        concerns += guards.concerns(survey.config, node, survey.vault, followed, self._blob)
        if self._has_replied_with_body:
            concerns += guards.concerns_of_reply(changes, self._blob)
        asks_first = node.approval == "before_apply" and approved is None
        asks_for = Conditions(node.approval_when).at(survey.config.clock(survey.plan.now))
        if asks_first and asks_for.may_meet(self._context.note.properties):
            concerns.append("the node asks before it applies anything")
        return list(dict.fromkeys(concerns))

    @property
    def _has_replied_with_body(self) -> bool:
        work = self._state.last_work
        if work is None:
            return False
        executor = self._survey.config.executor_of(self._node, work.executor)
        return use_of_reply(self._node, executor) == "body"

    def _ask_about(
        self, concerns: str, changes: list[FileChange], job_input: JobInput, outputs: list[str]
    ) -> None:
        """What the checks find goes into the same question, and for that they need the merge."""
        checking = self._checking(changes, concerns=concerns)
        if checking.levels:
            # This merge only rehearses: a `Checking` that has concerns lets no write pass.
            with contextlib.suppress(Overlap, FatalError):  # these come up again after a yes
                self._merge_files(changes, job_input, outputs, checking)
                return
        self._hold("changes", concerns)

    def _at_other_paths(self, changes: ChangeSet) -> ChangeSet:
        """The changes that follow a file to a new path. Where a person puts the input is theirs."""
        followed = []
        for change in changes.changes:
            place = self._journal.ledger.place_of(change.file_id)
            if place and place != change.path and change.file_id != self._job.file_id:
                followed.append(structs.replace(change, path=place))
        return ChangeSet(tuple(followed))

    # The merge.

    def _merge_files(
        self, changes: list[FileChange], job_input: JobInput, outputs: list[str], checking: Checking
    ) -> None:
        state = self._state
        fallback = None
        if self._keeps_both_versions:
            label = f"{self._node.id} {state.staged_run}"
            fallback = Fallback(label, self._may_be_written())
        else:
            job_input.check_is_same_note()
            if change := node_state.staged_change(self._journal.store, state):
                node_state.check_is_current(self._survey.vault, change)
        if state.approved == "header":
            self._pending.mended[self._job.path] = input_edits.properties_in_paths(self._node)

        # The input may lie in the output folder, but it is the user's and nobody's output.
        own_outputs = frozenset(outputs) - set(state.input_paths)
        started = state.last_work.job if state.last_work else self._job
        shared = settle_shared_output(self._survey, self._journal, self._node, started)
        claim = Claim(self._job.output_owner, outputs=own_outputs, shared=shared)
        RunLanding(self._pending, self._blob, claim, fallback).land(changes)
        job_input.note_if_run_removed_marker(self._blob)
        self._finish(job_input, job_input.digest_left_by_run(self._blob), checking, made_already=())

    def _may_be_written(self) -> frozenset[str]:
        """The files of a torn commit, but for those that are still as it expected to find them."""
        state = self._state
        if state.approved != "torn" or state.applying is None:
            return frozenset()
        return frozenset(
            write.path
            for write in state.applying.writes
            if hash_bytes(self._pending.read(write.path)) != write.expected
        )

    def _record_made_in_place(
        self, changes: ChangeSet, job_input: JobInput, outputs: list[str], checking: Checking
    ) -> None:
        work = self._state.last_work
        assert work is not None
        self._pending.outputs = outputs
        made_already = provenance.writes_made_in_place(self._survey, work, changes, outputs)
        self._finish(job_input, job_input.digest_left_by_run(blob=None), checking, made_already)

    def _finish(
        self,
        job_input: JobInput,
        left_by_run: str,
        checking: Checking,
        made_already: tuple[Write, ...],
    ) -> None:
        job = self._job
        finishing = Finishing(self._survey, self._journal, self._pending, job_input)
        finished = finishing.make(left_by_run, lambda: self._context)
        if not checking.lets_pass():
            return
        # A yes to keeping both versions of a file is a yes to making the best of it.
        may_go_without = self._state.approved == "header" or self._keeps_both_versions
        if finished.flaws and not may_go_without:
            self._hold("header", " ".join(finished.flaws))
            return
        if self._node.workdir and self._node.remove_worktree:
            self._remove_worktree()

        named_outputs = tuple(self._pending.outputs)
        if not named_outputs and job.has_input and finished.digest != job.digest:
            named_outputs = (finished.input_path,)  # the edited input is the result
        applying = Applying(
            self._journal.now(),
            *job.key,
            run=self._state.staged_run,
            writes=made_already,
            digest=finished.digest,
            outputs=named_outputs,
        )
        applying = with_links_kept(self._pending, applying, self._state)
        record_writes(self._journal, self._pending, applying)

    def _remove_worktree(self) -> None:
        worktree = worktree_of(self._context, self._survey.reader, self._journal.ledger)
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
