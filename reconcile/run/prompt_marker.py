"""The prompt's section on the marker that a run is for, and where that stands in its note."""

from reconcile.run.context import RunContext
from reconcile.run.prompt_quotes import Quotes
from reconcile.vault import markers

LINES_AROUND_MARKER = 5
CHARACTERS_AROUND_MARKER = 4000


def marker_section(context: RunContext, quotes: Quotes) -> list[str]:
    """Its lines; none if the job has no marker."""
    marker = context.job.marker
    if not marker:
        return []
    lines = [f"Carry out this request, and no other in the note:\n\n{quotes.block(marker)}"]
    if split := _text_around_marker(context):
        before, after = split
        lines.append(f"\nIt stands here:\n\n{quotes.block(_excerpt(before, marker, after))}")
        if marker in before or marker in after:
            own_line = _excerpt(before, marker, after, lines_around=0)
            number = before.count("\n") + 1
            which = f"The note has this request more than once. Yours is in line {number}:"
            lines.append(f"\n{which}\n\n{quotes.block(own_line)}")
    if context.node.post_process_action and not context.reply_use:
        lines.append("\nLeave the marker as it is: it is removed when you have finished.")
    return lines


def _text_around_marker(context: RunContext) -> tuple[str, str] | None:
    """None if it has left its note, as when a finished task note is set back to QUEUED."""
    job = context.job
    text = context.note.text
    before, found, after = text.partition(job.marker)
    if not found:
        return None
    if job.marker_key:
        # Its text may stand in the note more than once, or also in a code block.
        pattern = context.node.trigger_content_pattern
        for marker in markers.find_known(text, pattern, job.path, context.known_markers):
            if marker.key == job.marker_key:
                before = text[: marker.start]
                after = text[marker.end :]
    return before, after


def _excerpt(before: str, marker: str, after: str, lines_around: int = LINES_AROUND_MARKER) -> str:
    # One more than the limit, since the marker's own line counts on both sides.
    lines_above = before[-CHARACTERS_AROUND_MARKER:].split("\n")[-lines_around - 1 :]
    lines_below = after[:CHARACTERS_AROUND_MARKER].split("\n")[: lines_around + 1]
    return "\n".join(lines_above) + marker + "\n".join(lines_below)
