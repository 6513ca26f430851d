"""Adds a commit's writes to the lineage.

The entry comes before the records that close the job. So a crash can only repeat it, and the store
counts it once.
"""

from collections.abc import Sequence

from reconcile.lifecycle.job_sources import sources_of
from reconcile.lifecycle.journal import Journal
from reconcile.lineage.entries import Source
from reconcile.lineage.forgetting import forget_files
from reconcile.lineage.recording import with_files
from reconcile.lineage.recovery import entry_of
from reconcile.lineage.store import LineageStore
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Applying, Write
from reconcile.model.subjects import SubjectKind
from reconcile.plan.job_state import JobState
from reconcile.survey import Survey


def record_lineage(
    survey: Survey,
    journal: Journal,
    job: Job,
    state: JobState,
    applying: Applying,
    made: Sequence[Write],
) -> None:
    """`made` are those of the writes that have been made, or may have."""
    if not made and job.kind is not SubjectKind.UNDO:
        return
    config = survey.config
    ledger = journal.ledger
    work = state.last_work
    paths = sources_of(config, ledger, job, work, journal.now())
    sources = [Source(path, _id_of_source(ledger, job, path)) for path in paths]

    entry = entry_of(applying, job, work=work.run if work else applying.run, sources=sources)
    store = LineageStore(survey.vault.state)
    store.append(with_files(entry, job, made, config, survey.vault))

    if hidden := [write for write in made if write.moved_to and config.is_private(write.moved_to)]:
        ids = {write.file_id for write in hidden} - {""}
        paths_before = {write.path for write in hidden}
        forget_files(store, lambda _, file: file.id in ids or file.path in paths_before)


def _id_of_source(ledger: Ledger, job: Job, path: str) -> str:
    """It may have been deleted, before the run or since."""
    if job.file_id and path == ledger.path_of(job):
        return job.file_id
    seen = ledger.last_seen_at(path)
    return seen.id if seen else ""
