"""`reconcile retract`.

A retraction is a job like an undo, with one change set for all the runs that it takes back. So it
survives a crash half-way through its writes, starts no run, and can itself be undone.
"""

from msgspec import structs

from reconcile.changes.store import APPLIED
from reconcile.commands.mailbox import Command, Reply
from reconcile.commands.retracted_jobs import closings
from reconcile.commands.retraction import Retraction, work_out
from reconcile.commands.retraction_report import outcome_of
from reconcile.commands.tracing import Tracer
from reconcile.lifecycle.active_runs import ActiveRuns
from reconcile.lifecycle.advance import advance
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.writes import record_writes
from reconcile.model import subjects
from reconcile.model.changes import ChangeSet
from reconcile.model.errors import Refused
from reconcile.model.jobs import RETRACTING_NODE, Job
from reconcile.model.records import Applying, Decided
from reconcile.model.runs import new_id
from reconcile.survey import Survey


def retract(survey: Survey, journal: Journal, runs: ActiveRuns, command: Command) -> Reply:
    """Retract the command's `target`. Its `runs`, if it has any, are those that were shown."""
    _finish_open_retractions(survey, journal, runs)
    moment = structs.replace(survey.moment, now=journal.now())
    tracer = Tracer(survey.vault, moment, command.paths)
    retraction = work_out(tracer, command.target, warns_of_links=True)
    if command.runs and command.runs != retraction.runs:
        cause = f"Nothing was retracted: more has been made of {retraction.source.path} meanwhile."
        raise Refused(f"{cause} Give the command again.")

    outcome = outcome_of(tracer.survey, retraction)
    # Not the command's id, which must not count before the writes are recorded.
    retraction_id = new_id()
    journal.record(*tracer.survey.plan.records)
    journal.record(*closings(tracer.survey, retraction.files, retraction_id, journal.now()))
    if not retraction.runs and not outcome.changes:
        journal.record(journal.counted(command.id))
        return Reply(True, "", retracted=outcome)

    job = _begin(journal, retraction, retraction_id)
    journal.record(journal.counted(command.id))
    advance(survey, journal, runs, job.key)
    # Its closing record has a reason only if some files could not be written.
    torn = journal.ledger.closed_by(job.node)[job.subject].reason
    return Reply(True, torn, retracted=structs.replace(outcome, id=retraction_id))


def _finish_open_retractions(survey: Survey, journal: Journal, runs: ActiveRuns) -> None:
    """The lineage knows nothing yet of what a dead tick has written for one."""
    for node_id, subject in list(journal.ledger.open_jobs):
        if node_id == RETRACTING_NODE:
            advance(survey, journal, runs, (node_id, subject))


def _begin(journal: Journal, retraction: Retraction, retraction_id: str) -> Job:
    """Record the job and its writes."""
    subject = subjects.of_retraction(retraction_id)
    job = Job(RETRACTING_NODE, subject, "manual", retraction=retraction.source)
    journal.record(Decided(journal.now(), *job.key, retraction_id, "undo", job=job))
    applying = Applying(journal.now(), *job.key, retraction_id, writes=())
    # One that changes no file has closed jobs all the same, and `undo` asks for a change set.
    journal.store.save(retraction_id, APPLIED, ChangeSet(), {})
    record_writes(journal, retraction.pending, applying)
    return job
