"""What one side has done to a text: its edits by line, and those edits again by word."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate

from msgspec import Struct

from reconcile.changes.diff import Difference, Tokens, changed_part, differences
from reconcile.changes.overlap import Overlap
from reconcile.changes.words import is_space, split_words

MOST_LINES = 100_000  # from a side's first change to its last
MOST_WORDS = 600_000  # and signs, old and new, that one merge compares


class Side(IntEnum):
    """Who has made an edit."""

    VAULT = 0
    RUN = 1


class Edit(Struct, frozen=True, gc=False):
    """One side has put `text` in place of the base's characters from `start` up to `end`."""

    start: int
    end: int
    side: Side
    text: str

    @property
    def is_insertion(self) -> bool:
        """Whether it takes nothing away."""
        return self.start == self.end


class WordLimit:
    """Counts the words that one merge compares, which are what takes its time."""

    def __init__(self) -> None:
        self._words = 0

    def count(self, old: Tokens, new: Tokens) -> None:
        """Raises Overlap if these two take the merge past MOST_WORDS."""
        part = changed_part(old, new)
        for tokens in (old[part.old_start : part.old_end], new[part.new_start : part.new_end]):
            self._words += len(tokens) - tokens.count(" ")
        if self._words > MOST_WORDS:
            raise Overlap(f"both changed the same lines, with over {MOST_WORDS:,} words to compare")


def line_edits(base: Tokens, changed: Tokens, side: Side) -> list[Edit]:
    """What turns the base's lines into one side's. Raises Overlap past MOST_LINES."""
    if changed_part(base, changed).length > MOST_LINES:
        raise Overlap(f"both changed it, and the changes span more than {MOST_LINES:,} lines")
    # If every paragraph is edited and one is added, blank lines would pair the wrong paragraphs.
    found = differences(base, changed, is_filler=str.isspace)
    return _as_edits(base, changed, found, side, offset=0)


def word_edits(base: str, edit: Edit, limit: WordLimit) -> list[Edit]:
    """An edit of whole lines, as the smaller edits of words that it consists of."""
    if edit.is_insertion or not edit.text:
        return [edit]
    old = split_words(base[edit.start : edit.end])
    new = split_words(edit.text)
    limit.count(old, new)

    found: list[Difference] = []
    for difference in _without_chance_matches(old, differences(old, new, is_filler=is_space)):
        found += _word_for_word(old, new, difference)

    edits: list[Edit] = []
    for word_edit in _as_edits(old, new, found, edit.side, offset=edit.start):
        edits += _new_lines_apart(base, word_edit)
    return edits


def _as_edits(
    old: Tokens, new: Tokens, found: list[Difference], side: Side, offset: int
) -> list[Edit]:
    starts = list(accumulate(map(len, old), initial=offset))
    return [
        Edit(starts[old_start], starts[old_end], side, "".join(new[new_start:new_end]))
        for old_start, old_end, new_start, new_end in found
    ]


def _without_chance_matches(old: Tokens, found: list[Difference]) -> list[Difference]:
    """Join the differences of a rewritten passage, which has a "the" in common with any other.

    Else the other side's word would be put beside that "the", into a sentence it was not meant for.
    """
    joined: list[Difference] = []
    for difference in found:
        if joined and _is_chance_match(old, before=joined[-1], after=difference):
            joined[-1] = joined[-1]._replace(old_end=difference.old_end, new_end=difference.new_end)
        else:
            joined.append(difference)
    return joined


def _is_chance_match(old: Tokens, *, before: Difference, after: Difference) -> bool:
    """Whether what stays between two differences is shorter than what either takes away."""
    kept = old[before.old_end : after.old_start]
    taken = min(before.old_end - before.old_start, after.old_end - after.old_start)
    return len(kept) < taken and "\n" not in kept


def _word_for_word(old: Tokens, new: Tokens, difference: Difference) -> Iterator[Difference]:
    """A difference for each word, if each has one in its place, as after a change to capitals."""
    old_start, old_end, new_start, new_end = difference
    old_spaces = [token.isspace() for token in old[old_start:old_end]]
    new_spaces = [token.isspace() for token in new[new_start:new_end]]
    if old_spaces != new_spaces or not any(old_spaces):
        yield difference
        return
    for in_old, in_new in zip(range(old_start, old_end), range(new_start, new_end), strict=True):
        if old[in_old] != new[in_new]:
            yield Difference(in_old, in_old + 1, in_new, in_new + 1)


def _new_lines_apart(base: str, edit: Edit) -> list[Edit]:
    """An insertion at the end of a line, as what it adds to that line and the lines it adds."""
    if not edit.is_insertion or "\n" not in edit.text or not base.startswith("\n", edit.end):
        return [edit]
    rest_of_line, _, lines = edit.text.partition("\n")
    below = Edit(edit.end + 1, edit.end + 1, edit.side, lines + "\n")
    if not rest_of_line:
        return [below]
    return [Edit(edit.start, edit.end, edit.side, rest_of_line), below]
