"""The jobs that `backfill` and `skip` act on, and those that `run` makes."""

from reconcile.config.types import Config, Node
from reconcile.model.jobs import BatchInput, Job
from reconcile.model.patterns import inside
from reconcile.model.plan import Plan
from reconcile.model.selector import matcher
from reconcile.model.snapshot import Snapshot
from reconcile.plan import slots
from reconcile.plan.files import matches, version_of

MOST_SLOTS = 1000


def held(plan: Plan, node: Node) -> list[Job]:
    """The node's held backlog, oldest first."""
    return [e.job for e in plan.jobs if e.job.node == node.id and e.gate == "backlog"]


def stale(plan: Plan, node: Node) -> list[Job]:
    """Files that were processed with another prompt."""
    jobs = []
    for subject, done in plan.ledger.closed_by(node.id).items():
        if done.prompt not in ("", node.prompt_digest) and subject.startswith("file:"):
            seen = plan.ledger.files.get(subject[5:])
            watched = seen and node.selector and matcher(node.selector.paths)(seen.path)
            if seen and watched and not seen.gone and matches(node, seen):
                jobs.append(
                    Job(node.id, subject, "created", version_of(node, seen), seen.path, seen.id)
                )
    return jobs


def skipped_slots(
    config: Config, plan: Plan, node: Node, span: tuple[float, float], most: int = MOST_SLOTS
) -> list[Job]:
    """The slots of a span of time that have not run and are not owed."""
    if not node.cron:
        return []
    owed = {entry.job.subject for entry in plan.jobs if entry.job.node == node.id}
    owed |= {
        s
        for s, done in plan.ledger.closed_by(node.id).items()
        if done.run or done.reason != slots.SUPERSEDED
    }
    return [job for job in slots.between(config, node, span, most) if job.subject not in owed]


def skippable(plan: Plan, node: Node, paths: tuple[str, ...]) -> list[Job]:
    """With paths, whatever the node owes for them and has not begun; else its held backlog."""
    if not paths:
        return held(plan, node)
    mine = (e for e in plan.jobs if e.job.node == node.id and e.state != "running")
    return [e.job for e in mine if e.job.path and any(inside(e.job.path, path) for path in paths)]


def batch_of(snapshot: Snapshot, plan: Plan, node: Node) -> tuple[BatchInput, ...]:
    """The files that a batch node is given when it is run by hand."""
    if node.file_trigger != "batch" or node.selector is None:
        return ()
    settled, withheld = plan.ledger.closed_by(node.id), {job.file_id for job in held(plan, node)}
    inputs = []
    for path in sorted(filter(matcher(node.selector.paths), snapshot.files)):
        seen = plan.ledger.files[plan.file_ids[path]]
        done = settled.get(f"file:{seen.id}")
        fresh = node.input_type == "vault_wide" or not done or done.version != seen.digest
        if fresh and seen.digest and matches(node, seen) and seen.id not in withheld:
            inputs.append(BatchInput(seen.id, path, seen.digest))
    return tuple(inputs)
