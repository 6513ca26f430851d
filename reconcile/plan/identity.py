"""Which file is which: renames, edits, returns and deletions since the last pass.

Jobs are about files, not paths. If they were about paths, every rename would be paid for again.
A file has no identity that survives sync or a fresh clone, though, and we write no id into the
user's notes. So each tracked file has an id in the ledger, and each pass works out anew which path
has which id.

Nearly every file is where it was and says what it said. The rest are two heaps: paths whose content
is news, and known files that are no longer as they were. Three rules pair them, the surest first:

1. The same content: a rename, or a deleted file that has come back.
2. The same path: an edit.
3. The same `source` URL, which no other file has: a clipping that was renamed and edited.

A path that is left over is a new file, and a known file that is left over is gone. So a copy is
new, as its original keeps the id. When in doubt a file counts as new, because a second run costs
less than a note that is silently missed.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from posixpath import basename

from msgspec import structs

from reconcile.config.types import Node
from reconcile.model import subjects
from reconcile.model.patterns import inside
from reconcile.model.records import FileSeen
from reconcile.model.selector import matcher, unmet
from reconcile.model.snapshot import File
from reconcile.model.text import short_hash
from reconcile.plan import chains
from reconcile.plan.builder import PlanBuilder

_ID_LENGTH = 12


def identify_files(builder: PlanBuilder) -> list[FileSeen]:
    """Fill in `builder.file_ids`, and return a record for each file of which there is news."""
    known = builder.ledger.files
    by_last_path = {seen.path: seen for seen in known.values() if not seen.gone}
    news = _keep_ids_of_unchanged(builder, by_last_path)

    records: dict[str, FileSeen] = {}
    needs_id: set[str] = set()
    some_left = len(builder.file_ids) < len(by_last_path)
    # An unwatched file's folder may be back, which would show that the file is deleted.
    if news or some_left or any(seen.gone == "unwatched" for seen in known.values()):
        needs_id = _paths_that_need_an_id(builder, news)
        for seen in _Pairing(builder, news, by_last_path, needs_id).pair_all():
            if gone := _as_gone(builder, seen):
                records[seen.id] = gone

    nodes_with_when = _nodes_with_when(builder)
    for path in {**news, **nodes_with_when}:
        earlier = builder.seen_at(path)
        if earlier is None and path not in needs_id:
            continue
        if earlier is None:
            seen = _as_new(builder, path)
        elif path in news:
            seen = _as_changed(builder, earlier, path)
        else:
            seen = earlier
        for node in nodes_with_when.get(path, ()):
            seen = _count_flip(builder, node, seen, earlier)
        if seen is not earlier:
            records[seen.id] = seen
    return list(records.values())


def _keep_ids_of_unchanged(
    builder: PlanBuilder, by_last_path: dict[str, FileSeen]
) -> dict[str, File]:
    """Give each unchanged file its id again. Returns the other files."""
    news = {}
    for path, file in builder.snapshot.files.items():
        seen = by_last_path.get(path)
        # A file that is not ready, such as a cloud placeholder, has no digest to go by.
        if seen and (seen.digest == file.digest or file.not_ready):
            builder.file_ids[path] = seen.id
        else:
            news[path] = file
    return news


def _paths_that_need_an_id(builder: PlanBuilder, paths: Collection[str]) -> set[str]:
    """Those that a job could be about. The scan sees more, to be able to follow a move."""
    files = builder.snapshot.files
    needed = set(builder.snapshot.requested_inputs.values())
    for node in builder.config.nodes.values():
        if node.selector is None:
            continue
        watched = filter(matcher(node.selector.paths), paths)
        if node.selector.marker:
            # Such a node often watches the whole vault, and few notes hold a marker. Clippings are
            # tracked from the start, to tell a marker that came with one from one typed later.
            needed.update(path for path in watched if files[path].markers or files[path].source)
        else:
            needed.update(watched)
    return needed


class _Pairing:
    """Pairs the paths whose content is news with the known files that are not as they were."""

    def __init__(
        self,
        builder: PlanBuilder,
        news: dict[str, File],
        by_last_path: dict[str, FileSeen],
        needs_id: set[str],
    ) -> None:
        self._builder = builder
        self._by_last_path = by_last_path
        self._needs_id = needs_id
        self._unpaired_paths = dict(news)

        taken = set(builder.file_ids.values())
        self._unpaired_files = {
            seen.id: seen
            for seen in builder.ledger.files.values()
            # A file in a folder that cannot be listed may well be there still.
            if seen.id not in taken and (seen.gone or not builder.is_unlistable(seen.path))
        }

    def pair_all(self) -> list[FileSeen]:
        """Give each path the id of its pair. Returns the known files that are left over."""
        if self._unpaired_files:
            self._pair_by_content()
            self._pair_by_path()
            self._pair_by_source()
        return list(self._unpaired_files.values())

    def _pair(self, path: str, seen: FileSeen) -> None:
        self._builder.file_ids[path] = seen.id
        del self._unpaired_paths[path]
        del self._unpaired_files[seen.id]

    def _pair_by_content(self) -> None:
        by_digest = defaultdict(list)
        for seen in self._unpaired_files.values():
            if seen.digest:
                by_digest[seen.digest].append(seen)

        candidates = [
            (path, seen)
            for path, file in self._unpaired_paths.items()
            for seen in by_digest.get(file.digest, ())
        ]
        candidates.sort(key=lambda candidate: self._doubt(*candidate))
        for path, seen in candidates:
            both_unpaired = path in self._unpaired_paths and seen.id in self._unpaired_files
            if both_unpaired and self._may_be_same_file(path, seen):
                self._pair(path, seen)

    def _doubt(self, path: str, seen: FileSeen) -> tuple[bool, bool, bool, bool, float, str, str]:
        """Where several files have one content, the likeliest pair sorts first."""
        return (
            seen.path != path,
            bool(seen.gone),
            path not in self._needs_id,
            basename(seen.path) != basename(path),
            -seen.at,
            # These two only make the result the same on every machine.
            path,
            seen.id,
        )

    def _may_be_same_file(self, path: str, seen: FileSeen) -> bool:
        """Whether a path with a known file's content can be that file, and not just its like."""
        occupant = self._by_last_path.get(path)
        if seen.gone and occupant and occupant.id in self._unpaired_files:
            # An edit that restores the text of a long-deleted note is still an edit.
            return False
        if path in self._needs_id or occupant:
            return True
        # No node watches this path. It is the file only if that has just left its place, and if no
        # run wrote the path: an output may well repeat its input.
        has_just_left = not seen.gone and seen.path not in self._builder.snapshot.files
        return has_just_left and path not in self._builder.ledger.provenance

    def _pair_by_path(self) -> None:
        # A file whose folder was away for a while is back. A deleted file's name is free, though.
        unwatched = {
            seen.path: seen for seen in self._unpaired_files.values() if seen.gone == "unwatched"
        }
        for path in list(self._unpaired_paths):
            seen = self._by_last_path.get(path) or unwatched.get(path)
            if seen and seen.id in self._unpaired_files:
                self._pair(path, seen)

    def _pair_by_source(self) -> None:
        clippings = {
            path: file.source
            for path, file in self._unpaired_paths.items()
            if file.source and path in self._needs_id
        }
        if not clippings:
            return
        present = Counter(file.source for file in self._builder.snapshot.files.values())
        vanished = defaultdict(list)
        for seen in self._unpaired_files.values():
            vanished[seen.source].append(seen)

        for path, source in clippings.items():
            if present[source] != 1 or len(vanished[source]) != 1:
                continue
            [seen] = vanished[source]
            if seen.path == path:
                continue  # deleted, and then clipped anew
            if path in self._builder.ledger.provenance:
                continue  # an output that has copied its input's `source`
            self._pair(path, seen)


