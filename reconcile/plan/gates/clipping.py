"""A shared link becomes a clipping before other nodes work on its note.

A node for new files runs once on each. If that were on the bare address, the run would be paid for
in vain, and the article would never get one.
"""

from reconcile.config.graph import upstream_of
from reconcile.model.gates import Gate
from reconcile.model.plan import PlannedJob
from reconcile.model.subjects import SubjectKind
from reconcile.plan.gates.base import GateContext, Stop, stop_at
from reconcile.plan.gates.fan_in import is_busy


def clip_first(context: GateContext, jobs: list[PlannedJob]) -> None:
    """Stop the jobs on each shared link that a page source is about to clip."""
    config = context.builder.config
    page_nodes = {node.id: node for node in config.nodes.values() if node.clips_links}
    if not page_nodes:
        return
    clippers = {
        planned.job.file_id: page_nodes[planned.job.node]
        for planned in jobs
        if planned.job.node in page_nodes and planned.job.file_id and is_busy(planned)
    }

    for planned in jobs:
        job = planned.job
        clipper = clippers.get(job.file_id)
        if clipper is None or job.node in page_nodes or job.kind is not SubjectKind.FILE:
            continue
        file = context.builder.snapshot.files.get(job.path)
        if file is None or not file.is_shared_link:
            continue
        if job.node in upstream_of(config, clipper):
            continue  # each would wait for the other
        if planned.has_its_turn and planned.role == "work":
            reason = f"it is a shared link, so {clipper.id} goes first"
            stop_at(Gate.CLIP_FIRST, planned, Stop("waiting", reason))
