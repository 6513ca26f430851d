"""The step between a job's finishing edits and its writes, in which links follow their files."""

from msgspec import structs

from reconcile.changes.pending import PendingWrites
from reconcile.changes.relinking import keep_links
from reconcile.model.ledger import Ledger
from reconcile.model.records import Applying, Started
from reconcile.plan.job_state import JobState


def with_links_kept(pending: PendingWrites, applying: Applying, state: JobState | None) -> Applying:
    """Add the rewrites to `pending`. The record then counts the input's new links as processed.

    `state` is None if no run's changes are among the writes, as after a failure.
    """
    if pending.config.updates_links(applying.node):
        since = state.staged_since if state else applying.at
        keep_links(pending, former_paths=former_paths(pending.ledger, since=since, now=applying.at))
    work = state.last_work if state else None
    digest = _digest_if_only_relinked_since(pending, work) if work else ""
    return structs.replace(applying, digest=digest or pending.digest_once_relinked(applying.digest))


def _digest_if_only_relinked_since(pending: PendingWrites, work: Started) -> str:
    """The input's planned digest, if what passed for an edit during the run was another's move."""
    ledger = pending.ledger
    path = ledger.path_of(work.job)
    if path not in pending.current:
        return ""
    present = pending.digest(path, pending.current[path])
    planned_path = pending.planned_path_of(path)
    if planned_path and ledger.was_only_relinked(path, before=work.job.digest, after=present):
        return pending.digest(planned_path, pending.read(planned_path))
    return ""


def former_paths(ledger: Ledger, *, since: float, now: float) -> dict[str, str]:
    """By present path, where each file was at that time, if it has been moved since."""
    paths: dict[str, str] = {}
    for seen in ledger.departed.values():
        for departure in seen.departures:
            if since < departure.at <= now and ledger.place_of(seen.id):
                paths.setdefault(seen.path, departure.path)
    return paths
