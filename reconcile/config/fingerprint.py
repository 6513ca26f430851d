"""Which changes to a node earn its failed jobs another try.

A failed job stays failed until its input changes, or its node's fingerprint. Another try costs
money, so the fingerprint covers only what could mend a run. A name, a priority, a trigger or a
budget cannot.

Fingerprints are stored. Settings that have their default are left out, so that a release can add a
key to these lists without changing any fingerprint that exists.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

from msgspec import Struct, structs

from reconcile.config.keys import Review, Source
from reconcile.config.types import Config, Executor, Node
from reconcile.model.secrets import HIDDEN
from reconcile.model.text import short_hash

_HasKey = TypeVar("_HasKey", Executor, Source)

_NODE_SETTINGS = (
    # What the run is told.
    "prompt_digest",
    "review_body",
    "modules",
    "module_dirs",
    "placeholders",
    "include_linked",
    "workflow",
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
    "sandbox",
    "sandbox_read",
    "sandbox_write",
    "workdir",
    "branch",
    "timeout_minutes",
    "stall_minutes",
    "max_retries",
    "max_visits",
    # What counts as success.
    "output_path",
    "output_template",
    "output_type",
    "output_naming",
    "answer",
)
_EXECUTOR_SETTINGS = (
    "kind",
    "binary",
    "args",
    "command",
    "prints_output",
    "env",
    "trouble_exit_codes",
    "api",
    "api_key",
    "agent_params",
    "max_input_tokens",
)
_PLAIN_EXECUTOR = Executor(name="", kind="")
_REVIEW_SETTINGS = ("executor", "max_rounds", "agent_params")


def fingerprint(config: Config, node: Node) -> str:
    """A hash of the settings that could mend a failed run of the node."""
    settings = _not_default(node, Node(), _NODE_SETTINGS)
    settings["executors"] = {
        executor.name: _not_default(_without_key(executor), _PLAIN_EXECUTOR, _EXECUTOR_SETTINGS)
        for executor in config.executors_of(node)
    }
    if node.review:
        settings["review"] = _not_default(node.review, Review(), _REVIEW_SETTINGS)
    if node.source:
        source = _without_key(node.source)
        settings["source"] = _not_default(source, Source(), Source.__struct_fields__)
    return short_hash(_without_secrets(settings, config.secrets))


def _without_key(settings: _HasKey) -> _HasKey:
    """The key is left out even if it is not in secrets.yaml."""
    return structs.replace(settings, api_key=HIDDEN if settings.api_key else "")


def _without_secrets(value: Any, secrets: tuple[str, ...]) -> Any:
    """The manifest may be committed, and even a hash would let a reader test guesses of a key.

    Only whole values are blanked. Else a new secret could be part of a plain value, and change it.
    """
    if isinstance(value, dict):
        return {key: _without_secrets(item, secrets) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_secrets(item, secrets) for item in value]
    # A secret of several lines is known line by line.
    if isinstance(value, str) and any(line.strip() in secrets for line in value.splitlines()):
        return HIDDEN
    return value


def _not_default(settings: Struct, defaults: Struct, names: Iterable[str]) -> dict[str, Any]:
    values = {name: getattr(settings, name) for name in names}
    return {name: value for name, value in values.items() if value != getattr(defaults, name)}
