"""A run's private copy of the vault.

Copying a whole vault for each run would be slow, so the copy is kept and refreshed by difference.
Its folder in the cache holds:

    vault/   the files
    copies   for each file, its signature in the vault and its signature here, as of the refresh
    bases    the text that each file had then, which is the base of the three-way merge
    disorder how the last run has left the files, so that the next of its pass need not look again

The first signature tells the next refresh whether the vault's file has changed. The second tells
whether the run has touched the copy. Neither needs the file to be read.

A sparse copy is for a run that opens no file. It has only those that its reply may change, and so
costs the same in any vault.
"""

import contextlib
import errno
import os
import sqlite3
import stat
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from reconcile.changes.workspaces import homes, leftovers
from reconcile.changes.workspaces.base import (
    Blobs,
    Contents,
    CopyBaseline,
    ExpectedChanges,
    Layers,
    LeftOut,
)
from reconcile.changes.workspaces.copying import Copier, is_current, remove_if_empty
from reconcile.changes.workspaces.inventory import LINK, Signatures
from reconcile.changes.workspaces.isolated import IsolatedWorkspace, Traces, keep
from reconcile.changes.workspaces.stack import FILE_LIMIT, Entry, Stack
from reconcile.changes.workspaces.wanted import Wanted
from reconcile.idle import signature
from reconcile.model.changes import UNKNOWN, ChangeSet
from reconcile.vault.files import Vault, hash_bytes

# By path: its signature in the vault, and its signature here.
Copies = dict[str, tuple[int, int]]

_SPARE_BASES = 100  # texts of files that are gone, before they are worth clearing out


class _Disorder(Struct, kw_only=True):
    """How the files differ from `copies`. Names on disk are bytes, as they may not be UTF-8."""

    seen_at: float
    spoiled: list[str] = []  # the copies that are changed or gone
    to_remove: list[bytes] = []
    folders: list[bytes] = []  # all of them


