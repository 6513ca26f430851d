"""`trash_linked`."""

from reconcile.changes.input_edits.base import EditedJob, resolve_folder


def trash_linked(edited: EditedJob) -> None:
    """Put the notes that name the input into the trash."""
    rule = edited.node.trash_linked
    assert rule is not None
    folder = resolve_folder(edited, rule.folder or "{{folder}}")
    if folder is not None:
        edited.pending.trash_linked(edited.path, folder, rule.property)
