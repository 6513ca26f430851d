"""Keeps the corrections in a text that a node with `refresh` writes again.

`merge.py` joins a run's changes with those that were made while it ran. Corrections are older: the
run has found them in its workspace, and may still leave them out, as a script does that writes its
output afresh. So there is another base:

    node    the node's version: the text as its runs would have it, had nobody else touched it
    vault   the file now. Where it differs from the node's version, it is corrected.
    run     the file as the run would leave it, with or without the corrections

The merge never fails. Where the run has changed what is corrected, that line or property is
*contested*, and stays as the vault has it.

It also gives the node's next version, which is not simply the run's text. A run that keeps a
correction would thereby make it the node's own, and the run after it could drop it unnoticed.
"""

from msgspec import structs

from reconcile.changes.corrections.body import corrections_in_body, merge_body
from reconcile.changes.corrections.header import corrections_in_header, merge_header
from reconcile.changes.corrections.outcome import Correction, Outcome, Terms
from reconcile.changes.overlap import Overlap
from reconcile.changes.structured import check_data
from reconcile.vault.encoding import is_note
from reconcile.vault.header import parse_for_editing
from reconcile.vault.note import Note

__all__ = ["Correction", "Outcome", "Terms", "corrections_in", "merge_corrected", "without_moves"]


def corrections_in(path: str, *, node: str, vault: str, terms: Terms) -> list[Correction]:
    """Where the vault's text differs from the node's version. Both have LF line ends."""
    if vault == node:
        return []
    node_note, vault_note = _as_notes(path, node, vault)
    in_header = corrections_in_header(node=node_note, vault=vault_note, kept_up=terms.kept_up)
    return in_header + corrections_in_body(node=node_note.body, vault=vault_note.body)


def without_moves(corrections: list[Correction]) -> list[Correction]:
    """Less the lines that are deleted in one place and added in another."""
    added = {each.text for each in corrections if not each.was}
    deleted = {each.was for each in corrections if not each.text}
    moved = added & deleted
    return [each for each in corrections if (each.text or each.was) not in moved]


def merge_corrected(path: str, *, node: str, vault: str, run: str, terms: Terms) -> Outcome:
    """The run's text with the corrections, and without them. All three have LF line ends."""
    if vault == node:
        return Outcome(merged=run, version=run)
    if run in (node, vault):
        return Outcome(merged=vault, version=node)

    node_note, vault_note, run_note = _as_notes(path, node, vault, run)
    body = merge_body(node=node_note.body, vault=vault_note.body, run=run_note.body, terms=terms)
    try:
        header = merge_header(node=node_note, vault=vault_note, run=run_note, terms=terms)
        check_data(path, vault=vault_note.body, run=run_note.body, merged=body.merged)
    except Overlap:
        # The two together would be broken data, so nothing of the run's can be taken.
        contested = corrections_in(path, node=node, vault=vault, terms=terms)
        return Outcome(merged=vault, version=node, contested=tuple(contested))
    return structs.replace(
        body,
        merged=header.merged + body.merged,
        version=header.version + body.version,
        contested=header.contested + body.contested,
    )


def _as_notes(path: str, *texts: str) -> list[Note]:
    """If one has frontmatter that cannot be read, all are taken as the lines that they are."""
    if is_note(path):
        notes = [parse_for_editing(text) for text in texts]
        if not any(note.flaw for note in notes):
            return notes
    return [Note(text) for text in texts]
