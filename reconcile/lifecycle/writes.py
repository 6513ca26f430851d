"""Records what a job is about to write. `commit.py` then makes the writes."""

from collections.abc import Iterable

from msgspec import structs

from reconcile.changes.pending import PendingWrites, as_change_set
from reconcile.changes.store import APPLIED
from reconcile.lifecycle import node_versions
from reconcile.lifecycle.journal import Journal
from reconcile.model.records import Applying, Write


def record_writes(journal: Journal, pending: PendingWrites, applying: Applying) -> None:
    """Store the resulting bytes, and record `applying` with the pending writes added to it."""
    writes = node_versions.with_versions(pending, pending.writes(), applying)
    if writes:
        applied = as_change_set(writes, pending.frames)
        journal.store.save(applying.run, APPLIED, applied, pending.blobs(), private_paths(writes))
    journal.record(
        *node_versions.records_without_writes(pending, applying),
        structs.replace(
            applying,
            writes=(*applying.writes, *writes),
            remarks=tuple(pending.remarks),
            removes_marker=pending.removes_marker,
        ),
    )


def private_paths(writes: Iterable[Write]) -> set[str]:
    """The notes whose texts are to be kept from git."""
    return {write.path for write in writes if write.private}
