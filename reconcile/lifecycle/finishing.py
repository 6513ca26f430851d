"""A job's finishing edits: what they are given to work with, and which of them have to wait."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct, structs

from reconcile.changes import input_edits
from reconcile.changes.input_edits.answer_values import give_answer
from reconcile.changes.input_edits.base import EditedJob
from reconcile.changes.input_edits.properties import properties_to_put_back
from reconcile.changes.input_edits.torn import TornCommit
from reconcile.changes.merge import is_mergeable
from reconcile.changes.pending import PendingWrites
from reconcile.config.answers import uses_answer
from reconcile.config.ended_matches import edits_that_may_end_match
from reconcile.lifecycle.job_input import JobInput
from reconcile.lifecycle.job_sources import sources_of
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.workdir import worktree_of
from reconcile.model.placeholders import Values
from reconcile.model.text import lookup
from reconcile.plan.job_state import state_of
from reconcile.run.context import RunContext
from reconcile.survey import Survey
from reconcile.vault.note import read_note
from reconcile.vault.spelling import properties_to_copy


class Result(Struct, frozen=True, kw_only=True):
    """What the finishing edits have come to."""

    input_path: str
    # The input's digest that is done. It includes the run's edits and ours, so that they owe no
    # further run. It must not include what a person typed during the run, which stays owed.
    digest: str
    flaws: list[str] = []  # why some edits are not made, for the person who is asked


def edited_job(pending: PendingWrites, context: RunContext) -> EditedJob:
    """What the finishing edits work with."""
    state = state_of(context.config, pending.ledger, context.job.key)
    values = structs.replace(context.values(), properties=properties_to_copy(context.note))
    return EditedJob(
        pending=pending,
        node=context.node,
        job=context.job,
        path=context.job.path,
        destination=context.job.path,
        values=values.plus({"session": state.session}),
        worktree=worktree_of(context, pending.reader, pending.ledger),
    )


class Finishing:
    """The edits after a success. `pending` holds the run's own changes, merged."""

    def __init__(
        self, survey: Survey, journal: Journal, pending: PendingWrites, job_input: JobInput
    ) -> None:
        self._survey = survey
        self._journal = journal
        self._pending = pending
        self._input = job_input
        self._node = job_input.node
        self._job = job_input.job
        self._state = job_input.state

    def make(self, left_by_run: str, context: Callable[[], RunContext]) -> Result:
        """`left_by_run` is the input's digest when the run ended. Raises ChangesLost."""
        path = self._input.path_after_run
        edits_input = self._input.is_there and input_edits.has_any(self._node)
        if not edits_input and not input_edits.has_any_without_input(self._node):
            return Result(input_path=path, digest=left_by_run)

        edited = self._edited_job(context(), path)
        if self._state.only and self._input.change is None:
            # The answer to a marker may be in the part that is dropped, so the question stays.
            edited.node = structs.replace(edited.node, post_process_action=None)
        if not self._input.is_there:
            input_edits.without_input(edited)
            return Result(input_path=path, digest=left_by_run, flaws=edited.flaws)

        was_edited_meanwhile = self._digest_at(path) != left_by_run
        edited.values = self._with_properties_of(path, edited.values)
        edited.left_to_a_later_run = self._left_to_a_later_run(path)
        input_edits.after_success(edited)
        digest = left_by_run if was_edited_meanwhile else self._digest_at(edited.path)
        return Result(input_path=edited.path, digest=digest, flaws=edited.flaws)

    def _edited_job(self, context: RunContext, path: str) -> EditedJob:
        context = structs.replace(context, job=structs.replace(self._job, path=path))
        torn = self._state.applying if self._state.approved == "torn" else None
        if torn and not self._job.slot:
            # The edits are to come out as they did then, or what is written would not be found.
            context.time = self._survey.config.local(torn.at)

        edited = edited_job(self._pending, context)
        give_answer(edited, self._answer())
        if torn:
            edited.torn = TornCommit(torn.writes, partial(self._journal.store.blob, torn.run))
        if self._node.provenance:
            self._give_sources(edited)
        return edited

    def _give_sources(self, edited: EditedJob) -> None:
        journal = self._journal
        state = self._state
        edited.sources = sources_of(
            self._survey.config, journal.ledger, self._job, state.last_work, journal.now()
        )
        if self._job.path and not self._input.is_there:
            # Whatever has its path by now is another file.
            edited.sources = [path for path in edited.sources if path != self._job.path]
        if state.has_changes and journal.store.load(state.staged_run).in_place:
            edited.made_in_place = self._input.changes

    def _answer(self) -> str:
        if not self._state.has_changes or not uses_answer(self._node):
            return ""
        return self._journal.store.load(self._state.staged_run).answer

    def _with_properties_of(self, path: str, values: Values) -> Values:
        """The values, with each `{{note.NAME}}` as the run has left it."""
        data = self._pending.read(path)
        if data is None or not is_mergeable(path, data):
            return values
        as_left = properties_to_copy(read_note(path, data))
        put_back = {
            key: lookup(values.properties, key) for key in properties_to_put_back(self._node)
        }
        replaced = {key.casefold() for key in put_back}
        kept = {key: value for key, value in as_left.items() if key.casefold() not in replaced}
        return structs.replace(values, properties=kept | put_back)

    def _left_to_a_later_run(self, path: str) -> frozenset[str]:
        if self._input.holds_other_requests(path):
            return input_edits.that_hide_the_input(self._node)
        # Other nodes go before one that moves the input. Of two that do, the last has its way.
        own_moves = [key for key in input_edits.MOVES if getattr(self._node, key)]
        return frozenset(filter(self._another_node_will_make, own_moves))

    def _another_node_will_make(self, key: str) -> bool:
        """Whether one that has this edit too still owes the input a run."""
        plan = self._survey.plan
        rivals = {
            other.id
            for other in self._survey.config.nodes.values()
            # One whose match this node ends would never come to make it.
            if getattr(other, key) and not edits_that_may_end_match(self._node, other)
        } - {self._node.id}
        if not rivals:
            return False
        for planned in plan.jobs:
            other = planned.job
            if other.node not in rivals or other.file_id != self._job.file_id:
                continue
            closed_then = plan.ledger.closed_by(other.node).get(other.subject)
            closed_now = self._journal.ledger.closed_by(other.node).get(other.subject)
            if closed_now == closed_then and not planned.traits.may_never_open:
                return True
        return False

    def _digest_at(self, path: str) -> str:
        return self._pending.digest(path, self._pending.read(path))
