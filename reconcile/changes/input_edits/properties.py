"""`set_properties` and `commits_property`."""

from collections.abc import Mapping
from typing import Any

from msgspec import structs

from reconcile.changes.input_edits.base import EditedJob
from reconcile.changes.worktree import GitError
from reconcile.config.types import Node
from reconcile.model.placeholders import Values, fill, is_of_the_answer, sole_placeholder
from reconcile.model.text import as_list, as_text, lookup
from reconcile.vault import edit
from reconcile.vault.escaping import property_value
from reconcile.vault.note import read_note


def set_properties(edited: EditedJob) -> None:
    """Set the node's properties on the input."""
    values = _harmless(edited.values)
    # To a field that is null, the model had nothing to say. That is no wish to remove a property.
    written = {
        key: value
        for key, value in edited.node.set_properties.items()
        if not _is_null_field(value, values)
    }
    properties = filled(written, values)
    for key in properties_to_put_back(edited.node):
        if edited.values.property_for(f"note.{key}") is None:
            properties[key] = None  # the note did not have it
    _set(edited, properties)


def _harmless(values: Values) -> Values:
    """With the run's words escaped. The note's own properties can do nothing new."""

    def is_the_runs(name: str) -> bool:
        return name == "error" or (is_of_the_answer(name) and values.is_foreign(name))

    texts = {name: _escaped(text) for name, text in values.named.items() if is_the_runs(name)}
    fields = {
        name: _escaped(value) if is_the_runs(name) else value
        for name, value in values.answer_fields.items()
    }
    return structs.replace(values.plus(texts), answer_fields=fields)


def _escaped(value: Any) -> Any:
    if isinstance(value, list):
        return [_escaped(item) for item in value]
    return property_value(value) if isinstance(value, str) else value


def _is_null_field(written: Any, values: Values) -> bool:
    name = sole_placeholder(written) if isinstance(written, str) else ""
    return name in values.answer_fields and values.answer_fields[name] is None


def filled(value: Any, values: Values) -> Any:
    """A value from the config, with the placeholders in all its texts filled in."""
    if isinstance(value, str):
        # As text, a number would be none, and a list would lose its items and their links.
        name = sole_placeholder(value)
        typed = values.answer_fields.get(name, values.property_for(name))
        return fill(value, values) if typed is None else typed
    if isinstance(value, list):
        return _filled_list(value, values)
    if isinstance(value, dict):
        return {key: filled(item, values) for key, item in value.items()}
    return value


def _filled_list(template: list[Any], values: Values) -> list[Any]:
    """In `[new, "{{note.tags}}"]`, a value's items join the others, unless they are among them."""
    items = []
    for written in template:
        item = filled(written, values)
        if isinstance(written, str) and sole_placeholder(written).startswith(("note.", "answer.")):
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
