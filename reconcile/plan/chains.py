"""Which runs led to a file's present content, and whether that may start a node again."""

from collections.abc import Sequence

from reconcile.config.types import Node
from reconcile.model.jobs import QUIET, Chain
from reconcile.model.ledger import Ledger


def is_spent(node: Node, chain: Chain) -> bool:
    """Whether the node has had all its visits in this chain."""
    return chain == QUIET or chain.count(node.id) >= node.max_visits


def is_suppressed(node: Node, chain: Chain) -> bool:
    """Whether no job follows. With `max_visits` above 1, a person is asked instead."""
    return chain == QUIET or (node.max_visits == 1 and node.id in chain)


def pick(node: Node, chains: Sequence[Chain]) -> Chain:
    """Of several changes, the newest that may start the node, so that none is lost."""
    return next(
        (c for c in reversed(chains) if not is_spent(node, c)), chains[-1] if chains else ()
    )


def cause(ledger: Ledger, node: Node, path: str, since: str, digest: str) -> Chain:
    """The chain that took a path from one digest to another; empty if a person had a part."""
    wrote = ledger.provenance.get(path)
    if wrote is None or wrote.edits[-1].digest != digest:
        return ()
    digests = [wrote.base, *(step.digest for step in wrote.edits)]
    starts = [number for number, earlier in enumerate(digests[:-1]) if earlier == since]
    return pick(node, [step.chain for step in wrote.edits[starts[-1] :]]) if starts else ()


def undented(ledger: Ledger, path: str, digest: str) -> str:
    """A file's digest before the edits that failures made to it; empty if they made none."""
    wrote = ledger.provenance.get(path)
    if wrote is None or wrote.edits[-1].digest != digest or not wrote.edits[-1].failed:
        return ""
    return next((step.digest for step in reversed(wrote.edits) if not step.failed), wrote.base)
