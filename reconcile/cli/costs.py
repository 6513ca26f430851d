"""What jobs are likely to cost, going by what their nodes' past runs have cost."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct

from reconcile.config.types import Config
from reconcile.model.costs import Cost, cost_of
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.text import count


class Estimate(Struct, frozen=True):
    """The likely cost of some jobs."""

    dollars: float | None  # None if there are AI runs, and no past cost for any of them
    words: str


def uses_ai(config: Config, node_id: str) -> bool:
    """Whether the node's runs are paid for. One that is set aside has no runs."""
    node = config.nodes.get(node_id)
    return node is not None and config.default_executor(node).ai


def estimate_cost(config: Config, ledger: Ledger, jobs: Iterable[Job]) -> Estimate:
    """Price each job at the mean cost of its node's past work."""
    ai_runs = Counter(job.node for job in jobs if uses_ai(config, job.node))
    if not ai_runs:
        return Estimate(0.0, "No AI run: this costs nothing.")

    spent: dict[str, Cost] = defaultdict(Cost)
    work_runs = Counter[str]()
    for run in ledger.runs.values():
        cost = cost_of(run.finished)
        if cost and cost.total:
            # A review is no job of its own. Its cost is part of the work that it checked.
            spent[run.started.node] += cost
            if run.started.role == "work":
                work_runs[run.started.node] += 1
    priced = [node for node in ai_runs if work_runs[node]]
    unpriced = [node for node in ai_runs if not work_runs[node]]

    dollars = None
    words = count(ai_runs.total(), "AI run")
    if priced:
        dollars = sum(ai_runs[node] * spent[node].total / work_runs[node] for node in priced)
        words += f", likely ${dollars:.2f} by past runs"
        if marks := sum((spent[node] for node in priced), Cost()).marks:
            words += f" ({marks})"
    if unpriced:
        words += f"; no past cost for {', '.join(unpriced)}"
    return Estimate(dollars, f"{words}.")
