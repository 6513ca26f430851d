"""Triggers say what is owed; gates say what of it may start."""

from msgspec import structs

from reconcile.config.types import Config, Node
from reconcile.model.gates import Gate
from reconcile.model.jobs import Job, JobKey
from reconcile.model.ledger import Ledger
from reconcile.model.plan import Plan, PlannedJob
from reconcile.model.records import Noticed
from reconcile.model.schedule import slots_after
from reconcile.model.snapshot import Moment, Snapshot
from reconcile.model.text import one_line
from reconcile.plan import (
    adoption,
    backlog,
    chains,
    files,
    identity,
    markers,
    order,
    requests,
    slots,
)
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.gates import Gates
from reconcile.plan.job_state import JobState, progress
from reconcile.plan.limits import Limits
from reconcile.plan.retries import is_unchanged

_REASONS = {
    "created": "the file is new",
    "modified": "the file has changed",
    "deleted": "the file was deleted",
    "marker": "the note holds a marker",
    "scheduled": "its slot is due",
    "upstream": "its upstreams have done new work",
    "manual": "it was requested",
}


def _triggered(world: PlanBuilder, node: Node, requested: list[Job]) -> list[Job]:
    """All that the node's triggers owe."""
    found: list[Job] = []
    backlog.rebase(world, node)
    if node.file_trigger == "marker":
        found += markers.owed(world, node)
    elif node.file_trigger == "deleted":
        backlog.guard_deletions(world, node, found := list(files.deleted(world, node)))
    elif node.file_trigger and node.input_type != "vault_wide":
        found += files.present(world, node)
    found += [job for job in requested if job.node == node.id]
    backlog.sight(world, node, found)
    share = []
    if (
        node.file_trigger == "batch"
    ):  # its files are no jobs of their own, unless to show them as held
        share = [j for j in found if j.kind == "file" and backlog.state_of(world, j) != "held"]
        found = [j for j in found if j.kind != "file" or backlog.state_of(world, j) == "held"]
    if node.cron:
        found += slots.owed(world, node, share)
    elif node.trigger_wait_for and not node.selector:
        found += slots.upstream(world, node)
    return found


def _follow(world: PlanBuilder, job: Job) -> Job:
    """The job with its input as it is now."""
    seen = world.ledger.files.get(job.file_id or world.ids.get(job.path, ""))
    if job.kind == "gone" or not job.path:
        return job
    path = seen.path if seen else job.path
    file = world.snapshot.files.get(path)
    digest = file.digest if file else job.digest
    undented = chains.undented(world.ledger, path, digest)
    return structs.replace(
        job,
        path=path,
        file_id=seen.id if seen else "",
        digest=digest,
        digest_before_failure=undented,
    )


def _entry(world: PlanBuilder, gates: Gates, job: Job, state: JobState) -> PlannedJob:
    node, held = world.config.nodes.get(job.node), state.held
    run = state.runs[-1] if state.runs else ""
    if node is None and job.kind != "undo":
        why = world.config.set_aside.get(job.node, "it is not in the config")
        return PlannedJob(job, "held", f"the node is set aside: {why}", Gate.SET_ASIDE, run=run)
    if held and held.kind != "failed":
        boxes = f"tick one box in its task note, or `reconcile approve {run}`"
        return PlannedJob(
            job, "held", f"{one_line(held.reason).rstrip('.')} ({boxes})", Gate.PERSON, run=run
        )
    if held and (node is None or is_unchanged(world.ledger, node, job, since=held)):
        remedy = f"`reconcile retry {run}` runs it again, `reconcile reject {run}` drops it"
        return PlannedJob(
            job, "failed", f"{one_line(held.reason).rstrip('.')}; {remedy}", Gate.FAILED, run=run
        )
    if node is None or state.step not in ("work", "review", "held"):
        reason = f"run {run} is going" if state.running else "its result is being recorded"
        entry = PlannedJob(job, "running", reason, run=run)
        entry.executor = state.last.executor if state.last else ""
        return entry
    if (bulk := backlog.state_of(world, job)) == "released":
        job = structs.replace(job, by_hand=True)
    elif bulk and state.step != "review":
        file, reason = (
            world.snapshot.files.get(job.path),
            backlog.reason(node.id, bulk, job.event == "deleted"),
        )
        return PlannedJob(
            job, "held", reason, Gate.BACKLOG, run=run, since=file.mtime if file else 0.0
        )
    reason = (
        "the note has come to match"
        if node.when and job.event == "created"
        else _REASONS[job.event]
    )
    entry = gates.judge(
        node, job, state, "it was released" if job.by_hand and job.kind != "request" else reason
    )
    entry.run = run
    entry.exclusion_keys += order.turns_of(node, job, state.overlaps > 0)
    if job.kind == "slot" and node.catch_up != "latest" and job.key not in world.ledger.open_jobs:
        world.record(Noticed(world.now, *job.key, job))  # or a wait could make it too old
    return entry


