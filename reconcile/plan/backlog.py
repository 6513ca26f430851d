"""What was there before a node was, and so waits for a yes."""

from functools import cache

from msgspec import structs

from reconcile.config.types import Node
from reconcile.model.jobs import Job
from reconcile.model.patterns import inside
from reconcile.model.records import Backlog, BacklogState, NodeSeen
from reconcile.model.selector import matcher
from reconcile.plan.builder import CLOCK_SLACK, PlanBuilder
from reconcile.plan.retries import upgrade_of

MASS_DELETION = 10


def state_of(world: PlanBuilder, job: Job) -> BacklogState | None:
    """Whether the job is held or released as backlog. A later version of a file flows."""
    jobs = world.ledger.backlog.get(job.node)
    if not jobs or job.subject not in jobs:
        return None
    version, state = jobs[job.subject]
    unread = not version and job.event == "modified"
    return state if version == job.version or unread else None


@cache
def reason(node: str, state: BacklogState, deleted: bool) -> str:
    """Why a job is held, and what to do about it."""
    what = "it was there before the node, with many more"
    if state == "clipping":
        what = "this marker came with a web clipping"
    elif deleted:
        what = "most of the node's files vanished at once"
    return f"{what}; `reconcile backfill {node}` runs it, `reconcile skip {node}` marks it done"


def can_see(world: PlanBuilder, node: Node) -> bool:
    """Whether all of the node's folders could be listed, so that its backlog is known."""
    roots = [folder.partition("*")[0].rstrip("/") for folder in node.input_path] or [""]
    blind = world.snapshot.unlistable
    return not any(inside(root, folder) for root in roots for folder in blind)


def _ignored(world: PlanBuilder) -> tuple[str, ...]:
    return tuple(sorted(world.config.ignored_properties))


def rebase(world: PlanBuilder, node: Node) -> None:
    """New `ignore_properties` give untouched notes new digests. Carry their state over."""
    known, ledger = world.ledger.nodes.get(node.id), world.ledger
    if known is None or known.ignored_properties == _ignored(world):
        return
    for path in world.files_of(node):
        old, file = world.before.files.get(world.ids.get(path, "")), world.snapshot.files[path]
        if old and old.digest != file.digest and file.since <= old.at:
            done = ledger.closed_by(node.id).get(subject := f"file:{old.id}")
            version, state = ledger.backlog.get(node.id, {}).get(subject, ("", None))
            if state and version == old.digest:
                world.record(Backlog(world.now, node.id, state, {subject: file.digest}))
            elif done and done.version == old.digest:
                world.record(structs.replace(done, version=file.digest))


def _was_watched(world: PlanBuilder, node: Node, job: Job) -> bool:
    known = world.before.nodes.get(node.id)
    if known is None or job.kind == "request":
        return known is not None
    old, new = known.selector, node.selector
    if job.event == "modified" and known.ignored_properties != _ignored(world):
        return False
    if not old or not new or (old.kind, old.marker) != (new.kind, new.marker):
        return False
    seen = world.before.files.get(job.file_id)
    matched = bool(seen and (seen.flips or {}).get(node.id, 0) % 2)
    return matcher(old.paths)(job.path) and (matched or not old.when or old.when == new.when)


def sight(world: PlanBuilder, node: Node, jobs: list[Job]) -> None:
    """Record the node's triggers if they are new, and hold what they find if that is too much."""
    ledger, now = world.ledger, world.now
    known = old = ledger.nodes.get(node.id) or NodeSeen(now, node.id, upstream_serial=ledger.serial)
    if node.id not in ledger.nodes or (known.selector, known.ignored_properties) != (
        node.selector,
        _ignored(world),
    ):
        found = [job for job in jobs if not _was_watched(world, node, job)]
        limit = node.backlog_limit
        limit = world.config.settings.backlog_limit if limit is None else limit
        fresh = {job.subject: job.version for job in found if not state_of(world, job)}
        if len(found) > limit and fresh:
            world.record(Backlog(now, node.id, "held", fresh))
        if can_see(world, node):
            watching = (
                known.deletions_since
                if known.selector and known.selector.kind == node.file_trigger
                else now
            )
            known = structs.replace(
                known,
                selector=node.selector,
                ignored_properties=_ignored(world),
                deletions_since=watching,
            )
    if known.cron != node.cron or known.slots_since > now + CLOCK_SLACK:
        known = structs.replace(known, cron=node.cron, slots_since=now)
    if known.deletions_since > now + CLOCK_SLACK:
        known = structs.replace(known, deletions_since=now)
    if known.wait_for != node.trigger_wait_for:
        heard = known.upstream_serial if known.wait_for else ledger.serial
        known = structs.replace(known, wait_for=node.trigger_wait_for, upstream_serial=heard)
    if not known.upgrade and (upgrade := upgrade_of(ledger, node)):
        known = structs.replace(known, upgrade=upgrade)
    if known is not old or node.id not in ledger.nodes:
        world.record(structs.replace(known, at=now))


def guard_deletions(world: PlanBuilder, node: Node, jobs: list[Job]) -> None:
    """Hold the jobs if most of a node's files vanish at once: that is a sync or mount accident."""
    sudden = {j.subject: j.version for j in jobs if world.before.files[j.file_id].gone != "deleted"}
    if len(sudden) > max(MASS_DELETION, len(world.files_of(node))):
        world.record(Backlog(world.now, node.id, "held", sudden))