def _as_gone(builder: PlanBuilder, seen: FileSeen) -> FileSeen | None:
    """The record for a known file that no path was paired with, if that is news."""
    if seen.gone == "deleted" or builder.is_unlistable(seen.path):
        return None
    if _was_looked_for(builder, seen.path):
        return structs.replace(seen, at=builder.now, gone="deleted")
    if seen.gone:
        return None

    # A run may have edited it while moving it out of sight. Then both records are of one moment,
    # and it is the edited content by which we will know the file again.
    digest = seen.digest
    provenance = builder.ledger.provenance.get(seen.path)
    if provenance and provenance.at == seen.at:
        digest = provenance.edits[-1].digest
    return structs.replace(seen, at=builder.now, digest=digest, gone="unwatched")


def _was_looked_for(builder: PlanBuilder, path: str) -> bool:
    snapshot = builder.snapshot
    if any(inside(path, folder) for folder in snapshot.missing):
        return False  # a whole input folder is away, as when a drive is not mounted
    return any(matcher(paths)(path) for paths in snapshot.scope)


def _as_new(builder: PlanBuilder, path: str) -> FileSeen:
    file = builder.snapshot.files[path]
    # The id is derived, not random, so that a dry run and the tick after it agree.
    file_id = short_hash(path, file.digest)[:_ID_LENGTH]
    while file_id in builder.ledger.files:
        file_id = short_hash(file_id)[:_ID_LENGTH]
    builder.file_ids[path] = file_id
    return FileSeen(builder.now, file_id, path, file.digest, file.source)


def _as_changed(builder: PlanBuilder, earlier: FileSeen, path: str) -> FileSeen:
    file = builder.snapshot.files[path]
    return structs.replace(
        earlier,
        at=builder.now,
        path=path,
        digest=file.digest or earlier.digest,
        source=file.source,
        gone="",
    )


def _nodes_with_when(builder: PlanBuilder) -> dict[str, list[Node]]:
    """By path, the nodes that watch it under a `when`."""
    nodes = defaultdict(list)
    for node in builder.config.nodes.values():
        if node.when:
            for path in builder.files_of(node):
                nodes[path].append(node)
    return nodes


def _count_flip(
    builder: PlanBuilder, node: Node, seen: FileSeen, earlier: FileSeen | None
) -> FileSeen:
    """Count it if the file has come to match the node's `when`, or has ceased to.

    A created node runs each time that a note comes to match, and the count tells those times apart.
    """
    file = builder.snapshot.files[seen.path]
    if file.flaw or file.not_ready:
        return seen  # half-typed frontmatter must not count as a change of status
    matches = unmet(node.when, file.properties or {}) is None
    flips = seen.flips_for(node.id)
    if not flips and not matches and subjects.of_file(seen.id) in builder.ledger.closed_by(node.id):
        # It was processed before the node had a `when`. That counts as its first match.
        flips = 1
    if matches == (flips % 2 == 1):
        return seen

    causes = dict(seen.causes or {})
    causes.pop(node.id, None)
    if matches:
        before = earlier.digest if earlier and not earlier.gone else ""
        chain = chains.of_change(builder.ledger, node, seen.path, before=before, after=file.digest)
        if chain:
            causes[node.id] = chain
    all_flips = {**(seen.flips or {}), node.id: flips + 1}
    return structs.replace(seen, at=builder.now, flips=all_flips, causes=causes or None)