def _goes_on(world: PlanBuilder, node: Node | None, job: Job, state: JobState, owed: bool) -> bool:
    """Whether a begun job goes on as it was begun, whatever its trigger says by now."""
    if state.in_flight or job.kind == "request":
        return True
    if owed or not node or not node.on_failure or job.path not in world.snapshot.files:
        return False
    # Only its own `on_failure` edits keep it from its trigger.
    return state.retried or bool(
        state.held and is_unchanged(world.ledger, node, job, since=state.held)
    )


def _open_jobs(world: PlanBuilder, jobs: dict[JobKey, Job]) -> dict[JobKey, JobState]:
    """Add the begun jobs that go on. Returns where each begun job stands."""
    states = {}
    for key in list(world.ledger.open_jobs):
        node = world.config.nodes.get(key[0])
        if node and key[1].startswith("marker:"):
            markers.cancel_if_left(world, node, key[1])
        state = states[key] = progress(world.ledger.open_jobs[key], node)
        job = state.job and _follow(world, state.job)
        if job and _goes_on(world, node, job, state, key in jobs):
            jobs[key] = job
    return states


def plan(config: Config, snapshot: Snapshot, ledger: Ledger, moment: Moment) -> Plan:
    """What is owed now, and why."""
    world = PlanBuilder(config, snapshot, ledger, moment)
    seen = identity.identify(world)
    world.ledger.extend(seen)
    adoption.adopt(world)
    requested = [_follow(world, job) for job in requests.read_notes(world)]
    jobs = {j.key: j for node in config.nodes.values() for j in _triggered(world, node, requested)}
    states = _open_jobs(world, jobs)
    limits = Limits(world)
    gates = Gates(world, limits, [s.last for s in states.values() if s.running and s.last])
    fresh = JobState()
    entries = [_entry(world, gates, job, states.get(key, fresh)) for key, job in jobs.items()]
    order.spare_requested(entries)
    order.wait_after_wake(world, entries)
    order.fan_in(world, entries)
    entries = order.arrange(
        world, [e for e in entries if not (e.job.slot and _is_empty_batch(world, e))]
    )
    order.move_last(world, entries)
    limits.allot(entries)
    order.one_late_slot(world, entries)
    upcoming = {
        node.id: world.wake_at(next(slots_after(node.cron, config.zone, world.now)).timestamp())
        for node in config.nodes.values()
        if node.cron
    }
    # What was seen comes last: if a crash cuts the records short, it is all noticed again.
    records = [*world.records, *seen]
    return Plan(
        jobs=entries,
        records=records,
        ledger=world.ledger,
        file_ids=world.ids,
        spend=dict(limits.spend),
        backoffs=limits.rests,
        next_slots=upcoming,
        corrections=world.mends,
        typing_until=world.typing,
        not_before=world.not_before,
    )


def _is_empty_batch(world: PlanBuilder, entry: PlannedJob) -> bool:
    job, node = entry.job, world.config.nodes.get(entry.job.node)
    empty = bool(node and node.file_trigger == "batch" and job.kind == "slot" and not job.inputs)
    if empty and (entry.state == "ready" or entry.ask):
        slots.skip_empty(world, job)
        return True
    return False
