"""Makes the `Snapshot`."""

import posixpath
import time
from collections.abc import Callable, Iterable, Sequence

from msgspec import structs

from reconcile import idle
from reconcile.config.reader import Reader, is_outside
from reconcile.config.types import Config
from reconcile.config.variables import compose
from reconcile.model.errors import FatalError, Problem
from reconcile.model.ledger import Ledger
from reconcile.model.patterns import gitignore
from reconcile.model.records import Started
from reconcile.model.selector import Paths, is_debris, matcher
from reconcile.model.snapshot import File, Snapshot
from reconcile.observe import index
from reconcile.observe.reading import NOT_DOWNLOADED, UNREADABLE, Reading
from reconcile.observe.walk import Found, Walk
from reconcile.vault.encoding import is_note
from reconcile.vault.files import Vault
from reconcile.vault.watch import RACY_SECONDS

_UNTRUSTED = 0  # as a signature: read it again next time


def _scope(config: Config, ledger: Ledger) -> list[Paths]:
    """What the nodes watch. One that is set aside keeps track of its files until it is mended."""
    scope = [node.link_paths for node in config.nodes.values() if node.link_paths]
    selectors = [node.selector for node in config.nodes.values()]
    selectors += [ledger.nodes[name].selector for name in config.set_aside if name in ledger.nodes]
    for selector in filter(None, selectors):
        scope.append(selector.paths)
        if selector.kind == "deleted":  # only the whole vault can tell a move from a deletion
            scope.append(structs.replace(selector.paths, folders=(), excludes=()))
    return list(dict.fromkeys(scope))


def _any_of(scope: Sequence[Paths]) -> Callable[[str], bool]:
    matchers = [matcher(paths) for paths in scope]
    return matchers[0] if len(matchers) == 1 else lambda path: any(m(path) for m in matchers)


def _is_task_note(path: str) -> bool:
    return is_note(path) and not is_debris(path)


