"""A run's private copy of the vault: refreshed by difference, and compared afterwards."""

import contextlib
import errno
import os
import re
import shutil
import sqlite3
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import filterfalse
from pathlib import Path

import msgspec

from reconcile.changes.workspaces.selection import Listed, Selection, tree
from reconcile.idle import signature
from reconcile.model.changes import UNKNOWN, Change, ChangeSet
from reconcile.system import clone_file, is_placeholder
from reconcile.vault.encoding import TEXT_LIMIT, is_text, plain, printable
from reconcile.vault.files import Vault, hash_bytes, is_disk_failure, read_if_there
from reconcile.vault.watch import RACY_SECONDS

FILE_LIMIT = 512 * 2**20
_FICLONE = 0x40049409
_LINK = -1  # as the vault's signature
_EMBED = re.compile(r"!\[\[([^\]|#\n]+)|!\[[^\]\n]*\]\(<?([^)>\n]+)")

Copies = dict[str, tuple[int, int]]  # path: its signatures in the vault and here
Blobs = dict[str, bytes]


def _has_base(path: str, status: os.stat_result) -> bool:
    return is_text(path) and status.st_size <= TEXT_LIMIT


def _remove(location: str | Path) -> None:
    if os.path.isdir(location) and not os.path.islink(location):
        for _, folder, status in tree(Path(location), lambda _: True):
            if stat.S_ISDIR(status.st_mode):
                os.chmod(folder, 0o700)
        shutil.rmtree(location)
    else:
        Path(location).unlink(missing_ok=True)


