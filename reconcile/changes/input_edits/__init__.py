"""A node's finishing edits: what we, not the agent, do once a job has succeeded.

They are made on the merged text and become part of the same writes. So they land together with the
run's own changes or not at all, and `undo` takes them back too.
"""

from collections.abc import Callable

from msgspec import structs

from reconcile.changes.input_edits import (
    appended_text,
    linked,
    marker,
    moving,
    properties,
    sources,
    tagging,
)
from reconcile.changes.input_edits.base import EditedJob
from reconcile.changes.input_edits.errors import CannotFinish
from reconcile.config.ended_matches import edits_that_may_end_match
from reconcile.config.keys import OnFailure
from reconcile.config.placeholders import templates_of
from reconcile.config.types import Node
from reconcile.model.placeholders import placeholders_in
from reconcile.model.text import one_line

Edit = Callable[[EditedJob], None]

# In the order in which they are made, each under the node's key that turns it on.
INPUT_EDITS: dict[str, Edit] = {
    "post_process_action": marker.remove_marker,
    "trash_linked": linked.trash_linked,
    "set_properties": properties.set_properties,
    "commits_property": properties.list_commits,
    "remove_tags": tagging.remove_tags,
    "add_tags": tagging.add_tags,
    "move_to": moving.choose_folder,
    "rename_to": moving.choose_name,
}
# These follow, and are also for a job that has no input.
OTHER_EDITS: dict[str, Edit] = {
    "provenance": sources.name_sources,  # first, since it takes all that is pending for the run's
    "append_to": appended_text.append,
}
MOVES = frozenset({"move_to", "rename_to"})


def has_any(node: Node) -> bool:
    """Whether the node makes finishing edits that may write to its input."""
    return any(getattr(node, key) for key in INPUT_EDITS | OTHER_EDITS if key != "provenance")


def has_any_without_input(node: Node) -> bool:
    """Whether it makes any for a job that has no input."""
    return any(getattr(node, key) for key in OTHER_EDITS)


def after_success(edited: EditedJob) -> None:
    """Make the node's finishing edits."""
    _edit_input(edited, INPUT_EDITS)
    _make(edited, OTHER_EDITS)


def without_input(edited: EditedJob) -> None:
    """Make those of the node's finishing edits that need no input."""
    _make(edited, OTHER_EDITS)


def after_failure(edited: EditedJob, rules: OnFailure, error: str) -> None:
    """Make the edits of the node's `on_failure`, each of which is as on a node."""
    own_edits = structs.asdict(rules)
    edited.node = structs.replace(edited.node, **own_edits)
    edited.values = edited.values.plus({"error": one_line(error)})
    _edit_input(edited, {key: edit for key, edit in INPUT_EDITS.items() if key in own_edits})


def _edit_input(edited: EditedJob, edits: dict[str, Edit]) -> None:
    if edited.pending.read(edited.path) is None:
        return  # the run has deleted it
    _make(edited, edits)
    moving.move(edited)


def _make(edited: EditedJob, edits: dict[str, Edit]) -> None:
    pending = edited.pending
    for key, edit in edits.items():
        if not getattr(edited.node, key):
            continue
        if key in edited.left_to_a_later_run:
            pending.remarks.append(f"Its {key} is left to the last run on this note.")
            continue
        try:
            edit(edited)
        except CannotFinish as flaw:
            edited.flaws.append(f"{key}: {flaw}. {flaw.remedy}".strip())
            # The task note gets this if a person lets the job go on all the same.
            pending.remarks.append(f"Left out {key}: {flaw}.")


def that_hide_the_input(node: Node) -> frozenset[str]:
    """The keys of the edits after which the node may no longer see its input."""
    return MOVES | edits_that_may_end_match(node, node)


def properties_in_paths(node: Node) -> frozenset[str]:
    """The input's properties that choose one of the node's paths, in lower case."""
    paths = [template.text for template in templates_of(node) if template.use == "path"]
    names = placeholders_in(" ".join(paths))
    of_the_note = [name for name in names if name.startswith("note.")]
    return frozenset(name.removeprefix("note.").lower() for name in of_the_note)
