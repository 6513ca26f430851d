"""What a run is told if its node has processed the input before."""

from collections.abc import Sequence

from reconcile.changes.corrections import Correction
from reconcile.model.text import one_line
from reconcile.run.context import RunContext
from reconcile.run.prompt_quotes import Quotes

# In characters. $RECONCILE_CONTEXT has the rest.
LONGEST_DIFF = 20_000
LONGEST_CORRECTIONS = 8000  # of one file
MOST_FILES = 10

LINES_TO_KEEP = (
    "The last run changed what a person has corrected, so none of its changes were applied. "
    "Do the work again, and leave these as the person has them."
)
_DONE_BEFORE = "This input has been processed before. Bring that work up to date."
_IN_PLACE = "Edit the files that it went into, and add nothing that they say already."
_CHANGED = "This is what has changed in the input since:"
_UNCHANGED = "The text of the input is the same as it was then."
_UNKNOWN = "What the input said then is not known."
_CUT = "The diff is cut here. The input itself has the rest."
_CORRECTED = "These have been corrected by others since. Leave them as they are."


def refresh_section(context: RunContext, quotes: Quotes) -> list[str]:
    """Its lines; none for a first run."""
    refresh = context.refresh
    if refresh is None:
        return []
    has_tools = not context.reply_use and not context.prints_output
    lines = [f"{_DONE_BEFORE} {_IN_PLACE}\n" if has_tools else f"{_DONE_BEFORE}\n"]
    lines += _changes(refresh.diff, quotes)
    for path, corrections in list(refresh.corrections.items())[:MOST_FILES]:
        listed = quotes.block("\n".join(lines_on(corrections)))
        lines.append(f"\n## {quotes.path(path)}\n\n{_CORRECTED}\n\n{listed}")
    return lines


def _changes(diff: str | None, quotes: Quotes) -> list[str]:
    if diff is None:
        return [_UNKNOWN]
    if not diff:
        return [_UNCHANGED]
    lines = [f"{_CHANGED}\n", quotes.block(diff[:LONGEST_DIFF])]
    if len(diff) > LONGEST_DIFF:
        lines.append(f"\n{_CUT}")
    return lines


def lines_on(corrections: Sequence[Correction]) -> list[str]:
    """What to do about each, as far as there is room."""
    lines = []
    room = LONGEST_CORRECTIONS
    for position, correction in enumerate(corrections):
        if room <= 0:
            lines.append(f"and {len(corrections) - position} more")
            break
        order = "Keep" if correction.text else "Leave out"
        text = one_line(correction.text or correction.was, LONGEST_CORRECTIONS)
        lines.append(f"{order}: {text}")
        room -= len(lines[-1])
    return lines
