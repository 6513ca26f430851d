"""Whether a run has edited a page of other inputs, or has put a note of its own in its place.

Two short notes from one template share most of their phrases, so this goes by the lines too.
"""

from reconcile.changes.corrections.lines import LEAST_LIKENESS, Effort, likeness, split, words_of
from reconcile.vault.likeness import is_another_note
from reconcile.vault.note import read_note

# An edit may change so many lines, or any number that is less than this share of the page.
MOST_LINES_CHANGED = 2
SHARE_CHANGED_BY_A_STRANGER = 0.25
# Nor does it leave this share without a line that is like them.
SHARE_LOST_TO_A_STRANGER = 0.5


def replaces_page(path: str, *, earlier: bytes, later: bytes) -> bool:
    """Whether too much of the earlier note is gone from the later."""
    if is_another_note(path, earlier=earlier, later=later):
        return True
    old = _statements(path, earlier)
    new = _statements(path, later)
    gone = old - new
    come = new - old
    if not Effort().allows(len(gone) * len(come)):
        return True

    # A line that has only gained words, such as one more citation, still says what it did.
    changed = [line for line in gone if not any(words_of(line) <= words_of(each) for each in come)]
    if len(changed) > MOST_LINES_CHANGED and len(changed) >= SHARE_CHANGED_BY_A_STRANGER * len(old):
        return True
    lost = [line for line in changed if not _is_reworded(line, come)]
    return bool(lost) and len(lost) >= SHARE_LOST_TO_A_STRANGER * len(old)


def _statements(path: str, data: bytes) -> set[str]:
    """The lines of the body that have words, less its headings."""
    lines, _ = split(read_note(path, data).body)
    return {line.text.strip() for line in lines if line.kind != "#" and words_of(line.text)}


def _is_reworded(line: str, new_lines: set[str]) -> bool:
    return any(likeness(line, each) > LEAST_LIKENESS for each in new_lines)
