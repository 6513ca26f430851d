"""The `agent_params` of one run, which come from its node and from its executor."""

from typing import Any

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
OF_AN_EXECUTOR = frozenset({*OF_A_SERVER, *_OF_A_CLI.split()})


def for_work(node: Node, executor: Executor) -> dict[str, Any]:
    """The node's parameters were written for its own executor, so only there do they win."""
    if executor.name == node.executor:
        return executor.agent_params | node.agent_params
    of_node = node.agent_params
    if executor.name in node.fallback_executors:
        # `model: opus` would mean nothing to Codex.
        of_node = {name: value for name, value in of_node.items() if name not in OF_AN_EXECUTOR}
    return of_node | executor.agent_params
