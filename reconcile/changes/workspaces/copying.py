"""Brings files from the vault into a folder of the cache, and takes them out again."""

import contextlib
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from reconcile.changes.workspaces.inventory import LINK, Signatures
from reconcile.changes.workspaces.wanted import Wanted, folders_above
from reconcile.idle import signature
from reconcile.system import clone_file, cloud, is_placeholder
from reconcile.vault.encoding import TEXT_LIMIT, is_text
from reconcile.vault.files import is_disk_failure, read_regular_file
from reconcile.vault.watch import RACY_SECONDS

# In place of the vault's signature. No file has it, so the next refresh makes the copy anew.
UNTRUSTED = 0


def has_base(path: str, status: os.stat_result) -> bool:
    """Whether the file can be merged, so that its text is worth keeping."""
    return is_text(path) and status.st_size <= TEXT_LIMIT


def is_current(copied: int, wanted: int | None) -> bool:
    """Whether a copy can stay, by the two signatures. A link may lead elsewhere by now."""
    return copied == wanted and copied != LINK


class Copier:
    """Copies into one folder, in which the paths must be free."""

    def __init__(
        self,
        wanted: Wanted,
        root: Path,
        on_copy: Callable[[str, bytes | None], None] = lambda path, text: None,
    ) -> None:
        """`on_copy` is given each plain file's path, and its text if it `has_base`."""
        self.evicted: list[str] = []  # the files that could not be copied for that reason
        self._wanted = wanted
        self._root = root
        self._on_copy = on_copy
        self._folders_made: set[str] = set()

    def copy(self, paths: Iterable[str]) -> Signatures:
        """Returns those that were copied, each with the signature that the vault's file had."""
        copied = {}
        for path in paths:
            try:
                original = self._copy(path)
            except OSError as error:
                if is_disk_failure(error):
                    raise
                if cloud.is_refusal(error):
                    self.evicted.append(path)
                # One file that cannot be read must not stop the run. Half a copy must not stay.
                with contextlib.suppress(OSError):
                    take_out(self._root, [path])
                self._folders_made.clear()
            else:
                if original is not None:
                    copied[path] = original
        return copied

    def _copy(self, path: str) -> int | None:
        location = self._wanted.location_of(path)
        # The inventory's look may be seconds old, and the file a link to a private one by now.
        status = os.lstat(location)
        if stat.S_ISLNK(status.st_mode):
            return LINK if self._copy_link(path) else None
        if is_placeholder(status):
            self.evicted.append(path)
            return None
        if not stat.S_ISREG(status.st_mode):
            return None

        is_fresh = status.st_ctime >= time.time() - RACY_SECONDS
        self._copy_file(path, location, status)
        # A note this fresh could be saved again without any change to its signature.
        return UNTRUSTED if is_fresh and has_base(path, status) else signature(status)

    def _copy_link(self, path: str) -> bool:
        """Make the link point within the workspace. False if it leads out of the vault."""
        real_path = self._wanted.inventory.vault.resolve(path)
        if real_path is None:
            return False
        link = self._place_for(path)
        os.symlink(os.path.relpath(self._root / real_path, os.path.dirname(link)), link)
        return True

    def _copy_file(self, path: str, location: str, status: os.stat_result) -> None:
        text = read_regular_file(location) if has_base(path, status) else None
        target = self._place_for(path)
        if text is not None:
            with open(target, "wb") as file:
                file.write(text)
        elif not clone_file(location, Path(target)):
            shutil.copyfile(location, target)
        # Scripts stay executable, and an agent can tell which notes are recent.
        os.chmod(target, status.st_mode & 0o777 | 0o600)
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
        self._on_copy(path, text)

    def _place_for(self, path: str) -> str:
        target = f"{self._root}/{path}"
        folder = os.path.dirname(target)
        if folder not in self._folders_made:
            os.makedirs(folder, exist_ok=True)
            self._folders_made.add(folder)
        return target


def take_out(root: Path, paths: Iterable[str]) -> None:
    """Remove files of ours, and the folders that this leaves empty."""
    folders: set[str] = set()
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(root / path)
        folders.update(folders_above(path))
    remove_if_empty(root, folders)


def remove_if_empty(root: Path, folders: Iterable[str]) -> None:
    """Even a folder's name may be private by now."""
    for folder in sorted(folders, reverse=True):  # so that each comes before those above it
        with contextlib.suppress(OSError):
            os.rmdir(f"{root}/{folder}")
