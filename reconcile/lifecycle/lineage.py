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
from reconcile.model.records import Applying, Write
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
    """`made` are those of the writes that have been made."""
    if not made and job.retraction is None:
        return
    config = survey.config
    ledger = journal.ledger
    work = state.last_work
    paths = sources_of(config, ledger, job, work, journal.now())
    # A deleted input no longer has its path.
    own_ids = {ledger.path_of(job): job.file_id}
    sources = [Source(path, own_ids.get(path) or ledger.file_ids.get(path, "")) for path in paths]

    entry = entry_of(applying, job, work=work.run if work else applying.run, sources=sources)
    store = LineageStore(survey.vault.state)
    store.append(with_files(entry, job, made, config, survey.vault))

    if hidden := [write for write in made if write.moved_to and config.is_private(write.moved_to)]:
        ids = {write.file_id for write in hidden} - {""}
        paths_before = {write.path for write in hidden}
        forget_files(store, lambda _, file: file.id in ids or file.path in paths_before)
