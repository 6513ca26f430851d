"""The triggers on whole files: created, modified, deleted, and a batch's share."""

from collections.abc import Iterator

from msgspec import structs

from reconcile.config.types import Node
from reconcile.model.jobs import QUIET, Event, Job
from reconcile.model.records import Backlog, Closed, FileSeen
from reconcile.model.selector import matcher
from reconcile.plan import chains
from reconcile.plan.builder import PlanBuilder


def matches(node: Node, seen: FileSeen) -> bool:
    """Whether the file met the node's `when` when it was last read."""
    return not node.when or bool((seen.flips or {}).get(node.id, 0) % 2)


def version_of(node: Node, seen: FileSeen) -> str:
    """What has to change for the node to be owed another run on the file."""
    if node.file_trigger != "created":
        return seen.digest
    flips = (seen.flips or {}).get(node.id, 0) if node.when else 0
    return str(flips) if flips > 1 else ""


def unless_suppressed(world: PlanBuilder, node: Node, job: Job) -> Iterator[Job]:
    """The job, unless its own chain caused it. Then it is settled, so that it stays so."""
    version, state = world.ledger.backlog.get(node.id, {}).get(job.subject, ("", None))
    if state and job.chain and version != job.version:  # only a person's edit ends a backlog hold
        world.record(Backlog(world.now, node.id, state, {job.subject: job.version}))
    if state or not chains.is_suppressed(node, job.chain):
        yield job
    elif job.key in world.ledger.open_jobs:
        yield structs.replace(job, chain=())
    else:
        caused = f"the change came from its own chain ({' > '.join(job.chain)})"
        reason = "it came from an undo or from an AI run" if job.chain == QUIET else caused
        fresh = Closed(world.now, *job.key, "skipped", reason=reason)
        earlier = world.ledger.closed_by(node.id).get(job.subject)
        kept = earlier if earlier and job.kind == "file" else fresh
        world.record(structs.replace(kept, version=job.version))


def present(world: PlanBuilder, node: Node) -> Iterator[Job]:
    """A job for each file that the node has not settled at its present version."""
    ledger, ids, files = world.ledger, world.ids, world.snapshot.files
    settled = ledger.closed.setdefault(node.id, {})
    held = ledger.backlog.get(node.id, {})
    once = node.file_trigger == "created" and not node.when
    event: Event = "created" if node.file_trigger == "created" else "modified"
    for path in world.files_of(node):
        subject = f"file:{ids[path]}"
        done = settled.get(subject)
        if done and once:
            continue
        seen = ledger.files[ids[path]]
        version = version_of(node, seen)
        if done and (done.version == version or (event == "modified" and done.digest == version)):
            continue
        if not matches(node, seen) or (node.when and files[path].flaw):
            continue
        if event == "created" and node.when:
            chain = (seen.causes or {}).get(node.id, ())
        elif path not in ledger.provenance:
            yield Job(node.id, subject, event, version, path, seen.id, seen.digest)
            continue
        else:
            since = held[subject][0] if subject in held else done.version if done else ""
            chain = chains.cause(ledger, node, path, since, seen.digest)
        undented = chains.undented(ledger, path, seen.digest)
        job = Job(node.id, subject, event, version, path, seen.id, seen.digest, undented, chain)
        yield from unless_suppressed(world, node, job)


def deleted(world: PlanBuilder, node: Node) -> Iterator[Job]:
    """A job for each file that vanished while the node was watching."""
    ledger, known = world.ledger, world.ledger.nodes.get(node.id)
    if node.selector is None or not (known and known.selector and known.selector.kind == "deleted"):
        return
    watches, settled = matcher(node.selector.paths), ledger.closed_by(node.id)
    for seen in ledger.files.values():
        if seen.gone != "deleted" or seen.at <= known.deletions_since or not seen.digest:
            continue
        done = settled.get(subject := f"gone:{seen.id}")
        if (
            watches(seen.path)
            and matches(node, seen)
            and not (done and done.version == seen.digest)
        ):
            chain = chains.cause(ledger, node, seen.path, seen.digest, "")
            job = Job(node.id, subject, "deleted", seen.digest, seen.path, seen.id, chain=chain)
            yield from unless_suppressed(world, node, job)
