"""The work that a person can release with `backfill`, close with `skip`, or give to `run`."""

from msgspec import structs

from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.gates import Gate
from reconcile.model.jobs import BatchInput, Job
from reconcile.model.patterns import inside
from reconcile.model.plan import Plan
from reconcile.model.selector import matcher
from reconcile.model.snapshot import Snapshot
from reconcile.model.subjects import SubjectKind
from reconcile.plan import refreshes
from reconcile.plan.batch_inputs import Batch, as_input, takes_processed_files
from reconcile.plan.triggers.base import meets_conditions
from reconcile.plan.triggers.files import version_of
from reconcile.plan.triggers.schedule import slots_between
from reconcile.plan.verdicts import used_older_prompt

MOST_SLOTS = 1000


def held(plan: Plan, node: Node) -> list[Job]:
    """The node's held backlog, the oldest first."""
    return [
        planned.job
        for planned in plan.jobs
        if planned.gate is Gate.BACKLOG and planned.job.node == node.id
    ]


def stale(plan: Plan, node: Node) -> list[Job]:
    """Jobs for the files that were processed with another prompt, and that the node still wants."""
    if node.selector is None or takes_processed_files(node):
        return []
    is_watched = matcher(node.selector.paths)
    jobs = []
    for subject, closed in plan.ledger.closed_by(node.id).items():
        if not used_older_prompt(node, closed):
            continue
        seen = plan.ledger.files.get(subjects.file_id_in(subject) or "")
        if seen and not seen.gone and is_watched(seen.path) and meets_conditions(node, seen):
            version = version_of(node, seen)
            jobs.append(Job(node.id, subject, "created", version, path=seen.path, file_id=seen.id))
    return jobs


def needs_reopening(config: Config, job: Job) -> bool:
    """Whether a released job can be owed only once its record is gone. A refresh builds on that."""
    node = config.nodes[job.node]
    return job.event != "modified" or not (node.refresh or refreshes.is_refresh(node, job))


def skipped_slots(
    config: Config, plan: Plan, node: Node, *, start: float, end: float, most: int = MOST_SLOTS
) -> list[Job]:
    """The slots of a span of time that `catch_up` has passed over."""
    if not node.cron:
        return []
    owed = {planned.job.subject for planned in plan.jobs if planned.job.node == node.id}
    closed_jobs = plan.ledger.closed_by(node.id)
    skipped = []
    for job in slots_between(config, node, start=start, end=end, most=most):
        closed = closed_jobs.get(job.subject)
        if job.subject not in owed and (closed is None or closed.was_superseded):
            skipped.append(job)
    return skipped


def skippable(plan: Plan, node: Node, paths: tuple[str, ...]) -> list[Job]:
    """With paths, whatever the node owes for them and is not running; else its held backlog."""
    if not paths:
        return held(plan, node)
    jobs = []
    for planned in plan.jobs:
        job = planned.job
        if job.node != node.id or planned.state == "running" or not job.path:
            continue
        if any(inside(job.path, path) for path in paths):
            jobs.append(job)
    return jobs


def all_skippable(snapshot: Snapshot, plan: Plan, node: Node) -> list[Job]:
    """Whatever the node owes and is not running, with the files that wait for a batch's slot."""
    jobs = []
    in_running_batch: set[str] = set()
    for planned in plan.jobs:
        job = planned.job
        if job.node != node.id or job.kind is SubjectKind.UNDO:
            continue
        if planned.state == "running":
            in_running_batch.update(item.file_id for item in job.inputs)
        else:
            jobs.append(job)

    if not takes_processed_files(node):
        for item in _files_to_give(snapshot, plan, node):
            if item.file_id not in in_running_batch:
                subject = subjects.of_file(item.file_id)
                jobs.append(Job(node.id, subject, "modified", item.digest, digest=item.digest))
    return jobs


def at_present_version(plan: Plan, node: Node, job: Job) -> Job:
    """A job that awaits an answer has the version of its run, and its file may have moved on."""
    seen = plan.ledger.files.get(job.file_id)
    if seen is None or job.kind is not SubjectKind.FILE:
        return job
    if refreshes.is_refresh(node, job):
        return structs.replace(job, version=seen.latest_digest, digest=seen.latest_digest)
    return structs.replace(job, version=version_of(node, seen))


def batch_for_run(
    config: Config, snapshot: Snapshot, plan: Plan, node: Node, now: float
) -> tuple[BatchInput, ...]:
    """The files that a batch node is given when it is run by hand."""
    batch = Batch(config, snapshot, plan.ledger, node, _files_to_give(snapshot, plan, node))
    return tuple(batch.by_hand(now))


def runs_for(config: Config, snapshot: Snapshot, plan: Plan, released: list[Job]) -> list[Job]:
    """One job for each run that the release of these would lead to. A batch has its files."""
    runs = []
    for node in config.nodes.values():
        jobs = [job for job in released if job.node == node.id]
        if jobs and node.file_trigger == "batch":
            runs += _batch_runs(config, snapshot, plan, node, jobs)
        else:
            runs += jobs
    return runs


def _batch_runs(
    config: Config, snapshot: Snapshot, plan: Plan, node: Node, released: list[Job]
) -> list[Job]:
    slots = [job for job in released if job.slot]
    if not slots:
        # The files all go into the next slot.
        return [structs.replace(released[0], inputs=tuple(map(as_input, released)))]
    files = _files_to_give(snapshot, plan, node)
    files += [as_input(job) for job in released if job.path in snapshot.files]
    shares = Batch(config, snapshot, plan.ledger, node, files).shares(slots)
    runs = [structs.replace(slot, inputs=tuple(shares[slot.subject])) for slot in slots]
    return [run for run in runs if run.inputs]


def _files_to_give(snapshot: Snapshot, plan: Plan, node: Node) -> list[BatchInput]:
    """All that a batch node has for its slots, whatever their dates. Other nodes have none."""
    if node.file_trigger != "batch" or node.selector is None:
        return []
    closed_jobs = plan.ledger.closed_by(node.id)
    held_back = {job.file_id for job in held(plan, node)}
    inputs = []
    for path in sorted(filter(matcher(node.selector.paths), snapshot.files)):
        if path in plan.passed_over:
            continue
        seen = plan.ledger.files[plan.file_ids[path]]
        if not seen.digest or not meets_conditions(node, seen) or seen.id in held_back:
            continue
        closed = closed_jobs.get(subjects.of_file(seen.id))
        is_processed = closed is not None and closed.version == seen.digest
        if takes_processed_files(node) or not is_processed:
            inputs.append(BatchInput(seen.id, path, seen.digest))
    return inputs
