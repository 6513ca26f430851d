"""Which runs led to a file's present content, and whether that may start a node again.

One node's output is another's input, so runs can go round in a circle. To end that, every change
that a run makes is recorded with its chain: the nodes that led to it. A node may appear in a chain
only `max_visits` times. An edit by a person has no chain, and so starts afresh.
"""

from collections.abc import Sequence

from msgspec import structs

from reconcile.config.types import Node
from reconcile.model.jobs import QUIET, Chain, Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Backlog, Closed, RunEdit
from reconcile.model.subjects import SubjectKind
from reconcile.plan import refreshes
from reconcile.plan.builder import PlanBuilder


def is_spent(node: Node, chain: Chain) -> bool:
    """Whether the node has had all its visits in this chain."""
    return chain == QUIET or chain.count(node.id) >= node.max_visits


def is_suppressed(node: Node, chain: Chain) -> bool:
    """Whether a change with this chain owes the node no job at all.

    With one visit, a node that sees its own edit is the normal case, and is passed over in silence.
    A higher `max_visits` means an intended loop. If that runs out, the approval gate asks a person.
    """
    return chain == QUIET or (node.max_visits == 1 and node.id in chain)


def newest_unspent(node: Node, chains: Sequence[Chain]) -> Chain:
    """Of several changes, the chain of the newest that may start the node; else of the newest.

    Simply taking the newest would let the node's own edit hide another node's edit before it.
    """
    for chain in reversed(chains):
        if not is_spent(node, chain):
            return chain
    return chains[-1] if chains else ()


def of_change(ledger: Ledger, node: Node, path: str, *, before: str, after: str) -> Chain:
    """The chain that took a path from one digest to another; empty if a person had a part."""
    edits = ledger.edits_between(path, before=before, after=after)
    return newest_unspent(node, [edit.chain for edit in edits])


def digest_before_failure(ledger: Ledger, path: str, digest: str) -> str:
    """A file's digest before the edits that earn no other try; empty if there were none."""
    provenance = ledger.provenance.get(path)
    if provenance is None:
        return ""
    last = provenance.edits[-1]
    if last.digest != digest or _earns_another_try(last):
        return ""
    for edit in reversed(provenance.edits):
        if _earns_another_try(edit):
            return edit.digest
    return provenance.base


def _earns_another_try(edit: RunEdit) -> bool:
    return not edit.failed and not edit.links_only


def keep_or_suppress(builder: PlanBuilder, node: Node, job: Job) -> Job | None:
    """Return the job, unless its own chain caused it. Then close it, so that it stays unowed."""
    in_backlog = builder.ledger.backlog.get(node.id, {}).get(job.subject)
    if in_backlog:
        version, state = in_backlog
        if job.chain and version != job.version:
            # A new version of a file leaves the backlog, but only a person's edit may do that.
            builder.propose(Backlog(builder.now, node.id, state, {job.subject: job.version}))
        return job

    if not is_suppressed(node, job.chain):
        return job
    if job.key in builder.ledger.open_jobs:
        # It was owed before this change, and still is.
        return structs.replace(job, chain=())
    builder.propose(_closing_record(builder, node, job))
    return None


def _closing_record(builder: PlanBuilder, node: Node, job: Job) -> Closed:
    earlier = builder.ledger.closed_by(job.node).get(job.subject)
    if earlier and refreshes.is_refresh(node, job):
        return refreshes.passing_over(earlier, job.digest)
    if earlier and job.kind is SubjectKind.FILE:
        # Keep what is known of the run that did process the file.
        return structs.replace(earlier, version=job.version)
    if job.chain == QUIET:
        reason = "it came from an undo, a rewritten link, an AI run or fetched text"
    else:
        reason = f"the change came from its own chain ({' > '.join(job.chain)})"
    return Closed(builder.now, *job.key, "skipped", version=job.version, reason=reason)
