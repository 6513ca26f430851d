"""A retracted source owes nothing, and nor do the files that were made of it.

Its finished jobs count as skipped from then on. Else `refresh` or `backfill --stale` would bring
its claims back, and a node that waits for them would be told of outputs that are gone.
"""

from collections.abc import Collection

from msgspec import structs

from reconcile.model import subjects
from reconcile.model.jobs import RETRACTING_NODE, Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Closed, Decided, Record
from reconcile.model.subjects import SubjectKind
from reconcile.plan import backfill
from reconcile.survey import Survey

_REASON = "its source was retracted"


def owed_jobs(survey: Survey, file_ids: Collection[str]) -> list[Job]:
    """Those for these files, also if they are running, or wait for a batch's slot."""
    plan = survey.plan
    jobs = [planned.job for planned in plan.jobs]
    for node in survey.config.nodes.values():
        if node.file_trigger == "batch":
            jobs += backfill.all_skippable(survey.snapshot, plan, node)

    def is_meant(job: Job) -> bool:
        file_id = job.file_id or subjects.file_id_in(job.subject)
        return file_id in file_ids and job.kind is not SubjectKind.GONE

    return list({job.key: job for job in jobs if is_meant(job)}.values())


def closings(
    survey: Survey, file_ids: Collection[str], retraction: str, now: float
) -> list[Record]:
    """The records that end all work on these files."""
    ledger = survey.plan.ledger
    closed_jobs = {
        closed.key: structs.replace(
            closed, outcome="skipped", reason=_REASON, serial=0, retracted_by=retraction
        )
        for closed in _done_jobs(ledger, file_ids)
    }
    cancellations = []
    for number, job in enumerate(owed_jobs(survey, file_ids)):
        if job.key in ledger.open_jobs:
            decision_id = f"{retraction}-{number}"
            cancellations.append(Decided(now, *job.key, decision_id, "cancel", _REASON, job=job))
            continue
        never_run = Closed(now, *job.key, "skipped", reason=_REASON, retracted_by=retraction)
        closed = closed_jobs.get(job.key, never_run)
        closed_jobs[job.key] = structs.replace(closed, version=job.version)
    # An open job is ended by its cancellation, which also stops its run.
    not_open = [closed for key, closed in closed_jobs.items() if key not in ledger.open_jobs]
    return [*not_open, *cancellations]


def _done_jobs(ledger: Ledger, file_ids: Collection[str]) -> list[Closed]:
    wanted = [subjects.of_file(file_id) for file_id in sorted(file_ids)]
    found = (jobs.get(subject) for jobs in ledger.closed.values() for subject in wanted)
    return [closed for closed in found if closed and _was_done(ledger, closed)]


def _was_done(ledger: Ledger, closed: Closed) -> bool:
    if not closed.retracted_by:
        return closed.outcome == "done"
    # A crash may have ended that retraction before it began to write.
    retraction = ledger.closed_by(RETRACTING_NODE).get(subjects.of_retraction(closed.retracted_by))
    return retraction is None or retraction.outcome != "done"
