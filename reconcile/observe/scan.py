"""Makes the `Snapshot`.

A scan stats every file in its scope, but reads only those whose signature (size and times) differs
from the one in the index. Where a signature could hide a change, the file is indexed with one that
never matches, and so is read again by the next scan.
"""

import os
import time
from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec import structs

from reconcile.config.reader import Reader
from reconcile.config.types import Config
from reconcile.config.variables import compose
from reconcile.model.debris import is_debris
from reconcile.model.errors import FatalError, Problem
from reconcile.model.ledger import Ledger
from reconcile.model.selector import Paths, matcher
from reconcile.model.snapshot import File, Snapshot
from reconcile.model.statuses import TaskStatus
from reconcile.model.tracking import inputs_without_id
from reconcile.observe import index, scope
from reconcile.observe.copies import CopyFinder, with_suspects_unread
from reconcile.observe.inputs import find_input
from reconcile.observe.overlooked_folders import warnings_of_overlooked_folders
from reconcile.observe.reading import NOT_DOWNLOADED, Reading, Unavailable
from reconcile.observe.recent import RecentWalk
from reconcile.observe.search import everywhere_like
from reconcile.observe.walk import Found, Walk
from reconcile.vault.encoding import is_note
from reconcile.vault.files import Vault
from reconcile.vault.watch import RACY_SECONDS, Watch

_READ_AGAIN = 0  # in place of a signature


class Scanner:
    """Scans a vault again and again, with the index in memory."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.index = index.load(vault.cache)
        self._unsaved = False
        self._recent: RecentWalk | None = None
        self.oldest_look = 0.0  # of those that the last scan went by, on the real clock

    def scan(
        self,
        config: Config,
        reader: Reader,
        ledger: Ledger,
        now: float,
        also: Iterable[str] = (),
        find: Collection[str] = (),
        *,
        written: Collection[str] | None = None,
    ) -> Snapshot:
        """Look at the nodes' files, the task notes, `also`, and what `scope.Inquiry` adds.

        `written` has the folders that we have written into since the last scan, if this one is only
        to find those writes. See `recent.py`.
        """
        reading = Reading(config)
        files = _IndexedReader(reading, self.index, reader.watch, now)
        may_reuse = written is not None and files.trusts_index
        scan = _Scan(config, reader, files, self._recent if may_reuse else None, written or ())
        self._recent = None  # it must never be of another scan than the index is
        snapshot = scan.run(ledger, now, also, find)
        self._recent = scan.whole_walk
        self.oldest_look = scan.oldest_look

        if files.has_read_any or len(snapshot.files) != len(self.index.files):
            self._unsaved = True
        self.index = index.Index(
            reading=reading.fingerprint, scanned=now, files=snapshot.files, tasks=snapshot.tasks
        )
        return with_suspects_unread(snapshot)

    def save(self) -> None:
        """Store the index, if it has changed."""
        if self._unsaved:
            index.save(self.vault.cache, self.index)
            self._unsaved = False


class _IndexedReader:
    """Takes each file from the index if it can, and else from the disk."""

    def __init__(self, reading: Reading, known: index.Index, watch: Watch, now: float) -> None:
        self.has_read_any = False
        self.unsure: list[str] = []  # the paths that the next scan must read again
        self.trusts_index = known.reading == reading.fingerprint and known.scanned <= now
        self._reading = reading
        self._index = known
        self._watch = watch
        self._now = now

    def as_indexed(self, paths: Iterable[str]) -> dict[str, File]:
        """Files of the last scan, without a look at them."""
        known = self._index.files
        return {path: known[path] for path in paths}

    def read_all(self, found_files: Iterable[Found], *, as_tasks: bool = False) -> dict[str, File]:
        """The files by path."""
        known = self._index.tasks if as_tasks else self._index.files
        same_config = self._index.reading == self._reading.fingerprint
        now = self._now
        # Files are stamped by the real clock, whatever time the pass was given.
        racy_after = time.time() - RACY_SECONDS

        files: dict[str, File] = {}
        # This runs for every file in every scan, and mostly ends at the index.
        for found in found_files:
            path = found.path
            signature = found.signature
            old = known.get(path)
            # An entry from the future was made before the clock was set back.
            usable = old if old and same_config and old.since <= now else None
            if usable and usable.signature == signature:
                files[path] = usable
                continue

            status = found.status
            file = File(signature, status.st_mtime, min(status.st_ctime, now))
            self._fill(file, found, status, old, as_tasks)
            is_evicted = file.not_ready == NOT_DOWNLOADED
            if is_evicted and usable and usable.digest and usable.mtime == file.mtime:
                # It still says what it said, so it is downloaded only for a job that needs it.
                file = structs.replace(usable, signature=signature)
            if status.st_ctime > racy_after:
                file.signature = _READ_AGAIN
                self._watch.note_change(status.st_ctime)
            if file.signature == _READ_AGAIN:
                self.unsure.append(path)
            files[path] = file
        return files

    def _fill(
        self, file: File, found: Found, status: os.stat_result, old: File | None, as_task: bool
    ) -> None:
        """Read a file from the disk. `old` is what the index has for its path."""
        self.has_read_any = True
        try:
            text = self._reading.fill(file, found.path, found.location, status)
        except Unavailable as reason:
            file.not_ready = str(reason)
            if old:
                file.since = self._last_change(file, old, status.st_ctime)
            # It may become readable and look no different, so neither index nor idle tick can tell.
            file.signature = _READ_AGAIN
            self._watch.complete = False
            return

        if old:
            file.since = self._last_change(file, old, status.st_ctime)
        if text and as_task:
            self._reading.fill_task(file, text)
        elif text and self._reading.marker_patterns:
            previous = old if old and old.since <= self._now else None
            self._reading.fill_markers(file, found.path, text, previous)

    def _last_change(self, file: File, old: File, changed_at: float) -> float:
        """When a file that was read again last changed, by this machine's clock."""
        if old.digest == file.digest or old.signature == file.signature or old.since == changed_at:
            # It was only touched, or we read it again for a reason of our own.
            return min(old.since, self._now)
        if changed_at < self._index.scanned - RACY_SECONDS:
            # It changed after the last scan yet is dated before it: a file server's clock is slow.
            return self._now
        return file.since


