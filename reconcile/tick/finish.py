"""A node's finishing edits to its input. They are made on the merged text, in the same draft."""

from collections.abc import Mapping
from typing import Any

from reconcile.changes.pending import PendingWrites
from reconcile.changes.worktree import GitError
from reconcile.config.types import Node
from reconcile.model.text import as_list, fill, lookup, one_line
from reconcile.plan.markers import key_of
from reconcile.run.context import RunContext
from reconcile.vault.note import read_note


def has_edits(node: Node) -> bool:
    """Whether the node makes any."""
    edits = node.set_properties or node.move_to or node.commits_property or node.trash_linked
    return bool(edits or node.post_process_action)


def _filled(value: Any, values: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, values) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    return fill(value, values) if isinstance(value, str) else value


def _folder(draft: PendingWrites, brief: RunContext, written: str) -> str | None:
    folder = brief.folder(written) if written else None
    if written and folder is None:
        draft.remarks.append(f'"{written}" leads out of the vault, and was not used.')
    return folder and draft.reader.path(folder)


def _edit(
    draft: PendingWrites, brief: RunContext, properties: Mapping[str, Any], move_to: str
) -> str:
    path = brief.job.path
    draft.set_properties(path, properties)
    folder = _folder(draft, brief, move_to)
    return path if folder is None else draft.move(path, folder)


def _commits(draft: PendingWrites, brief: RunContext) -> dict[str, Any]:
    key, worktree = brief.node.commits_property, brief.worktree(draft.vault.root)
    if not key or not worktree:
        return {}
    note = read_note(brief.job.path, draft.read(brief.job.path) or b"")
    try:
        listed = dict.fromkeys([*as_list(lookup(note.properties, key)), *worktree.commits()])
    except GitError as error:
        draft.remarks.append(f"The commits were not listed: {error}.")
        return {}
    return {key: list(listed)} if listed else {}


def after_success(draft: PendingWrites, brief: RunContext) -> str:
    """Returns where the input is then."""
    node, job, linked = brief.node, brief.job, brief.node.trash_linked
    if node.post_process_action and job.kind == "marker" and not draft.removes_marker:
        draft.remove_marker(job.path, node.trigger_content_pattern, key_of(job))
    if linked and (folder := _folder(draft, brief, linked.folder or "{{folder}}")) is not None:
        draft.trash_linked(job.path, folder, linked.property)
    properties = _filled(node.set_properties, brief.values()) | _commits(draft, brief)
    return _edit(draft, brief, properties, node.move_to)


def after_failure(draft: PendingWrites, brief: RunContext, error: str) -> None:
    """The node's `on_failure`."""
    if rules := brief.node.on_failure:
        values = brief.values() | {"error": one_line(error)}
        _edit(draft, brief, _filled(rules.set_properties, values), rules.move_to)


def leave_worktree(draft: PendingWrites, brief: RunContext) -> None:
    """Remove the job's worktree, if it is clean."""
    worktree = brief.worktree(draft.vault.root)
    try:
        if worktree and not worktree.remove_if_clean():
            draft.remarks.append(f"{worktree.path} has uncommitted changes, and is kept.")
    except GitError as error:
        draft.remarks.append(f"The worktree was not removed: {error}.")