class CopyWorkspace(IsolatedWorkspace):
    """See `Workspace` for what each public method is for."""

    layers: Layers | None = None

    def __init__(self, vault: Vault, baseline: CopyBaseline) -> None:
        self._vault = vault
        self._number = baseline.number
        self._is_sparse = baseline.is_sparse
        self._home = homes.of(vault, baseline)
        self._copies_file = self._home / "copies"
        self._disorder_file = self._home / "disorder"
        self.root = self._home / "vault"
        super().__init__(Stack([self.root], self._is_our_link), baseline)

    def locate(self, path: str) -> Path:
        return self.root / path

    def put(self, path: str, data: bytes) -> None:
        self._disorder_file.unlink(missing_ok=True)
        super().put(path, data)

    def _is_our_link(self, path: str, entry: Entry) -> bool:
        copies = self._read_copies() or {}
        return copies.get(path) == (LINK, signature(entry.status))

    def _read_copies(self) -> Copies | None:
        """None if the workspace is void."""
        if self.root.is_symlink():
            return None  # where nothing is mounted, a run can replace the very folder
        try:
            return msgspec.msgpack.decode(self._copies_file.read_bytes(), type=Copies)
        except (OSError, msgspec.MsgspecError):
            return None

    @contextlib.contextmanager
    def _open_bases(self) -> Iterator[sqlite3.Connection]:
        """One database, since a second tree of small files would double the refresh."""
        try:
            with contextlib.closing(sqlite3.connect(self._home / "bases")) as database, database:
                database.execute("pragma synchronous = off")  # it is only a cache
                database.execute("create table if not exists base (path text primary key, data)")
                yield database
        except sqlite3.Error as error:
            self._copies_file.unlink(missing_ok=True)  # the next refresh starts from nothing
            raise OSError(errno.EIO, str(error), str(self._home)) from None

    def _compare(self, copies: Copies) -> tuple[Traces, _Disorder]:
        """Look at every file. This is most of what a run costs in a large vault."""
        traces = Traces()
        disorder = _Disorder(seen_at=time.time())
        unseen = dict(copies)
        name_begins = len(f"{self.root}/")
        for listed in leftovers.everything_in(self.root):
            path, location, status = listed
            if stat.S_ISDIR(status.st_mode):
                is_repository = leftovers.is_repository(path)
                folders = disorder.to_remove if is_repository else disorder.folders
                folders.append(os.fsencode(location[name_begins:]))
                continue
            unseen.pop(path, None)
            original, as_copied = copies.get(path, (None, None))
            if as_copied == signature(status) and path not in self._inherited:
                continue
            traces.written.append(listed)
            disorder.to_remove.append(os.fsencode(location[name_begins:]))
            if original is not None:
                disorder.spoiled.append(path)
            if original == LINK:
                traces.former_links.add(path)

        disorder.spoiled += unseen
        traces.deleted = {path for path, (original, _) in unseen.items() if original != LINK}
        return traces, disorder

    # Before the run.

    def count_left_out(self, contents: Contents) -> int:
        return Wanted(contents, is_sparse=self._is_sparse).attachments_left_out

    def refresh(self, contents: Contents) -> LeftOut:
        copies = self._read_copies()
        if copies is None:
            leftovers.remove(self._home)
            copies = {}
        self.root.mkdir(parents=True, exist_ok=True)
        # Without this file the workspace is void, as it must be if the refresh is cut short.
        self._copies_file.unlink(missing_ok=True)

        wanted = Wanted(contents, is_sparse=self._is_sparse)
        files = wanted.files()
        disorder = self._disorder_seen_since(contents.inventory.since) or self._look_anew(copies)
        self._disorder_file.unlink(missing_ok=True)
        self._remove_all_but_current(copies, files, disorder)
        evicted = self._copy_missing(wanted, files, copies)
        return LeftOut(
            attachments=wanted.attachments_left_out,
            evicted=sorted({*wanted.stubs, *evicted}.difference(copies)),
        )

    def _disorder_seen_since(self, since: float) -> _Disorder | None:
        """An older look will not do, since a person may resume a session in this folder."""
        try:
            disorder = msgspec.msgpack.decode(self._disorder_file.read_bytes(), type=_Disorder)
        except (OSError, msgspec.MsgspecError):
            return None
        return disorder if since <= disorder.seen_at <= time.time() else None

    def _look_anew(self, copies: Copies) -> _Disorder:
        try:
            _, disorder = self._compare(copies)
        except OSError:
            # The last run has left what cannot be listed, such as folders nested without end.
            leftovers.remove(self.root)
            self.root.mkdir()
            return _Disorder(seen_at=time.time(), spoiled=list(copies))
        return disorder

    def _remove_all_but_current(
        self, copies: Copies, files: Signatures, disorder: _Disorder
    ) -> None:
        """Remove every trace of the last run, and all that is out of date, also from `copies`."""
        for name in disorder.to_remove:
            leftovers.remove(self.root / os.fsdecode(name))
        outdated = [
            path
            for path, (original, _) in copies.items()
            if not is_current(original, files.get(path))
        ]
        for path in {*outdated, *disorder.spoiled}:
            # The run's links are gone by now, so this path leads through none of them.
            leftovers.remove(self.root / path)
            del copies[path]
        remove_if_empty(self.root, map(os.fsdecode, disorder.folders))

    def _copy_missing(self, wanted: Wanted, files: Signatures, copies: Copies) -> list[str]:
        """Adds to `copies`, and stores that. Returns the files that are evicted."""
        with self._open_bases() as bases:

            def keep_base(path: str, text: bytes | None) -> None:
                if text is None:
                    bases.execute("delete from base where path = ?", (path,))
                else:
                    bases.execute("replace into base values (?, ?)", (path, text))

            copier = Copier(wanted, self.root, on_copy=keep_base)
            missing = [path for path in files if path not in copies]
            for path, original in copier.copy(missing).items():
                copies[path] = (original, signature(os.lstat(f"{self.root}/{path}")))
            _clear_spare_bases(bases, copies)
        self._copies_file.write_bytes(msgspec.msgpack.encode(copies))
        return copier.evicted

    def add(self, path: str, contents: Contents) -> None:
        if not self._is_sparse or path in self._inherited:
            return
        wanted = Wanted(structs.replace(contents, inputs=[path]), is_sparse=True)
        self._copy_missing(wanted, wanted.files(), self._read_copies() or {})

    def baseline(self, expected: ExpectedChanges) -> CopyBaseline:
        return CopyBaseline(self._number, self._inherited, dict(self._put), self._is_sparse)

    # After the run.

    def changes(self, ignored_properties: frozenset[str]) -> tuple[ChangeSet, Blobs] | None:
        copies = self._read_copies()
        if copies is None or not self.root.is_dir():
            return None
        traces, disorder = self._compare(copies)
        self._disorder_file.write_bytes(msgspec.msgpack.encode(disorder))

        with self._open_bases() as bases:

            def hash_as_refreshed(path: str, blobs: Blobs) -> str:
                if path not in copies:
                    return ""
                row = bases.execute("select data from base where path = ?", (path,)).fetchone()
                if row:
                    [text] = row
                    return keep(text, blobs)
                original, _ = copies[path]
                return self._hash_in_vault(path, original)

            return self._change_set(traces, hash_as_refreshed)

    def _hash_in_vault(self, path: str, original: int) -> str:
        """An attachment has no base. The vault's file will do, if that has not changed since."""
        with contextlib.suppress(OSError):
            status = self._vault.locate(path).stat()
            if signature(status) == original and status.st_size <= FILE_LIMIT:
                return hash_bytes(self._vault.read(path))
        return UNKNOWN


def _clear_spare_bases(bases: sqlite3.Connection, copies: Copies) -> None:
    [stored] = bases.execute("select count(*) from base").fetchone()
    if stored > len(copies) + _SPARE_BASES:
        spare = [(path,) for [path] in bases.execute("select path from base") if path not in copies]
        bases.executemany("delete from base where path = ?", spare)
