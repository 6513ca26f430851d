"""Which file is which: renames, returns and deletions since the last pass."""

from collections import Counter, defaultdict
from collections.abc import Collection

from msgspec import structs

from reconcile.model.patterns import inside
from reconcile.model.records import FileSeen
from reconcile.model.selector import matcher, unmet
from reconcile.model.snapshot import File
from reconcile.model.text import short_hash
from reconcile.plan import chains
from reconcile.plan.builder import PlanBuilder


def _tracked(world: PlanBuilder, candidates: Collection[str]) -> set[str]:
    """Those of the paths that need an id. A marker node would otherwise track a whole vault."""
    files, tracked = world.snapshot.files, set(world.snapshot.requested_inputs.values())
    for node in world.config.nodes.values():
        paths = list(filter(matcher(node.selector.paths), candidates)) if node.selector else []
        if node.file_trigger == "marker":
            paths = [path for path in paths if files[path].markers or files[path].source]
        tracked.update(paths)
    return tracked


class _Matching:
    """Pairs the paths whose content is news with the known files that have left their place."""

    def __init__(
        self, world: PlanBuilder, loose: dict[str, File], live: dict[str, FileSeen]
    ) -> None:
        self.world, self.loose, self.live = world, loose, live
        self.tracked = _tracked(world, loose)
        taken = set(world.ids.values())
        self.free = {
            seen.id: seen
            for seen in world.ledger.files.values()
            if seen.id not in taken and (seen.gone or not world.is_unknown(seen.path))
        }

    def _pair(self, path: str, seen: FileSeen) -> None:
        self.world.ids[path] = seen.id
        del self.free[seen.id], self.loose[path]

    def _may_be(self, path: str, seen: FileSeen) -> bool:
        """Whether a file with a known content can be that file, rather than a copy of it."""
        if seen.id not in self.free:
            return False
        if seen.gone and path in self.live and self.live[path].id in self.free:
            return False  # an edit that restores a long-deleted text is still an edit
        if path in self.tracked or path in self.live:
            return True
        moved = not seen.gone and seen.path not in self.world.snapshot.files
        return moved and path not in self.world.ledger.provenance

    def by_content(self) -> None:
        same = defaultdict(list)
        for seen in self.free.values():
            same[seen.digest].append(seen)
        pairs = [
            (
                (seen.path != path, bool(seen.gone), path not in self.tracked),
                (seen.path.rpartition("/")[2] != path.rpartition("/")[2], -seen.at, path),
                seen.id,
            )
            for path, file in self.loose.items()
            for seen in (same.get(file.digest, ()) if file.digest else ())
        ]
        for _, (_, _, path), file_id in sorted(pairs):
            seen = self.world.ledger.files[file_id]
            if path in self.loose and self._may_be(path, seen):
                self._pair(path, seen)

    def by_path(self) -> None:
        away = {seen.path: seen for seen in self.free.values() if seen.gone == "unwatched"}
        for path in list(self.loose):
            seen = self.live.get(path) or away.get(path)
            if seen and seen.id in self.free:
                self._pair(path, seen)

    def by_source(self) -> None:
        clippings = {
            path: file for path, file in self.loose.items() if file.source and path in self.tracked
        }
        if not clippings:
            return
        present = Counter(file.source for file in self.world.snapshot.files.values())
        vanished = defaultdict(list)
        for seen in self.free.values():
            vanished[seen.source].append(seen)
        for path, file in clippings.items():
            options, written = vanished[file.source], path in self.world.ledger.provenance
            if (
                len(options) == present[file.source] == 1
                and options[0].path != path
                and not written
            ):
                self._pair(path, options[0])


def _with_matches(
    world: PlanBuilder, seen: FileSeen, old: FileSeen | None, file: File, nodes: list[str]
) -> FileSeen:
    """Count each flip of a `when`. Unreadable properties flip nothing."""
    for name in () if file.flaw or file.not_ready else nodes:
        node, flips = world.config.nodes[name], (seen.flips or {}).get(name)
        matches = unmet(node.when, file.properties or {}) is None
        if flips is None and not matches and f"file:{seen.id}" in world.ledger.closed_by(name):
            flips = 1  # it was processed before the node had a `when`
        if matches != bool((flips or 0) % 2):
            since = old.digest if old and not old.gone else ""
            chain = chains.cause(world.ledger, node, seen.path, since, file.digest) * matches
            causes = {n: c for n, c in {**(seen.causes or {}), name: chain}.items() if c}
            flipped = {**(seen.flips or {}), name: (flips or 0) + 1}
            seen = structs.replace(seen, at=world.now, flips=flipped, causes=causes or None)
    return seen


def _gone(world: PlanBuilder, seen: FileSeen) -> FileSeen:
    snapshot = world.snapshot
    looked = any(matcher(paths)(seen.path) for paths in snapshot.scope)
    looked &= not any(inside(seen.path, folder) for folder in snapshot.missing)
    if looked:
        return structs.replace(seen, at=world.now, gone="deleted")
    wrote = world.ledger.provenance.get(seen.path)  # a run may have edited it while moving it away
    digest = wrote.edits[-1].digest if wrote and wrote.at == seen.at else seen.digest
    return (
        seen if seen.gone else structs.replace(seen, at=world.now, digest=digest, gone="unwatched")
    )


def identify(world: PlanBuilder) -> list[FileSeen]:
    """Fill in `world.ids`, and return the records of what has changed."""
    files, known, ids = world.snapshot.files, world.ledger.files, world.ids
    live = {seen.path: seen for seen in known.values() if not seen.gone}
    loose = {}
    for path, file in files.items():
        seen = live.get(path)
        if seen and (seen.digest == file.digest or file.not_ready):
            ids[path] = seen.id
        else:
            loose[path] = file
    news = dict(loose)
    changed: dict[str, FileSeen] = {}
    tracked: set[str] = set()
    if loose or len(ids) < len(live) or any(s.gone == "unwatched" for s in known.values()):
        matching = _Matching(world, loose, live)
        if matching.free:
            matching.by_content()
            matching.by_path()
            matching.by_source()
        away = (
            s
            for s in matching.free.values()
            if s.gone != "deleted" and not world.is_unknown(s.path)
        )
        changed = {s.id: gone for s in away if (gone := _gone(world, s)) is not s}
        tracked = matching.tracked
    conditional = defaultdict(list)
    for node in world.config.nodes.values():
        for path in world.files_of(node) if node.when else ():
            conditional[path].append(node.id)
    now = world.now
    for path in {**news, **conditional}:
        file, old = files[path], known.get(ids.get(path, ""))
        if old is None and path not in tracked:
            continue
        if old is None:
            name = short_hash(path, file.digest)[:12]
            while name in known:
                name = short_hash(name)[:12]
            seen = FileSeen(now, ids.setdefault(path, name), path, file.digest, file.source)
        elif path in news:
            digest = file.digest or old.digest
            seen = FileSeen(now, old.id, path, digest, file.source, "", old.flips, old.causes)
        else:
            seen = old
        if path in conditional:
            seen = _with_matches(world, seen, old, file, conditional[path])
        if seen is not old:
            changed[seen.id] = seen
    return list(changed.values())
