"""What only Linux does."""

import contextlib
import fcntl
import os
import sys
from pathlib import Path

_FICLONE = 0x40049409  # from linux/fs.h


def clone_file(source: str, target: Path) -> bool:
    """Copy a file without using space, if the file system can. Else an empty file is left."""
    with open(source, "rb") as reading, open(target, "wb") as writing:
        try:
            fcntl.ioctl(writing.fileno(), _FICLONE, reading.fileno())
        except OSError:
            return False
    return True


def copy_attributes(source: Path, target: int) -> None:
    """Give an open file what extended attributes of `source` it will take. Raises OSError.

    Linux has no call that sets a creation time.
    """
    if sys.platform == "linux":  # Python has these calls nowhere else
        for name in os.listxattr(source):
            with contextlib.suppress(OSError):  # some names are for root alone
                os.setxattr(target, name, os.getxattr(source, name))


def flush_drive(path: Path) -> None:
    """Make the drive store what it has been sent. On Linux, `fsync` has done so already."""


def flush_file_system(folder: Path) -> None:
    """Wait until the disk has all that was written to the folder's file system."""
    import ctypes  # few ticks need it

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        ctypes.CDLL(None).syncfs(descriptor)
    finally:
        os.close(descriptor)


def is_placeholder(status: os.stat_result) -> bool:
    """Whether a cloud service has evicted the file's content. Linux has no such flag."""
    return False
