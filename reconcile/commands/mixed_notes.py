"""The notes that a retraction names and leaves, since a source's words are mixed into them."""

from collections import defaultdict
from collections.abc import Collection

from reconcile.changes.pending import PendingWrites
from reconcile.commands.retraction_outcome import Left
from reconcile.config.types import Config
from reconcile.lineage.consequences import writes_text
from reconcile.lineage.entries import Entry
from reconcile.lineage.history import FileKey, History
from reconcile.model.text import count


def mixed_notes(
    history: History, mixed: list[Entry], source: Collection[FileKey], pending: PendingWrites
) -> list[Left]:
    """Each once for each node. `pending` has the retraction's writes."""
    inputs: dict[tuple[str, str], set[str]] = defaultdict(set)  # by note and node
    for entry in mixed:
        for key, step in history.files_of(entry):
            place = history.place_of(key)
            if place and key not in source and writes_text(step) and _stays(pending, place):
                paths = map(history.last_path, history.sources_of(entry))
                inputs[place, history.node_of(entry)].update(paths)
    return [
        Left(place, f"{node} wrote in it from {_in_words(pending.config, paths)}")
        for (place, node), paths in inputs.items()
    ]


def _in_words(config: Config, inputs: set[str]) -> str:
    if len(inputs) > 1:
        return f"{count(len(inputs), 'input')}, and not from this source alone"
    [path] = inputs
    name = "a private note" if config.is_private(path) else path
    return f"{name}, and not from this source alone"


def _stays(pending: PendingWrites, path: str) -> bool:
    """And may be named."""
    is_deleted = path in pending.planned and pending.planned[path] is None
    return pending.vault.exists(path) and not is_deleted and not pending.config.is_private(path)
