"""Finds text that a merge has doubled or brought back, because a side had moved it.

To a diff, a move is a deletion and an insertion. If the other side has deleted the same text, or
has moved it elsewhere, the two agree on the deletion and every insertion is kept.

Moved text may have been edited too, so it is not searched for. Its words are counted instead: the
result then has them more often than the two sides account for.
"""

from collections import Counter

from reconcile.changes.overlap import Overlap
from reconcile.changes.words import split_words
from reconcile.model.text import one_line


def check_moves(taken: list[str], *, base: str, vault: str, run: str, merged: str) -> None:
    """Raises Overlap if a line of what both sides have `taken` from its place is back."""
    lines = [line for text in taken for line in text.split("\n") if line.strip()]
    if not lines:
        return
    in_base = Counter(split_words(base))
    in_vault = Counter(split_words(vault))
    in_run = Counter(split_words(run))
    left_by_both = in_base & in_vault & in_run
    accounted_for = left_by_both + (in_vault - in_base) + (in_run - in_base)
    surplus = Counter(split_words(merged)) - accounted_for

    for line in lines:
        words = [word for word in split_words(line) if word in in_base and not word.isspace()]
        # A rare word says more about which line this is than a common one.
        weight = sum(1 / in_base[word] for word in words)
        weight_back = sum(1 / in_base[word] for word in words if word in surplus)
        if weight_back > weight / 2:
            raise Overlap(f'one moved "{one_line(line, 60)}", and the other moved or deleted it')
