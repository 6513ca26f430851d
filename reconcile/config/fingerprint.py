"""Which changes to a node earn its failed jobs another try.

A failed job stays failed until its input changes, or its node's fingerprint. Another try costs
money, so the fingerprint covers only what could mend a run. A name, a priority, a trigger or a
budget cannot.

Fingerprints are stored. Settings that have their default are left out, so that a release can add a
key to these lists without changing any fingerprint that exists.
"""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from reconcile.config.keys import Review
from reconcile.config.types import Config, Executor, Node
from reconcile.model.secrets import hide
from reconcile.model.text import short_hash

_NODE_SETTINGS = (
    # What the run is told.
    "prompt_digest",
    "review_body",
    "modules",
    "vars",
    "vars_from",
    "vars_property",
    "agent_params",
    # Who runs it. The executors' own settings are added below.
    "executor",
    "executor_property",
    # What it may do, and for how long.
    "allow",
    "mcp",
    "reads",
    "writes",
    "isolation",
    "workdir",
    "branch",
    "timeout_minutes",
    "stall_minutes",
    "max_retries",
    "max_visits",
    # What counts as success.
    "output_path",
    "output_type",
    "output_naming",
    # Finishing edits: one that cannot be made fails the job.
    "post_process_action",
    "set_properties",
    "move_to",
)
_EXECUTOR_SETTINGS = ("kind", "binary", "args", "command", "prints_output")
_REVIEW_SETTINGS = ("executor", "max_rounds", "agent_params")


def fingerprint(config: Config, node: Node) -> str:
    """A hash of the settings that could mend a failed run of the node."""
    settings = _not_default(node, Node(), _NODE_SETTINGS)
    settings["executors"] = {
        executor.name: _of_executor(executor, config.secrets)
        for executor in config.executors_of(node)
    }
    if node.review:
        settings["review"] = _not_default(node.review, Review(), _REVIEW_SETTINGS)
    return short_hash(settings)


def _of_executor(executor: Executor, secrets: tuple[str, ...]) -> dict[str, Any]:
    settings = _not_default(executor, Executor(name="", kind=""), _EXECUTOR_SETTINGS)
    # The manifest may be committed, and even a hash would let a reader test guesses of a key.
    settings["env"] = {name: hide(value, secrets) for name, value in executor.env.items()}
    return settings


def _not_default(settings: Struct, defaults: Struct, names: Iterable[str]) -> dict[str, Any]:
    values = {name: getattr(settings, name) for name in names}
    return {name: value for name, value in values.items() if value != getattr(defaults, name)}
