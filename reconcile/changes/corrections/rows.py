"""Lays the three versions of a text side by side, a line to a row.

The node's version and the vault's come first, which shows the corrections. A line of the run's may
then stem from either: an agent edits the vault's text, while a script writes its own afresh.
"""

from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import Literal

from msgspec import Struct, structs

from reconcile.changes.corrections.lines import (
    LEAST_LIKENESS,
    Effort,
    Line,
    Pair,
    Pairing,
    likeness,
)
from reconcile.changes.corrections.moves import moved_texts


class Row(Struct, frozen=True, gc=False):
    """One line, as each version has it. None if a version lacks it."""

    node: Line | None = None
    vault: Line | None = None
    run: Line | None = None

    @property
    def is_corrected(self) -> bool:
        """Whether the line was added, deleted or edited in the vault."""
        return text_of(self.node) != text_of(self.vault)

    @property
    def is_in_both(self) -> bool:
        """Whether it is the node's line, and is still in the vault in some form."""
        return self.node is not None and self.vault is not None

    @property
    def only_side(self) -> Literal["", "node", "vault"]:
        """Which version alone has it: the node's if it was deleted, the vault's if it was added."""
        if self.is_in_both:
            return ""
        return "node" if self.node else "vault"

    @property
    def has_words(self) -> bool:
        """Whether it is more than signs, such as those of a fence."""
        return any(_has_words(line) for line in (self.node, self.vault) if line)

    def likeness_to(self, line: Line) -> float:
        """That of the closer of its two earlier versions. Above 1 for the very text."""
        texts = {each.text for each in (self.node, self.vault) if each}
        if line.text in texts:
            return 2.0
        return max(likeness(text, line.text) for text in texts)


def text_of(line: Line | None) -> str:
    """Empty for no line."""
    return line.text if line else ""


def side_by_side(*, node: Sequence[Line], vault: Sequence[Line]) -> list[Row]:
    """The rows of those two versions."""
    pairing = Pairing(left=len(node), right=len(vault))
    pairing.pair_equal(node, vault)
    # A moved line is neither the rewording of another nor its replacement.
    moved = moved_texts(node=node, vault=vault)

    def score(left: int, right: int) -> float:
        texts = (node[left].text, vault[right].text)
        return likeness(*texts) if moved.isdisjoint(texts) else 0.0

    pairing.pair_alike(score, Effort())
    # A line of the same kind in the place of another has replaced it, whatever its words.
    replacements: list[Pair] = []
    for deleted, added in pairing.gaps():
        gone = [place for place in deleted if node[place].text not in moved]
        come = [place for place in added if vault[place].text not in moved]
        in_place = zip(gone, come, strict=False)
        replacements += takewhile(lambda pair: node[pair[0]].kind == vault[pair[1]].kind, in_place)
    pairing.add(replacements)

    rows = []
    for deleted, added in pairing.gaps():
        rows += [Row(node=node[place]) for place in deleted]
        rows += [Row(vault=vault[place]) for place in added]
        if deleted.stop < len(node):
            rows.append(Row(node=node[deleted.stop], vault=vault[added.stop]))
    return rows


def with_run(rows: Sequence[Row], run: Sequence[Line], *, may_reword_deleted: bool) -> list[Row]:
    """The rows with the run's lines in them, in the order of the merged text.

    Without `may_reword_deleted`, a line that is only like a deleted one is another line.
    """
    return _RunPlacing(rows, run, may_reword_deleted).placed()


