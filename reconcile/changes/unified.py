"""Differences between lines, in the unified format. That of `difflib` takes quadratic time."""

from reconcile.changes.diff import Difference, Tokens, changed_part, differences
from reconcile.changes.text_edits import MOST_LINES

_CONTEXT = 3


def unified_diff(old: Tokens, new: Tokens) -> list[str]:
    """The lines of the hunks. Changes that span more than MOST_LINES are shown as one."""
    part = changed_part(old, new)
    found = [part] if part.length > MOST_LINES else differences(old, new)

    hunks: list[list[Difference]] = []
    for difference in found:
        if hunks and difference.old_start - hunks[-1][-1].old_end <= 2 * _CONTEXT:
            hunks[-1].append(difference)
        else:
            hunks.append([difference])
    return [line for hunk in hunks for line in _lines_of(hunk, old, new)]


def _lines_of(hunk: list[Difference], old: Tokens, new: Tokens) -> list[str]:
    first = hunk[0]
    last = hunk[-1]
    above = min(_CONTEXT, first.old_start)
    below = min(_CONTEXT, len(old) - last.old_end)
    old_range = _range(first.old_start - above, last.old_end + below)
    new_range = _range(first.new_start - above, last.new_end + below)

    lines = [f"@@ -{old_range} +{new_range} @@"]
    position = first.old_start - above
    for old_start, old_end, new_start, new_end in hunk:
        lines += [f" {line}" for line in old[position:old_start]]
        lines += [f"-{line}" for line in old[old_start:old_end]]
        lines += [f"+{line}" for line in new[new_start:new_end]]
        position = old_end
    lines += [f" {line}" for line in old[position : position + below]]
    return lines


def _range(start: int, end: int) -> str:
    """The format counts from 1, omits a length of 1, and names the line above an empty range."""
    length = end - start
    if length == 1:
        return str(end)
    return f"{start + 1 if length else start},{length}"
