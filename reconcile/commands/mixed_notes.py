"""The notes that a retraction names and leaves, since a source's words are mixed into them."""

from collections.abc import Collection, Iterator

from reconcile.changes.pending import PendingWrites
from reconcile.commands.retraction_outcome import Left
from reconcile.lineage.consequences import writes_text
from reconcile.lineage.entries import Entry
from reconcile.lineage.history import FileKey, History
from reconcile.model.text import count


def mixed_notes(
    history: History, mixed: list[Entry], source: Collection[FileKey], pending: PendingWrites
) -> Iterator[Left]:
    """`pending` has the retraction's writes."""
    for entry in mixed:
        reason = f"{history.node_of(entry)} wrote in it from {_basis_of(history, entry, pending)}"
        for key, step in history.files_of(entry):
            place = history.place_of(key)
            if place and key not in source and writes_text(step) and _stays(pending, place):
                yield Left(place, reason)


def _basis_of(history: History, entry: Entry, pending: PendingWrites) -> str:
    inputs = [history.last_path(key) for key in history.sources_of(entry)]
    if len(inputs) > 1:
        return f"{count(len(inputs), 'input')} at once"
    name = "a private note" if pending.config.is_private(inputs[0]) else inputs[0]
    return f"{name}, and not from this source alone"


def _stays(pending: PendingWrites, path: str) -> bool:
    """And may be named."""
    is_deleted = path in pending.planned and pending.planned[path] is None
    return pending.vault.exists(path) and not is_deleted and not pending.config.is_private(path)
