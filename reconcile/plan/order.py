"""What depends on the other jobs: fan-in, late slots, turns, and who goes first."""

from collections import Counter, defaultdict
from operator import attrgetter, itemgetter

from reconcile.config.graph import upstream_of
from reconcile.config.types import Node
from reconcile.model.gates import Gate
from reconcile.model.jobs import Job
from reconcile.model.plan import ALONE, PlannedJob
from reconcile.model.records import Noticed
from reconcile.model.text import count
from reconcile.plan import slots
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.job_state import progress
from reconcile.plan.retries import is_unchanged

AFTER_WAKE = 180.0

_PRIORITIES = {"high": 0, "medium": 1, "low": 2}
_BLOCKING = {
    "settling": "is settling",
    "retry": "awaits a retry",
    "backoff": "awaits its executor",
    "move_last": "waits its turn",
    "after_wake": "waits for sync",
}


def _wait(entry: PlannedJob, gate: str, reason: str, until: float | None = None) -> None:
    entry.state, entry.gate, entry.reason, entry.not_before = "waiting", Gate(gate), reason, until
    entry.ask = None


def _blocks(entry: PlannedJob) -> bool:
    return entry.state in ("ready", "running") or entry.gate in _BLOCKING


def _describe(world: PlanBuilder, name: str, blocking: list[PlannedJob]) -> str:
    first = blocking[0]
    what = _BLOCKING.get(first.gate, "is running" if first.state == "running" else "is still owed")
    when = (
        f" at {world.clock(first.not_before)}" if first.not_before and first.gate == "retry" else ""
    )
    if len(blocking) > 1:
        return f"waits for {name}: {count(len(blocking), 'job')} are open; one {what}{when}"
    return f"waits for {name}: 1 job {what}{when}"


def _is_late(world: PlanBuilder, job: Job) -> bool:
    return job.kind == "slot" and world.now - slots.slot_time(job) > slots.LATE


def wait_after_wake(world: PlanBuilder, entries: list[PlannedJob]) -> None:
    """Under the timer, a late slot lets sync deliver the night's notes first."""
    naps = world.moment.naps
    if world.moment.timer and naps and (until := world.until(naps[-1][0], AFTER_WAKE)):
        for entry in entries:
            if entry.state == "ready" and _is_late(world, entry.job):
                reason = f"the machine has just woken; sync has until {world.clock(until)}"
                _wait(entry, "after_wake", reason, until)


def fan_in(world: PlanBuilder, entries: list[PlannedJob]) -> None:
    """Hold back the jobs of nodes whose upstreams are busy, up to their time limit."""
    config, ledger = world.config, world.ledger
    upstreams = {n.id: upstream_of(config, n) for n in config.nodes.values() if n.trigger_wait_for}
    if not upstreams:
        return
    busy = defaultdict(list)
    for entry in filter(_blocks, entries):
        busy[entry.job.node].append(entry)
    reasons = {
        name: next((_describe(world, other, busy[other]) for other in others if busy[other]), "")
        for name, others in upstreams.items()
    }
    for entry in entries:
        job = entry.job
        if not reasons.get(job.node) or not (entry.state == "ready" or entry.ask):
            continue
        node = config.nodes[job.node]
        state = progress(ledger.open_jobs.get(job.key, ()), node)
        retrying = (
            state.work and not state.held and is_unchanged(ledger, node, job, since=state.work)
        )
        if retrying or state.staged or (job.by_hand and job.kind == "request"):
            continue
        if not (state.last.at if state.last else 0) < state.noticed <= world.now:
            world.record(Noticed(world.now, *job.key, job))
            state.noticed = world.now
        left = node.wait_timeout_minutes * 60 - world.moment.awake_since(state.noticed)
        if left > 0:
            _wait(entry, "fan_in", reasons[job.node], world.wake_at(world.now + left))
        elif not entry.ask:
            entry.reason += "; it has waited its wait_timeout_minutes"


def one_late_slot(world: PlanBuilder, entries: list[PlannedJob]) -> None:
    """Late slots run one at a time, in slot order, across nodes."""
    late = [e for e in entries if e.state in ("ready", "running") and _is_late(world, e.job)]
    if only := world.config.ids(world.moment.only):
        late = [entry for entry in late if entry.state == "running" or entry.job.node in only]
    late.sort(key=lambda entry: (entry.state != "running", slots.slot_time(entry.job)))
    for entry in late[1:]:
        if entry.state == "ready":
            first = late[0].job
            when = world.clock(slots.slot_time(first))
            _wait(entry, "slot_order", f"late slots run in order: {first.node} of {when} is first")


def spare_requested(entries: list[PlannedJob]) -> None:
    """A requested run also settles its input, so the input's own job waits for the outcome."""
    asked = {(e.job.node, e.job.file_id) for e in entries if _blocks(e) and e.job.kind == "request"}
    for entry in entries if asked else ():
        job = entry.job
        if entry.state == "ready" and job.kind == "file" and (job.node, job.file_id) in asked:
            _wait(entry, "request_first", "a request for the same file goes first")


def move_last(world: PlanBuilder, entries: list[PlannedJob]) -> None:
    """A job that moves its input waits for the other nodes, which would lose sight of it."""
    config, owed = world.config, defaultdict(list)
    ready = (
        e for e in entries if e.state == "ready" and e.role == "work" and e.job.kind != "request"
    )
    movers = [
        entry for entry in ready if entry.job.file_id and config.nodes[entry.job.node].move_to
    ]
    for entry in entries if movers else ():
        node = config.nodes.get(entry.job.node)
        if (
            node
            and node.input_path
            and not node.move_to
            and entry.gate not in ("backlog", "failed")
        ):
            owed[entry.job.file_id].append(node)
    for entry in movers:
        others = (
            n.id for n in owed[entry.job.file_id] if entry.job.node not in upstream_of(config, n)
        )
        if first := next(others, None):
            _wait(entry, "move_last", f"it moves the file, so {first} goes first")


def turns_of(node: Node, job: Job, overlapped: bool = False) -> tuple[str, ...]:
    """What a run of this job cannot share with another run."""
    turns = [ALONE] if overlapped else []
    if job.path and (node.edits_input or node.workdir):
        turns.append(f"input:{job.path}")
    if node.file_trigger == "batch":
        turns.append(f"batch:{node.id}")
    if node.isolation == "none" and node.output_path and not node.output_naming:
        turns.append(f"output:{node.output_path}")
    return tuple(turns)


def arrange(world: PlanBuilder, entries: list[PlannedJob]) -> list[PlannedJob]:
    """By priority, then slots, then the oldest first with nodes in turn. Backlog goes last."""
    nodes, place, ranked = world.config.nodes, Counter[tuple[str, bool, bool]](), []
    entries = sorted(entries, key=attrgetter("since", "job.path", "job.subject"))
    for entry in (entry for entry in entries if entry.gate != "backlog"):
        job = entry.job
        priority = _PRIORITIES[nodes[job.node].task_priority] if job.node in nodes else 1
        backfill = job.by_hand and job.kind != "request"
        place[queue := (job.node, backfill, not job.slot)] += 1
        urgent = entry.role == "review" or (job.by_hand and not backfill)
        ranked.append(((backfill, not urgent, priority, not job.slot, place[queue]), entry))
    ranked.sort(key=itemgetter(0))
    return [entry for _, entry in ranked] + [entry for entry in entries if entry.gate == "backlog"]