class _RunPlacing:
    def __init__(self, rows: Sequence[Row], run: Sequence[Line], may_reword_deleted: bool) -> None:
        self._rows = rows
        self._run = run
        self._may_reword_deleted = may_reword_deleted
        self._effort = Effort()
        self._not_in_run = self._signs_of_lacking_passages()

    def placed(self) -> list[Row]:
        rows = [Row() if at in self._not_in_run else row for at, row in enumerate(self._rows)]
        in_vault = [row.vault for row in rows]
        in_node = [row.node for row in rows]
        attempts = [self._paired(in_vault, in_node)]
        if self._has_moved_lines:
            # Then it matters which of the two versions the run has started from.
            attempts.append(self._paired(in_node, in_vault))
        pairing = max(attempts, key=lambda attempt: len(attempt.pairs))

        moved = self._moved(pairing)
        self._pair_rewritten(pairing, moved)
        return self._in_order(pairing, moved)

    def _signs_of_lacking_passages(self) -> set[int]:
        """The rows without words in each added or deleted passage of which the run has nothing.

        A fence or a table's rule that the run has in that place belongs to a block of its own.
        """
        signs: set[int] = set()
        numbers = range(len(self._rows))
        for side, group in groupby(numbers, key=lambda number: self._rows[number].only_side):
            passage = list(group)
            worded = [self._rows[number] for number in passage if self._rows[number].has_words]
            if side and 0 < len(worded) < len(passage) and not self._may_have_any(worded):
                signs.update(number for number in passage if not self._rows[number].has_words)
        return signs

    def _may_have_any(self, rows: Sequence[Row]) -> bool:
        if not self._effort.allows(len(rows) * len(self._run)):
            return True
        return any(row.likeness_to(line) > LEAST_LIKENESS for row in rows for line in self._run)

    @property
    def _has_moved_lines(self) -> bool:
        """Whether a person has taken a line from one place, and put it in at another."""
        corrected = [row for row in self._rows if row.is_corrected]
        taken_out = {row.node.text for row in corrected if row.node}
        return any(row.vault and row.vault.text in taken_out for row in corrected)

    def _paired(self, *versions: Sequence[Line | None]) -> Pairing:
        pairing = Pairing(left=len(self._rows), right=len(self._run))
        for version in versions:
            pairing.pair_equal(version, self._run)
        pairing.pair_alike(self._score_in_place, self._effort)
        return pairing

    def _score_in_place(self, row_number: int, line_number: int) -> float:
        if row_number in self._not_in_run:
            return 0.0
        row = self._rows[row_number]
        line = self._run[line_number]
        if row.is_in_both:
            return row.likeness_to(line)
        return self._score_if_unmistakable(row, line)

    def _score_if_unmistakable(self, row: Row, line: Line) -> float:
        """In a list of lines that are all alike, one more of the kind is none of them reworded."""
        score = row.likeness_to(line)
        if score > 1:
            return score
        if score <= LEAST_LIKENESS or (row.vault is None and not self._may_reword_deleted):
            return 0.0
        if not self._effort.allows(len(self._rows)):
            return 0.0
        # A line that a person has moved has two rows.
        own_texts = {text_of(row.node), text_of(row.vault)}
        others = (each for each in self._rows if text_of(each.vault or each.node) not in own_texts)
        return 0.0 if any(other.likeness_to(line) >= score for other in others) else score

    def _moved(self, pairing: Pairing) -> dict[int, int]:
        """By the run's line: the corrected row that it has brought from elsewhere in the text."""
        gaps = pairing.gaps()
        rows = [number for gap, _ in gaps for number in gap if self._rows[number].is_corrected]
        # A rule or a fence elsewhere is another one.
        lines = [number for _, gap in gaps for number in gap if _has_words(self._run[number])]
        if not self._effort.allows(len(rows) * len(lines)):
            return {}

        scores = {
            (row, line): self._score_if_unmistakable(self._rows[row], self._run[line])
            for row in rows
            for line in lines
        }
        moved: dict[int, int] = {}
        rows_left = set(rows)
        for row, line in sorted(filter(scores.get, scores), key=scores.__getitem__, reverse=True):
            if row in rows_left and line not in moved:
                moved[line] = row
                rows_left.remove(row)
        return moved

    def _pair_rewritten(self, pairing: Pairing, moved: dict[int, int]) -> None:
        """If as many lines have come as have gone, each stands for the one in its place."""
        taken = set(moved.values())
        pairs: list[Pair] = []
        for row_gap, line_gap in pairing.gaps():
            rows = [row for row in row_gap if self._rows[row].is_in_both and row not in taken]
            lines = [line for line in line_gap if line not in moved]
            if len(rows) == len(lines):
                pairs += zip(rows, lines, strict=True)
        pairing.add(pairs)

    def _in_order(self, pairing: Pairing, moved: dict[int, int]) -> list[Row]:
        taken = set(moved.values())
        placed = []
        for row_gap, line_gap in pairing.gaps():
            old = [self._rows[row] for row in row_gap if row not in taken]
            new = [self._row_with(moved.get(line), line) for line in line_gap]
            place = _place_of_new(old=old, new=new)
            placed += [*old[:place], *new, *old[place:]]
            if row_gap.stop < len(self._rows):
                placed.append(self._row_with(row_gap.stop, line_gap.stop))
        return placed

    def _row_with(self, row_number: int | None, line_number: int) -> Row:
        row = Row() if row_number is None else self._rows[row_number]
        return structs.replace(row, run=self._run[line_number])


def _has_words(line: Line) -> bool:
    return any(map(str.isalnum, line.text))


def _place_of_new(*, old: list[Row], new: list[Row]) -> int:
    """Where the run's new lines go among the rows that it lacks."""
    goes_on_from_above = bool(new) and new[0].run is not None and not new[0].run.gap
    for place, row in enumerate(old):
        if row.is_in_both:
            return place  # they replace this one
        if goes_on_from_above and row.vault and row.vault.gap:
            return place  # one more item of a list belongs above a person's next paragraph
    return len(old)
