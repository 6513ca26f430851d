"""What was there before a node was, and so waits for a yes."""

from functools import cache

from msgspec import structs

from reconcile.config.types import Node
from reconcile.model.jobs import Job
from reconcile.model.patterns import inside
from reconcile.model.records import Backlog, BacklogState, Known
from reconcile.model.selector import matcher
from reconcile.plan.world import CLOCK_SLACK, World

MASS_DELETION = 10


def state_of(world: World, job: Job) -> BacklogState | None:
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


def can_see(world: World, node: Node) -> bool:
    """Whether all of the node's folders could be listed, so that its backlog is known."""
    roots = [folder.partition("*")[0].rstrip("/") for folder in node.input_path] or [""]
    blind = world.snapshot.unlistable
    return not any(inside(root, folder) for root in roots for folder in blind)


def _ignored(world: World) -> tuple[str, ...]:
    return tuple(sorted(world.config.ignored))


def rebase(world: World, node: Node) -> None:
    """New `ignore_properties` give untouched notes new digests. Carry their state over."""
    known, ledger = world.ledger.nodes.get(node.id), world.ledger
    if known is None or known.ignored == _ignored(world):
        return
    for path in world.files_of(node):
        old, file = world.before.files.get(world.ids.get(path, "")), world.snapshot.files[path]
        if old and old.digest != file.digest and file.since <= old.at:
            done = ledger.settled_by(node.id).get(subject := f"file:{old.id}")
            version, state = ledger.backlog.get(node.id, {}).get(subject, ("", None))
            if state and version == old.digest:
                world.record(Backlog(world.now, node.id, state, {subject: file.digest}))
            elif done and done.version == old.digest:
                world.record(structs.replace(done, version=file.digest))


def _was_watched(world: World, node: Node, job: Job) -> bool:
    known = world.before.nodes.get(node.id)
    if known is None or job.kind == "request":
        return known is not None
    old, new = known.selector, node.selector
    if job.event == "modified" and known.ignored != _ignored(world):
        return False
    if not old or not new or (old.kind, old.marker) != (new.kind, new.marker):
        return False
    seen = world.before.files.get(job.file)
    matched = bool(seen and (seen.matches or {}).get(node.id, 0) % 2)
    return matcher(old.paths)(job.path) and (matched or not old.when or old.when == new.when)


def sight(world: World, node: Node, jobs: list[Job]) -> None:
    """Record the node's triggers if they are new, and hold what they find if that is too much."""
    ledger, now = world.ledger, world.now
    known = old = ledger.nodes.get(node.id) or Known(now, node.id, heard=ledger.serial)
    if node.id not in ledger.nodes or (known.selector, known.ignored) != (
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
                known.watching if known.selector and known.selector.kind == node.kind else now
            )
            known = structs.replace(
                known, selector=node.selector, ignored=_ignored(world), watching=watching
            )
    if known.cron != node.cron or known.scheduled > now + CLOCK_SLACK:
        known = structs.replace(known, cron=node.cron, scheduled=now)
    if known.watching > now + CLOCK_SLACK:
        known = structs.replace(known, watching=now)
    if known.wait_for != node.trigger_wait_for:
        heard = known.heard if known.wait_for else ledger.serial
        known = structs.replace(known, wait_for=node.trigger_wait_for, heard=heard)
    if known is not old or node.id not in ledger.nodes:
        world.record(structs.replace(known, at=now))


def guard_deletions(world: World, node: Node, jobs: list[Job]) -> None:
    """Hold the jobs if most of a node's files vanish at once: that is a sync or mount accident."""
    sudden = {j.subject: j.version for j in jobs if world.before.files[j.file].gone != "deleted"}
    if len(sudden) > max(MASS_DELETION, len(world.files_of(node))):
        world.record(Backlog(world.now, node.id, "held", sudden))
