"""A node's fingerprint as the first release made it: a hash of every field that a node then had.

That release stored it with each failure, and still reads it. Without it, an upgrade or a downgrade
would take every failed job for mended, and pay for it again. Nothing here may change: a new field
of `Node` does not belong in these lists.
"""

from typing import Any

import msgspec

from reconcile.config.garbled import is_garbled
from reconcile.config.types import Config, Node
from reconcile.model.text import short_hash

_FIELDS = """
    name id type enabled prompt input_path input_type input_pattern trigger_exclude_pattern
    trigger_content_pattern when cron catch_up trigger_wait_for wait_timeout_minutes
    wait_for_links keywords settle_seconds min_interval_minutes max_visits backlog_limit
    max_parallel max_runs_per_day max_cost_per_day max_retries timeout_minutes stall_minutes
    executor executor_property executor_choices command agent_params allow skills mcp_servers
    workers vars vars_from vars_property modules output_path output_type output_naming reads
    writes isolation workdir branch remove_worktree review approval approval_when may_request
    post_process_action set_properties commits_property move_to trash_linked on_failure
    task_create task_priority task_archived log_pattern group label file prompt_file body
    review_body loaded_skills mcp selector link_paths settle min_interval prompt_digest
"""
_NESTED_FIELDS = {
    "review": "executor prompt max_rounds agent_params",
    "on_failure": "set_properties move_to",
    "wait_for_links": "property until within",
    "trash_linked": "folder property",
}


def first_release_fingerprint(config: Config, node: Node) -> str:
    """The hash, of a node whose `trigger_wait_for` is still as it was written.

    It is empty if it cannot be known: that release read a file that is not UTF-8 in another way.
    """
    fields = _only(_FIELDS, msgspec.to_builtins(node))
    if is_garbled(fields):
        return ""
    for name, nested in _NESTED_FIELDS.items():
        if fields[name] is not None:
            fields[name] = _only(nested, fields[name])
    fields["loaded_skills"] = [_only("name text scripts", s) for s in fields["loaded_skills"]]

    # What is private was then a part of what is ignored.
    watched_paths = fields["selector"]["paths"] if fields["selector"] else None
    for paths in (watched_paths, fields["link_paths"]):
        if paths and "private" in paths:
            paths["ignore"] = (*paths.get("ignore", ()), *paths.pop("private"))
    if watched_paths:
        watched_paths.pop("templates", None)  # it did not read Obsidian's settings
        fields["selector"].pop("refresh", None)

    # A node then carried the traits of its default executor.
    executor = config.default_executor(node)
    fields["ai"] = executor.ai
    fields["output_from"] = "stdout" if executor.prints_output else "files"

    # Placeholders were then a part of the folder's name.
    fields["output_path"] = node.output_template or node.output_path

    # These were blanked before hashing.
    fields |= {"line": None, "env": {}, "fingerprint": ""}
    return short_hash(fields, sorted(node.env))


def _only(names: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {name: fields[name] for name in names.split()}
