"""The upstream trigger: a node with only `trigger_wait_for` runs when those nodes have done work.

Each piece of completed work gets the next serial number, and a node remembers up to which serial it
has been told. Anything higher is news. This trigger only makes the job: it is the fan-in gate that
delays it, like any job of such a node, until the upstreams have gone quiet.
"""

from msgspec import structs

from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.plan import Plan
from reconcile.model.records import Closed
from reconcile.model.subjects import SubjectKind
from reconcile.plan import chains
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.triggers.base import Closing, Trigger


class UpstreamTrigger(Trigger):
    """The job's version is the serial of the newest work."""

    subject_word = SubjectKind.UPSTREAM

    def applies_to(self, node: Node) -> bool:
        return bool(node.trigger_wait_for)

    def owed(self, builder: PlanBuilder, node: Node, existing: list[Job]) -> list[Job]:
        news = []
        for upstream in node.trigger_wait_for:
            news += new_work(builder.ledger, node, upstream)
        if not news:
            return []

        serial = max(closed.serial for closed in news)
        chain = chains.newest_unspent(node, [closed.chain for closed in news])
        job = Job(node.id, subjects.UPSTREAM, "upstream", version=str(serial), chain=chain)
        if chains.is_suppressed(node, chain) and job.key not in builder.ledger.open_jobs:
            reason = "that work came from its own chain"
            builder.propose(
                Closed(builder.now, *job.key, "skipped", reason=reason, upstream_serial=serial)
            )
            return []
        return [job]

    def reason(self, node: Node, job: Job) -> str:
        return "its upstreams have done new work"

    def complete_record(self, closing: Closing, closed: Closed) -> Closed:
        if closing.state.last_work is None:
            # It was cancelled before any run was told the news, which must not owe it again.
            return structs.replace(closed, upstream_serial=int(closing.job.version))
        return closed

    def why_nothing_for_node(self, config: Config, plan: Plan, node: Node) -> str:
        return f"it runs on new work by {', '.join(node.trigger_wait_for)}"


def told_up_to(ledger: Ledger, node: Node) -> int:
    """The serial of the newest upstream work that is no news to the node."""
    told = ledger.upstream_serials.get(node.id, 0)
    registered = ledger.nodes.get(node.id)
    return max(told, registered.upstream_serial) if registered else told


def new_work(ledger: Ledger, node: Node, upstream: str) -> list[Closed]:
    """An upstream node's work of which the node has not been told, the oldest first."""
    told = told_up_to(ledger, node)
    if ledger.serials.get(upstream, 0) <= told:
        return []  # spares a look at each of its closed jobs
    news = [closed for closed in ledger.closed_by(upstream).values() if closed.serial > told]
    return sorted(news, key=lambda closed: closed.serial)
