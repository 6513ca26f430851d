"""`batch_new`: the files that a run takes along, so that they owe its node no run of their own."""

from reconcile.config.types import Node
from reconcile.model import subjects
from reconcile.model.ledger import Ledger
from reconcile.model.records import FileSeen
from reconcile.plan.triggers.base import meets_conditions, watches


def taken_along(ledger: Ledger, node: Node, started_at: float) -> list[FileSeen]:
    """Asked when a run starts, and when its job closes. The second answer never has more.

    A file that a run has written is left out, so that its own run can be told who did that.
    """
    if not node.batch_new:
        return []
    closed = ledger.closed_by(node.id)
    backlog = ledger.backlog.get(node.id, {})

    def is_new(seen: FileSeen) -> bool:
        subject = subjects.of_file(seen.id)
        is_known = subject in closed or subject in backlog or (node.id, subject) in ledger.open_jobs
        return not is_known and seen.path not in ledger.provenance

    def is_input(seen: FileSeen) -> bool:
        is_there = bool(seen.digest) and not seen.gone and not seen.copy_of
        return is_there and watches(node, seen.path) and meets_conditions(node, seen)

    files = ledger.files.values()
    return [seen for seen in files if seen.at <= started_at and is_new(seen) and is_input(seen)]
