"""Whether one node's finishing edits may make a note cease to meet a node's `when` or `tagged`.

The config alone tells, so a value with a placeholder may be anything.
"""

from collections.abc import Mapping
from typing import Any

from reconcile.config.types import Node
from reconcile.model.conditions import Conditions
from reconcile.model.placeholders import placeholders_in
from reconcile.model.tags import bare, is_under
from reconcile.model.text import as_list, as_text, lookup

_TAGS = "tags"


def edits_that_may_end_match(editor: Node, watcher: Node) -> frozenset[str]:
    """The keys of those edits. Both may be the same node."""
    may_end = {
        "set_properties": _may_end_by_setting(editor, watcher),
        "add_tags": bool(editor.add_tags) and _asks_for_more_than_a_tag(watcher),
        "remove_tags": bool(editor.remove_tags) and _may_end_by_removing(editor, watcher),
    }
    return frozenset(key for key, holds in may_end.items() if holds)


def is_as_left_by(node: Node, properties: Mapping[str, Any], tags: tuple[str, ...]) -> bool:
    """Whether the node's own edits explain each of its conditions that a note does not meet."""
    own_values = {key.casefold(): value for key, value in node.set_properties.items()}
    takes_tags = bool(node.remove_tags) or _TAGS in own_values
    if not takes_tags and Conditions({}, node.tagged).why_not(properties, tags):
        return False

    def is_explained(key: str, condition: Any) -> bool:
        if key.casefold() == _TAGS and (takes_tags or node.add_tags):
            return True
        if key.casefold() not in own_values:
            # Its date has moved on since the run, and is not held against the note.
            return _has_placeholder(condition)
        value = own_values[key.casefold()]
        return _has_placeholder(value) or as_text(value) == as_text(lookup(properties, key))

    return all(
        is_explained(key, condition) or Conditions({key: condition}).unmet(properties) is None
        for key, condition in node.when.items()
    )


def _may_end_by_setting(editor: Node, watcher: Node) -> bool:
    for key, value in editor.set_properties.items():
        if watcher.tagged and key.casefold() == _TAGS:
            return True
        if any(_may_fail(condition, key, value) for condition in _conditions_on(key, watcher)):
            return True
    return False


def _may_fail(condition: Any, key: str, value: Any) -> bool:
    if _has_placeholder(condition) or _has_placeholder(value):
        return True
    return Conditions({key: condition}).unmet({key: value}) is not None


def _asks_for_more_than_a_tag(watcher: Node) -> bool:
    """As for a note without some tag, or without any."""
    return not all(map(_is_choice_of_tags, _conditions_on(_TAGS, watcher)))


def _is_choice_of_tags(condition: Any) -> bool:
    if isinstance(condition, list):
        return all(map(_is_choice_of_tags, condition))
    return isinstance(condition, str) and bool(condition) and not _has_placeholder(condition)


def _may_end_by_removing(editor: Node, watcher: Node) -> bool:
    if _asks_for_more_than_a_tag(watcher):
        return True
    wanted = [*watcher.tagged, *_tags_in(_conditions_on(_TAGS, watcher))]
    if _has_placeholder(editor.remove_tags):
        return bool(wanted)
    removed = _tags_in(editor.remove_tags)
    return any(is_under(tag, gone) or is_under(gone, tag) for tag in wanted for gone in removed)


def _tags_in(entries: Any) -> list[str]:
    words = " ".join(as_list(entries)).replace(",", " ").split()
    return [bare(word) for word in words]


def _conditions_on(key: str, node: Node) -> list[Any]:
    """A node may spell one property in several ways."""
    return [condition for name, condition in node.when.items() if name.casefold() == key.casefold()]


def _has_placeholder(value: Any) -> bool:
    return bool(placeholders_in(as_text(value)))
