"""The gate that lets a script's runs build on one another's `$RECONCILE_STATE`."""

from reconcile.plan.gates.base import Candidate, GateContext, Stop


def staged_elsewhere(context: GateContext, candidate: Candidate) -> Stop | None:
    """While a fetcher's notes await a yes, its next run would fetch the same ones again."""
    run = context.staged_node_states.get(candidate.node.id)
    # Two jobs that have both staged one must not wait for each other.
    if run is None or candidate.state.staged_run:
        return None
    return Stop("waiting", f"it needs the RECONCILE_STATE of run {run}, which is not applied yet")
