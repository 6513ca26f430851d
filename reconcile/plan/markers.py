"""The marker trigger: one job for each request inside a note."""

from collections.abc import Iterator

from msgspec import structs

from reconcile.config.types import Node
from reconcile.model.jobs import Job
from reconcile.model.records import Backlog, Decided
from reconcile.model.selector import matcher
from reconcile.model.snapshot import File, Marker
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.files import matches, unless_suppressed
from reconcile.plan.job_state import progress

VERSIONS_KEPT = 8
LEFT = "its marker was edited or deleted"


def markers_in(node: Node, file: File) -> list[Marker]:
    """The node's markers in a file."""
    return (file.markers or {}).get(node.trigger_content_pattern, [])


def key_of(job: Job) -> str:
    """Names a marker job's marker within its file."""
    return job.subject.rpartition(":")[2]


def _has_left(world: PlanBuilder, node: Node, subject: str) -> bool:
    """Whether a marker's note can be read, and no longer holds it."""
    _, file_id, key = subject.split(":")
    seen = world.ledger.files.get(file_id)
    file = world.snapshot.files.get(seen.path) if seen and not seen.gone else None
    if file is None or file.not_ready or file.over_limit:
        return False
    return all(marker.key != key for marker in markers_in(node, file))


def cancel_if_left(world: PlanBuilder, node: Node, subject: str) -> None:
    """Editing or deleting a marker cancels its job, unless the run itself may have done that."""
    step = progress(world.ledger.open_jobs[node.id, subject], node).step
    if (
        node.isolation != "none"
        and step not in ("cancel", "recover")
        and _has_left(world, node, subject)
    ):
        world.record(
            Decided(world.now, node.id, subject, f"left-{subject}-{world.now}", "cancel", LEFT)
        )


def _note_removals(world: PlanBuilder, node: Node) -> None:
    for subject, done in list(world.ledger.closed_by(node.id).items()):
        if (
            not done.marker_removed
            and subject.startswith("marker:")
            and _has_left(world, node, subject)
        ):
            last = world.before.files.get(subject.split(":")[1])
            handled = (*done.handled_digests, last.digest) if last else done.handled_digests
            world.record(
                structs.replace(done, marker_removed=True, handled_digests=handled[-VERSIONS_KEPT:])
            )


def owed(world: PlanBuilder, node: Node) -> Iterator[Job]:
    """Markers that are not settled, or that were removed and have been typed again."""
    _note_removals(world, node)
    ledger, clipped = world.ledger, {}
    for path in world.files_of(node):
        file = world.snapshot.files[path]
        if not file.markers or not matches(node, seen := ledger.files[world.ids[path]]):
            continue
        earlier = world.before.files.get(seen.id)
        watched = earlier and node.selector and matcher(node.selector.paths)(earlier.path)
        moved_in = (
            path in ledger.provenance
            and earlier is not None
            and earlier.at == ledger.provenance[path].at
        )
        arrives = moved_in or not (watched and earlier and earlier.digest)
        origins = (ledger.provenance[path].markers if path in ledger.provenance else None) or {}
        for marker in markers_in(node, file):
            subject = f"marker:{seen.id}:{marker.key}"
            done = ledger.closed_by(node.id).get(subject)
            if (
                done and done.marker_removed and file.digest in done.handled_digests
            ):  # sync has put it back
                world.record(structs.replace(done, marker_removed=False))
            elif not done or done.marker_removed:
                origin = origins.get(marker.key)
                chain = origin.chain if origin and not (done and done.at > origin.at) else ()
                job = Job(
                    node.id,
                    subject,
                    "marker",
                    "",
                    path,
                    seen.id,
                    file.digest,
                    chain=chain,
                    marker=marker.text,
                )
                for kept in unless_suppressed(world, node, job):
                    if file.source and arrives and subject not in ledger.backlog.get(node.id, ()):
                        clipped[subject] = ""
                    yield kept
    if clipped:
        world.record(Backlog(world.now, node.id, "clipping", clipped))
