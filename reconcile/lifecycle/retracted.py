"""How the jobs of a retracted source are closed, and how they stand if that is undone.

They count as skipped, also those that were done. Else `refresh` or `backfill --stale` would bring
the source's claims back, and a node that waits for them would be told of outputs that are gone.
"""

from msgspec import structs

from reconcile.model import subjects
from reconcile.model.jobs import RETRACTING_NODE, Job, JobKey
from reconcile.model.ledger import Ledger
from reconcile.model.records import Backlog, Closed, Decided, Record, Reopened, Unretracted

REASON = "its source was retracted"


def closing(
    ledger: Ledger, key: JobKey, earlier: Closed | None, retraction: str, now: float
) -> Closed:
    """The record that takes the place of the job's `earlier` one."""
    node, subject = key
    before = Unretracted(earlier, ledger.backlog.get(node, {}).get(subject))
    if earlier and earlier.unretracted and not is_made(ledger, earlier.retracted_by):
        before = earlier.unretracted
    return structs.replace(
        earlier or Closed(now, *key, "skipped"),
        outcome="skipped",
        reason=REASON,
        serial=0,
        retracted_by=retraction,
        unretracted=before,
    )


def is_made(ledger: Ledger, retraction: str) -> bool:
    """A crash may have ended one between these records and its writes."""
    closed = ledger.closed_by(RETRACTING_NODE).get(subjects.of_retraction(retraction))
    return closed is not None and closed.outcome == "done"


def if_cancelled_by_retraction(ledger: Ledger, job: Job, dismissal: Closed) -> Closed:
    """The record for an open job that ends unapplied.

    An undo leaves it cancelled, or its run would be paid for twice.
    """
    decisions = [record for record in ledger.history_of(job.key) if isinstance(record, Decided)]
    if not decisions or not decisions[-1].retracted_by:
        return dismissal
    closed = closing(ledger, job.key, dismissal, decisions[-1].retracted_by, dismissal.at)
    return structs.replace(closed, version=job.version, unretracted=Unretracted(dismissal))


def records_after_undo(ledger: Ledger, undone_run: str, now: float) -> list[Record]:
    """If that run was a retraction: the records by which its jobs stand as they did."""
    if not is_made(ledger, undone_run):
        return []
    records: list[Record] = []
    for jobs in ledger.closed.values():
        for closed in jobs.values():
            if closed.retracted_by == undone_run and closed.key not in ledger.open_jobs:
                records += _as_before(closed, now)
    return records


def _as_before(closed: Closed, now: float) -> list[Record]:
    before = closed.unretracted or Unretracted()
    records: list[Record] = []
    if before.closed:
        records.append(structs.replace(before.closed, node=closed.node))  # it may be renamed since
    else:
        records.append(Reopened(now, closed.node, (closed.subject,)))
    if before.backlog:
        version, state = before.backlog
        records.append(Backlog(now, closed.node, state, {closed.subject: version}))
    return records
