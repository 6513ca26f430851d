"""The records of who wrote what, from which chains and the owners of outputs are known."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from reconcile.model.changes import UNKNOWN, ChangeSet
from reconcile.model.jobs import QUIET, Job
from reconcile.model.records import MarkerOrigin, Provenance, Record, RunEdit, Started, Write
from reconcile.tick.briefing import owner_of
from reconcile.tick.desk import Desk
from reconcile.vault.encoding import TEXT_LIMIT, is_text
from reconcile.vault.markers import keys_in

STEPS_KEPT = 30
ORIGINS_KEPT = 200


def made_in_place(
    desk: Desk, started: Started, changes: ChangeSet, outputs: Sequence[str] = ()
) -> tuple[Write, ...]:
    """What a run with `isolation: none` has done, as writes that are made already."""
    writes = []
    for change in changes.changes:
        location, file = desk.vault.locate(change.path), desk.view.snapshot.files.get(change.path)
        readable = (
            is_text(change.path) and location.is_file() and location.stat().st_size <= TEXT_LIMIT
        )
        found = (
            keys_in(change.path, location.read_bytes(), desk.config.marker_patterns)
            if readable
            else set()
        )
        for known in ((file and file.markers) or {}).values():
            found -= {marker.key for marker in known if marker.since < started.at}
        was = "?" if change.before == UNKNOWN else change.before
        output, markers = change.path in outputs, tuple(sorted(found))
        writes.append(Write(change.path, "", "", was, change.after, output=output, markers=markers))
    return tuple(writes)


def _wrote(
    old: Provenance | None, write: Write, step: RunEdit, origin: MarkerOrigin, owner: str
) -> Provenance:
    digests, steps = [write.digest_before], [step]
    if old and write.digest_before and old.edits[-1].digest == write.digest_before:
        digests, steps = [old.base, *(earlier.digest for earlier in old.edits)], [*old.edits, step]
    origins = {**((old and old.markers) or {}), **dict.fromkeys(write.markers, origin)}
    if not write.output:
        owner = old.owner if old and write.digest_after else ""
    markers = dict(list(origins.items())[-ORIGINS_KEPT:]) or None
    base = digests[0] and digests[-STEPS_KEPT:][0]  # empty for as long as only runs have written
    return Provenance(origin.at, write.path, base, tuple(steps[-STEPS_KEPT:]), owner, markers)


def traces(
    desk: Desk, job: Job, run: str, writes: Sequence[Write], failed: bool = False
) -> Iterator[Record]:
    """The records for writes that have been made. A moved file takes its history along."""
    now, ledger, work = desk.clock.now(), desk.ledger, desk.state(job.key).work
    chain = QUIET if job.kind == "undo" else (*job.chain, job.node)
    origin = MarkerOrigin(now, QUIET if work and work.ai else chain)
    sources = {write.moved_to: write.path for write in writes if write.moved_to}
    for write in writes:
        if (
            write.path not in ledger.provenance
            or ledger.provenance[write.path].edits[-1].run != run
        ):
            old = ledger.provenance.get(sources.get(write.path, write.path))
            yield _wrote(
                old, write, RunEdit(write.digest_after, chain, run, failed), origin, owner_of(job)
            )
    seen = ledger.files.get(job.file_id)
    for target, source in sources.items():
        if seen and seen.path == source:
            yield structs.replace(seen, at=now, path=target)
