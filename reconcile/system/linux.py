"""What only Linux does."""

import fcntl
import os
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


def is_placeholder(status: os.stat_result) -> bool:
    """Whether a cloud service has evicted the file's content. Linux has no such flag."""
    return False
