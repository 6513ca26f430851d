"""The gates that compare a job with the others, in order. Each stops jobs that are still ready."""

from collections.abc import Callable

from reconcile.model.gates import Gate
from reconcile.model.plan import PlannedJob
from reconcile.model.subjects import SubjectKind
from reconcile.plan import ordering
from reconcile.plan.blame import LONGEST_UNTOLD_LIMIT
from reconcile.plan.gates import budgets, clipping, executors, fan_in, hiding
from reconcile.plan.gates.base import GateContext, Stop, stop_at
from reconcile.plan.triggers import batch
from reconcile.plan.triggers.schedule import is_late

SYNC_AFTER_WAKE = 180.0  # seconds


def request_first(context: GateContext, jobs: list[PlannedJob]) -> None:
    """A requested run on a file does that file's own job too, so that job awaits the outcome."""
    requested = {
        (planned.job.node, planned.job.file_id)
        for planned in jobs
        if planned.job.kind is SubjectKind.REQUEST
        # One that awaits an answer is paid for, or is about to be.
        and (fan_in.is_busy(planned) or planned.gate is Gate.PERSON)
    }
    if not requested:
        return
    stop = Stop("waiting", "a request for the same file goes first")
    for planned in _ready(jobs):
        job = planned.job
        if job.kind is SubjectKind.FILE and (job.node, job.file_id) in requested:
            stop_at(Gate.REQUEST_FIRST, planned, stop)


def after_wake(context: GateContext, jobs: list[PlannedJob]) -> None:
    """A slot that was missed in sleep lets sync deliver the night's notes first."""
    builder = context.builder
    # A person who starts a tick by hand does not want to wait.
    if not builder.moment.timer or not builder.moment.naps:
        return
    woke_at, _ = builder.moment.naps[-1]
    until = builder.wait(start=woke_at, seconds=SYNC_AFTER_WAKE)
    if until is None:
        return
    reason = f"the machine has just woken; sync has until {builder.format_time(until)}"
    for planned in _ready(jobs):
        if is_late(planned.job, builder.now):
            stop_at(Gate.AFTER_WAKE, planned, Stop("waiting", reason, until))


def slot_order(context: GateContext, jobs: list[PlannedJob]) -> None:
    """Late slots run one at a time, in the order in which they were due, across all nodes.

    People chain nodes by their times alone: the roundup at 1:00 expects the work of 0:30.
    """
    builder = context.builder
    late = [planned for planned in jobs if planned.is_active and is_late(planned.job, builder.now)]
    if only := builder.config.ids(builder.moment.only):
        # This tick will not start the other nodes' slots, so it cannot wait for them.
        late = [p for p in late if p.state == "running" or p.job.node in only]
    late = [planned for planned in late if not _may_be_refused_for_good(context, planned)]
    if not late:
        return

    first = min(late, key=lambda planned: (planned.state != "running", planned.job.slot_time))
    when = builder.format_time(first.job.slot_time)
    stop = Stop("waiting", f"late slots run in order: {first.job.node} of {when} is first")
    for planned in _ready(late):
        if planned is not first:
            stop_at(Gate.SLOT_ORDER, planned, stop)


def _may_be_refused_for_good(context: GateContext, planned: PlannedJob) -> bool:
    """If such a slot kept its place, no other could show that the executor works."""
    seconds = context.backoffs.seconds_in_trouble(planned.executor, planned.job)
    return seconds >= LONGEST_UNTOLD_LIMIT


def _ready(jobs: list[PlannedJob]) -> list[PlannedJob]:
    return [planned for planned in jobs if planned.state == "ready"]


AcrossJobs = Callable[[GateContext, list[PlannedJob]], None]

# These decide whether a job has its turn at all. Fan-in sees only the stops that come before it.
BEFORE_SORTING: tuple[AcrossJobs, ...] = (
    request_first,
    clipping.clip_first,
    after_wake,
    fan_in.wait_for_upstreams,
)
# These get the jobs in their order, and so can give what is scarce to the first.
AFTER_SORTING: tuple[AcrossJobs, ...] = (
    executors.take_turns_at_trying,
    hiding.hide_last,
    budgets.share_budgets,
    slot_order,
)


def judge(context: GateContext, jobs: list[PlannedJob]) -> list[PlannedJob]:
    """The jobs after all these gates, in the order in which they should start."""
    # Held backlog can neither start nor hold up another job, and it may be a whole vault.
    held_backlog = [planned for planned in jobs if planned.gate is Gate.BACKLOG]
    jobs = [planned for planned in jobs if planned.gate is not Gate.BACKLOG]

    for gate in BEFORE_SORTING:
        gate(context, jobs)
    # This is no gate, but only now is it known that a batch has no more files to wait for.
    jobs = batch.skip_empty_slots(context.builder, jobs)
    jobs = ordering.in_order(context.builder.config, jobs)
    for gate in AFTER_SORTING:
        gate(context, jobs)
    return jobs + ordering.oldest_first(held_backlog)
