"""A retracted source owes nothing, and nor do the files that were made of it."""

from collections.abc import Collection

from msgspec import structs

from reconcile.commands.retraction_outcome import Left
from reconcile.lifecycle import retracted
from reconcile.lifecycle.job_sources import sources_of
from reconcile.model import subjects
from reconcile.model.jobs import Job, JobKey
from reconcile.model.ledger import Ledger
from reconcile.model.records import Closed, Decided, Record
from reconcile.model.subjects import SubjectKind
from reconcile.plan import backfill
from reconcile.plan.job_state import state_of
from reconcile.survey import Survey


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
    records: dict[JobKey, Record] = {
        closed.key: retracted.closing(ledger, closed.key, closed, retraction, now)
        for closed in _done_jobs(ledger, file_ids)
        if closed.key not in ledger.open_jobs
    }
    for number, job in enumerate(owed_jobs(survey, file_ids)):
        if job.key in ledger.open_jobs:
            # It takes the way of a cancellation, which stops its run and tells its task note.
            cancel = Decided(now, *job.key, f"{retraction}-{number}", "cancel", retracted.REASON)
            records[job.key] = structs.replace(cancel, job=job, retracted_by=retraction)
        else:
            earlier = ledger.closed_by(job.node).get(job.subject)
            closed = retracted.closing(ledger, job.key, earlier, retraction, now)
            records[job.key] = structs.replace(closed, version=job.version)
    return list(records.values())


def _done_jobs(ledger: Ledger, file_ids: Collection[str]) -> list[Closed]:
    wanted = [subjects.of_file(file_id) for file_id in sorted(file_ids)]
    found = (jobs.get(subject) for jobs in ledger.closed.values() for subject in wanted)
    return [closed for closed in found if closed and _counts_as_done(ledger, closed)]


def _counts_as_done(ledger: Ledger, closed: Closed) -> bool:
    if closed.retracted_by:
        return not retracted.is_made(ledger, closed.retracted_by)
    return closed.outcome == "done"


def unfinished_work(
    survey: Survey, paths: Collection[str], file_ids: Collection[str]
) -> list[Left]:
    """The open jobs, such as a roundup, whose runs have read these files among others."""
    ledger = survey.plan.ledger
    left = []
    for key in ledger.open_jobs:
        state = state_of(survey.config, ledger, key)
        job = state.job
        work = state.last_work
        if job is None or work is None or job.trial or job.file_id in file_ids:
            continue
        sources = sources_of(survey.config, ledger, job, work, survey.moment.now)
        if not state.has_failed and not set(sources).isdisjoint(paths):
            reason = f"run {work.run} has read it too, and is not applied yet"
            left.append(Left(state.task or job.node, f"{reason}; `reconcile reject` cancels that"))
    return left
