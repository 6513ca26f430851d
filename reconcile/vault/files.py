"""A vault on disk, and the few ways in which its files are read and written."""

import contextlib
import errno
import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from reconcile import places
from reconcile.vault.encoding import TEXT_LIMIT, is_text
from reconcile.vault.names import alternatives, nfc
from reconcile.vault.note import digest

STATE_FOLDER = ".reconcile"
TEMPORARY = ".reconcile-write.tmp"

_STATE_FILES = {
    ".gitignore": b"/lock\n/requests/\n/applied/\n/discarded/\n*.tmp\n*.bak\n",
    ".gitattributes": b"* -text\n",
}


def is_disk_failure(error: OSError) -> bool:
    """Whether the error is the disk's and may pass, rather than a fact about one file."""
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS)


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
    """Names exact bytes. No file has the empty name."""
    return "" if data is None else hashlib.sha256(data).hexdigest()[:32]


def read_if_there(path: str | Path) -> bytes | None:
    """The bytes, or None if there is no such file. Any other failure is raised."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a pipe must not hang the tick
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
    """The digest of a file on disk. Attachments and huge notes are hashed as streams."""
    with open(location, "rb") as file:
        if is_text(str(location)) and os.fstat(file.fileno()).st_size <= TEXT_LIMIT:
            return digest(str(location), file.read(), ignored)
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def write_all(descriptor: int, data: bytes) -> None:
    """Write every byte, and see it to the disk."""
    view = memoryview(data)
    while view:
        view = view[os.write(descriptor, view) :]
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
    """Replace a file in one step, keeping its mode. `only_if` is asked at the last moment.

    The temporary name is fixed, so that one left by a crash is gone after the next write. Anyone
    but the lock holder must bring their own.
    """
    if path.is_symlink():
        path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(temporary)
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o666)
        try:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                os.fchmod(descriptor, stat.S_IMODE(path.stat().st_mode))
            write_all(descriptor, data)
        finally:
            os.close(descriptor)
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
        """Tell git which of the state to track. For the lock holder."""
        for name, content in _STATE_FILES.items():
            if not (self.state / name).exists():
                replace(self.state / name, content)

    def locate(self, path: str) -> Path:
        """Where the path is on disk, which may spell its accents and syllables decomposed."""
        if path.isascii() or os.path.lexists(self.root / path):
            return self.root / path
        location = self.root
        for name in path.split("/"):
            if not os.path.lexists(location / name):
                with contextlib.suppress(OSError):
                    name = next((n for n in os.listdir(location) if nfc(n) == name), name)
            location /= name
        return location

    def resolve(self, path: str) -> str | None:
        """The path with links followed, or None if they lead out of the vault."""
        real = Path(os.path.realpath(self.locate(path)))
        return nfc(str(real.relative_to(self.root))) if real.is_relative_to(self.root) else None

    def exists(self, path: str) -> bool:
        """Whether anything has this name."""
        return os.path.lexists(self.locate(path))

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if it is not there."""
        return read_if_there(self.locate(path))

    def free_name(self, path: str) -> str:
        """The path, or the first numbered alternative that nothing has."""
        return next(name for name in alternatives(path) if not self.exists(name))

    def edit(self, path: str, change: Callable[[bytes | None], bytes]) -> None:
        """Rewrite a file, starting over if someone saves it meanwhile."""
        location = self.locate(path)
        while True:
            before = read_if_there(location)
            after = change(before)

            def unchanged(before: bytes | None = before) -> bool:
                return read_if_there(location) == before

            if after == before or replace(location, after, unchanged):
                return