class _Scan:
    """The steps of one scan, each of which adds to the snapshot."""

    def __init__(
        self,
        config: Config,
        reader: Reader,
        files: _IndexedReader,
        recent: RecentWalk | None,
        written: Collection[str],
    ) -> None:
        self.whole_walk: RecentWalk | None = None  # unless it has taken files from `recent`
        self.oldest_look = time.time()
        self._recent = recent
        self._written = written
        self._config = config
        self._reader = reader
        self._files = files
        self._snapshot = Snapshot()

    def run(
        self, ledger: Ledger, now: float, also: Iterable[str], find: Collection[str]
    ) -> Snapshot:
        snapshot = self._snapshot
        self._add_task_notes()
        self._add_watched(scope.watched_by_nodes(self._config, ledger))

        self._find_requested_inputs()
        requested = snapshot.requested_inputs.values()
        inquiry = scope.Inquiry(self._config, ledger, snapshot, now, find)
        paths = {*also, *requested, *inputs_without_id(ledger), *inquiry.last_places()}
        paths |= scope.filed_by_unknown_runs(self._config, ledger, snapshot)
        self._add_paths(paths)
        if lost := inquiry.lost():
            everywhere = everywhere_like(self._config, [seen.path for seen in lost])
            self._add_scope([everywhere], Walk(self._reader, pruned=self._config.everywhere))
            snapshot.searched_for = frozenset(seen.id for seen in lost)

        finder = CopyFinder(self._reader, ledger, snapshot)
        snapshot.copies = finder.find(inquiry.news)
        snapshot.uncompared = finder.uncompared
        self._check_prompts()
        snapshot.warnings += _warnings_about(snapshot)
        snapshot.warnings += warnings_of_overlooked_folders(self._config, self._reader)
        return snapshot

    def _add_task_notes(self) -> None:
        walk = Walk(self._reader, pruned=Paths())
        found = walk.files([self._config.settings.tasks_dir], _is_task_note)
        self._snapshot.tasks = self._files.read_all(found, as_tasks=True)
        self._snapshot.unlistable |= walk.unlistable
        self._snapshot.warnings += walk.warnings

    def _add_watched(self, wanted: list[Paths]) -> None:
        pruned = self._config.everywhere
        whole_scope = (*wanted, pruned)
        recent = self._recent.still_usable(whole_scope, self._written) if self._recent else {}
        began = time.time()
        walk = Walk(self._reader, pruned, recent)
        self._add_scope(wanted, walk)
        self._snapshot.files |= self._files.as_indexed(walk.passed)
        if self._recent and recent:
            self.oldest_look = self._recent.began
        else:
            self.whole_walk = RecentWalk(
                scope=whole_scope,
                listed=walk.listed,
                unsure=self._files.unsure,
                began=began,
                ended=time.time(),
            )

    def _add_scope(self, wanted: list[Paths], walk: Walk) -> None:
        folders: list[str] = []
        for paths in wanted:
            folders += paths.folders or [""]  # without folders, it is the whole vault

        snapshot = self._snapshot
        snapshot.files |= self._files.read_all(walk.files(folders, _any_of(wanted)))
        snapshot.scope += tuple(wanted)
        snapshot.missing += tuple(walk.missing)
        snapshot.unlistable |= walk.unlistable
        snapshot.warnings += walk.warnings

    def _find_requested_inputs(self) -> None:
        for source, file in self._snapshot.tasks.items():
            task = file.task
            if task and task.status == TaskStatus.QUEUED and task.input:
                path = find_input(self._config, self._reader, task.input, source)
                self._snapshot.requested_inputs[source] = path

    def _add_paths(self, paths: set[str]) -> None:
        walk = Walk(self._reader, pruned=self._config.everywhere)
        for path in paths:
            if path and path not in self._snapshot.files:
                self._snapshot.files |= self._files.read_all(walk.one(path))
        self._snapshot.looked_at = frozenset(paths)

    def _check_prompts(self) -> None:
        """Find the variables and modules that are missing, before a run can cost anything."""
        snapshot = self._snapshot
        for node in self._config.nodes.values():
            folders = {""}
            if node.looks_above_input:
                folders |= {node.prompt_folder_for(path) for path in snapshot.files}
            for folder in folders:
                try:
                    composed = compose(self._config, self._reader, node, folder)
                except FatalError as error:
                    snapshot.prompt_errors[node.id, folder] = str(error)
                    continue
                if composed.unset:
                    snapshot.unset_vars[node.id, folder] = composed.unset
                if composed.choices.executor:
                    snapshot.executors[node.id, folder] = composed.choices.executor


def _is_task_note(path: str) -> bool:
    return is_note(path) and not is_debris(path)


def _any_of(wanted: Sequence[Paths]) -> Callable[[str], bool]:
    matchers = [matcher(paths) for paths in wanted]
    if len(matchers) == 1:
        return matchers[0]  # spares two calls for every file
    return lambda path: any(matches(path) for matches in matchers)


def _warnings_about(snapshot: Snapshot) -> list[Problem]:
    warnings = []
    for folder, cause in snapshot.unlistable.items():
        remedy = "Its files count as unknown, not deleted. Check its permissions."
        warnings.append(Problem(folder or ".", f"it cannot be listed ({cause})", remedy))
    for path, file in snapshot.tasks.items():
        if file.task and file.task.refused:
            remedy = "Mend it and set its status to QUEUED, or delete it."
            warnings.append(Problem(path, file.task.refused, remedy))
    for path, file in snapshot.files.items():
        if file.over_limit:
            remedy = "Its properties and markers are not read; other files carry on."
            warnings.append(Problem(path, file.flaw, remedy))
    return warnings
