"""Past runs, read from the audit trail."""

from collections.abc import Iterator

from msgspec import Struct

from reconcile.manifest.file import Manifest
from reconcile.model.errors import Refused
from reconcile.model.jobs import JobKey
from reconcile.model.records import Applying, Closed, Finished, Held, Overlapped, Record, Started

_STATUSES = {
    "ok": "PROCESSED",
    "revise": "PROCESSED",
    "failed": "FAILED",
    "hopeless": "FAILED",
    "interrupted": "QUEUED",
    "trouble": "QUEUED",
    "ignored": "IGNORE",
    "question": "NEEDS_INPUT",
    "rejected": "NEEDS_INPUT",
}


class PastRun(Struct):
    """A run, and what became of it."""

    started: Started
    finished: Finished | None = None
    status: str = "IN_PROGRESS"
    applied: str = ""  # the run whose change set was applied for its job: itself or its review
    changed: tuple[str, ...] = ()
    undone: bool = False


def _fold(records: list[Record]) -> dict[str, PastRun]:
    runs: dict[str, PastRun] = {}
    open_runs: dict[JobKey, list[PastRun]] = {}
    for record in records:
        if isinstance(record, Started):
            past = runs.setdefault(record.run, PastRun(record))
            open_runs.setdefault(record.key, []).append(past)
        elif isinstance(record, Finished) and record.run in runs:
            runs[record.run].finished, runs[record.run].status = record, _STATUSES[record.outcome]
        elif isinstance(record, Held | Overlapped) and record.run in runs:
            held = isinstance(record, Held) and (
                "FAILED" if record.kind == "failed" else "NEEDS_INPUT"
            )
            runs[record.run].status = held or "QUEUED"
        elif isinstance(record, Applying):
            for past in open_runs.get(record.key, ()):
                if past.started.run == record.run or past.status == "PROCESSED":
                    past.applied, past.changed = record.run, tuple(w.path for w in record.writes)
        elif isinstance(record, Closed):
            open_runs.pop(record.key, None)
    for record in records:
        if isinstance(record, Closed) and record.run in runs:
            runs[record.run].status = "COMPLETED" if record.outcome == "done" else "IGNORE"
        elif isinstance(record, Closed) and record.subject.removeprefix("undo:") in runs:
            runs[record.subject.removeprefix("undo:")].undone = record.outcome == "done"
    return runs


def past_runs(manifest: Manifest) -> Iterator[PastRun]:
    """Every run, the newest first. Older files are read only when the newer are used up."""
    told: set[str] = set()
    newer: list[Record] = []
    trail = manifest.audit_trail()
    records = next(trail)
    while records or newer:
        older = next(trail, [])
        # Compaction keeps some records of a run and moves the others, so look at both sides.
        runs = _fold([*older, *records, *newer])
        own = {record.run for record in records if isinstance(record, Started)} - told
        yield from sorted((runs[run] for run in own), key=lambda past: -past.started.at)
        told |= own
        if not older:
            return
        newer, records = [r for r in (*records, *newer) if isinstance(r, Closed)], older


def find_run(manifest: Manifest, prefix: str) -> PastRun:
    """The newest run whose id starts so. Raises Refused."""
    found = (past for past in past_runs(manifest) if past.started.run.startswith(prefix.lower()))
    if len(prefix) < 3 or (past := next(found, None)) is None:
        raise Refused(f'There is no run "{prefix}". `reconcile log` lists them.')
    return past
