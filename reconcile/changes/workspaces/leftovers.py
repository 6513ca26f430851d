"""Lists and removes what a run has left, which may be anything.

It may have made links to anywhere, named pipes, folders that it has locked us out of, and folders
nested more deeply than a path can be long. All this code runs outside the sandbox.
"""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from reconcile.changes.workspaces.selection import Listed
from reconcile.model.runs import new_id
from reconcile.vault.files import entries_of
from reconcile.vault.names import nfc

_LONGEST_LOCATION = 700  # bytes. With one more name it is still within macOS's limit.


def unlock(location: str | Path, status: os.stat_result) -> None:
    """Give us back the use of a folder or a plain file. `status` is from `lstat`."""
    if stat.S_ISDIR(status.st_mode):
        needed = 0o700
    elif stat.S_ISREG(status.st_mode):
        needed = 0o600
    else:
        return  # `chmod` would follow a link
    if status.st_mode & needed != needed:
        os.chmod(location, status.st_mode & 0o777 | needed)


def is_repository(path: str) -> bool:
    """Some CLIs make a repository in their working directory, for checkpoints of their own."""
    return os.path.basename(path) == ".git"


def everything_in(root: Path) -> Iterator[Listed]:
    """Every entry below a folder, but none inside a repository.

    Raises OSError, since a file that could not be listed would pass for deleted.
    """
    unlock(root, os.lstat(root))
    to_list = [("", str(root))]
    while to_list:
        prefix, folder = to_list.pop()
        found = []
        with entries_of(folder) as entries:
            for entry in entries:
                name = entry.name
                path = prefix + (name if name.isascii() else nfc(name))
                location = f"{folder}/{name}"
                try:
                    status = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue  # a process that has outlived its run is still at work
                found.append((path, location, status))
                if stat.S_ISDIR(status.st_mode) and not is_repository(name):
                    unlock(location, status)
                    to_list.append((f"{path}/", location))
        yield from found


def remove(location: str | Path) -> None:
    """Remove whatever is there, if anything."""
    try:
        status = os.lstat(location)
    except (FileNotFoundError, NotADirectoryError):
        return
    if not stat.S_ISDIR(status.st_mode):
        os.unlink(location)
        return

    unlock(location, status)
    folders = [str(location)]
    for folder in folders:  # which grows meanwhile
        folders += _remove_files_in(folder, top=str(location))
    for folder in reversed(folders):
        os.rmdir(folder)


def _remove_files_in(folder: str, top: str) -> list[str]:
    """Returns its subfolders. Those that lie too deep are moved to the top."""
    subfolders = []
    with entries_of(folder) as entries:
        for entry in entries:
            location = f"{folder}/{entry.name}"
            if not entry.is_dir(follow_symlinks=False):
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(location)
                continue
            unlock(location, entry.stat(follow_symlinks=False))
            if len(os.fsencode(location)) > _LONGEST_LOCATION:
                nearer = f"{top}/{new_id()}"
                os.rename(location, nearer)
                location = nearer
            subfolders.append(location)
    return subfolders
