"""The part of a job's input that a model's reply is to replace."""

from reconcile.config.replies import use_of_reply
from reconcile.config.types import API, Executor
from reconcile.run.context import RunContext
from reconcile.run.replies import NoPlaceForReply, Slot, slot_for_body
from reconcile.vault import markers
from reconcile.vault.encoding import decode


def slot_for(context: RunContext, executor: Executor, data: bytes | None) -> Slot | None:
    """None if the reply goes elsewhere. `data` is the input, if that is text.

    Raises NoPlaceForReply.
    """
    use = use_of_reply(context.node)
    if not executor.only_replies or use not in ("body", "marker"):
        return None
    if context.node.isolation == "none":
        return None  # nothing would keep what a person types meanwhile
    try:
        if data is None:
            raise NoPlaceForReply("its reply would go into its input, and this job has no note")
        if use == "body":
            return slot_for_body(context.job.path, data)
        return _slot_for_marker(context, data)
    except NoPlaceForReply:
        if executor.kind == API:
            raise
        return None  # a command may edit files by itself


def _slot_for_marker(context: RunContext, data: bytes) -> Slot:
    job = context.job
    pattern = context.node.trigger_content_pattern
    try:
        found = markers.find_known(decode(data).text, pattern, job.path, context.known_markers)
    except TimeoutError:
        found = []
    own = [marker for marker in found if marker.key == job.marker_key]
    # A job that a task note asks for again knows its marker only by the text.
    own = own or [marker for marker in found if marker.text == job.marker]
    if not own:
        raise NoPlaceForReply(f"its reply takes a marker's place; type the request into {job.path}")
    return Slot(path=job.path, data=data, marker=own[0])
