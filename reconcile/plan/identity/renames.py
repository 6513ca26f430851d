"""Takes a file's provenance along when a person renames the file.

Else a renamed output would be nobody's, and a marker that an agent wrote would become the user's.
"""

from collections.abc import Iterable

from msgspec import structs

from reconcile.model.jobs import QUIET
from reconcile.model.ledger import Ledger
from reconcile.model.records import FileSeen, Provenance
from reconcile.plan.builder import PlanBuilder


def carry_provenance(builder: PlanBuilder, news: Iterable[FileSeen]) -> None:
    """Propose the records. `news` is not yet in the ledger."""
    ledger = builder.ledger
    cleared = []
    carried = []
    for seen in news:
        earlier = ledger.files.get(seen.id)
        if earlier is None or earlier.path == seen.path or not _is_its_own(ledger, earlier):
            continue
        cleared.append(_nothing_at(earlier.path, builder.now))
        at_target = ledger.provenance.get(seen.path)
        # A run without a workspace has moved it, and has told its own story of the new path.
        was_moved_by_a_run = at_target and at_target.edits[-1].digest == seen.digest
        if not was_moved_by_a_run:
            carried.append(_after_rename(ledger.provenance[earlier.path], seen.path))
    # Two files may have swapped their names.
    builder.propose(*cleared, *carried)


def name_owners_by_id(builder: PlanBuilder, requested: set[str]) -> None:
    """Format 1 knew an unwatched input only by its path. Now that it gets an id, that owns."""
    new_ids = {
        path: builder.file_ids[path]
        for path in requested & builder.file_ids.keys()
        if builder.file_ids[path] not in builder.ledger.files
    }
    if not new_ids:
        return
    for provenance in list(builder.ledger.provenance.values()):
        node, _, about = provenance.owner.partition("/")
        if about in new_ids:
            builder.propose(structs.replace(provenance, owner=f"{node}/{new_ids[about]}"))


def _is_its_own(ledger: Ledger, seen: FileSeen) -> bool:
    """Whether the provenance at the file's last path is about this file, and no successor."""
    provenance = ledger.provenance.get(seen.path)
    if provenance is None or not provenance.edits[-1].digest:
        return False
    return ledger.file_ids.get(seen.path, seen.id) == seen.id


def _nothing_at(path: str, now: float) -> Provenance:
    return Provenance(now, path, base="", edits=())


def _after_rename(provenance: Provenance, path: str) -> Provenance:
    # Like any act of a person's, it ends the chains: an output that is dragged into an inbox is
    # meant to be worked on. But the undoing of an edit still owes nothing.
    edits = []
    for edit in provenance.edits:
        undoes_an_edit = edit.chain == QUIET and bool(provenance.base)
        edits.append(edit if undoes_an_edit else structs.replace(edit, chain=()))
    return structs.replace(provenance, path=path, edits=tuple(edits))
