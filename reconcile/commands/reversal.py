"""Works out the writes that take a run back. None is made here, so a dry run uses this too.

The reverse of what a run applied is merged with the edits made since. The links that the run has
had rewritten are not merged, but follow their files back, as newer links do.
"""

import contextlib
from collections.abc import Iterable, Mapping
from functools import partial

from msgspec import Struct, structs

from reconcile.changes.file_changes import FileChange, by_file
from reconcile.changes.landing import Replaced
from reconcile.changes.merge import Overlap
from reconcile.changes.pending import PendingWrites
from reconcile.changes.store import APPLIED, ChangesLost
from reconcile.changes.undo_landing import UndoLanding
from reconcile.changes.undone_links import UndoneLinks, merge_links_back
from reconcile.commands.applied_runs import AppliedRun, is_taken_back
from reconcile.lifecycle.file_ids import Namer, is_as_known
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.links import former_paths
from reconcile.lifecycle.replaced import follow_replaced
from reconcile.model import subjects
from reconcile.model.changes import Change, ChangeSet
from reconcile.model.errors import Refused
from reconcile.model.jobs import RETRACTING_NODE, Job
from reconcile.survey import Survey, Surveyor
from reconcile.vault.eviction import Evicted


class Irreversible(Refused):
    """Nothing of a run can be taken back. The message is the cause, as a sentence."""


class Reversal(Struct, frozen=True, kw_only=True):
    """What takes one run back."""

    job: Job
    pending: PendingWrites
    missing: str  # a sentence about the files that the run made and that are gone, if any are


