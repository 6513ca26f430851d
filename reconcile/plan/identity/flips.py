"""Counts how often each file has come to match a node's `when`, or has ceased to."""

from collections import defaultdict

from msgspec import structs

from reconcile.config.types import Node
from reconcile.model import subjects
from reconcile.model.records import FileSeen
from reconcile.model.selector import unmet
from reconcile.plan import chains
from reconcile.plan.builder import PlanBuilder


def nodes_with_when(builder: PlanBuilder) -> dict[str, list[Node]]:
    """By path, the nodes that watch it under a `when`."""
    nodes = defaultdict(list)
    for node in builder.config.nodes.values():
        if node.when:
            for path in builder.files_of(node):
                nodes[path].append(node)
    return nodes


def count_flip(
    builder: PlanBuilder, node: Node, seen: FileSeen, earlier: FileSeen | None
) -> FileSeen:
    """Count it if the file has come to match the node's `when`, or has ceased to.

    A created node runs each time that a note comes to match, and the count tells those times apart.
    """
    file = builder.snapshot.files[seen.path]
    if file.flaw or file.not_ready:
        return seen  # half-typed frontmatter must not count as a change of status
    matches = unmet(node.when, file.properties or {}) is None
    flips = seen.flips_for(node.id)
    if not flips and not matches and subjects.of_file(seen.id) in builder.ledger.closed_by(node.id):
        # It was processed before the node had a `when`. That counts as its first match.
        flips = 1
    if matches == (flips % 2 == 1):
        return seen

    causes = dict(seen.causes or {})
    causes.pop(node.id, None)
    if matches:
        before = earlier.digest if earlier and not earlier.gone else ""
        chain = chains.of_change(builder.ledger, node, seen.path, before=before, after=file.digest)
        if chain:
            causes[node.id] = chain
    all_flips = {**(seen.flips or {}), node.id: flips + 1}
    return structs.replace(seen, at=builder.now, flips=all_flips, causes=causes or None)
