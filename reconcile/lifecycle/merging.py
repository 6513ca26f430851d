"""Works out what a job's staged changes come to in the vault as it is now.

The steps are those of `merge.py`, which decides what follows from each. A trial takes the same
steps, in `rehearsal.py`, and only tells of them.
"""

from functools import cached_property

from msgspec import structs

from reconcile.changes import guards, input_edits
from reconcile.changes.checks.base import CheckedRun
from reconcile.changes.file_changes import FileChange, as_it_stands, by_file
from reconcile.changes.pending import PendingWrites
from reconcile.changes.run_landing import Claim, Fallback, RunLanding
from reconcile.config.replies import use_of_reply
from reconcile.config.types import Node
from reconcile.lifecycle import file_ids, finishing, node_state, refreshing
from reconcile.lifecycle.checking import Checking
from reconcile.lifecycle.correcting import Contest, Correcting
from reconcile.lifecycle.daily_notes import settle_shared_output
from reconcile.lifecycle.job_input import JobInput
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.links import former_paths
from reconcile.lifecycle.strayed_outputs import follow_strayed
from reconcile.model.changes import ChangeSet
from reconcile.model.conditions import Conditions
from reconcile.model.jobs import Job
from reconcile.plan.job_state import JobState
from reconcile.run.context import RunContext, read_context
from reconcile.survey import Survey
from reconcile.vault.encoding import is_text
from reconcile.vault.files import hash_bytes


def keeps_both_versions(state: JobState) -> bool:
    """Whether a person has approved changes that are known not to merge."""
    return state.approved in ("overlap", "torn")