class Reverser:
    """For the runs of one command, the newest first. They share what costs a look at the vault."""

    def __init__(
        self, survey: Survey, journal: Journal, supposed: Mapping[str, bytes | None] | None = None
    ) -> None:
        """`supposed` makes it a dry run. It has, by path, what the undos so far would leave."""
        self.links = UndoneLinks()
        self._survey = survey
        self._journal = journal
        self._supposed = supposed
        self._looked_for: set[str] = set()  # file ids

    def look_for_files_of(self, runs: Iterable[AppliedRun]) -> None:
        """One search for all, in place of one for each run."""
        # By id: whether the file was there when the newest of these runs had done with it.
        was_left: dict[str, bool] = {}
        newer_paths: set[str] = set()
        for run in runs:
            with contextlib.suppress(ChangesLost, Evicted):  # it is named when its turn comes
                own = [change for change in self._reversed_changes(run) if not change.links_only]
                # What a newer run has changed since does not hold this one's result any more.
                newest = [change for change in own if change.path not in newer_paths]
                newer_paths.update(change.path for change in own)
                named = [*self._with_ids(run, newest), *own]
                left = {change.file_id for change in named if not change.is_creation}
                for change in named:
                    was_left.setdefault(change.file_id, change.file_id in left)
        known = was_left.keys() & self._journal.ledger.files.keys()
        self._look_for([file_id for file_id in sorted(known) if was_left[file_id]])
        self._looked_for |= known  # the others come back by an undo, which says where

    def reverse(self, run: AppliedRun) -> Reversal:
        """Raises Irreversible or Evicted."""
        job = Job(run.node, subjects.of_undo(run.id), "manual")
        if self._journal.ledger.is_undone(run.id):
            raise Irreversible("It has been undone already.")
        if job.key in self._journal.ledger.open_jobs:
            raise Irreversible("Its undo has begun already, and a tick will finish it.")
        if later := self._run_since_retraction(run):
            remedy = "Undo that first, or its text would be there twice."
            raise Irreversible(f"Run {later} has worked on its source again. {remedy}")
        try:
            pending, not_found = self._reversed_writes(run)
        except ChangesLost:
            raise Irreversible(_why_no_changes(run)) from None
        except Overlap as overlap:
            raise Irreversible(f"It overlaps with a later edit: {overlap}.") from None

        missing = ""
        if not_found:
            remedy = "If you have moved and edited it, and want it gone, delete it yourself."
            missing = f"{', '.join(not_found)} cannot be found. {remedy}"
        if missing and pending.planned == pending.current:
            raise Irreversible(missing)
        return Reversal(job=job, pending=pending, missing=missing)

    def _run_since_retraction(self, run: AppliedRun) -> str:
        # A dry run's earlier undos leave no record that would tell them from standing runs.
        if run.node != RETRACTING_NODE or self._supposed:
            return ""
        ledger = self._journal.ledger
        source = self._journal.find_run(run.id).started.job.retraction
        for started in (each.started for each in ledger.runs.values()):
            if source is None or started.job.file_id != source.file_id or started.at < run.at:
                continue
            closed = ledger.closed_by(started.node).get(started.subject)
            is_applied = closed and closed.outcome == "done" and closed.run == started.run
            if is_applied and not ledger.is_undone(started.run):
                return started.run
        return ""

    def _reversed_writes(self, run: AppliedRun) -> tuple[PendingWrites, list[str]]:
        """The writes, and the files that the run made and that are gone."""
        blob = partial(self._journal.store.blob, run.id)
        reverse = self._reversed_changes(run)
        relinked = [change for change in reverse if change.links_only]
        own = [change for change in reverse if not change.links_only]

        changes = by_file(self._with_ids(run, own), blob)
        # In a dry run the disk is behind the ledger by now, and a search would only mislead.
        if self._supposed is None:
            self._look_for([change.file_id for change in changes if change.origin])
        pending, not_found = self._land(run, changes)
        if self._supposed is not None:
            merge_links_back(pending, relinked, blob)
        elif relinked or self._survey.config.updates_links(run.node):
            self.links.take_back(pending, relinked, changes, blob, run.at, self._moved_since(run))
        return pending, not_found

    def _with_ids(self, run: AppliedRun, changes: list[Change]) -> tuple[Change, ...]:
        """A note that was only appended to may have none, and a set of format 1 has none at all."""
        journal = self._journal
        namer = Namer(self._survey, journal.ledger, since=run.at, now=journal.now())
        named = namer.name_files(ChangeSet(tuple(changes)), partial(journal.store.blob, run.id))
        journal.record(*namer.records)
        return named.changes

    def _reversed_changes(self, run: AppliedRun) -> list[Change]:
        config = self._survey.config
        return [
            structs.replace(change, before=change.after, after=change.before)
            for change in self._journal.store.load(run.id, APPLIED).changes
            if is_taken_back(config, run.node, change.path) or self._is_relinked_task_note(change)
        ]

    def _is_relinked_task_note(self, change: Change) -> bool:
        return change.links_only and self._survey.config.is_in_tasks_folder(change.path)

    def _moved_since(self, run: AppliedRun) -> dict[str, str]:
        paths = former_paths(self._journal.ledger, since=run.at, now=self._journal.now())
        # The files of all the newer runs are back where they were, and need no thought.
        return {present: former for present, former in paths.items() if present != former}

    def _look_for(self, file_ids: list[str]) -> None:
        """Bring the ledger up to date on these files. They may lie where no node watches."""
        survey = self._survey
        ledger = self._journal.ledger
        files = [ledger.files[file_id] for file_id in file_ids if file_id not in self._looked_for]
        self._looked_for.update(file_ids)
        strayed = [
            seen.id
            for seen in files
            if not ledger.place_of(seen.id) or not is_as_known(survey, seen)
        ]
        if strayed:
            surveyor = Surveyor(survey.vault)
            surveyor.manifest.ledger = ledger  # that of a dry run has ids which are not on disk
            moment = structs.replace(survey.moment, now=self._journal.now())
            self._journal.record(*surveyor.take(moment, find=strayed).plan.records)

    def _land(self, run: AppliedRun, changes: list[FileChange]) -> tuple[PendingWrites, list[str]]:
        survey = self._survey
        journal = self._journal
        pending = PendingWrites(survey.reader, survey.config, journal.ledger, self._supposed)
        landing = UndoLanding(pending, journal.store, run.id)
        try:
            landing.land(changes)
        except Replaced as replaced:
            if not follow_replaced(survey, journal, replaced, since=run.at):
                raise
            return self._land(run, changes)
        return pending, landing.not_found


def _why_no_changes(run: AppliedRun) -> str:
    if not run.writes:
        cause = "it changed nothing"
    elif all(write.expected == write.result for write in run.writes):
        cause = "it ran with isolation: none"
    else:
        cause = "its change set is older than keep_days, or lost"
    return f"It has no applied changes to take back: {cause}."