class Workspace:
    """A numbered folder in the cache, with the texts that its run started from kept apart."""

    def __init__(self, vault: Vault, number: int) -> None:
        self.vault, self.number = vault, number
        self.home = vault.cache / "workspaces" / str(number)
        self.root = self.home / "vault"

    @contextlib.contextmanager
    def _bases(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(sqlite3.connect(self.home / "bases")) as database, database:
                database.execute("pragma synchronous = off")
                database.execute("create table if not exists base (path text primary key, data)")
                yield database
        except sqlite3.Error as error:
            (self.home / "copies").unlink(missing_ok=True)
            raise OSError(errno.EIO, str(error), str(self.home)) from None

    def _copies(self) -> Copies | None:
        try:
            return msgspec.msgpack.decode((self.home / "copies").read_bytes(), type=Copies)
        except (OSError, msgspec.MsgspecError):
            return None

    def _wanted(self, selection: Selection, inputs: Sequence[str]) -> dict[str, Listed]:
        wanted = {
            listed[0]: listed
            for listed in tree(self.vault.root, selection.enters)
            if not stat.S_ISDIR(listed[2].st_mode) and selection.takes(listed[0])
            if listed[0].isascii() or printable(listed[0]) == listed[0]
        }
        for path in inputs:  # whatever `reads` says, and also through a link out of the vault
            real = self.vault.resolve(path) or path
            if not selection.is_private(path) and not selection.is_private(real):
                location = self.vault.locate(path)
                with contextlib.suppress(OSError):
                    wanted[real] = real, str(location), location.stat()
        return wanted

    def _cap(self, wanted: dict[str, Listed], inputs: Sequence[str], megabytes: float) -> int:
        """Leave out the oldest attachments past the limit, unless they can be cloned."""
        attachments = [wanted[path] for path in filterfalse(is_text, wanted)]
        room = megabytes * 2**20
        if sum(status.st_size for _, _, status in attachments) <= room:
            return 0
        with contextlib.suppress(OSError):
            if clone_file(max(attachments, key=lambda a: a[2].st_size)[1], self.home / "probe"):
                return 0
        notes = [
            wanted[p][1]
            for p in inputs
            if p in wanted and is_text(p) and wanted[p][2].st_size <= TEXT_LIMIT
        ]
        text = "\n".join(plain(read_if_there(location) or b"") for location in notes)
        links = ((a or b).replace("%20", " ").strip() for a, b in _EMBED.findall(text))
        needed = {os.path.basename(link) for link in (*links, *inputs)}
        before = len(wanted)
        for path, _, status in sorted(attachments, key=lambda listed: -listed[2].st_mtime):
            if os.path.basename(path) not in needed and not path.startswith("."):
                if status.st_size > room:
                    del wanted[path]
                else:
                    room -= status.st_size
        return before - len(wanted)

    def refresh(self, selection: Selection, inputs: Sequence[str], attachment_mb: float) -> int:
        """Make it a copy of the vault again. Returns the number of attachments left out."""
        copies = self._copies()
        if copies is None:
            _remove(self.home)
        self.root.mkdir(parents=True, exist_ok=True)
        (self.home / "copies").unlink(missing_ok=True)  # void until the refresh is whole
        wanted = self._wanted(selection, inputs)
        left_out = self._cap(wanted, inputs, attachment_mb)
        copies = self._prune(copies or {}, wanted)
        racy_after = time.time() - RACY_SECONDS
        with self._bases() as bases:
            for path in wanted.keys() - copies.keys():
                status = wanted[path][2]
                try:
                    theirs = self._copy(wanted[path], bases)
                    if theirs is not None:
                        trusted = (
                            theirs == _LINK
                            or status.st_ctime < racy_after
                            or not _has_base(path, status)
                        )
                        copies[path] = theirs * trusted, signature(os.lstat(self.root / path))
                except OSError as error:
                    if is_disk_failure(error):
                        raise
                    with contextlib.suppress(OSError):
                        (self.root / path).unlink()
            if bases.execute("select count(*) from base").fetchone()[0] > len(copies) + 100:
                stale = [
                    row for row in bases.execute("select path from base") if row[0] not in copies
                ]
                bases.executemany("delete from base where path = ?", stale)
        (self.home / "copies").write_bytes(msgspec.msgpack.encode(copies))
        return left_out

    def _prune(self, copies: Copies, wanted: Mapping[str, Listed]) -> Copies:
        """Remove all that is not a current copy: every trace of the last run."""
        kept: Copies = {}
        folders = []
        for path, location, status in tree(self.root, lambda _: True):
            if stat.S_ISDIR(status.st_mode):
                folders.append(location)
                if status.st_mode & 0o700 != 0o700:
                    os.chmod(location, 0o755)
            elif path in wanted and copies.get(path) == (
                signature(wanted[path][2]),
                signature(status),
            ):
                kept[path] = copies[path]
            else:
                os.unlink(location)
        for folder in reversed(folders):
            with contextlib.suppress(OSError):
                os.rmdir(folder)
        return kept

    def _copy(self, listed: Listed, bases: sqlite3.Connection) -> int | None:
        path, location, status = listed
        target = self.root / path
        if stat.S_ISLNK(status.st_mode):
            if (real := self.vault.resolve(path)) is None:
                return None
            target.parent.mkdir(parents=True, exist_ok=True)
            target.symlink_to(os.path.relpath(self.root / real, target.parent))
            return _LINK
        if not stat.S_ISREG(status.st_mode) or is_placeholder(status):
            return None
        target.parent.mkdir(parents=True, exist_ok=True)
        if _has_base(path, status):
            data = Path(location).read_bytes()
            target.write_bytes(data)
            bases.execute("replace into base values (?, ?)", (path, data))
        else:
            bases.execute("delete from base where path = ?", (path,))
            if not clone_file(location, target):
                shutil.copyfile(location, target)
        os.chmod(target, status.st_mode & 0o777 | 0o600)
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
        return signature(status)

    def put(self, path: str, data: bytes | None) -> None:
        """Write or remove a file here, as if the run had."""
        target = self.root / path
        _remove(target)
        if data is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)

    def _before(self, path: str, seen: int, bases: sqlite3.Connection, blobs: Blobs) -> str:
        row = bases.execute("select data from base where path = ?", (path,)).fetchone()
        if row:
            blobs[hash_bytes(row[0])] = row[0]
            return hash_bytes(row[0])
        with contextlib.suppress(OSError):
            status = self.vault.locate(path).stat()
            if signature(status) == seen and status.st_size <= FILE_LIMIT:
                return hash_bytes(self.vault.read(path))
        return UNKNOWN

    def diff(self, inherited: Mapping[str, str]) -> tuple[ChangeSet, Blobs] | None:
        """What has changed since the refresh, or None if the workspace is lost.

        `inherited` has the `before` of the files that an earlier run of the job changed.
        """
        copies = self._copies()
        if copies is None or not self.root.is_dir():
            return None
        after: dict[str, str] = dict.fromkeys(inherited, "")
        blobs: Blobs = {}
        dropped, untouched = [], set()
        for path, location, status in tree(self.root, lambda f: not f"/{f}".endswith("/.git")):
            copy = copies.get(path)
            if stat.S_ISDIR(status.st_mode):
                continue
            untouched.add(path)
            if copy and copy[1] == signature(status) and path not in inherited:
                continue
            if not stat.S_ISREG(status.st_mode) or (copy and copy[0] == _LINK):
                dropped.append(f"{printable(path)}: links and special files are not applied")
            elif status.st_size > FILE_LIMIT or printable(path) != path:
                dropped.append(f"{printable(path)}: it is over 512 MB, or its name is not UTF-8")
            else:
                os.chmod(location, status.st_mode | 0o600)
                data = Path(location).read_bytes()
                blobs[hash_bytes(data)], after[path] = data, hash_bytes(data)
        after |= {path: "" for path in copies.keys() - untouched if copies[path][0] != _LINK}
        changes = []
        with self._bases() as bases:
            for path in sorted(after):
                before = inherited.get(path, "")
                if path in copies and path not in inherited:
                    before = self._before(path, copies[path][0], bases, blobs)
                if before or after[path]:
                    changes.append(Change(path, before, after[path]))
        return ChangeSet(tuple(changes), tuple(dropped)), blobs
