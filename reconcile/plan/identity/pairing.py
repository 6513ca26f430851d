"""Pairs the paths whose content is news with the known files that are not as they were.

Five rules pair them, the surest first:

1. The same content: a rename, or a deleted file that has come back.
2. The same path, or else the same in another letter case: an edit.
3. The same value in the vault's `id_property`: a note that was renamed and edited.
4. The same `source` URL: a clipping that was renamed and edited.
5. The same time of modification, of a file that cannot be read: a rename of an evicted note.
   Times can be equal by chance, so where a note could be missed, this waits for its content.

Only a file that was looked for, and is not as it was, takes part. So a copy is new wherever its
original lies. When in doubt a file counts as new, because a second run costs less than a note that
is silently missed.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property
from posixpath import basename

from reconcile.model import tracking
from reconcile.model.records import FileSeen
from reconcile.model.selector import Selector, matcher
from reconcile.model.snapshot import File
from reconcile.model.text import caseless
from reconcile.plan.builder import PlanBuilder

# More are the highlights of a book, say, and it would take long to find that none is a pair.
MOST_ARRIVALS_WITH_ONE_SOURCE = 20


class Pairing:
    """Each rule gives ids to paths in `builder.file_ids`, and leaves the rest for the next."""

    def __init__(
        self,
        builder: PlanBuilder,
        news: dict[str, File],
        absent: dict[str, FileSeen],
        needs_id: set[str],
    ) -> None:
        self.unpaired_paths = dict(news)
        self.unpaired_files = dict(absent)
        self._builder = builder
        self._ledger = builder.ledger
        self._needs_id = needs_id
        self._selectors = builder.config.selectors
        self._was_watched: dict[str, bool] = {}  # by id

    def pair(self, path: str, seen: FileSeen) -> None:
        """Give the path that file's id."""
        self._builder.file_ids[path] = seen.id
        del self.unpaired_paths[path]
        del self.unpaired_files[seen.id]

    def pair_by_content(self, being_written: Mapping[str, str]) -> None:
        """`being_written` has, by id, the digests that a commit may have left before its crash."""
        by_digest = defaultdict(list)
        for seen in self.unpaired_files.values():
            for digest in {seen.latest_digest, being_written.get(seen.id, "")} - {""}:
                by_digest[digest].append(seen)

        candidates = [
            (path, seen)
            for path, file in self.unpaired_paths.items()
            for seen in by_digest.get(file.digest, ())
        ]
        candidates.sort(key=lambda candidate: self._doubt(*candidate))
        for path, seen in candidates:
            both_unpaired = path in self.unpaired_paths and seen.id in self.unpaired_files
            if both_unpaired and self._may_be_same_file(path, seen):
                self.pair(path, seen)

    def _doubt(self, path: str, seen: FileSeen) -> tuple[bool | float | str, ...]:
        """Where several files have one content, the likeliest pair sorts first."""
        if seen.id not in self._was_watched:
            at_old_place = {seen.path: self.unpaired_paths[path]}
            watched = tracking.paths_that_need_an_id(self._selectors, at_old_place)
            self._was_watched[seen.id] = bool(watched)
        return (
            seen.path != path,
            caseless(seen.path) != caseless(path),
            bool(seen.gone),
            # A note in an inbox tends to stay in one, and a filed note to stay filed.
            (path in self._needs_id) != self._was_watched[seen.id],
            basename(seen.path) != basename(path),
            # A file that was renamed out of sight may have got a second id. The one in use goes on.
            seen.id not in self._builder.snapshot.searched_for,
            -seen.at,
            # These two only make the result the same on every machine.
            path,
            seen.id,
        )

    def _may_be_same_file(self, path: str, seen: FileSeen) -> bool:
        """Whether a path with a known file's content can be that file, and not just its like."""
        occupant = self._ledger.file_at(path)
        if seen.gone == "deleted" and occupant and occupant.id in self.unpaired_files:
            # An edit that restores the text of a long-deleted note is still an edit.
            return False
        if self._builder.snapshot.copies.get(path) == seen.path:
            # Sync has put another device's edit in the file, and its old text beside it.
            return False
        if path in self._needs_id or occupant:
            return True

        # No node watches this path, so it may have had that content all along, as a template has.
        snapshot = self._builder.snapshot
        if self._ledger.place_of(seen.id) in snapshot.files:
            return False
        if seen.gone == "deleted" and seen.id not in snapshot.searched_for:
            return False
        # Sync may keep only the whole seconds of a time.
        mtime = snapshot.files[path].mtime
        if mtime < seen.mtime and mtime != math.floor(seen.mtime):
            return False
        # An output may well repeat its input.
        provenance = self._ledger.provenance.get(path)
        return provenance is None or provenance.edits[-1].digest != snapshot.files[path].digest

    def pair_by_path(self) -> None:
        """A deleted file's name is free, so only a file that was there at the last look counts."""
        for path in list(self.unpaired_paths):
            seen = self._ledger.file_at(path)
            if seen and seen.id in self.unpaired_files:
                self.pair(path, seen)

        by_spelling = {
            caseless(seen.path): seen for seen in self.unpaired_files.values() if not seen.gone
        }
        for path in list(self.unpaired_paths) if by_spelling else ():
            if seen := by_spelling.pop(caseless(path), None):
                self.pair(path, seen)

    def pair_by_own_id(self) -> None:
        """Only within one look: the id of a note that was seen to be deleted may be given anew."""
        arrivals = {
            file.own_id: path
            for path, file in self.unpaired_paths.items()
            if file.own_id and path in self._needs_id
        }
        origins = defaultdict(list)
        for seen in self.unpaired_files.values():
            if seen.own_id in arrivals and not seen.gone:
                origins[seen.own_id].append(seen)
        if not origins:
            return
        # A template may have given many notes one id, which then tells nothing.
        holders = Counter(file.own_id for file in self._builder.snapshot.files.values())
        for own_id, vanished in origins.items():
            if len(vanished) == 1 and holders[own_id] == 1:
                self.pair(arrivals[own_id], vanished[0])

    def watchers_of(self, path: str) -> list[Selector]:
        """The selectors that name the path."""
        return [each for each in self._selectors if matcher(each.paths)(path)]

    def pair_by_source(self) -> None:
        """This is the weakest rule: highlights, summaries and quotations all share a URL."""
        vanished = defaultdict(list)
        for seen in self.unpaired_files.values():
            if seen.source and not tracking.is_long_gone(seen, self._builder.now):
                vanished[seen.source].append(seen)
        if not vanished:
            return

        present = defaultdict(list)
        for path, file in self._builder.snapshot.files.items():
            if file.source in vanished:
                present[file.source].append(path)
        for source, paths in present.items():
            arrivals = [path for path in paths if path in self.unpaired_paths]
            if len(arrivals) > MOST_ARRIVALS_WITH_ONE_SOURCE:
                continue
            for path in sorted(self._needs_id.intersection(arrivals)):
                self._pair_clipping(path, vanished[source], paths)

    def _pair_clipping(self, path: str, vanished: list[FileSeen], present: list[str]) -> None:
        """Pair them if, among the inputs of the path's nodes, one has gone and one has come."""
        watchers = self.watchers_of(path)
        origins = [seen for seen in vanished if _is_input_of_all(watchers, seen.path)]
        # An output in the same folder has merely copied its input's `source`.
        rivals = [
            other
            for other in present
            if _is_input_of_all(watchers, other) and not self._was_made_by_a_run(other)
        ]
        if len(origins) != 1 or rivals != [path]:
            return
        [seen] = origins
        # It may have been filed by hand, and edited there.
        namesakes = [other for other in present if basename(other) == basename(seen.path)]
        if any(other != path and other in self.unpaired_paths for other in namesakes):
            return
        # Under the same name it was deleted, and then clipped anew.
        if seen.path != path and seen.id in self.unpaired_files:
            self.pair(path, seen)

    def pair_by_time(self) -> None:
        """A rename keeps the time. It must be that of one file that has gone, and one that came."""
        arrivals = defaultdict(list)
        for path, file in self.unpaired_paths.items():
            if file.not_ready and not file.is_empty:
                arrivals[file.mtime].append(path)
        origins = defaultdict(list)
        for seen in self.unpaired_files.values():
            if seen.mtime in arrivals and not seen.gone:
                origins[seen.mtime].append(seen)
        for mtime, vanished in origins.items():
            if len(vanished) != 1 or len(arrivals[mtime]) != 1:
                continue
            [path] = arrivals[mtime]
            [seen] = vanished
            if self._must_be_read_first(path, seen):
                self._leave_undecided(path, seen)
            else:
                self.pair(path, seen)

    def _must_be_read_first(self, path: str, seen: FileSeen) -> bool:
        """Whether a wrong pair would take a new input for done, and its content can tell."""
        if seen.id in self._files_of_open_jobs:
            return False  # such a job must know where its file is
        return path in self._needs_id and bool(seen.latest_digest)

    @cached_property
    def _files_of_open_jobs(self) -> set[str]:
        return tracking.files_of_open_jobs(self._ledger)

    def _leave_undecided(self, path: str, seen: FileSeen) -> None:
        """The path gets no id, and the file is not gone. So the next pass asks again."""
        self._needs_id.remove(path)
        del self.unpaired_paths[path]
        del self.unpaired_files[seen.id]
        cause = self._builder.snapshot.files[path].not_ready
        self._builder.passed_over[path] = f"it may be {seen.path} under a new name, but {cause}"

    def _was_made_by_a_run(self, path: str) -> bool:
        seen = self._builder.seen_at(path)
        provenance = self._ledger.provenance.get(seen.path if seen else path)
        return provenance is not None and (bool(provenance.owner) or not provenance.base)


def _is_input_of_all(selectors: list[Selector], path: str) -> bool:
    return all(matcher(selector.paths)(path) for selector in selectors)
