"""What earlier scans read, kept in the cache. Losing it costs only time."""

import contextlib
import os
from pathlib import Path

import msgspec

from reconcile import __version__
from reconcile.model.snapshot import File


class Index(msgspec.Struct):
    """Files by path, as read under the config that `reading` stands for."""

    version: str = __version__
    reading: str = ""
    scanned: float = 0.0
    files: dict[str, File] = {}
    tasks: dict[str, File] = {}


def load(cache: Path) -> Index:
    """The stored index, or an empty one."""
    try:
        index = msgspec.msgpack.decode((cache / "index").read_bytes(), type=Index)
    except (OSError, msgspec.MsgspecError, ValueError):
        return Index()
    return index if index.version == __version__ else Index()


def save(cache: Path, index: Index) -> None:
    """Store the index, if the disk will have it. Anyone may, not only the lock holder."""
    draft = cache / f"index.{os.getpid()}"
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_bytes(msgspec.msgpack.encode(index))
        os.replace(draft, cache / "index")
    except OSError:
        with contextlib.suppress(OSError):
            draft.unlink()
