"""`post_process_action: remove_trigger_content`."""

from reconcile.changes.input_edits.base import EditedJob


def remove_marker(edited: EditedJob) -> None:
    """Take out the marker that the job has answered."""
    key = edited.job.marker_key
    # If the run has taken one out itself, a twin that is left must stay.
    if key is not None and not edited.pending.removes_marker:
        edited.pending.remove_marker(edited.path, edited.node.trigger_content_pattern, key)
