"""`set_properties` and `commits_property`."""

from collections.abc import Mapping
from typing import Any

from reconcile.changes.input_edits.base import EditedJob
from reconcile.changes.worktree import GitError
from reconcile.config.types import Node
from reconcile.model.placeholders import Values, fill, sole_placeholder
from reconcile.model.text import as_list, as_text, lookup
from reconcile.vault import edit
from reconcile.vault.escaping import property_value
from reconcile.vault.note import read_note


def set_properties(edited: EditedJob) -> None:
    """Set the node's properties on the input."""
    # The note's own properties may be copied as they are: they can do nothing new.
    from_the_run = {name: edited.values.get(name) for name in ("answer", "error")}
    escaped = {name: property_value(text) for name, text in from_the_run.items() if text}
    properties = filled(edited.node.set_properties, edited.values.plus(escaped))
    for key in properties_to_put_back(edited.node):
        if edited.values.property_for(f"note.{key}") is None:
            properties[key] = None  # the note did not have it
    _set(edited, properties)


def filled(value: Any, values: Values) -> Any:
    """A value from the config, with the placeholders in all its texts filled in."""
    if isinstance(value, str):
        # As text, a list would lose its items, and with them its links.
        copied = values.property_for(sole_placeholder(value))
        return copied if isinstance(copied, list | dict) else fill(value, values)
    if isinstance(value, list):
        return _filled_list(value, values)
    if isinstance(value, dict):
        return {key: filled(item, values) for key, item in value.items()}
    return value


def _filled_list(template: list[Any], values: Values) -> list[Any]:
    """In `[new, "{{note.tags}}"]`, the note's items join the others, unless they are among them."""
    items = []
    for written in template:
        item = filled(written, values)
        if isinstance(written, str) and sole_placeholder(written).startswith("note."):
            copied = item if isinstance(item, list) else [item]
            # Else every run would add the config's own items once more.
            items += [each for each in copied if each not in ("", None, *template)]
        else:
            items.append(item)
    return items


def properties_to_put_back(node: Node) -> list[str]:
    """Those whose placeholder is the value before the run, as in `status: "{{note.status}}"`.

    That is how a node keeps its agent from changing a property, and it would else mean nothing.
    """
    return [
        key
        for key, value in node.set_properties.items()
        if sole_placeholder(as_text(value)).casefold() == f"note.{key}".casefold()
    ]


def list_commits(edited: EditedJob) -> None:
    """Add the commits of the job's branch to a list property of the input."""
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
    # The first release listed commits unescaped, and they must not come a second time.
    earlier = as_list(lookup(note.properties, key))
    listed = list(dict.fromkeys(map(property_value, [*earlier, *commits])))
    if listed:
        _set(edited, {key: listed})


def _set(edited: EditedJob, properties: Mapping[str, Any]) -> None:
    edited.edit_note(lambda data: edit.set_properties(data, properties), what="properties")
