"""The gates that look at one job, in order. The first to stop the job gives the reason."""

from collections.abc import Callable

from msgspec import Struct, structs

from reconcile.model.gates import Gate
from reconcile.model.jobs import Job
from reconcile.model.plan import PlannedJob
from reconcile.model.records import Noticed
from reconcile.model.snapshot import File
from reconcile.model.subjects import SubjectKind
from reconcile.plan import backlog, ordering, triggers
from reconcile.plan.gates import executors, inputs, links, node_state, people, timing
from reconcile.plan.gates.base import Candidate, GateContext, Stop, candidate_for, stop_at
from reconcile.plan.job_state import JobState


class JobGate(Struct, frozen=True):
    """A gate and its check, which returns None to let the job pass."""

    gate: Gate
    check: Callable[[GateContext, Candidate], Stop | None]
    # A review works on a staged change set, so most gates do not concern it.
    stops_reviews: bool = False


GATES = (
    # Is it out of the queue until a person acts?
    JobGate(Gate.PERSON, people.awaits_answer, stops_reviews=True),
    JobGate(Gate.FAILED, people.has_failed, stops_reviews=True),
    JobGate(Gate.BACKLOG, people.is_held_copy),
    JobGate(Gate.BACKLOG, people.is_held_backlog),
    # Is its input fit to be worked on?
    JobGate(Gate.NOT_READY, inputs.not_ready),
    JobGate(Gate.SETTLING, inputs.settling),
    JobGate(Gate.INTERVAL, timing.interval),
    JobGate(Gate.DUPLICATE_MARKER, inputs.duplicate_marker),
    JobGate(Gate.LINKS, links.linked_notes),
    JobGate(Gate.PROMPT, inputs.incomplete_prompt),
    JobGate(Gate.PROMPT, inputs.incomplete_output_path),
    # May a run start? Approval comes late, so that nobody is asked about a job that cannot.
    JobGate(Gate.SANDBOX, executors.without_sandbox, stops_reviews=True),
    JobGate(Gate.PAUSE, people.paused, stops_reviews=True),
    JobGate(Gate.RETRY, timing.retry_delay, stops_reviews=True),
    JobGate(Gate.NODE_STATE, node_state.staged_elsewhere),
    JobGate(Gate.APPROVAL, people.needs_approval),
    JobGate(Gate.BACKOFF, executors.resting, stops_reviews=True),
    JobGate(Gate.HOURS, executors.outside_hours, stops_reviews=True),
)


def judge(context: GateContext, job: Job, state: JobState) -> PlannedJob:
    """The state of one job, and the reason for it."""
    builder = context.builder
    node = builder.config.nodes.get(job.node)
    if node is None and job.kind is not SubjectKind.UNDO:  # an undo needs no node
        cause = builder.config.set_aside.get(job.node, "it is not in the config")
        reason = f"the node is set aside: {cause}"
        return PlannedJob(job, "held", reason, Gate.SET_ASIDE, run=state.last_id)
    if node is None or not state.waits_for_run_or_person:
        return _under_way(job, state)

    file = builder.snapshot.files.get(job.path)
    in_backlog = backlog.standing_of(builder, job)
    is_copy = job.path in builder.snapshot.copies
    if in_backlog in ("held", "bulk") and state.job is None and not is_copy:
        # A short cut to what the gates would say. It may be so for 100,000 notes, on every pass.
        reason = backlog.reason(node.id, in_backlog, job.event == "deleted")
        return _parked(job, state, file, Gate.BACKLOG, Stop("held", reason))

    candidate = candidate_for(builder.snapshot, node, job, state)
    if in_backlog == "released":
        candidate.job = structs.replace(job, by_hand=True)
    executors.let_fallback_stand_in(context, candidate)

    is_review = candidate.role == "review"
    for job_gate in GATES:
        if is_review and not job_gate.stops_reviews:
            continue
        stop = job_gate.check(context, candidate)
        if stop is None:
            continue
        if job_gate.gate.traits.parks:
            return _parked(job, state, file, job_gate.gate, stop)
        planned = _queue(context, candidate)
        stop_at(job_gate.gate, planned, stop)
        return planned
    return _queue(context, candidate)


def _under_way(job: Job, state: JobState) -> PlannedJob:
    reason = "its result is being recorded"
    if state.is_running:
        reason = f"run {state.last_id} is going"
    executor = state.last_run.executor if state.last_run else ""
    return PlannedJob(job, "running", reason, executor=executor, run=state.last_id)


def _parked(job: Job, state: JobState, file: File | None, gate: Gate, stop: Stop) -> PlannedJob:
    planned = PlannedJob(job, stop.state, stop.reason, gate, run=state.last_id)
    if gate is Gate.BACKLOG and file:
        # `backfill --limit` takes the oldest notes, by the time that their owner knows.
        planned.since = file.mtime
    return planned


def _queue(context: GateContext, candidate: Candidate) -> PlannedJob:
    """Give the job its place in the queue, as one that is ready."""
    job = candidate.job
    executor = candidate.executor
    exclusion_keys = ordering.exclusion_keys(candidate.node, job, candidate.state)
    if context.backoffs.was_last_in_trouble(executor):
        # One run finds out whether the executor works again, before others are spent on it.
        exclusion_keys = (f"executor:{executor}", *exclusion_keys)
    _keep_waiting_slot(context, candidate)
    reason = _why_it_is_owed(candidate)
    if candidate.stands_in:
        reason += f"; {candidate.stands_in.rstrip('.')}"
    return PlannedJob(
        job,
        "ready",
        reason,
        role=candidate.role,
        executor=executor,
        stands_in=candidate.stands_in,
        run=candidate.state.last_id,
        exclusion_keys=exclusion_keys,
        since=_owed_since(context, candidate),
    )


def _keep_waiting_slot(context: GateContext, candidate: Candidate) -> None:
    """Record a slot that was due in time, or a wait at a gate could make it too old to be owed."""
    builder = context.builder
    job = candidate.job
    can_expire = job.kind is SubjectKind.SLOT and candidate.node.catch_up != "latest"
    if can_expire and job.key not in builder.ledger.open_jobs:
        builder.propose(Noticed(builder.now, *job.key, job))


def _why_it_is_owed(candidate: Candidate) -> str:
    job = candidate.job
    if candidate.role == "review":
        return "its work awaits review"
    if job.is_backfill:
        return "it was released"
    return triggers.of_subject(job.subject).reason(candidate.node, job)


def _owed_since(context: GateContext, candidate: Candidate) -> float:
    if candidate.job.kind is SubjectKind.SLOT:
        return candidate.job.slot_time
    state = candidate.state
    if state.noticed_at:
        return state.noticed_at
    return candidate.file.since if candidate.file else 0.0
