"""A run's private copy of the vault.

Copying a whole vault for each run would be slow, so the copy is kept and refreshed by difference.
Its folder in the cache holds three things:

    vault/   the files
    copies   for each file, its signature in the vault and its signature here, as of the refresh
    bases    the text that each file had then, which is the base of the three-way merge

The first signature tells the next refresh whether the vault's file has changed. The second tells
whether the run has touched the copy. Neither needs the file to be read.

A sparse copy is for a run that opens no file. It has only those that its reply may change, and so
costs the same in any vault.
"""

import contextlib
import errno
import os
import shutil
import sqlite3
import stat
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from posixpath import basename

import msgspec
from msgspec import structs

from reconcile.changes.workspaces import attachments
from reconcile.changes.workspaces.base import (
    Blobs,
    Contents,
    CopyBaseline,
    ExpectedChanges,
    Layers,
    LeftOut,
)
from reconcile.changes.workspaces.selection import Listed, tree
from reconcile.idle import signature
from reconcile.model.changes import UNKNOWN, Change, ChangeSet
from reconcile.system import clone_file, cloud, is_placeholder
from reconcile.vault.encoding import TEXT_LIMIT, is_text, printable
from reconcile.vault.files import Vault, hash_bytes, is_disk_failure, read_if_there
from reconcile.vault.watch import RACY_SECONDS

FILE_LIMIT = 512 * 2**20

# By path: its signature in the vault, and its signature here.
Copies = dict[str, tuple[int, int]]

# In place of the vault's signature. No file has these, so the next refresh makes the copy anew.
_LINK = -1
_UNTRUSTED = 0

_SPARE_BASES = 100  # texts of files that are gone, before they are worth clearing out


