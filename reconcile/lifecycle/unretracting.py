"""When a retraction is undone, its source's jobs stand as they did before."""

from msgspec import structs

from reconcile.model import subjects
from reconcile.model.jobs import RETRACTING_NODE
from reconcile.model.ledger import Ledger
from reconcile.model.records import Record, Reopened


def records_for(ledger: Ledger, undone_run: str, now: float) -> list[Record]:
    """None if that run was no retraction. `commands/retracted_jobs.py` has closed the jobs."""
    if subjects.of_retraction(undone_run) not in ledger.closed_by(RETRACTING_NODE):
        return []
    records: list[Record] = []
    for jobs in ledger.closed.values():
        for closed in jobs.values():
            if closed.retracted_by != undone_run or closed.key in ledger.open_jobs:
                continue
            if closed.digest:
                records.append(structs.replace(closed, outcome="done", reason="", retracted_by=""))
            else:
                records.append(Reopened(now, closed.node, (closed.subject,)))  # it had never run
    return records
