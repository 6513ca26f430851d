"""A run's workspace as layers, which its sandbox mounts as one tree.

Only what differs from the shared base is copied, and only what the run has written is looked at
afterwards. Its folder in the cache holds:

    delta/   the files in which the base is behind, and whiteouts for what the run must not see
    index    what is in the delta. Without it the workspace is void, as after a crash in between
    upper/   all that the run writes, and what is put in for it
    work/    the kernel's

The delta is kept for the tick's next run, and refreshed by difference. It holds how the vault
differs from the base and no history, so it shrinks again when the base catches up.
"""

import contextlib
import os
import stat
from collections.abc import Collection
from pathlib import Path

import msgspec

from reconcile.changes.workspaces import homes, leftovers, shared_base
from reconcile.changes.workspaces.base import (
    Blobs,
    Contents,
    ExpectedChanges,
    Layers,
    LeftOut,
    OverlayBaseline,
)
from reconcile.changes.workspaces.copying import Copier, has_base, is_current, take_out
from reconcile.changes.workspaces.inventory import Signatures
from reconcile.changes.workspaces.isolated import IsolatedWorkspace, Traces, keep
from reconcile.changes.workspaces.shared_base import SharedBase
from reconcile.changes.workspaces.stack import (
    FILE_LIMIT,
    Entry,
    Stack,
    is_opaque,
    is_whiteout,
    make_whiteout,
)
from reconcile.changes.workspaces.wanted import Wanted
from reconcile.config.reader import is_outside
from reconcile.model.changes import UNKNOWN, ChangeSet
from reconcile.vault.files import Vault, hash_bytes, read_regular_file

_WHITEOUT = -2  # in the index, in place of a signature. Each refresh makes these anew.


class OverlayWorkspace(IsolatedWorkspace):
    """See `Workspace` for what each public method is for."""

    layers: Layers | None

    def __init__(
        self, vault: Vault, baseline: OverlayBaseline, versions_in_use: Collection[str] = ()
    ) -> None:
        """`versions_in_use` are those of the base that other runs have, for `refresh`."""
        self._number = baseline.number
        self._base_version = baseline.base_version
        self._versions_in_use = versions_in_use
        self._base = SharedBase(vault)
        self._home = homes.of(vault, baseline)
        self._index_file = self._home / "index"
        self._delta = self._home / "delta"
        self._work = self._home / "work"
        self.root = self._home / "upper"

        lower = (self._base.root, self._delta)
        self.layers = Layers(lower=lower, upper=self.root, work=self._work)
        self._lower = Stack(lower, self._is_our_link)
        super().__init__(Stack([*lower, self.root], self._is_our_link), baseline)

    def _is_our_link(self, path: str, entry: Entry) -> bool:
        return entry.layer != self.root

    def locate(self, path: str) -> Path:
        path = os.path.normpath(path)
        if is_outside(path):
            return self.root / path
        entry = None
        with contextlib.suppress(OSError, ValueError):  # any word of a command may be asked for
            entry = self._stack.at(self._stack.follow(path))
        # A link in a layer may lead to a file of another, so the system cannot follow it.
        if entry is None or entry.location.is_symlink():
            return self._home / "absent" / path
        if entry.is_folder or entry.location.name == os.path.basename(path):
            return entry.location
        # A file's name says how it is read, so it must be the name that was asked for.
        alias = self._home / "aliases" / hash_bytes(os.fsencode(path)) / os.path.basename(path)
        alias.parent.mkdir(parents=True, exist_ok=True)
        alias.unlink(missing_ok=True)
        alias.symlink_to(entry.location)
        return alias

    # Before the run.

    def count_left_out(self, contents: Contents) -> int:
        return Wanted(contents).attachments_left_out

    def refresh(self, contents: Contents) -> LeftOut:
        held = self._clear_last_run()
        wanted = Wanted(contents)
        base = self._base.refresh(wanted, self._versions_in_use)
        self._base_version = base.version

        difference = shared_base.compare(base, wanted.tree)
        to_copy = difference.to_copy
        kept = {path: mark for path, mark in held.items() if is_current(mark, to_copy.get(path))}
        take_out(self._delta, held.keys() - kept.keys())
        copier = Copier(wanted, self._delta)
        kept |= copier.copy([path for path in to_copy if path not in kept])

        # For a file that could not be copied, the run must not get what the base has in its place.
        if failed := to_copy.keys() - kept.keys():
            wanted.drop(failed)
            difference = shared_base.compare(base, wanted.tree)
        for path in shared_base.to_hide(difference.unwanted, wanted.tree):
            make_whiteout(self._delta / path)
            kept[path] = _WHITEOUT
        self._index_file.write_bytes(msgspec.msgpack.encode(kept))

        stubs = [path for path in wanted.stubs if self._lower.at(path) is None]
        evicted = sorted({*stubs, *copier.evicted})
        return LeftOut(attachments=wanted.attachments_left_out, evicted=evicted)

    def _clear_last_run(self) -> Signatures:
        """Leave only the delta, and return what is in that."""
        held: Signatures = {}
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            held = msgspec.msgpack.decode(self._index_file.read_bytes(), type=Signatures)
        self._index_file.unlink(missing_ok=True)
        if not held or not self._delta.is_dir():
            held = {}
            leftovers.remove(self._delta)
        self._delta.mkdir(parents=True, exist_ok=True)
        for folder in (self.root, self._work):
            leftovers.remove(folder)
            folder.mkdir()
        return held

    def add(self, path: str, contents: Contents) -> None:
        """Everything is here."""

    def baseline(self, expected: ExpectedChanges) -> OverlayBaseline:
        return OverlayBaseline(self._number, self._base_version, self._inherited, dict(self._put))

    # After the run.

    def changes(self, ignored_properties: frozenset[str]) -> tuple[ChangeSet, Blobs] | None:
        is_whole = self._index_file.exists() and self._delta.is_dir() and self.root.is_dir()
        if not is_whole or self._base.version() != self._base_version:
            return None
        return self._change_set(self._traces(), self._hash_below)

    def _traces(self) -> Traces:
        traces = Traces()
        covered: dict[str, Entry] = {}  # the lower files that the run no longer sees
        for listed in leftovers.everything_in(self.root):
            path, location, status = listed
            on_disk = location.removeprefix(f"{self.root}/")
            if stat.S_ISDIR(status.st_mode):
                if leftovers.is_repository(path):
                    continue
                below = self._lower.at(on_disk)
                if below is None or (below.is_folder and not is_opaque(location)):
                    continue
            elif not is_whiteout(status):
                traces.written.append(listed)
            covered.update(self._lower.files_at(on_disk))

        links = {path for path, entry in covered.items() if stat.S_ISLNK(entry.status.st_mode)}
        written = {path for path, _, _ in traces.written}
        traces.former_links = links & written
        traces.deleted = covered.keys() - links - written
        return traces

    def _hash_below(self, path: str, blobs: Blobs) -> str:
        entry = self._lower.at(path)
        if entry is None or not stat.S_ISREG(entry.status.st_mode):
            return ""
        if entry.status.st_size > FILE_LIMIT:
            return UNKNOWN
        data = read_regular_file(entry.location)
        return keep(data, blobs) if has_base(path, entry.status) else hash_bytes(data)
