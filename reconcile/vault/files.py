"""A vault on disk, and the few ways in which its files are read and written.

An editor or a sync client may read or save any file at any moment. So a file is never written in
place: `replace` puts a finished copy in its stead, and can check just before that nobody has saved
it meanwhile.
"""

import contextlib
import errno
import functools
import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from reconcile import places
from reconcile.vault.encoding import TEXT_LIMIT, is_text
from reconcile.vault.names import alternatives, nfc
from reconcile.vault.note import DIGEST_LENGTH, digest

STATE_FOLDER = ".reconcile"
TEMPORARY = ".reconcile-write.tmp"

_DISK_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS)
_GIT_SETTINGS = {
    ".gitignore": b"/lock\n/requests/\n/applied/\n/discarded/\n*.tmp\n*.bak\n",
    # Stored copies are known by their bytes, so git must not convert their line ends.
    ".gitattributes": b"* -text\n",
}


def is_disk_failure(error: OSError) -> bool:
    """Whether the error is the disk's and may pass, rather than a fact about one file."""
    return error.errno in _DISK_FAILURES


@contextlib.contextmanager
def entries_of(folder: str) -> Iterator[list[os.DirEntry[str]]]:
    """A folder's entries. Statting them goes by its descriptor, which spares a walk of the path."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        with os.scandir(descriptor) as entries:
            yield list(entries)
    finally:
        os.close(descriptor)


def hash_bytes(data: bytes | None) -> str:
    """A name for exactly these bytes. None, for a file that is not there, gets the empty name."""
    if data is None:
        return ""
    return hashlib.sha256(data).hexdigest()[:32]


def read_if_there(path: str | Path) -> bytes | None:
    """The bytes, or None if there is no such file. Any other failure is raised."""
    try:
        # Opening a named pipe would otherwise hang the tick.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", str(path))
        with open(descriptor, "rb", buffering=0, closefd=False) as file:
            return file.read()
    finally:
        os.close(descriptor)


def file_digest(location: str | Path, ignored: frozenset[str]) -> str:
    """The `digest` of a file on disk. Attachments and huge notes are never held in memory."""
    name = str(location)
    with open(location, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if is_text(name) and size <= TEXT_LIMIT:
            return digest(name, file.read(), ignored)
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]


def write_all(descriptor: int, data: bytes) -> None:
    """Write every byte, and wait until the disk has it."""
    remaining = memoryview(data)
    while remaining:
        written = os.write(descriptor, remaining)
        remaining = remaining[written:]
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make a rename in the folder last through a power cut, where the file system can."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def replace(
    path: Path, data: bytes, only_if: Callable[[], bool] | None = None, temporary: str = TEMPORARY
) -> bool:
    """Replace or create a file in one step, keeping its mode. Returns whether that was done.

    `only_if` is asked at the last moment. The temporary name is fixed, so that one left by a crash
    is gone after the next write. Anyone but the lock holder must bring their own.
    """
    if path.is_symlink():
        path = path.resolve()  # or the link itself would be replaced
    path.parent.mkdir(parents=True, exist_ok=True)

    draft = path.with_name(temporary)
    try:
        _write_draft(draft, data, mode_of=path)
        if only_if and not only_if():
            draft.unlink()
            return False
        os.replace(draft, path)
    except OSError:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise
    sync_folder(path.parent)
    return True


def _write_draft(draft: Path, data: bytes, *, mode_of: Path) -> None:
    # A link that has the draft's name must not lead the write elsewhere.
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o666)
    try:
        # A new file has no mode to keep, and some file systems have no modes.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            os.fchmod(descriptor, stat.S_IMODE(mode_of.stat().st_mode))
        write_all(descriptor, data)
    finally:
        os.close(descriptor)


class Vault:
    """A vault's folders. Methods take vault-relative NFC paths."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(os.path.realpath(root))
        self.state = self.root / STATE_FOLDER
        self.cache = Path(places.cache_folder(str(self.root)))

    def make_cache(self) -> None:
        """Create the cache folder, which holds copies of notes, for this user alone."""
        self.cache.mkdir(mode=0o700, parents=True, exist_ok=True)

    def make_state(self) -> None:
        """Create the state folder, and tell git which of it to track. For the lock holder."""
        for name, content in _GIT_SETTINGS.items():
            if not (self.state / name).exists():
                replace(self.state / name, content)

    def locate(self, path: str) -> Path:
        """Where the path is on disk, which may spell its accents and syllables decomposed."""
        if path.isascii() or os.path.lexists(self.root / path):
            return self.root / path
        location = self.root
        for name in path.split("/"):
            location /= _spelling_on_disk(location, name)
        return location

    def resolve(self, path: str) -> str | None:
        """The path with links followed, or None if they lead out of the vault."""
        real = Path(os.path.realpath(self.locate(path)))
        if not real.is_relative_to(self.root):
            return None
        return nfc(str(real.relative_to(self.root)))

    def exists(self, path: str) -> bool:
        """Whether anything has this name, even a broken link."""
        return os.path.lexists(self.locate(path))

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if it is not there."""
        return read_if_there(self.locate(path))

    def digest(self, path: str, ignored: frozenset[str]) -> str:
        """The file's digest; empty if it is not there, or cannot be read."""
        location = self.locate(path)
        try:
            return file_digest(location, ignored) if location.is_file() else ""
        except OSError:
            return ""

    def free_name(self, path: str) -> str:
        """The path, or the first numbered alternative that nothing has."""
        return next(name for name in alternatives(path) if not self.exists(name))

    def edit(self, path: str, change: Callable[[bytes | None], bytes]) -> None:
        """Rewrite a file, starting over if someone saves it meanwhile.

        `change` gets the file's bytes, or None if it is not there, and may be called again.
        """
        location = self.locate(path)
        while True:
            before = read_if_there(location)
            after = change(before)
            if after == before:
                return
            is_unchanged = functools.partial(_has_content, location, before)
            if replace(location, after, only_if=is_unchanged):
                return


def _has_content(location: Path, content: bytes | None) -> bool:
    return read_if_there(location) == content


def _spelling_on_disk(folder: Path, name: str) -> str:
    """How the folder spells an NFC name. If it has no such entry, the name stays as it is."""
    if os.path.lexists(folder / name):
        return name
    with contextlib.suppress(OSError):
        for entry in os.listdir(folder):
            if nfc(entry) == name:
                return entry
    return name