class CopyWorkspace:
    """See `Workspace` for what each public method is for."""

    is_copy = True
    layers: Layers | None = None

    def __init__(self, vault: Vault, baseline: CopyBaseline) -> None:
        self._vault = vault
        self._number = baseline.number
        self._is_sparse = baseline.is_sparse
        self._inherited = dict(baseline.inherited)
        self._given = baseline.given
        self._put: dict[str, bytes] = {}
        name = f"sparse-{self._number}" if self._is_sparse else str(self._number)
        self._home = vault.cache / "workspaces" / name
        self._copies_file = self._home / "copies"
        self.root = self._home / "vault"

    def locate(self, path: str) -> Path:
        return self.root / path

    def add(self, path: str, contents: Contents) -> None:
        if not self._is_sparse or path in self._inherited:
            return
        wanted, _ = self._wanted_files(structs.replace(contents, inputs=[path]))
        copies = self._read_copies() or {}
        with self._open_bases() as bases:
            self._copy_missing(wanted, copies, bases)
        self._copies_file.write_bytes(msgspec.msgpack.encode(copies))

    def inherit(self, change: Change, data: bytes | None) -> None:
        if data is None:
            _remove(self.locate(change.path))
        else:
            self._write(change.path, data)
        self._inherited[change.path] = change.before

    def put(self, path: str, data: bytes) -> None:
        self._write(path, data)
        self._put[path] = data

    def _write(self, path: str, data: bytes) -> None:
        target = self.locate(path)
        _remove(target)  # if it is a link, writing must not follow it
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)

    def make_folder(self, path: str) -> None:
        self.locate(path).mkdir(parents=True, exist_ok=True)

    def read(self, path: str) -> bytes | None:
        return read_if_there(self.locate(path))

    def baseline(self, expected: ExpectedChanges) -> CopyBaseline:
        return CopyBaseline(self._number, self._inherited, dict(self._put), self._is_sparse)

    def _read_copies(self) -> Copies | None:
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

    # Before the run.

    def count_left_out(self, contents: Contents) -> int:
        wanted, _ = self._wanted_files(contents)
        return len(self._attachments_to_leave_out(wanted, contents))

    def refresh(self, contents: Contents) -> LeftOut:
        copies = self._read_copies()
        if copies is None:
            _remove(self._home)
        self.root.mkdir(parents=True, exist_ok=True)
        # Without this file the workspace is void, as it must be if the refresh is cut short.
        self._copies_file.unlink(missing_ok=True)

        wanted, evicted = self._wanted_files(contents)
        left_out = self._attachments_to_leave_out(wanted, contents)
        for path in left_out:
            del wanted[path]

        copies = self._remove_all_but_current(copies or {}, wanted)
        with self._open_bases() as bases:
            evicted += self._copy_missing(wanted, copies, bases)
            _clear_spare_bases(bases, copies)
        self._copies_file.write_bytes(msgspec.msgpack.encode(copies))
        return LeftOut(attachments=len(left_out), evicted=sorted(set(evicted) - copies.keys()))

    def _wanted_files(self, contents: Contents) -> tuple[dict[str, Listed], list[str]]:
        """The files to copy, and those that would be if more than a stub were there."""
        selection = contents.selection
        wanted = {}
        evicted = []
        for listed in () if self._is_sparse else tree(self._vault.root, selection.enters):
            listed_path, _, status = listed
            # The stub of a private note would give its name away.
            path = cloud.behind_stub(listed_path)
            if stat.S_ISDIR(status.st_mode) or not selection.takes(path):
                continue
            if not path.isascii() and printable(path) != path:
                continue  # its name is not UTF-8
            if path == listed_path:
                wanted[path] = listed
            else:
                evicted.append(path)

        # An input comes along whatever `reads` says, and also through a link out of the vault.
        for path in contents.inputs:
            if not selection.takes_as_input(self._vault, path):
                continue
            real_path = self._vault.resolve(path) or path
            if self._is_sparse:
                real_path = path  # it has no links that would lead there
            location = self._vault.locate(path)
            with contextlib.suppress(OSError):
                wanted[real_path] = (real_path, str(location), location.stat())
        return wanted, evicted

    def _attachments_to_leave_out(self, wanted: dict[str, Listed], contents: Contents) -> list[str]:
        return attachments.to_leave_out(wanted, contents, self._vault.cache)

    def _remove_all_but_current(self, copies: Copies, wanted: Mapping[str, Listed]) -> Copies:
        """Remove every trace of the last run, and all that is out of date. Returns what is left."""
        kept: Copies = {}
        folders = []
        for path, location, status in tree(self.root, enters=lambda _: True):
            if stat.S_ISDIR(status.st_mode):
                folders.append(location)
                if status.st_mode & 0o700 != 0o700:  # a run may have locked us out of it
                    os.chmod(location, 0o755)
                continue
            if path in wanted:
                _, _, original = wanted[path]
                if copies.get(path) == (signature(original), signature(status)):
                    kept[path] = copies[path]
                    continue
            os.unlink(location)

        for folder in reversed(folders):
            with contextlib.suppress(OSError):  # only an empty one goes
                os.rmdir(folder)
        return kept

    def _copy_missing(
        self, wanted: Mapping[str, Listed], copies: Copies, bases: sqlite3.Connection
    ) -> list[str]:
        """Returns the files that cannot be copied because they are evicted."""
        evicted = []
        racy_after = time.time() - RACY_SECONDS
        for path in wanted.keys() - copies.keys():
            _, location, status = wanted[path]
            try:
                if stat.S_ISLNK(status.st_mode):
                    if not self._copy_link(path):
                        continue
                    original = _LINK
                elif is_placeholder(status):
                    evicted.append(path)
                    continue
                elif stat.S_ISREG(status.st_mode):
                    self._copy_file(path, location, status, bases)
                    # A note this fresh could be saved again without any change to its signature.
                    is_racy = status.st_ctime >= racy_after and _has_base(path, status)
                    original = _UNTRUSTED if is_racy else signature(status)
                else:
                    continue
                copies[path] = (original, signature(os.lstat(self.locate(path))))
            except OSError as error:
                if is_disk_failure(error):
                    raise
                if cloud.is_refusal(error):
                    evicted.append(path)
                # One file that cannot be read must not stop the run. Half a copy must not stay.
                with contextlib.suppress(OSError):
                    self.locate(path).unlink()
        return evicted

    def _copy_link(self, path: str) -> bool:
        """Make the link point within the workspace. False if it leads out of the vault."""
        real_path = self._vault.resolve(path)
        if real_path is None:
            return False
        link = self.locate(path)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(self.locate(real_path), link.parent))
        return True

    def _copy_file(
        self, path: str, location: str, status: os.stat_result, bases: sqlite3.Connection
    ) -> None:
        target = self.locate(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        if _has_base(path, status):
            data = Path(location).read_bytes()
            target.write_bytes(data)
            bases.execute("replace into base values (?, ?)", (path, data))
        else:
            bases.execute("delete from base where path = ?", (path,))
            if not clone_file(location, target):
                shutil.copyfile(location, target)
        # Scripts stay executable, and an agent can tell which notes are recent.
        os.chmod(target, status.st_mode & 0o777 | 0o600)
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))

    # After the run.

    def changes(self, ignored_properties: frozenset[str]) -> tuple[ChangeSet, Blobs] | None:
        copies = self._read_copies()
        if copies is None or not self.root.is_dir():
            return None
        blobs: Blobs = {}
        hashes_after, dropped = self._read_touched(copies, blobs)

        changes = []
        with self._open_bases() as bases:
            for path, after in sorted(hashes_after.items()):
                before = self._hash_before(path, copies, bases, blobs)
                if before or after:
                    changes.append(Change(path, before, after))
        return ChangeSet(tuple(changes), tuple(dropped)), blobs

    def _read_touched(self, copies: Copies, blobs: Blobs) -> tuple[dict[str, str], list[str]]:
        """The present hash of each file that was written or removed, and what cannot be taken."""
        hashes = dict.fromkeys(self._inherited, "")
        dropped = []
        present = set()
        for path, location, status in tree(self.root, enters=_is_not_git):
            if stat.S_ISDIR(status.st_mode):
                continue
            present.add(path)
            original, as_copied = copies.get(path, (None, None))
            if as_copied == signature(status) and path not in self._inherited:
                continue

            if not stat.S_ISREG(status.st_mode) or original == _LINK:
                dropped.append(f"{printable(path)}: links and special files are not applied")
            elif status.st_size > FILE_LIMIT or printable(path) != path:
                dropped.append(f"{printable(path)}: it is over 512 MB, or its name is not UTF-8")
            else:
                os.chmod(location, status.st_mode | 0o600)
                data = Path(location).read_bytes()
                hashes[path] = hash_bytes(data)
                blobs[hashes[path]] = data

        for path in copies.keys() - present:
            original, _ = copies[path]
            if original != _LINK:
                hashes[path] = ""
        return hashes, dropped

    def _hash_before(
        self, path: str, copies: Copies, bases: sqlite3.Connection, blobs: Blobs
    ) -> str:
        """The hash that a file had before the job's first run. Adds its text to `blobs`."""
        if path in self._inherited:
            return self._inherited[path]
        if data := self._given.get(path):
            blobs[hash_bytes(data)] = data
            return hash_bytes(data)
        if path not in copies:
            return ""

        row = bases.execute("select data from base where path = ?", (path,)).fetchone()
        if row:
            [data] = row
            blobs[hash_bytes(data)] = data
            return hash_bytes(data)

        # An attachment has no base. The vault's file will do, if that has not changed meanwhile.
        original, _ = copies[path]
        with contextlib.suppress(OSError):
            status = self._vault.locate(path).stat()
            if signature(status) == original and status.st_size <= FILE_LIMIT:
                return hash_bytes(self._vault.read(path))
        return UNKNOWN


def _has_base(path: str, status: os.stat_result) -> bool:
    """Whether the file can be merged, so that its text is worth keeping."""
    return is_text(path) and status.st_size <= TEXT_LIMIT


def _is_not_git(folder: str) -> bool:
    """Some CLIs make a repository in their working directory, for checkpoints of their own."""
    return basename(folder) != ".git"


def _clear_spare_bases(bases: sqlite3.Connection, copies: Copies) -> None:
    [stored] = bases.execute("select count(*) from base").fetchone()
    if stored > len(copies) + _SPARE_BASES:
        spare = [(path,) for [path] in bases.execute("select path from base") if path not in copies]
        bases.executemany("delete from base where path = ?", spare)


def _remove(location: Path) -> None:
    """Remove a file or a folder, also one that a run has made read-only."""
    if not os.path.isdir(location) or os.path.islink(location):
        location.unlink(missing_ok=True)
        return
    for _, inner, status in tree(location, enters=lambda _: True):
        if stat.S_ISDIR(status.st_mode):
            os.chmod(inner, 0o700)
    shutil.rmtree(location)
