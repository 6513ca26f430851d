"""The three-way merge of plain text: by line, and then by word.

`base` is the text that the run started from, `vault` is what a person has made of it since, and
`run` is what the run has made of it.

1. Each side is compared with the base, which gives its edits: "these lines become those".
2. The edits of both sides are grouped into clusters that touch the same text. The base between
   two clusters is kept as it is.
3. Mostly only one side has an edit in a cluster, and wins. If both have, their edits are cut down
   to words and grouped again. That matters in notes, where a whole paragraph is one line.
4. If both sides changed the same word, there is nothing finer to try, and the merge fails. It also
   fails if edits that are sound apart would together make something that neither side wrote.

Unlike git's merge, this one accepts edits on neighbouring lines, and keeps both of two insertions
at one place: a person and an agent who both append to a note do not disagree. The price is that
merging the same change twice can insert it twice, so a result is stored and never worked out again.

The work grows in step with the text, and is limited by its size and not by the clock. So the same
three texts give the same answer on any machine.
"""

from collections.abc import Callable
from itertools import accumulate, pairwise

from msgspec import Struct

from reconcile.changes.moved_text import check_moves
from reconcile.changes.overlap import Overlap
from reconcile.changes.text_edits import Edit, Side, WordLimit, line_edits, word_edits
from reconcile.changes.words import belong_together, split_words
from reconcile.model.text import one_line
from reconcile.vault.note import split_lines

LONGEST_TEXT = 500_000  # in lines, if both sides changed it
MOST_CHARACTERS = 2_000_000  # of a text in which both sides changed the same line


class _Cluster(Struct, gc=False):
    """Edits that must be decided together, and the part of the base that they cover."""

    start: int
    end: int
    edits: list[Edit]

    @property
    def is_shared(self) -> bool:
        return any(edit.side is not self.edits[0].side for edit in self.edits)

    def touches(self, edit: Edit) -> bool:
        """Whether an edit that comes next in order belongs here too."""
        if edit.start < self.end:
            return True
        # Two insertions at one place cover nothing, but may be the same text.
        return edit.start == self.end and edit.is_insertion and self.edits[-1].is_insertion

    def add(self, edit: Edit) -> None:
        self.edits.append(edit)
        self.end = max(self.end, edit.end)

    def text_of(self, side: Side, base: str) -> str:
        """The covered part of the base, as one side has it."""
        pieces = []
        position = self.start
        for edit in self.edits:
            if edit.side is side:
                pieces.append(base[position : edit.start])
                pieces.append(edit.text)
                position = edit.end
        pieces.append(base[position : self.end])
        return "".join(pieces)


# Gives the pieces of text that a cluster comes to if the sides disagree on it.
_Settle = Callable[[_Cluster], list[str]]


def merge_text(base: str, vault: str, run: str) -> str:
    """The base with the changes of both sides. All have LF line ends. Raises Overlap."""
    # To append to a last line that has no line end is to change that line. With the line end
    # there from the start, it is an insertion like any other.
    merged = _Merge(
        base=_with_last_line_end(base),
        vault=_with_last_line_end(vault),
        run=_with_last_line_end(run),
    ).result()
    if vault.endswith("\n") or run.endswith("\n"):
        return merged
    return merged.removesuffix("\n")


def _with_last_line_end(text: str) -> str:
    if not text or text.endswith("\n"):
        return text
    return text + "\n"


class _Merge:
    def __init__(self, *, base: str, vault: str, run: str) -> None:
        self._base = base
        self._vault = vault
        self._run = run
        self._taken_by_both: list[str] = []
        self._word_limit = WordLimit()

    def result(self) -> str:
        if self._run in (self._base, self._vault):
            return self._vault
        if self._vault == self._base:
            return self._run

        if any(text.count("\n") > LONGEST_TEXT for text in (self._base, self._vault, self._run)):
            raise Overlap(f"both changed it, and it has more than {LONGEST_TEXT:,} lines")

        lines = split_lines(self._base)
        edits = line_edits(lines, split_lines(self._vault), Side.VAULT)
        edits += line_edits(lines, split_lines(self._run), Side.RUN)
        clusters = _clusters(_without_echoes(edits))
        self._check_size(clusters)

        merged = "".join(self._pieces(range(len(self._base)), clusters, self._by_word))
        check_moves(
            self._taken_by_both, base=self._base, vault=self._vault, run=self._run, merged=merged
        )
        return merged

    def _check_size(self, clusters: list[_Cluster]) -> None:
        if max(len(self._base), len(self._vault), len(self._run)) <= MOST_CHARACTERS:
            return
        if any(cluster.is_shared and cluster.start < cluster.end for cluster in clusters):
            raise Overlap(f"both changed the same lines of over {MOST_CHARACTERS:,} characters")

    def _pieces(self, part: range, clusters: list[_Cluster], if_disputed: _Settle) -> list[str]:
        """A part of the base, with what each of its clusters comes to."""
        pieces = []
        position = part.start
        for cluster in clusters:
            pieces.append(self._base[position : cluster.start])
            pieces += self._decide(cluster, if_disputed)
            position = cluster.end
        pieces.append(self._base[position : part.stop])
        return pieces

    def _decide(self, cluster: _Cluster, if_disputed: _Settle) -> list[str]:
        base = self._base[cluster.start : cluster.end]
        vault = cluster.text_of(Side.VAULT, self._base)
        run = cluster.text_of(Side.RUN, self._base)
        if run == base:
            return [vault]
        if vault == base:
            return [run]
        if vault == run:
            # Each may also have put this text somewhere else.
            self._taken_by_both.append(base)
            return [vault]
        if not base:
            starts_line = _starts_line(self._base, cluster.start)
            return _both_insertions(vault=vault, run=run, starts_line=starts_line)
        return if_disputed(cluster)

    def _by_word(self, lines: _Cluster) -> list[str]:
        edits = []
        for edit in lines.edits:
            edits += word_edits(self._base, edit, self._word_limit)
        clusters = _clusters(edits)
        _check_neighbours(self._base, clusters)
        pieces = self._pieces(range(lines.start, lines.end), clusters, self._give_up)
        _check_seams(pieces)
        return pieces

    def _give_up(self, words: _Cluster) -> list[str]:
        raise _both_changed(self._base[words.start : words.end])


