"""The configuration as it was understood, under the names that a user writes."""

from typing import Any

import msgspec

from reconcile.config.keys import NodeKeys
from reconcile.config.types import Config, Node


def sections(config: Config) -> dict[str, Any]:
    """As plain values, with the secrets still in them."""
    resolved = {
        "orchestrator": config.settings,
        "executors": config.executors,
        "nodes": [_resolved_keys(config, node) for node in config.nodes.values()],
    }
    plain: dict[str, Any] = msgspec.to_builtins(resolved)
    return plain


def _resolved_keys(config: Config, node: Node) -> dict[str, Any]:
    """The keys that a user can write for a node, each with the value that is in force."""
    keys = {key: getattr(node, key) for key in NodeKeys.__struct_fields__}
    keys["prompt_file"] = node.prompt_file
    keys["output_path"] = node.output_template or node.output_path
    # The defaults of these three depend on the node's trigger or on its executor.
    keys["settle_seconds"] = node.settle
    keys["min_interval_minutes"] = node.min_interval / 60
    keys["output_from"] = "stdout" if config.default_executor(node).prints_output else "files"
    return keys
