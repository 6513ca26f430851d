"""Reads and writes a workspace by path, from outside the run's sandbox.

An overlay is mounted only inside the sandbox, so the kernel's rules are repeated here. A file in a
higher layer covers what is below it. Folders of one name are merged, down to the first that is
marked opaque. A whiteout, which is the character device 0:0, stands for a deleted entry. A plain
copy is a stack of one layer.

The system is never left to follow a link, since the run may have made one that leads to a private
note or into the real vault. Each name of a path is looked at in turn, and only the links that we
have copied from the vault are followed.
"""

import errno
import os
import posixpath
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from reconcile.changes.workspaces import leftovers
from reconcile.config.reader import is_outside
from reconcile.vault.files import read_regular_file

FILE_LIMIT = 512 * 2**20

_OPAQUE = "user.overlay.opaque"
_MOST_LINKS = 40  # in one path; they may form a loop


class Entry(Struct, frozen=True):
    """What one layer has at a path."""

    layer: Path
    location: Path
    status: os.stat_result

    @property
    def is_folder(self) -> bool:
        """A link to a folder is none."""
        return stat.S_ISDIR(self.status.st_mode)


def is_whiteout(status: os.stat_result) -> bool:
    """Whether the entry only hides what lower layers have."""
    return stat.S_ISCHR(status.st_mode) and status.st_rdev == 0


def make_whiteout(location: Path) -> None:
    """Unlike any other device, this one needs no privilege."""
    location.parent.mkdir(parents=True, exist_ok=True)
    os.mknod(location, stat.S_IFCHR | 0o600, 0)


def is_opaque(folder: str | Path) -> bool:
    """Whether the folder hides those of its name in lower layers."""
    if sys.platform == "linux":  # Python has these calls nowhere else
        try:
            return os.getxattr(folder, _OPAQUE) == b"y"
        except OSError as error:
            if error.errno not in (errno.ENODATA, errno.ENOTSUP):
                raise
    return False


def _make_opaque(folder: Path) -> None:
    if sys.platform == "linux":
        os.setxattr(folder, _OPAQUE, b"y")


class Stack:
    """Layers as one tree. Writes go to the top one."""

    def __init__(self, layers: Sequence[Path], is_our_link: Callable[[str, Entry], bool]) -> None:
        """A later layer lies on top."""
        self._layers = layers
        self._top = layers[-1]
        self._is_our_link = is_our_link

    def at(self, path: str) -> Entry | None:
        """What is at exactly this path. No link is followed."""
        entries = self._entries(path)
        return entries[0] if entries else None

    def files_at(self, path: str) -> Iterator[tuple[str, Entry]]:
        """All but folders, at the path or below it."""
        pending = [(path, self._entries(path))]
        while pending:
            path, entries = pending.pop()
            if entries and not entries[0].is_folder:
                yield path, entries[0]
                continue
            names = {name for entry in entries for name in os.listdir(entry.location)}
            pending += [(posixpath.join(path, name), _below(entries, name)) for name in names]

    def follow(self, path: str) -> str:
        """The path with our own links followed."""
        names = _names_in(path)
        reached = ""
        links_left = _MOST_LINKS
        while names:
            candidate = posixpath.join(reached, names.pop(0))
            entry = self.at(candidate)
            is_link = entry is not None and stat.S_ISLNK(entry.status.st_mode)
            if entry and is_link and links_left and self._is_our_link(candidate, entry):
                links_left -= 1
                names = _names_in(posixpath.join(reached, os.readlink(entry.location))) + names
                reached = ""
            else:
                reached = candidate
        return reached

    def read(self, path: str) -> bytes | None:
        """None unless a plain file is there, of a size that a change set could hold."""
        entry = self.at(self.follow(path))
        if entry is None or not stat.S_ISREG(entry.status.st_mode):
            return None
        if entry.status.st_size > FILE_LIMIT:
            return None
        leftovers.unlock(entry.location, entry.status)
        return read_regular_file(entry.location)

    def write(self, path: str, data: bytes) -> None:
        """Put a file in place of whatever is there, even of a link of ours. Raises OSError."""
        *above, name = _names_in(path)
        target = self.make_folder("/".join(above)) / name
        leftovers.remove(target)
        with open(target, "xb") as file:
            file.write(data)

    def delete(self, path: str) -> None:
        """Leave nothing at the path."""
        *above, name = _names_in(path)
        folder = self.follow("/".join(above))
        real_path = posixpath.join(folder, name)
        if self.at(real_path) is None:
            return
        target = self.make_folder(folder) / name
        leftovers.remove(target)
        if self.at(real_path):
            make_whiteout(target)

    def make_folder(self, path: str) -> Path:
        """Returns where it is in the top layer. Raises OSError if something else is in the way."""
        if self._top.is_symlink():
            raise _not_a_folder(".")
        reached = ""
        for name in _names_in(self.follow(path)):
            reached = posixpath.join(reached, name)
            entry = self.at(reached)
            location = self._top / reached
            if entry and not entry.is_folder:
                raise _not_a_folder(reached)
            if entry is None and os.path.lexists(location):
                # It was deleted, and what it held must not come back with it.
                location.unlink()
                location.mkdir()
                _make_opaque(location)
            else:
                location.mkdir(exist_ok=True)
        return self._top / reached

    def _entries(self, path: str) -> list[Entry]:
        """One entry, or the folders that are merged there, the highest first."""
        roots = [_entry(layer, layer) for layer in reversed(self._layers)]
        entries = [root for root in roots if root]
        for name in _names_in(path):
            entries = _below(entries, name)
        return entries


def _below(folders: list[Entry], name: str) -> list[Entry]:
    found: list[Entry] = []
    for folder in folders:
        entry = _entry(folder.layer, folder.location / name) if folder.is_folder else None
        if entry is None:
            continue
        if not entry.is_folder:
            return found if found or is_whiteout(entry.status) else [entry]
        found.append(entry)
        if len(folders) > 1 and is_opaque(entry.location):
            break
    return found


def _entry(layer: Path, location: Path) -> Entry | None:
    try:
        entry = Entry(layer, location, os.lstat(location))
    except FileNotFoundError:
        return None
    if entry.is_folder:
        leftovers.unlock(location, entry.status)
    return entry


def _not_a_folder(path: str) -> OSError:
    return NotADirectoryError(errno.ENOTDIR, "a file or a link is in its place", path)


def _names_in(path: str) -> list[str]:
    """Raises OSError if the path leads out."""
    path = posixpath.normpath(path)
    if is_outside(path):
        raise OSError(errno.EINVAL, "it is outside the workspace", path)
    return [] if path == "." else path.split("/")
