"""The properties that `provenance` writes. They are ours, and no part of what a run has written."""

from reconcile.vault.encoding import is_note
from reconcile.vault.note import read_note

SOURCES = "sources"
GENERATED_BY = "generated_by"
OURS = frozenset({SOURCES, GENERATED_BY})


def without_ours(path: str, data: bytes) -> bytes:
    """A text to compare by: the other properties and the body, with no rule between them."""
    if not is_note(path):
        return data
    note = read_note(path, data)
    others = [block.raw for block in note.blocks if (block.key or "").lower() not in OURS]
    # The blank line below a header goes with it.
    return ("".join(others) + note.body.lstrip("\r\n")).encode(errors="replace")
