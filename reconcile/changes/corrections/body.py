"""The corrections in plain text: by line, and then by word."""

from reconcile.changes.corrections import lines, moves
from reconcile.changes.corrections.lines import LEAST_LIKENESS, Line, likeness
from reconcile.changes.corrections.outcome import Correction, Outcome, Terms
from reconcile.changes.corrections.rows import Row, side_by_side, text_of, with_run
from reconcile.changes.corrections.words import holds_a_correction, merge_line
from reconcile.changes.overlap import Overlap


def corrections_in_body(*, node: str, vault: str) -> list[Correction]:
    """The lines that differ."""
    node_lines, _ = lines.split(node)
    vault_lines, _ = lines.split(vault)
    rows = side_by_side(node=node_lines, vault=vault_lines)
    return [found for row in rows if row.is_corrected for found in _corrections_in(row)]


def merge_body(*, node: str, vault: str, run: str, terms: Terms) -> Outcome:
    """All three have LF line ends."""
    if vault == node:
        return Outcome(merged=run, version=run)
    if run in (node, vault):
        return Outcome(merged=vault, version=node)

    node_lines, node_tail = lines.split(node)
    vault_lines, vault_tail = lines.split(vault)
    run_lines, run_tail = lines.split(run)
    # With the run's words in all three versions, nothing but its place is left of a moved line.
    new_words = moves.rewordings(node=node_lines, vault=vault_lines, run=run_lines)
    rows = side_by_side(
        node=moves.reworded(node_lines, new_words), vault=moves.reworded(vault_lines, new_words)
    )

    merged = []
    version = []
    contested = []
    for row in with_run(rows, run_lines, may_reword_deleted=terms.may_reword_deleted):
        try:
            merged_text, version_text = _decide(row)
        except Overlap:
            contested.append(_contested_in(row))
            merged_text = text_of(row.vault)
            version_text = _version_after_overlap(row, terms)
        if merged_text:
            merged.append(Line(merged_text, _gap(row, corrected=row.vault)))
        if version_text:
            version.append(Line(version_text, _gap(row, corrected=row.node)))

    keeps_tail = bool(vault_lines) and (vault_tail != node_tail or not run_lines)
    return Outcome(
        merged=lines.join(merged, vault_tail if keeps_tail else run_tail),
        version=lines.join(version, node_tail if keeps_tail else run_tail),
        contested=tuple(contested),
    )


def _corrections_in(row: Row) -> list[Correction]:
    """A line in the place of an unrelated one is a deletion and an addition."""
    text = text_of(row.vault)
    was = text_of(row.node)
    if text and was and likeness(text, was) < LEAST_LIKENESS:
        return [Correction(text="", was=was), Correction(text=text, was="")]
    return [Correction(text=text, was=was)]


def _contested_in(row: Row) -> Correction:
    """Of two, the one that the run's line is more like. In doubt, the line that is to stay."""
    run = text_of(row.run)
    added_first = reversed(_corrections_in(row))
    return max(added_first, key=lambda each: likeness(each.text or each.was, run))


def _decide(row: Row) -> tuple[str, str]:
    """The line in the merged text, and in the node's version. Raises Overlap."""
    node = text_of(row.node)
    vault = text_of(row.vault)
    run = text_of(row.run)
    if vault == node:
        return run, run
    if run in (node, vault):
        return vault, node
    if not (node and vault and run):
        raise Overlap
    return merge_line(node=node, vault=vault, run=run)


def _version_after_overlap(row: Row, terms: Terms) -> str:
    """With the run's words as the base, to say them once more is no overlap.

    But what the base has, a later run may change. So nothing of the person's must get into it.
    """
    node = text_of(row.node)
    run = text_of(row.run)
    if terms.is_undo or holds_a_correction(node=node, vault=text_of(row.vault), run=run):
        return node
    return run


def _gap(row: Row, *, corrected: Line | None) -> str:
    """The blank lines above: the run's, unless a person has changed them or the run has none."""
    is_persons = row.vault is not None and (row.node is None or row.node.gap != row.vault.gap)
    line = (corrected or row.run) if is_persons else (row.run or corrected)
    return line.gap if line else ""
