"""Entries for runs that have none, such as those of the first release, from their change sets."""

from collections.abc import Collection, Iterable

from reconcile.changes.store import ChangeStore
from reconcile.config.types import Config
from reconcile.lineage.entries import Entry, Source
from reconcile.lineage.recording import with_files
from reconcile.lineage.store import LineageStore, with_recovered
from reconcile.manifest.file import Manifest
from reconcile.model.jobs import Job
from reconcile.model.records import Applying, Closed, Decided, Record, Started
from reconcile.model.subjects import undone_run_in
from reconcile.vault.files import Vault


def entry_of(applying: Applying, job: Job, *, work: str, sources: Iterable[Source]) -> Entry:
    """An entry as yet without its files."""
    undone_run = undone_run_in(applying.subject)
    retracted_runs = job.retraction.runs if job.retraction else ()
    return Entry(
        applying.run,
        applying.at,
        applying.node,
        work="" if work == applying.run else work,
        sources=tuple(sources),
        asked=bool(job.marker or job.question),
        reverses=(undone_run,) if undone_run else retracted_runs,
        is_retraction=job.retraction is not None,
        mixed=job.retraction.mixed if job.retraction else (),
        followed=(job.retraction and job.retraction.followed) or None,
    )


def all_entries(config: Config, vault: Vault, manifest: Manifest) -> list[Entry]:
    """The stored ones, and those that can be recovered. Nothing is written."""
    stored = LineageStore(vault.state).entries()
    return list(with_recovered(stored, recover(config, vault, manifest, stored)))


def recover(config: Config, vault: Vault, manifest: Manifest, stored: list[Entry]) -> list[Entry]:
    """For each applied change set that has none of the stored entries."""
    wanted = ChangeStore(vault.state).applied_runs() - {entry.run for entry in stored}
    if not wanted:
        return []  # as always, but for the first time after an upgrade
    records = [record for file in reversed(list(manifest.audit_trail())) for record in file]
    upstream_work = _UpstreamWork(config, records)
    entries = []
    for applying, job in _commits(records, wanted):
        sources = [Source(job.path, job.file_id)] if job.path else []
        sources += [Source(item.path, item.file_id) for item in job.inputs]
        sources = sources or upstream_work.told_to(applying)
        entry = entry_of(applying, job, work=applying.run, sources=sources)
        entries.append(with_files(entry, job, applying.writes, config, vault))
    return entries


def _commits(records: list[Record], runs: Collection[str]) -> list[tuple[Applying, Job]]:
    # Compaction can put a run's records out of their order.
    starts = {record.run: record for record in records if isinstance(record, Started)}
    jobs = {record.id: record.job for record in records if isinstance(record, Decided)}
    applied = {record.run: record for record in records if isinstance(record, Applying)}

    commits = []
    for run, applying in applied.items():
        job = starts[run].job if run in starts else jobs.get(run)
        if run in runs and job:
            commits.append((applying, job))
    return commits


class _UpstreamWork:
    """What the runs of the nodes with `trigger_wait_for` were told of."""

    def __init__(self, config: Config, records: list[Record]) -> None:
        self._config = config
        closings = [record for record in records if isinstance(record, Closed)]
        self._by_serial = {closed.serial: closed for closed in closings if closed.serial}
        self._told = [closed for closed in closings if closed.upstream_serial]

    def told_to(self, applying: Applying) -> list[Source]:
        node = self._config.nodes.get(applying.node)
        if node is None or not node.trigger_wait_for:
            return []
        own = [closed for closed in self._told if closed.node == node.id]
        last = max((each.upstream_serial for each in own if each.run == applying.run), default=0)
        known = max(
            (each.upstream_serial for each in own if each.upstream_serial < last), default=0
        )
        news = filter(None, map(self._by_serial.get, range(known + 1, last + 1)))
        of_upstreams = (closed for closed in news if closed.node in node.trigger_wait_for)
        return [Source(path) for closed in of_upstreams for path in closed.outputs]
