"""The `agent_params` of one run, which come from its node and from its executor."""

from typing import Any

from reconcile.config.keys import Review
from reconcile.config.types import Executor, Node

# These go into the request to a model's server.
OF_A_SERVER = (
    "model",
    "temperature",
    "top_p",
    "seed",
    "max_tokens",
    "max_completion_tokens",
    "reasoning_effort",
)
# These become flags of some CLI. Any other parameter is only words for the prompt.
_OF_A_CLI = """
    model fallback_model effort max_turns max_budget_usd profile reasoning_effort max_ai_credits
    variant config mcp rule format silent readonly auto approve_mcps browser
"""
_OF_AN_EXECUTOR = frozenset({*OF_A_SERVER, *_OF_A_CLI.split()})


def for_work(node: Node, executor: Executor) -> dict[str, Any]:
    """Those of a run that does the node's job."""
    return _combined(node, executor, node.agent_params, meant_for=node.executor)


def for_review(node: Node, executor: Executor) -> dict[str, Any]:
    """Those of a run that checks it."""
    review = node.review or Review()
    return _combined(node, executor, review.agent_params, meant_for=review.executor)


def _combined(
    node: Node, executor: Executor, written: dict[str, Any], *, meant_for: str
) -> dict[str, Any]:
    """What is written on the node wins only with the executor for which it was meant."""
    if executor.name == meant_for:
        return executor.agent_params | written
    if executor.name in node.fallback_executors:
        # `model: opus` would mean nothing to Codex.
        written = {name: value for name, value in written.items() if name not in _OF_AN_EXECUTOR}
    return written | executor.agent_params
