"""The prompt for a job's work, and the part of its input that a model's reply is to replace.

A run and a dry run both get theirs here, and so refuse the same jobs.
"""

from msgspec import structs

from reconcile.config.replies import INTO_THE_INPUT
from reconcile.config.types import API, Executor
from reconcile.lifecycle.whole_texts import check_readable
from reconcile.run import prompt
from reconcile.run.context import RunContext
from reconcile.run.replies import NoPlaceForReply, ReplyTerms, Slot, slot_for_body
from reconcile.run.spec import Brief
from reconcile.vault import markers
from reconcile.vault.encoding import decode


def for_work(
    context: RunContext, executor: Executor, input_data: bytes | None, earlier_diff: str = ""
) -> Brief:
    """`input_data` is None unless the input is text. Raises UnfitInput and NoPlaceForReply."""
    check_readable(context, executor)
    slot = _slot(context, executor, input_data)
    text = prompt.for_work(context, executor, earlier_diff)
    if context.refresh and not prompt.fits(text, executor):
        # The input itself has to fit, but what has changed in it can be done without.
        refresh = structs.replace(context.refresh, diff=None)
        text = prompt.for_work(structs.replace(context, refresh=refresh), executor, earlier_diff)
    prompt.check_length(text, executor)
    takes_status = prompt.takes_status_from_reply(context)
    return Brief(text, ReplyTerms(slot=slot, may_be_status=takes_status))


def for_review(context: RunContext, executor: Executor, diff: str) -> Brief:
    """Raises UnfitInput."""
    text = prompt.for_review(context, executor, diff)
    prompt.check_length(text, executor)
    return Brief(text)


def _slot(context: RunContext, executor: Executor, data: bytes | None) -> Slot | None:
    if context.reply_use not in INTO_THE_INPUT:
        return None
    if data is None:
        if executor.kind != API:
            return None  # a command may edit files by itself
        raise NoPlaceForReply("its reply would go into its input, and this job has no note")
    if context.reply_use == "body":
        return slot_for_body(context.job.path, data)
    return _slot_for_marker(context, data)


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
        remedy = "a tick runs each marker that is typed into a note"
        raise NoPlaceForReply(f"its reply takes a marker's place, and this job has none; {remedy}")
    return Slot(path=job.path, data=data, marker=own[0])