class Merging:
    """`job` has the input's present path. Any step may raise ChangesLost, Overlap or FatalError."""

    def __init__(
        self, survey: Survey, journal: Journal, node: Node, job: Job, state: JobState
    ) -> None:
        self._survey = survey
        self._journal = journal
        self._node = node
        self._job = job
        self._state = state

        self.pending = PendingWrites(survey.reader, survey.config, journal.ledger)
        self.changes = self._staged_changes()
        self.outputs = self._outputs()
        self._fetch_files()
        self._file_changes = self._by_file()
        self.input = JobInput(self.pending, node, job, state, self._file_changes)
        # Known once the changes have landed, and only of a node with `refresh`.
        self.contests: list[Contest] = []
        self.corrected: list[str] = []  # the files in which corrections were put back

    def _staged_changes(self) -> ChangeSet:
        state = self._state
        if not state.has_changes:
            return ChangeSet()
        changes = self._journal.store.load(state.staged_run).part(state.only)
        return self._with_id_of_input(changes)

    def _with_id_of_input(self, changes: ChangeSet) -> ChangeSet:
        """A set of format 1 knows the input only by the names that it had."""
        if self._state.staged_file_ids or not self._job.has_input:
            return changes
        named = []
        for change in changes.changes:
            is_input = change.path in self._state.input_paths and not change.is_creation
            named.append(structs.replace(change, file_id=self._job.file_id if is_input else ""))
        return structs.replace(changes, changes=tuple(named))

    def _outputs(self) -> list[str]:
        if self._node.output_type == "update_file":
            return []
        return guards.outputs_of(self._node, self._job_as_started, self.changes)

    @property
    def _job_as_started(self) -> Job:
        work = self._state.last_work
        return work.job if work else self._job

    def _fetch_files(self) -> None:
        """All at once, which is quicker. One that stays evicted stops the merge if it is read."""
        ledger = self._journal.ledger
        paths = [file_ids.last_path(ledger, change) for change in self.changes.changes]
        if self._job.has_input:
            paths.append(self._job.path)
        self._survey.vault.fetch(paths)

    def _by_file(self) -> list[FileChange]:
        changes = self.changes
        if changes.in_place:
            return [as_it_stands(change) for change in changes.changes]  # it has no texts
        # Finishing edits follow the input. They must not take an output that quotes it for it.
        always_new = self.outputs if input_edits.has_any(self._node) else ()
        return by_file(changes.changes, self._blob, always_new)

    @cached_property
    def context(self) -> RunContext:
        """Most jobs need none, and so are spared reading their input and modules again."""
        survey = self._survey
        return read_context(
            survey.config, survey.reader, self._node, self._job, self._journal.now()
        )

    def _blob(self, content_hash: str) -> bytes | None:
        return self._journal.store.blob(self._state.staged_run, content_hash)

    # The guards.

    def concerns(self) -> list[str]:
        """Why the changes need a person's yes."""
        survey = self._survey
        node = self._node
        approved = self._state.approved
        # Overruling a review is no yes to, say, a change of the config: that was not the question.
        has_passed_guards = approved is not None and approved != "review"
        if has_passed_guards:
            return []

        concerns = guards.concerns(survey.config, node, survey.vault, self.changes, self._blob)
        followed = self._at_other_paths()
        concerns += guards.concerns(survey.config, node, survey.vault, followed, self._blob)
        if self._has_replied_with_body:
            concerns += guards.concerns_of_reply(self.changes, self._blob)
        asks_first = node.approval == "before_apply" and approved is None and not self._job.trial
        asks_for = Conditions(node.approval_when).at(survey.config.clock(survey.plan.now))
        if asks_first and asks_for.may_meet(self.context.note.properties):
            concerns.append("the node asks before it applies anything")
        return list(dict.fromkeys(concerns))

    @property
    def _has_replied_with_body(self) -> bool:
        work = self._state.last_work
        if work is None:
            return False
        executor = self._survey.config.executor_of(self._node, work.executor)
        return use_of_reply(self._node, executor) == "body"

    def _at_other_paths(self) -> ChangeSet:
        """The changes that follow a file to a new path. Where a person puts the input is theirs."""
        followed = []
        for change in self.changes.changes:
            place = self._journal.ledger.place_of(change.file_id)
            if place and place != change.path and change.file_id != self._job.file_id:
                followed.append(structs.replace(change, path=place))
        return ChangeSet(tuple(followed))

    # The merge.

    def land(self) -> None:
        """Merge each file into the pending writes."""
        if self.changes.in_place:
            self.pending.outputs = self.outputs
            return

        state = self._state
        fallback = None
        if keeps_both_versions(state):
            label = f"{self._node.id} {state.staged_run}"
            fallback = Fallback(label, self._may_be_written())
        else:
            self.input.check_is_same_note()
            if change := node_state.staged_change(self._journal.store, state):
                node_state.check_is_current(self._survey.vault, change)
        if state.approved == "header":
            self.pending.mended[self._job.path] = input_edits.properties_in_paths(self._node)

        # The input may lie in the output folder, but it is the user's and nobody's output.
        own_outputs = frozenset(self.outputs) - set(state.input_paths)
        shared = settle_shared_output(self._survey, self._journal, self._node, self._job_as_started)
        claim = Claim(
            self._job.output_owner,
            outputs=own_outputs,
            shared=shared,
            named=self._job_as_started.output,
            needs_no_output=self._node.output_type == "none",
            names_sources=self._node.provenance,
        )
        if self._node.refresh:
            self._look_for_renamed_pages()
            claim = self._with_earlier_outputs(claim)
        RunLanding(self.pending, self._blob, claim, fallback).land(self._file_changes)
        if self._node.refresh:
            self._put_back_corrections(shared)
        self.input.note_if_run_removed_marker(self._blob)

    def _look_for_renamed_pages(self) -> None:
        """A file that the run has changed, and that no run seems to have written, may be one."""
        written = self._journal.ledger.provenance
        edited = {change.origin for change in self._file_changes if change.origin}
        if edited - written.keys() - set(self._state.input_paths):
            pages = [each for each in written.values() if self._node.id in (each.versions or {})]
            follow_strayed(self._survey, self._journal, pages)

    def _with_earlier_outputs(self, claim: Claim) -> Claim:
        job = self._job
        ledger = self._journal.ledger
        return structs.replace(
            claim,
            refreshes=True,
            earlier=refreshing.outputs_by_name(self.pending, job),
            added_to=refreshing.written_before(ledger, job, self._journal.now()),
            has_other_work=claim.named in claim.outputs or refreshing.is_refresh(ledger, job),
        )

    def _put_back_corrections(self, shared: str) -> None:
        """An input is the person's to begin with, and a shared note is only added to."""
        job = self._job
        ledger = self._journal.ledger
        by_run = {
            ledger.place_of(change.file_id) or change.destination: self._blob(change.after)
            for change in self._file_changes
            if is_text(change.destination)
        }
        exempt = {shared, job.path, *(item.path for item in job.inputs)}
        is_first_run = refreshing.is_about_a_file(job) and not refreshing.is_refresh(ledger, job)
        correcting = Correcting(self.pending, self._node, is_refresh=not is_first_run)
        correcting.correct(exempt=exempt, by_run=by_run)
        self.contests = correcting.contests
        self.corrected = correcting.restored

    def _may_be_written(self) -> frozenset[str]:
        """The files of a torn commit, but for those that are still as it expected to find them."""
        state = self._state
        if state.approved != "torn" or state.applying is None:
            return frozenset()
        return frozenset(
            write.path
            for write in state.applying.writes
            if hash_bytes(self.pending.read(write.path)) != write.expected
        )

    # The finishing edits, and the checks.

    def finish(self) -> finishing.Result:
        """Add the node's finishing edits to the pending writes."""
        left_by_run = self.input.digest_left_by_run(None if self.changes.in_place else self._blob)
        edits = finishing.Finishing(self._survey, self._journal, self.pending, self.input)
        return edits.make(left_by_run, lambda: self.context)

    def checking(self, concerns: str = "") -> Checking:
        """The node's checks, which look at the pending writes once they are asked."""
        since = self._state.staged_since
        now = self._journal.now()
        run = CheckedRun(
            pending=self.pending,
            node=self._node,
            job=self._job,
            changes=self._file_changes,
            blob=None if self.changes.in_place else self._blob,
            values=lambda: self.context.values().plus({"answer": ""}),
            former_paths=lambda: former_paths(self._journal.ledger, since=since, now=now),
        )
        return Checking(
            survey=self._survey,
            journal=self._journal,
            state=self._state,
            run=run,
            concerns=concerns,
        )
