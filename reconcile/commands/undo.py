"""`reconcile undo`.

An undo is a job like any other, whose change set is the reverse of what a run applied. So it is
merged with the edits made since, and survives a crash half-way through its writes. The links that
the run has had rewritten are not merged, but follow their files back, as newer links do.
"""

from functools import partial

from msgspec import structs

from reconcile.changes.file_changes import FileChange, by_file
from reconcile.changes.landing import Replaced, UndoLanding
from reconcile.changes.merge import Overlap
from reconcile.changes.pending import PendingWrites
from reconcile.changes.store import APPLIED, ChangesLost
from reconcile.changes.undone_links import take_links_back
from reconcile.commands.mailbox import Command, Reply
from reconcile.lifecycle.active_runs import ActiveRuns
from reconcile.lifecycle.advance import advance
from reconcile.lifecycle.commit import record_writes
from reconcile.lifecycle.file_ids import Namer, is_as_known
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.links import former_paths
from reconcile.lifecycle.replaced import follow_replaced
from reconcile.model import subjects
from reconcile.model.changes import Change, ChangeSet
from reconcile.model.errors import Refused
from reconcile.model.jobs import Job
from reconcile.model.patterns import inside
from reconcile.model.records import Applying, Decided
from reconcile.survey import Survey, Surveyor


def undo(survey: Survey, journal: Journal, runs: ActiveRuns, command: Command) -> Reply:
    """Take a run's changes back."""
    past = journal.find_run(command.target)
    # If the work was reviewed, the review's change set is the one that was applied.
    run = past.applied or past.started.run
    job = Job(past.started.node, subjects.of_undo(run), "manual")
    earlier = journal.ledger.closed_by(job.node).get(job.subject)
    if earlier and earlier.outcome == "done":
        raise Refused(f"Run {run} has been undone already.")

    ended_at = (past.finished or past.started).at
    pending, not_found = _reversed_writes(survey, journal, job, run, ended_at)
    writes = pending.writes()
    missing = (
        f"{', '.join(not_found)} cannot be found. "
        "If you have moved and edited it, and want it gone, delete it yourself."
    )
    if not_found and not writes:
        raise Refused(f"Nothing was undone. {missing}")

    survey.vault.require(past.task)
    journal.record(Decided(journal.now(), *job.key, command.id, "undo", job=job))
    record_writes(journal, pending, Applying(journal.now(), *job.key, command.id, writes=()))
    advance(survey, journal, runs, job.key)

    # Its closing record has a reason only if some files, or links, could not be written.
    torn = journal.ledger.closed_by(job.node)[job.subject].reason
    shortfall = f"{torn} {missing}" if not_found else torn
    named = [write.path for write in writes if not write.private]
    paths = ", ".join(named) or "nothing was left to change"
    sentences = [f"Undid run {run}: {paths}.", *pending.remarks, shortfall.strip()]
    return Reply(not shortfall, " ".join(sentences).strip())


def _reversed_writes(
    survey: Survey, journal: Journal, job: Job, run: str, ended_at: float
) -> tuple[PendingWrites, list[str]]:
    """The writes, and the files that the run made and that are gone. Raises Refused."""
    blob = partial(journal.store.blob, run)
    try:
        reverse = _reverse(survey, job, journal.store.load(run, APPLIED))
        relinked = [change for change in reverse if change.links_only]
        own = ChangeSet(tuple(change for change in reverse if not change.links_only))
        # Only a set of format 1 lacks ids.
        namer = Namer(survey, journal.ledger, since=ended_at, now=journal.now())
        own = namer.name_files(own, blob)
        journal.record(*namer.records)

        changes = by_file(own.changes, blob)
        _look_for_files(survey, journal, changes)
        pending, not_found = _land(survey, journal, run, changes, ended_at)
        if relinked or survey.config.updates_links(job.node):
            moved = former_paths(journal.ledger, since=ended_at, now=journal.now())
            take_links_back(pending, relinked, changes, blob, ended_at, moved)
        return pending, not_found
    except ChangesLost:
        causes = "it changed nothing, ran with isolation: none, or is older than keep_days"
        raise Refused(f"Run {run} has no applied changes to take back: {causes}.") from None
    except Overlap as overlap:
        raise Refused(f"Nothing was undone, as it overlaps with a later edit: {overlap}.") from None


def _reverse(survey: Survey, job: Job, applied: ChangeSet) -> list[Change]:
    node = survey.config.nodes.get(job.node)
    changes: list[Change] = []
    for change in applied.changes:
        if node and node.is_in_logbook(change.path):
            continue
        # A request that the run wrote has become another job's task note.
        if change.links_only or not inside(change.path, survey.config.settings.tasks_dir):
            changes.append(structs.replace(change, before=change.after, after=change.before))
    return changes


def _look_for_files(survey: Survey, journal: Journal, changes: list[FileChange]) -> None:
    """Bring the ledger up to date on these files. They may lie where no node watches."""
    ledger = journal.ledger
    files = [ledger.files[change.file_id] for change in changes if change.origin]
    strayed = [
        seen.id for seen in files if not ledger.place_of(seen.id) or not is_as_known(survey, seen)
    ]
    if strayed:
        moment = structs.replace(survey.moment, now=journal.now())
        journal.record(*Surveyor(survey.vault).take(moment, find=strayed).plan.records)


def _land(
    survey: Survey, journal: Journal, run: str, changes: list[FileChange], ended_at: float
) -> tuple[PendingWrites, list[str]]:
    pending = PendingWrites(survey.reader, survey.config, journal.ledger)
    landing = UndoLanding(pending, journal.store, run)
    try:
        landing.land(changes)
    except Replaced as replaced:
        if not follow_replaced(survey, journal, replaced, since=ended_at):
            raise
        return _land(survey, journal, run, changes, ended_at)
    return pending, landing.not_found
