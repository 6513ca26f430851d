"""A node's finishing edits: what we, not the agent, do to the input once a job has succeeded.

They are made on the merged text and become part of the same writes. So they land together with the
run's own changes or not at all, and `undo` takes them back too.
"""

import posixpath
import re
from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from reconcile.changes.pending import PendingWrites
from reconcile.changes.worktree import GitError, Worktree
from reconcile.config.keys import OnFailure
from reconcile.config.types import Node
from reconcile.model.jobs import Job
from reconcile.model.text import as_list, fill, lookup, one_line
from reconcile.vault.names import safe_name
from reconcile.vault.note import read_note

# A name in a path that starts with a dot. Obsidian's own trash is the one such folder allowed.
_HIDDEN_FOLDER = re.compile(r"(?:^|/)\.(?!trash\b)")


class EditedJob(Struct, kw_only=True):
    """What an edit works with."""

    pending: PendingWrites
    node: Node
    job: Job
    path: str  # where the input is by now. An edit that moves it sets this.
    values: dict[str, str]  # of the placeholders
    worktree: Worktree | None


def _remove_marker(edited: EditedJob) -> None:
    key = edited.job.marker_key
    # If the run has taken it out itself, the next marker with that text now has its key.
    if key is not None and not edited.pending.removes_marker:
        edited.pending.remove_marker(edited.path, edited.node.trigger_content_pattern, key)


def _trash_linked(edited: EditedJob) -> None:
    rule = edited.node.trash_linked
    assert rule is not None
    folder = _folder(edited, rule.folder or "{{folder}}")
    if folder is not None:
        edited.pending.trash_linked(edited.path, folder, rule.property)


def _set_properties(edited: EditedJob) -> None:
    edited.pending.set_properties(edited.path, _filled(edited.node.set_properties, edited.values))


def _list_commits(edited: EditedJob) -> None:
    if edited.worktree is None:
        return
    pending = edited.pending
    key = edited.node.commits_property
    note = read_note(edited.path, pending.read(edited.path) or b"")
    try:
        commits = edited.worktree.commits()
    except GitError as error:
        pending.remarks.append(f"The commits were not listed: {error}.")
        return
    listed = list(dict.fromkeys([*as_list(lookup(note.properties, key)), *commits]))
    if listed:
        pending.set_properties(edited.path, {key: listed})


def _move(edited: EditedJob) -> None:
    _move_to(edited, edited.node.move_to)


# In the order in which they are made, each under the node's key that turns it on.
INPUT_EDITS: dict[str, Callable[[EditedJob], None]] = {
    "post_process_action": _remove_marker,
    "trash_linked": _trash_linked,
    "set_properties": _set_properties,
    "commits_property": _list_commits,
    "move_to": _move,
}


def has_any(node: Node) -> bool:
    """Whether the node makes finishing edits."""
    return any(getattr(node, key) for key in INPUT_EDITS)


def after_success(edited: EditedJob) -> None:
    """Make the node's finishing edits."""
    for key, edit in INPUT_EDITS.items():
        if getattr(edited.node, key):
            edit(edited)


def after_failure(edited: EditedJob, rules: OnFailure, error: str) -> None:
    """Make the edits of the node's `on_failure`."""
    values = edited.values | {"error": one_line(error)}
    edited.pending.set_properties(edited.path, _filled(rules.set_properties, values))
    if rules.move_to:
        _move_to(edited, rules.move_to)


def _move_to(edited: EditedJob, written: str) -> None:
    folder = _folder(edited, written)
    if folder is not None:
        edited.path = edited.pending.move(edited.path, folder)


def _filled(value: Any, values: Mapping[str, str]) -> Any:
    """A value from the config, with the placeholders in all its texts filled in."""
    if isinstance(value, str):
        return fill(value, values)
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    if isinstance(value, dict):
        return {key: _filled(item, values) for key, item in value.items()}
    return value


def _folder(edited: EditedJob, written: str) -> str | None:
    """A folder from the config as a vault path. None, with a remark, if it may not be used."""
    own_folder = posixpath.dirname(edited.path) or "."
    values = {"folder": own_folder}
    for name, value in edited.values.items():
        # Text from a note becomes one name. With a slash in it, it could choose any folder.
        is_from_note = name == "title" or name.startswith("note.")
        values[name] = safe_name(value) if is_from_note else value

    folder = fill(written, values)
    if folder.startswith(".."):
        folder = posixpath.join(own_folder, folder)
    folder = posixpath.normpath(folder)
    if folder == ".":
        return ""
    if folder.startswith(("/", "..")) or _HIDDEN_FOLDER.search(folder):
        edited.pending.remarks.append(f'"{written}" leads out of the vault, and was not used.')
        return None
    return edited.pending.reader.path(folder)
