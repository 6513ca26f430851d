"""The gates that space runs out in time."""

from reconcile.model.text import one_line
from reconcile.plan import refreshes
from reconcile.plan.gates.base import Candidate, GateContext, Stop
from reconcile.plan.retries import is_unchanged

# In seconds: after the first failure in a row, the second, the third, and any later one.
RETRY_DELAYS = (60.0, 300.0, 1500.0, 3600.0)


def interval(context: GateContext, candidate: Candidate) -> Stop | None:
    """`min_interval_minutes`: a note that is edited all afternoon is not paid for at each pause."""
    builder = context.builder
    job = candidate.job
    if job.event != "modified" or job.is_backfill:
        return None
    closed = builder.ledger.closed_by(job.node).get(job.subject)
    if closed is None or not closed.run:
        return None
    start = closed.at
    if refreshes.is_refresh(candidate.node, job) and candidate.state.last_run is None:
        # One that was rejected or ignored is paid for, although the record keeps its time.
        start = max(start, context.last_run_ended.get(job.key, 0.0))
    until = builder.wait(start=start, seconds=candidate.node.min_interval)
    if until is None:
        return None
    reason = f"min_interval_minutes spaces its runs; the next is at {builder.format_time(until)}"
    return Stop("waiting", reason, until)


def retry_delay(context: GateContext, candidate: Candidate) -> Stop | None:
    """The last run failed, and whatever made it fail gets time to pass."""
    builder = context.builder
    state = candidate.state
    if not state.failed_at or state.last_work is None:
        return None
    if candidate.role == "work" and not is_unchanged(
        builder.ledger, candidate.node, candidate.job, since=state.last_work
    ):
        return None  # someone has mended the input or the node, and wants to see the result

    delay = RETRY_DELAYS[min(state.failures_of_last_executor, len(RETRY_DELAYS)) - 1]
    until = builder.wait(start=state.failed_at, seconds=delay)
    if until is None:
        return None
    reason = f"awaits a retry at {builder.format_time(until)}: {one_line(state.message, 200)}"
    return Stop("waiting", reason, until)