def _in_order(edits: list[Edit]) -> list[Edit]:
    return sorted(edits, key=lambda edit: (edit.start, edit.end, edit.side))


def _without_echoes(edits: list[Edit]) -> list[Edit]:
    """Drop inserted lines that the other side has written there too, as part of a larger edit."""
    echoes = set()
    for first, second in pairwise(_in_order(edits)):
        if first.end != second.start or first.is_insertion == second.is_insertion:
            continue
        insertion, larger = (first, second) if first.is_insertion else (second, first)
        is_repeated = insertion.text.strip() and f"\n{insertion.text}" in f"\n{larger.text}"
        if is_repeated and insertion.side is not larger.side:
            echoes.add(insertion)
    return [edit for edit in edits if edit not in echoes]


def _clusters(edits: list[Edit]) -> list[_Cluster]:
    """The edits in groups, in the order of the text."""
    clusters: list[_Cluster] = []
    for edit in _in_order(edits):
        if clusters and clusters[-1].touches(edit):
            clusters[-1].add(edit)
        else:
            clusters.append(_Cluster(start=edit.start, end=edit.end, edits=[edit]))
    return clusters


def _both_insertions(*, vault: str, run: str, starts_line: bool) -> list[str]:
    """Two different texts inserted at one place, the vault's first."""
    for shorter, longer in ((vault, run), (run, vault)):
        if _extends(longer, shorter):
            return [longer]
    # What is added to a line stays on that line: new lines go above its start, or below the rest.
    if starts_line and "\n" in run and not vault.endswith("\n"):
        return [run, vault]
    if not starts_line and "\n" in vault and "\n" not in run:
        return [run, vault]
    return [vault, run]


def _extends(longer: str, shorter: str) -> bool:
    """Whether one insertion has the very lines or words of another, and more before or after."""
    if shorter.endswith("\n"):
        ends_with_it = longer.endswith(f"\n{shorter}") and not shorter.isspace()
        return longer.startswith(shorter) or ends_with_it
    words = shorter.strip(" ")
    if not words or "\n" in longer:
        return False
    more_words = longer.strip(" ")
    return more_words.startswith(f"{words} ") or more_words.endswith(f" {words}")


def _check_neighbours(base: str, clusters: list[_Cluster]) -> None:
    """Raises Overlap where two sides' edits share no word, and still cannot both be made."""
    edits = [edit for cluster in clusters if not cluster.is_shared for edit in cluster.edits]
    for first, second in pairwise(edits):
        if first.side is not second.side and _adds_to_a_lost_line(base, first, second):
            raise _both_changed(base[first.start : second.end])

    replacements = [edit for edit in edits if edit.text and not edit.is_insertion]
    for first, second in pairwise(replacements):
        if first.side is second.side:
            continue
        if belong_together(base, end=first.end, start=second.start):
            raise _both_changed(base[first.start : second.end])


def _adds_to_a_lost_line(base: str, first: Edit, second: Edit) -> bool:
    """Whether one edit adds to the start or the end of a line that the other takes away."""
    if first.end != second.start:
        return False
    if first.is_insertion and not first.text.endswith("\n"):
        return _starts_line(base, second.start) and "\n" in base[second.start : second.end]
    if second.is_insertion and not _starts_line(base, second.start):
        return base.startswith("\n", first.end) and "\n" in base[first.start : first.end]
    return False


def _check_seams(pieces: list[str]) -> None:
    """Raises Overlap if pieces run together into a new word, as two entries in one blank do."""
    text = "".join(pieces)
    word_ends = set(accumulate(map(len, split_words(text)), initial=0))
    for seam in accumulate(map(len, pieces)):
        if seam not in word_ends:
            around = one_line(text[max(0, seam - 20) : seam + 20])
            raise Overlap(f'the two changes would run together in "{around}"')


def _starts_line(text: str, position: int) -> bool:
    return position == 0 or text[position - 1] == "\n"


def _both_changed(text: str) -> Overlap:
    return Overlap(f'both changed "{one_line(text, 60)}"')
