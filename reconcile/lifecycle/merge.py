"""From a run's staged changes to the writes that they come to in the vault as it is now.

The guards come first, then the three-way merge of each file, with a person's corrections if the
node has `refresh`, then the node's finishing edits and its checks. None of those files is written
here. The step ends with an `Applying` record, or with the reason why there can be none: a hold for
a person, or something that sends the job back to work.
"""

import contextlib

from msgspec import structs

from reconcile.changes import input_edits
from reconcile.changes.landing import Replaced
from reconcile.changes.merge import Overlap
from reconcile.changes.pending import PendingWrites
from reconcile.changes.store import ChangesLost
from reconcile.changes.worktree import GitError
from reconcile.config.types import Node
from reconcile.lifecycle import correcting, hold, provenance, refreshing, task_notes
from reconcile.lifecycle.checking import Checking
from reconcile.lifecycle.correcting import Contest
from reconcile.lifecycle.finishing import edited_job
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.links import with_links_kept
from reconcile.lifecycle.merging import Merging, keeps_both_versions
from reconcile.lifecycle.replaced import follow_replaced
from reconcile.lifecycle.workdir import worktree_of
from reconcile.lifecycle.writes import record_writes
from reconcile.model.errors import FatalError
from reconcile.model.jobs import Job
from reconcile.model.records import Applying, HoldKind, Overlapped, Write
from reconcile.model.statuses import TaskStatus
from reconcile.plan import lost_inputs
from reconcile.plan.job_state import JobState
from reconcile.run.context import read_context
from reconcile.survey import Survey
from reconcile.tasks.write import Update
from reconcile.vault.eviction import Evicted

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

    def run(self) -> None:
        state = self._state
        try:
            merging = Merging(self._survey, self._journal, self._node, self._job, state)
            self._check_and_merge(merging)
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

    def _check_and_merge(self, merging: Merging) -> None:
        if merging.changes.in_place:
            self._merge_files(merging, merging.checking())
        elif merging.input.is_lost and merging.input.is_needed:
            reason = f"its input, {self._job.path}, was deleted, or both moved and edited"
            self._journal.record(lost_inputs.ending(self._job, self._journal.now(), reason))
        elif merging.input.has_lost_marker_unseen:
            self._journal.record(lost_inputs.for_removed_marker(self._job.key, self._journal.now()))
        elif concerns := merging.concerns():
            self._ask_about(_in_one_sentence(concerns), merging)
        else:
            self._merge_files(merging, merging.checking())

    def _ask_about(self, concerns: str, merging: Merging) -> None:
        """What the checks find goes into the same question, and for that they need the merge.

        So does a refresh, of which nobody is to be asked if it has to run again anyway.
        """
        checking = merging.checking(concerns)
        if checking.levels or self._node.refresh:
            # This merge only rehearses: a `Checking` that has concerns lets no write pass.
            with contextlib.suppress(Overlap, FatalError):  # these come up again after a yes
                self._merge_files(merging, checking)
                return
        self._hold("changes", concerns)

    def _merge_files(self, merging: Merging, checking: Checking) -> None:
        job = self._job
        state = self._state
        pending = merging.pending
        made_already = self._made_in_place(merging)
        merging.land()
        if contests := self._worth_a_rerun(merging.contests):
            reason = correcting.reason_for_rerun(contests)
            self._run_again(reason, feedback=correcting.feedback_for_rerun(contests))
            return
        if checking.concerns and merging.corrected:
            # The person is shown what the run did, in which the corrections seem to be lost.
            promise = correcting.promise_for(merging.corrected)
            checking = structs.replace(checking, concerns=f"{checking.concerns}; {promise}")
        finished = merging.finish()
        if not checking.lets_pass():
            return
        # A yes to keeping both versions of a file is a yes to making the best of it.
        may_go_without = state.approved == "header" or keeps_both_versions(state)
        if finished.flaws and not may_go_without:
            self._hold("header", " ".join(finished.flaws))
            return
        if self._node.workdir and self._node.remove_worktree:
            self._remove_worktree(merging)
        if state.only:
            pending.remarks.append(f"Only a part was approved: {', '.join(state.only)}.")

        named_outputs = tuple(pending.outputs)
        if not named_outputs and job.has_input and finished.digest != job.digest:
            named_outputs = (finished.input_path,)  # the edited input is the result
        applying = Applying(
            self._journal.now(),
            *job.key,
            run=state.staged_run,
            writes=made_already,
            digest=finished.digest,
            outputs=named_outputs,
        )
        applying = with_links_kept(pending, applying, state)
        refreshing.keep_edited_input(pending, job)
        record_writes(self._journal, pending, applying)

    def _worth_a_rerun(self, contests: list[Contest]) -> list[Contest]:
        """None after the one rerun, or after a yes, which another run would void."""
        state = self._state
        if state.overlaps or state.approved or state.overruled:
            return []
        return [contest for contest in contests if contest.is_persons]

    def _made_in_place(self, merging: Merging) -> tuple[Write, ...]:
        if not merging.changes.in_place:
            return ()
        work = self._state.last_work
        assert work is not None
        return provenance.writes_made_in_place(self._survey, work, merging.changes, merging.outputs)

    def _remove_worktree(self, merging: Merging) -> None:
        worktree = worktree_of(merging.context, self._survey.reader, self._journal.ledger)
        remarks = merging.pending.remarks
        try:
            if worktree and not worktree.remove_if_clean():
                remarks.append(f"{worktree.path} has uncommitted changes, and is kept.")
        except GitError as error:
            remarks.append(f"The worktree was not removed: {error}.")

    # If there can be no writes.

    def _deal_with_overlap(self, overlap: Overlap) -> None:
        if keeps_both_versions(self._state):
            self._hold("failed", str(overlap))  # not even a copy beside the note can be made
        elif self._state.overlaps or self._node.isolation == "none":
            # One more run is paid for without asking, but no second. A run in the vault itself
            # has made its changes already, and would make them twice.
            self._hold("overlap", f"its changes overlap with yours: {overlap}")
        else:
            self._run_again(str(overlap))

    def _hold(self, kind: HoldKind, reason: str) -> None:
        hold.hold_job(self._survey, self._journal, self._job, kind, reason)

    def _run_again(self, reason: str, feedback: str = "") -> None:
        journal = self._journal
        state = self._state
        line = f"Nothing was applied, and the job runs again: {reason}."
        # Not QUEUED, which in the note of an open job is a person's wish for a fresh set of tries.
        status = TaskStatus.IN_PROGRESS
        note = task_notes.updated(self._survey, journal, state, status, Update(log=line))
        overlapped = Overlapped(journal.now(), *self._job.key, state.staged_run, reason, feedback)
        journal.record(overlapped, note=note)
        journal.report(state, TaskStatus.QUEUED, line)


def _in_one_sentence(concerns: list[str]) -> str:
    sentence = "; ".join(concerns[:MOST_CONCERNS_NAMED])
    if len(concerns) > MOST_CONCERNS_NAMED:
        sentence += f", and {len(concerns) - MOST_CONCERNS_NAMED} more"
    return sentence
