"""The three-way merge of plain text: by line, and then by word.

`base` is the text that the run started from, `vault` is what a person has made of it since, and
`run` is what the run has made of it.

1. The three are cut into tokens, at first lines. Each side is compared with the base, which gives
   its edits: "these tokens of the base become those".
2. The edits of both sides are grouped into clusters that touch the same tokens. The base between
   two clusters is kept as it is.
3. Each cluster is a smaller merge of the same kind. Mostly only one side has an edit in it, and
   wins. If both have, it is cut into words and merged again. That matters in notes, where a whole
   paragraph is one line.
4. If both sides changed the same word, there is nothing finer to try, and the merge fails.

Unlike git's merge, this one accepts edits on neighbouring lines, and keeps both of two insertions
at one place: a person and an agent who both append to a note do not disagree. The price is that
merging the same change twice can insert it twice, so a result is stored and never worked out again.
"""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from enum import IntEnum

from msgspec import Struct

from reconcile.model.text import one_line
from reconcile.vault.note import split_lines

Splitter = Callable[[str], list[str]]  # cuts a text into tokens that add up to it again

# A word, or any one other character.
_WORD = re.compile(r"\w+|\s|[^\w\s]")

_COARSE_TO_FINE: tuple[Splitter, ...] = (split_lines, _WORD.findall)

# difflib is quadratic. Past this many pairs of tokens it may pass over the most common ones, which
# gives edits that are still right but larger than they need be.
_MOST_PAIRS_COMPARED_EXACTLY = 4_000_000


class Overlap(Exception):
    """The run's change cannot be joined with the vault's. The message says why, for people."""


class _Side(IntEnum):
    VAULT = 0
    RUN = 1


class _Edit(Struct, frozen=True):
    """One side has put `tokens` in place of the base's tokens from `start` up to `end`."""

    start: int
    end: int
    side: _Side
    tokens: Sequence[str]

    def inserts_at(self, position: int) -> bool:
        return self.start == self.end == position


class _Cluster(Struct):
    """Edits that must be decided together, and the tokens of the base that they cover."""

    start: int
    end: int
    edits: list[_Edit]

    def touches(self, edit: _Edit) -> bool:
        """Whether an edit that comes next in order belongs here too."""
        if edit.start < self.end:
            return True
        # Two insertions at one place cover no token, but may be the same text.
        return edit.inserts_at(edit.start) and self.edits[-1].inserts_at(edit.start)

    def add(self, edit: _Edit) -> None:
        self.edits.append(edit)
        self.end = max(self.end, edit.end)

    def text_of(self, side: _Side, base: Sequence[str]) -> str:
        """The covered part of the base, as one side has it."""
        pieces: list[str] = []
        position = self.start
        for edit in self.edits:
            if edit.side is side:
                pieces += base[position : edit.start]
                pieces += edit.tokens
                position = edit.end
        pieces += base[position : self.end]
        return "".join(pieces)


def merge_text(base: str, vault: str, run: str) -> str:
    """The base with the changes of both sides. All have LF line ends. Raises Overlap."""
    # To append to a last line that has no line end is to change that line. With the line end
    # there from the start, it is an insertion like any other.
    merged = _merge(
        base=_with_last_line_end(base),
        vault=_with_last_line_end(vault),
        run=_with_last_line_end(run),
        splitters=_COARSE_TO_FINE,
    )
    if vault.endswith("\n") or run.endswith("\n"):
        return merged
    return merged.removesuffix("\n")


def _with_last_line_end(text: str) -> str:
    if not text or text.endswith("\n"):
        return text
    return text + "\n"


def _merge(*, base: str, vault: str, run: str, splitters: Sequence[Splitter]) -> str:
    if run in (base, vault):
        return vault
    if vault == base:
        return run
    if not base:
        return _both_insertions(vault=vault, run=run)
    if not splitters:
        raise Overlap(f'both changed "{one_line(base, 60)}"')

    split, *finer_splitters = splitters
    tokens = split(base)
    edits = _edits(tokens, split(vault), _Side.VAULT) + _edits(tokens, split(run), _Side.RUN)

    pieces: list[str] = []
    position = 0
    for cluster in _clusters(edits):
        pieces += tokens[position : cluster.start]
        merged = _merge(
            base="".join(tokens[cluster.start : cluster.end]),
            vault=cluster.text_of(_Side.VAULT, tokens),
            run=cluster.text_of(_Side.RUN, tokens),
            splitters=finer_splitters,
        )
        pieces.append(merged)
        position = cluster.end
    pieces += tokens[position:]
    return "".join(pieces)


def _both_insertions(*, vault: str, run: str) -> str:
    """Two different texts inserted at one place, the vault's first."""
    if vault.endswith("\n") and run.startswith(vault):
        # The run wrote the very lines that the vault has gained, and more.
        return run
    return vault + run


def _edits(base: Sequence[str], changed: Sequence[str], side: _Side) -> list[_Edit]:
    """What turns the base into one side's tokens."""
    # Most of a long note is the same at both ends, and difflib would be slow to find that out.
    head = _common_length(base, changed)
    tail = _common_length(base[head:][::-1], changed[head:][::-1])
    old = base[head : len(base) - tail]
    new = changed[head : len(changed) - tail]

    is_large = len(old) * len(new) > _MOST_PAIRS_COMPARED_EXACTLY
    matcher = SequenceMatcher(None, old, new, autojunk=is_large)
    edits = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation != "equal":
            tokens = new[new_start:new_end]
            edits.append(
                _Edit(start=head + old_start, end=head + old_end, side=side, tokens=tokens)
            )
    return edits


def _common_length(first: Sequence[str], second: Sequence[str]) -> int:
    """With how many equal tokens the two begin."""
    shorter = min(len(first), len(second))
    for index in range(shorter):
        if first[index] != second[index]:
            return index
    return shorter


def _clusters(edits: list[_Edit]) -> list[_Cluster]:
    """The edits in groups, in the order of the text."""
    clusters: list[_Cluster] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end, edit.side)):
        if clusters and clusters[-1].touches(edit):
            clusters[-1].add(edit)
        else:
            clusters.append(_Cluster(start=edit.start, end=edit.end, edits=[edit]))
    return clusters
