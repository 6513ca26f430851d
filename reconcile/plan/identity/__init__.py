"""Which file is which: renames, edits, returns and deletions since the last pass.

Jobs are about files, not paths. If they were about paths, every rename would be paid for again.
A file has no identity that survives sync or a fresh clone, though, and we write no id into the
user's notes. So each tracked file has an id in the ledger, and each pass works out anew which path
has which id.

Nearly every file is where it was and says what it said. The rest are two heaps: paths whose content
is news, and known files that the scan looked for and did not find as they were. `pairing.py` pairs
them. A path that is left over is a new file, and a known file that is left over is gone. A file
that the scan did not look for is in neither heap: it is taken to be where it was.

Two kinds of path get no id and no job: a replay (see `replays.py`), and a path that a commit was
writing when its tick died.
"""

from msgspec import structs

from reconcile.model import tracking
from reconcile.model.patterns import inside
from reconcile.model.records import Applying, FileSeen, Write
from reconcile.model.respelled_folders import respelled, respelled_since
from reconcile.model.selector import matcher
from reconcile.model.snapshot import File
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.identity import flips, markers, renames, replays
from reconcile.plan.identity.pairing import Pairing


def identify_files(builder: PlanBuilder) -> list[FileSeen]:
    """Fill in `builder.file_ids`, and return a record for each file of which there is news."""
    unfinished = _unfinished_writes(builder)
    news = _keep_ids_of_unchanged(builder)
    for write in unfinished:
        # The commit goes on in this very pass, and then records whose file that is.
        if news.pop(write.path, None):
            builder.passed_over[write.path] = "a run's changes are being written to it"

    asked_for = {*builder.snapshot.requested_inputs.values()}
    asked_for |= tracking.inputs_without_id(builder.ledger)
    needs_id = asked_for | tracking.paths_that_need_an_id(builder.config.selectors, news)
    being_written = _digests_by_id(builder, unfinished)

    pairing = Pairing(builder, news, _absent_files(builder, bool(news)), needs_id)
    pairing.pair_by_content(being_written)
    pairing.pair_by_path()
    for path in replays.sort_out(builder, pairing, needs_id - asked_for):
        del news[path]
    pairing.pair_by_own_id()
    pairing.pair_by_source()
    pairing.pair_by_time()

    records = {}
    respelled_folders = respelled_since(builder.stored_ledger, builder.config.selectors_by_node)
    for seen in pairing.unpaired_files.values():
        if seen.id not in being_written and (gone := _as_gone(builder, seen)):
            records[seen.id] = structs.replace(gone, path=respelled(gone.path, respelled_folders))
    records |= {seen.id: seen for seen in _present_files(builder, news, needs_id)}
    renames.name_owners_by_id(builder, asked_for)
    markers.identify_markers(builder, records)
    renames.carry_provenance(builder, records.values())
    return list(records.values())


def _unfinished_writes(builder: PlanBuilder) -> list[Write]:
    """The writes that a dead tick may or may not have made."""
    writes: list[Write] = []
    for key, history in builder.ledger.open_jobs.items():
        if any(isinstance(record, Applying) for record in history):
            state = builder.state_of(key)
            if state.step == "commit" and state.applying:
                writes += state.applying.writes
    # Those of a run without a workspace expect no file and leave none. They only tell what it did.
    return [write for write in writes if write.expected != write.result]


def _digests_by_id(builder: PlanBuilder, writes: list[Write]) -> dict[str, str]:
    """What each file says once it is written; empty if it is to be deleted."""
    digests: dict[str, str] = {}
    for write in writes:
        file_id = write.file_id or builder.ledger.file_ids.get(write.path, "")  # format 1 had none
        # A move is two writes, of which the first has the digest.
        digests.setdefault(file_id, write.digest_after)
    return digests


def _keep_ids_of_unchanged(builder: PlanBuilder) -> dict[str, File]:
    """Give each unchanged file its id again. Returns the other files."""
    known = builder.ledger.files
    last_ids = builder.ledger.file_ids
    news = {}
    for path, file in builder.snapshot.files.items():
        seen = known.get(last_ids.get(path, ""))
        if seen is None or seen.gone:
            news[path] = file
        # A file that is not ready, such as a cloud placeholder, has no digest to go by.
        elif file.not_ready or (
            seen.digest == file.digest and seen.own_id == file.own_id and not seen.written
        ):
            builder.file_ids[path] = seen.id
        else:
            news[path] = file
    return news


def _absent_files(builder: PlanBuilder, with_deleted: bool) -> dict[str, FileSeen]:
    """By id, the known files that were looked for, and not found as they were."""
    known = builder.ledger.files
    if len(builder.file_ids) == len(known):
        return {}
    found = set(builder.file_ids.values())
    absent = {}
    for seen in known.values():
        if seen.id in found:
            continue
        if with_deleted if seen.gone == "deleted" else _was_looked_for(builder, seen.path):
            absent[seen.id] = seen
    return absent


def _was_looked_for(builder: PlanBuilder, path: str) -> bool:
    snapshot = builder.snapshot
    if path in snapshot.files:
        return True
    is_in_scope = path in snapshot.looked_at or any(matcher(each)(path) for each in snapshot.scope)
    # A file in a folder that cannot be listed may well be there still.
    return is_in_scope and not builder.is_unlistable(path)


def _as_gone(builder: PlanBuilder, seen: FileSeen) -> FileSeen | None:
    """The record for a known file that no path was paired with, if that is news."""
    if seen.gone == "deleted":
        return None
    if not any(inside(seen.path, folder) for folder in builder.snapshot.missing):
        return structs.replace(seen, at=builder.now, gone="deleted")
    if seen.gone:
        return None
    # A whole input folder is away, as when a drive is not mounted.
    return structs.replace(seen, at=builder.now, gone="unwatched")


def _present_files(
    builder: PlanBuilder, news: dict[str, File], needs_id: set[str]
) -> list[FileSeen]:
    """The records for the files that are new, changed or moved, or have flipped otherwise."""
    records = []
    watchers = flips.watchers_by_path(builder)
    for path in {**news, **watchers}:
        earlier = builder.seen_at(path)
        if earlier is None and path not in needs_id:
            continue
        if earlier is None:
            seen = _as_new(builder, path)
        elif path in news:
            seen = _as_changed(builder, earlier, path)
        else:
            seen = earlier
        for watcher in watchers.get(path, ()):
            seen = flips.count_flip(builder, watcher, seen, earlier)
        if seen is not earlier:
            records.append(seen)
    return records


def _as_new(builder: PlanBuilder, path: str) -> FileSeen:
    file = builder.snapshot.files[path]
    file_id = builder.ledger.new_file_id(path, file.digest)
    builder.file_ids[path] = file_id
    return FileSeen(
        builder.now, file_id, path, file.digest, file.source, mtime=file.mtime, own_id=file.own_id
    )


def _as_changed(builder: PlanBuilder, earlier: FileSeen, path: str) -> FileSeen:
    file = builder.snapshot.files[path]
    return structs.replace(
        earlier.moved_to(path, builder.now),
        digest=file.digest or earlier.latest_digest,
        source=file.source,
        own_id=file.own_id if file.digest else earlier.own_id,
        written="",
        mtime=file.mtime,
    )