class Scanner:
    """Scans a vault again and again, with the index in memory."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.index = index.load(vault.cache)
        self._dirty = False

    def save(self) -> None:
        """Store the index, if it has changed."""
        if self._dirty:
            index.save(self.vault.cache, self.index)
            self._dirty = False

    def scan(
        self, config: Config, reader: Reader, ledger: Ledger, now: float, also: Iterable[str] = ()
    ) -> Snapshot:
        """Look at the nodes' files, the task notes, the inputs of open jobs and `also`."""
        self._reading, self._now, self._watch = Reading(config), now, reader.watch
        self._trusted = self.index.reading == self._reading.fingerprint
        task_walk = Walk(reader, Paths())
        found = task_walk.files([config.settings.tasks_dir], _is_task_note)
        snapshot = Snapshot(tasks=self._read_all(found, self.index.tasks, tasks=True))
        snapshot.unlistable, snapshot.warnings = task_walk.unlistable, task_walk.warnings
        scope = _scope(config, ledger)
        self._look(config, reader, snapshot, scope)
        for file in snapshot.tasks.values():
            if file.task and file.task.status == "QUEUED" and file.task.input:
                snapshot.requested_inputs[file.task.input] = find_input(
                    config, reader, file.task.input
                )
        jobs = (
            getattr(record, "job", None) for story in ledger.open_jobs.values() for record in story
        )
        inputs = {
            ledger.files[j.file_id].path if j.file_id in ledger.files else j.path for j in jobs if j
        }
        walk = Walk(reader, config.everywhere)
        for path in (
            {*also, *inputs, *snapshot.requested_inputs.values()} - {""} - snapshot.files.keys()
        ):
            snapshot.files.update(self._read_all(walk.one(path), self.index.files))
        if lost := _lost_inputs(ledger, snapshot):
            patterns = tuple(sorted({f"*{posixpath.splitext(path)[1]}" for path in lost}))
            self._look(
                config, reader, snapshot, [structs.replace(config.everywhere, patterns=patterns)]
            )
        _check_prompts(config, reader, snapshot)
        self._report(snapshot)
        self._dirty |= len(snapshot.files) != len(self.index.files)
        self.index = index.Index(
            reading=self._reading.fingerprint,
            scanned=now,
            files=snapshot.files,
            tasks=snapshot.tasks,
        )
        return snapshot

    def _look(self, config: Config, reader: Reader, snapshot: Snapshot, scope: list[Paths]) -> None:
        walk = Walk(reader, config.everywhere)
        folders = [folder for paths in scope for folder in paths.folders or ("",)]
        snapshot.files.update(self._read_all(walk.files(folders, _any_of(scope)), self.index.files))
        snapshot.scope += tuple(scope)
        snapshot.missing += tuple(walk.missing)
        snapshot.unlistable |= walk.unlistable
        snapshot.warnings += walk.warnings

    def _read_all(
        self, found: Iterable[Found], known: dict[str, File], tasks: bool = False
    ) -> dict[str, File]:
        files: dict[str, File] = {}
        now, trusted, racy_after = self._now, self._trusted, time.time() - RACY_SECONDS
        for path, location, status in found:
            old = known.get(path)
            if status is None:
                files.setdefault(path, File(_UNTRUSTED, now, now, not_ready=NOT_DOWNLOADED))
                continue
            signature = idle.signature(status)
            if old and trusted and old.signature == signature and old.since <= now:
                files[path] = old
                continue
            file = files[path] = File(signature, status.st_mtime, min(status.st_ctime, now))
            text = self._reading.fill(file, path, location, status)
            if old:
                self._date(file, old, status.st_ctime)
            if text and tasks:
                self._reading.find_task(file, text)
            elif text and self._reading.patterns:
                self._reading.find_markers(
                    file, path, text, old if old and old.since <= now else None
                )
            if file.not_ready and file.not_ready.startswith((UNREADABLE, NOT_DOWNLOADED)):
                file.signature, self._watch.complete = _UNTRUSTED, False
            elif status.st_ctime > racy_after:
                file.signature = _UNTRUSTED
                self._watch.newest = max(self._watch.newest, status.st_ctime)
            self._dirty = True
        return files

    def _date(self, file: File, old: File, ctime: float) -> None:
        """When a file that was read again last changed, by this machine's clock."""
        if old.digest == file.digest or old.signature == file.signature or old.since == ctime:
            file.since = min(old.since, self._now)
        elif ctime < self.index.scanned - RACY_SECONDS:  # set by a file server's clock
            file.since = self._now

    def _report(self, snapshot: Snapshot) -> None:
        for folder, cause in snapshot.unlistable.items():
            remedy = "Its files count as unknown, not deleted. Check its permissions."
            snapshot.warnings.append(
                Problem(folder or ".", f"it cannot be listed ({cause})", remedy)
            )
        for path, file in snapshot.tasks.items():
            if file.task and file.task.refused:
                remedy = "Mend it and set its status to QUEUED, or delete it."
                snapshot.warnings.append(Problem(path, file.task.refused, remedy))
        for path, file in snapshot.files.items():
            if file.over_limit:
                remedy = "Its properties and markers are not read; other files carry on."
                snapshot.warnings.append(Problem(path, file.flaw, remedy))


def _lost_inputs(ledger: Ledger, snapshot: Snapshot) -> list[str]:
    """Inputs of runs in flight that have just left their place."""
    started = (r for story in ledger.open_jobs.values() for r in story if isinstance(r, Started))
    seen = (ledger.files.get(record.job.file_id) for record in started)
    return [s.path for s in seen if s and not s.gone and s.path not in snapshot.files]


def find_input(config: Config, reader: Reader, written: str) -> str:
    """The file that a path or a link's text names; empty if none, or if it is private."""
    private = gitignore(config.settings.private)
    path = "" if "\0" in written else reader.path(written)
    if not path or is_outside(path) or len(path) > 1000:
        return ""
    walk = Walk(reader, config.everywhere)
    found = [name for spelling in (path, f"{path}.md") for name, _, _ in walk.one(spelling)]
    if not found:
        endings = tuple(f"/{path}{suffix}".casefold() for suffix in ("", ".md", ".txt"))
        named = walk.files([""], lambda other: f"/{other}".casefold().endswith(endings))
        found = sorted((name for name, _, _ in named), key=lambda name: (len(name), name))
    allowed = (
        f for f in found if f not in private and (reader.vault.resolve(f) or f) not in private
    )
    return next(allowed, "")


def _check_prompts(config: Config, reader: Reader, snapshot: Snapshot) -> None:
    """Find the variables and modules that are missing, before a run can cost anything."""
    for node in config.nodes.values():
        folders = {""}
        if node.vars_from or node.modules:
            folders |= {node.home_of(path) for path in snapshot.files}
        for folder in folders:
            try:
                if unset := compose(config, reader, node, folder).unset:
                    snapshot.unset_vars[node.id, folder] = unset
            except FatalError as trouble:
                snapshot.prompt_errors[node.id, folder] = str(trouble)
