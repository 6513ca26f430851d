"""The files that runs may read, as found by one walk that the runs of a pass share.

A walk stats every file, and would make each run cost as much as the vault is large. So a further
run stats only the folders, and lists again those that have changed. That finds every file that has
come, gone, moved or been replaced, and so all that is moved into a private folder.

It misses a file that is written in place, as some editors do. That is bounded in three ways:

- No look at a file is used for longer than `LONGEST_SHARED`.
- A run's inputs are always looked at anew (see `wanted.py`).
- The base of a merge is the text that the run was really given. So an edit that the run did not see
  counts as made during the run, and is merged like one.
"""

import os
import stat
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from reconcile.changes.workspaces.selection import Selection
from reconcile.config.types import Config
from reconcile.idle import signature
from reconcile.model.snapshot import File
from reconcile.system.cloud import behind_stub
from reconcile.vault.encoding import is_text, printable
from reconcile.vault.files import Vault, entries_of
from reconcile.vault.names import nfc
from reconcile.vault.watch import RACY_SECONDS

LONGEST_SHARED = 10.0  # seconds

# In place of a signature, for a symbolic link. It is stored, in a copy's index.
LINK = -1

# By path. Once made, such a dict is never changed, so that `is` can tell that two are the same.
Signatures = dict[str, int]
# By path: the time of the last change, and the size.
Attachments = dict[str, tuple[float, int]]


@dataclass(eq=False)
class Folder:
    """What is directly in one folder."""

    path: str
    files: Signatures = field(default_factory=dict)
    attachments: Attachments = field(default_factory=dict)  # these are among the files too
    stubs: list[str] = field(default_factory=list)  # the evicted files that they stand for
    subfolders: list[tuple[str, str]] = field(default_factory=list)  # path and location
    mark: tuple[int, ...] | None = None  # differs once the entries do. None: list it again


class Inventory:
    """For one pass, and so for one config. Nothing is looked at until a run needs it."""

    def __init__(
        self, vault: Vault, config: Config, scanned: Mapping[str, File], scanned_at: float
    ) -> None:
        """`scanned` has the files that the pass has statted already, beginning at `scanned_at`."""
        self.vault = vault
        self.attachment_mb = config.settings.workspace_attachment_mb
        self.since = scanned_at  # no look that is in use is older
        # All the folders that we have written into since the scan. None if that is not known.
        self.written_since_scan: set[str] | None = set()
        self._config = config
        self._scanned = scanned
        self._folders: dict[str, Folder] = {}  # by location
        self._written: set[str] = set()  # folders, since the last run started
        self._unusual_locations: dict[str, str] = {}  # by path

    @cached_property
    def selection(self) -> Selection:
        """What is listed: all that the runs of any node may read."""
        return Selection(self._config)

    def note_written(self, paths: Iterable[str]) -> None:
        """Tell of our own writes. Some file systems keep no times for folders."""
        for path in paths:
            # A write through a link lands elsewhere, and any write may make the folders above it.
            for place in (path, self.vault.resolve(path)):
                while place:
                    place, _, _ = place.rpartition("/")
                    self._written.add(place)
        if self.written_since_scan is not None:
            self.written_since_scan |= self._written

    def note_unknown_writes(self) -> None:
        """Tell that a run may have written into any file, which no folder's time would show."""
        self.written_since_scan = None
        self._forget()

    def _forget(self) -> None:
        self._folders = {}
        self._scanned = {}

    def location_of(self, path: str) -> str:
        """Where a listed file is on disk, which may spell it decomposed."""
        return self._unusual_locations.get(path) or f"{self.vault.root}/{path}"

    def folders(self) -> list[Folder]:
        """All of them, brought up to date. One that has not changed is the same object again."""
        now = time.time()
        if not self.since <= now <= self.since + LONGEST_SHARED:
            self._forget()
        if not self._folders and not self._scanned:
            self.since = now

        found = {}
        pending = [("", str(self.vault.root))]
        # This loop is what a further run costs in a large vault.
        for path, location in pending:  # which grows meanwhile
            folder = self._folders.get(location)
            try:
                status = os.lstat(location)
                mark = (status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
                if folder is None or folder.mark != mark or path in self._written:
                    folder = self._list(path, location, self._as_scanned(path, status))
                    # A folder this fresh could change again without any change to its times.
                    folder.mark = mark if status.st_ctime < now - RACY_SECONDS else None
            except OSError:
                continue  # it has vanished or cannot be read, which must not stop the run
            found[location] = folder
            pending += folder.subfolders
        self._folders = found
        self._scanned = {}  # a folder that is listed from now on has changed since
        self._written.clear()
        return list(found.values())

    def _as_scanned(self, folder: str, status: os.stat_result) -> Mapping[str, File]:
        """The scan's files, unless some in this folder may have been replaced since."""
        is_unchanged = status.st_ctime < self.since - RACY_SECONDS and folder not in self._written
        return self._scanned if is_unchanged else {}

    def _list(self, folder_path: str, location: str, scanned: Mapping[str, File]) -> Folder:
        folder = Folder(folder_path)
        prefix = f"{folder_path}/" if folder_path else ""
        selection = self.selection
        with entries_of(location) as entries:
            files = {}
            # These loops run for every file of the vault, so the common case calls few helpers.
            for entry in entries:
                name = entry.name
                path = prefix + name
                if not path.isascii():
                    path = prefix + nfc(name)
                    if printable(path) != path:
                        continue  # its name is not UTF-8
                    self._unusual_locations[path] = f"{location}/{name}"

                if entry.is_dir(follow_symlinks=False):
                    if selection.enters(path):
                        folder.subfolders.append((path, f"{location}/{name}"))
                elif name[0] == "." and (evicted := behind_stub(path)) != path:
                    # The stub of a private note would give its name away.
                    if selection.takes(evicted):
                        folder.stubs.append(evicted)
                else:
                    files[path] = entry

            if not selection.surely_takes_all(list(files)):
                files = {path: entry for path, entry in files.items() if selection.takes(path)}
            for path, entry in files.items():
                seen = scanned.get(path)
                # The scan follows links, and has no signature for a file that it will read again.
                if seen and seen.signature and is_text(path) and not entry.is_symlink():
                    folder.files[path] = seen.signature
                else:
                    _add_file(folder, path, entry)
        return folder


def _add_file(folder: Folder, path: str, entry: os.DirEntry[str]) -> None:
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError:
        return  # it has vanished since the listing
    if stat.S_ISLNK(status.st_mode):
        folder.files[path] = LINK
    elif stat.S_ISREG(status.st_mode):
        folder.files[path] = signature(status)
        if not is_text(path):
            folder.attachments[path] = (status.st_mtime, status.st_size)
