"""`reconcile undo`.

An undo is a job like any other, whose change set is the reverse of what a run applied. So it is
merged with the edits made since, and survives a crash half-way through its writes.
"""

from functools import partial

from reconcile.changes.merge import Overlap
from reconcile.changes.pending import PendingWrites
from reconcile.changes.store import APPLIED, ChangesLost
from reconcile.commands.mailbox import Command, Reply
from reconcile.lifecycle.active_runs import ActiveRuns
from reconcile.lifecycle.advance import advance
from reconcile.lifecycle.commit import record_writes
from reconcile.lifecycle.journal import Journal
from reconcile.model import subjects
from reconcile.model.changes import Change
from reconcile.model.errors import Refused
from reconcile.model.jobs import Job
from reconcile.model.patterns import inside
from reconcile.model.records import Applying, Decided
from reconcile.survey import Survey


def undo(survey: Survey, journal: Journal, runs: ActiveRuns, command: Command) -> Reply:
    """Take a run's changes back."""
    past = journal.find_run(command.target)
    # If the work was reviewed, the review's change set is the one that was applied.
    run = past.applied or past.started.run
    job = Job(past.started.node, subjects.of_undo(run), "manual")
    earlier = journal.ledger.closed_by(job.node).get(job.subject)
    if earlier and earlier.outcome == "done":
        raise Refused(f"Run {run} has been undone already.")

    pending = _reversed_writes(survey, journal, run)
    journal.record(Decided(journal.now(), *job.key, command.id, "undo", job=job))
    record_writes(journal, pending, Applying(journal.now(), *job.key, command.id, writes=()))
    advance(survey, journal, runs, job.key)

    # Its closing record has a reason only if some files could not be written.
    torn = journal.ledger.closed_by(job.node)[job.subject].reason
    paths = ", ".join(write.path for write in pending.writes()) or "nothing was left to change"
    return Reply(not torn, f"Undid run {run}: {paths}. {torn}".strip())


def _reversed_writes(survey: Survey, journal: Journal, run: str) -> PendingWrites:
    """Raises Refused unless every file can be taken back."""
    pending = PendingWrites(survey.reader, survey.config)
    try:
        for change in journal.store.load(run, APPLIED).changes:
            if inside(change.path, survey.config.settings.tasks_dir):
                continue  # a request that the run wrote has become another job's task note
            reverse = Change(change.path, before=change.after, after=change.before)
            pending.merge_change(reverse, partial(journal.store.blob, run), change.path)
    except ChangesLost:
        causes = "it changed nothing, ran with isolation: none, or is older than keep_days"
        raise Refused(f"Run {run} has no applied changes to take back: {causes}.") from None
    except Overlap as overlap:
        raise Refused(f"Nothing was undone, as it overlaps with a later edit: {overlap}.") from None
    return pending
