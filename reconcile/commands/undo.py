"""`reconcile undo`, of one run or of several.

An undo is a job like any other, whose change set is the reverse of what a run applied. So it
survives a crash half-way through its writes, and its closing record makes it count once. Several
runs are as many jobs, one after the other: a command that is cut short can simply be given again.
"""

import itertools

from reconcile.commands.applied_runs import AppliedRun, applied_named, applied_with_ids
from reconcile.commands.mailbox import Command, Mailbox, Reply, UndoOutcome
from reconcile.commands.reversal import Irreversible, Reversal, Reverser
from reconcile.commands.undo_outcomes import (
    TakenBack,
    remark_on_changes_in_place,
    take_back_each,
)
from reconcile.lifecycle.active_runs import ActiveRuns
from reconcile.lifecycle.advance import advance
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.writes import record_writes
from reconcile.model.errors import Refused
from reconcile.model.records import Applying, Decided
from reconcile.model.runs import new_id
from reconcile.survey import Survey
from reconcile.system import StopSignals


def undo(survey: Survey, journal: Journal, runs: ActiveRuns, command: Command) -> Reply:
    """Take back the command's `runs`, or else its `target`."""
    undoer = _Undoer(survey, journal, runs)
    if command.runs:
        return Reply(True, "", outcomes=tuple(undoer.undo_several(command)))
    return undoer.undo_one(command)


class _Undoer:
    def __init__(self, survey: Survey, journal: Journal, runs: ActiveRuns) -> None:
        self._survey = survey
        self._journal = journal
        self._runs = runs
        self._reverser = Reverser(survey, journal)

    def undo_one(self, command: Command) -> Reply:
        past = self._journal.find_run(command.target)
        run = applied_named(self._journal.audit_trail(), past)
        try:
            reversal = self._reverser.reverse(run)
        except Irreversible as cause:
            raise Refused(f"Nothing was undone of run {run.id}. {cause}") from None

        named = [write.path for write in reversal.pending.writes() if not write.private]
        shortfall = self._commit(run, reversal, command.id)
        paths = ", ".join(named) or "nothing was left to change"
        remarks = [*reversal.pending.remarks, remark_on_changes_in_place(run)]
        sentences = [f"Undid run {run.id}: {paths}.", *remarks, shortfall]
        return Reply(not shortfall, " ".join(filter(None, sentences)))

    def undo_several(self, command: Command) -> list[UndoOutcome]:
        """The command's own id is not recorded, so that a tick after a crash goes on with it."""
        journal = self._journal
        applied = applied_with_ids(journal.audit_trail(), command.runs)
        runs = [applied[run_id] for run_id in dict.fromkeys(command.runs) if run_id in applied]
        to_do = [run for run in runs if not journal.ledger.is_undone(run.id)]

        with journal.with_runs_at_hand([run.id for run in to_do]):
            self._reverser.look_for_files_of(to_do)
            while_wanted = itertools.takewhile(lambda _: self._is_still_wanted(command), to_do)
            outcomes = {each.run: each for each in take_back_each(while_wanted, self._take_back)}

        def outcome_of(run_id: str) -> UndoOutcome:
            if run_id in outcomes:
                return outcomes[run_id]
            if journal.ledger.is_undone(run_id):
                return UndoOutcome(run_id, "undone")  # by another command, since it was shown
            if run_id in applied:
                return UndoOutcome(run_id, "stopped")
            return UndoOutcome(run_id, "kept", "The manifest no longer tells of it.")

        return [outcome_of(run_id) for run_id in command.runs]

    def _is_still_wanted(self, command: Command) -> bool:
        """Ctrl-C reaches this process as a signal. Another sender withdraws its command."""
        return not StopSignals.are_noted() and Mailbox(self._survey.vault).poll() == command

    def _take_back(self, run: AppliedRun) -> TakenBack:
        reversal = self._reverser.reverse(run)
        shortfall = self._commit(run, reversal, new_id())
        return TakenBack(shortfall, tuple(reversal.pending.links_left))

    def _commit(self, run: AppliedRun, reversal: Reversal, undo_id: str) -> str:
        """Make the writes. Returns what of the run stays. Raises Evicted."""
        journal = self._journal
        job = reversal.job
        pending = reversal.pending
        links = self._reverser.links

        self._survey.vault.require(self._task_note_of(run))
        journal.record(Decided(journal.now(), *job.key, undo_id, "undo", job=job))
        record_writes(journal, pending, Applying(journal.now(), *job.key, undo_id, writes=()))
        links.facts.note_written(pending.planned)
        advance(self._survey, journal, self._runs, job.key)
        links.note_undone(run.writes)

        # Its closing record has a reason only if some files, or links, could not be written.
        torn = journal.ledger.closed_by(job.node)[job.subject].reason
        if torn:
            links.facts.forget()
        return f"{torn} {reversal.missing}".strip()

    def _task_note_of(self, run: AppliedRun) -> str:
        try:
            return self._journal.find_run(run.id).task
        except Refused:
            return ""  # `on_failure` has also marked notes that were stopped before any run
