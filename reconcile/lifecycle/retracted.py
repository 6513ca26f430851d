"""How the jobs of a retracted source are closed, and how they stand if that is undone.

They count as skipped, also those that were done. Else `refresh` or `backfill --stale` would bring
the source's claims back, and a node that waits for them would be told of outputs that are gone.
"""

from msgspec import structs

from reconcile.model import subjects
from reconcile.model.jobs import RETRACTING_NODE, Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Closed, Decided, Record, Reopened

REASON = "its source was retracted"


def as_retracted(done: Closed, retraction: str) -> Closed:
    """The record of a job that was done."""
    return structs.replace(
        done, outcome="skipped", reason=REASON, serial=0, retracted_by=retraction
    )


def closing_of_owed(ledger: Ledger, job: Job, retraction: str, now: float) -> Closed:
    """The record for a job that is still owed. It keeps what is known of an earlier run."""
    earlier = ledger.closed_by(job.node).get(job.subject)
    if earlier is None or not was_done(ledger, earlier):
        earlier = Closed(now, *job.key, "skipped")
    return structs.replace(as_retracted(earlier, retraction), version=job.version)


def was_done(ledger: Ledger, closed: Closed) -> bool:
    """A crash may have ended a retraction between these records and its writes."""
    if closed.retracted_by:
        return bool(closed.digest) and not _was_made(ledger, closed.retracted_by)
    return closed.outcome == "done"


def _was_made(ledger: Ledger, retraction: str) -> bool:
    closed = ledger.closed_by(RETRACTING_NODE).get(subjects.of_retraction(retraction))
    return closed is not None and closed.outcome == "done"


def cancelling_retraction(ledger: Ledger, job: Job) -> str:
    """The id of the retraction that has cancelled this open job, if one has."""
    last = [record for record in ledger.history_of(job.key) if isinstance(record, Decided)][-1:]
    return last[0].retracted_by if last else ""


def records_after_undo(ledger: Ledger, undone_run: str, now: float) -> list[Record]:
    """If that run was a retraction: the records by which its jobs are done, or owed, again."""
    if not _was_made(ledger, undone_run):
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
