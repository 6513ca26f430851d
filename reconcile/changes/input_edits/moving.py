"""`move_to`."""

from reconcile.changes.input_edits.base import EditedJob, resolve_folder


def move(edited: EditedJob) -> None:
    """Move the input to the node's `move_to`."""
    move_to(edited, edited.node.move_to)


def move_to(edited: EditedJob, written: str) -> None:
    """Move the input to a folder as the config writes it, unless that may not be used."""
    folder = resolve_folder(edited, written)
    if folder is not None:
        edited.path = edited.pending.move(edited.path, folder)
