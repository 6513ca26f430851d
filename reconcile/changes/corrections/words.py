"""The corrections within one line, which the run has changed too."""

import contextlib
from collections import Counter

from reconcile.changes.corrections.lines import words_of
from reconcile.changes.overlap import Overlap
from reconcile.changes.text_edits import Edit, Side, WordLimit, word_edits
from reconcile.changes.text_merge import merge_text
from reconcile.changes.words import split_words


def merge_line(*, node: str, vault: str, run: str) -> tuple[str, str]:
    """The line in the merged text, and in the node's version. Raises Overlap."""
    if _stems_from_vault(node=node, vault=vault, run=run):
        # With the node's as the base, a correction beside the run's change would be made twice.
        version = merge_text(vault, node, run)
        merged = merge_text(node, vault, version)
        has_kept_them_all = _distance(merged, run) == 0
        return run if has_kept_them_all else merged, version

    if _add_different_words(node=node, vault=vault, run=run):
        raise Overlap
    merged = merge_text(node, vault, run)
    with contextlib.suppress(Overlap):
        return merged, merge_text(vault, node, merged)
    # The corrections cannot be taken out again, so the run's words count among them.
    return merged, node


def holds_a_correction(*, node: str, vault: str, run: str) -> bool:
    """Whether the run's line has taken over some of what the person did to it."""
    if not vault or not run:
        return False
    has_added_word = bool((words_of(vault) - words_of(node)) & words_of(run))
    return has_added_word or _stems_from_vault(node=node, vault=vault, run=run)


def _stems_from_vault(*, node: str, vault: str, run: str) -> bool:
    return _distance(vault, run) < _distance(node, run)


def _distance(first: str, second: str) -> int:
    """How many words and signs only one of the two has."""
    tokens = Counter(split_words(first))
    tokens.subtract(split_words(second))
    return sum(abs(count) for token, count in tokens.items() if not token.isspace())


def _add_different_words(*, node: str, vault: str, run: str) -> bool:
    """Whether both do so at one place. The run may have reworded the person's, so not both stay."""
    by_run = _additions(node, run)
    return any(
        words not in edit.text and _touches(node, edit, place)
        for place, words in _insertions(node, vault).items()
        for edit in by_run
    )


def _touches(base: str, edit: Edit, place: int) -> bool:
    between = base[edit.end : place] + base[place : edit.start]
    return not between.strip()


def _additions(base: str, changed: str) -> list[Edit]:
    """The insertions, and the edits that put more words in the place of fewer."""
    return [
        edit
        for edit in _edits(base, changed)
        if edit.is_insertion or len(edit.text.split()) > len(base[edit.start : edit.end].split())
    ]


def _insertions(base: str, changed: str) -> dict[int, str]:
    return {edit.start: edit.text.strip() for edit in _edits(base, changed) if edit.is_insertion}


def _edits(base: str, changed: str) -> list[Edit]:
    return word_edits(base, Edit(0, len(base), Side.RUN, changed), WordLimit())
