"""What only macOS does.

Python lacks most of these calls, so they go straight to the C library. Each returns 0 for success.
"""

import contextlib
import ctypes
import fcntl
import os
import stat
import struct
from pathlib import Path

_libc = ctypes.CDLL(None)

_SF_DATALESS = 0x40000000  # from sys/stat.h
_F_FULLFSYNC = 51  # from sys/fcntl.h
_COPYFILE_XATTR = 1 << 2  # from copyfile.h
_ATTR_BIT_MAP_COUNT = 5  # from sys/attr.h
_ATTR_CMN_CRTIME = 0x200

# Finder's "Locked", and its kin.
_LOCKS = stat.UF_IMMUTABLE | stat.UF_APPEND | stat.SF_IMMUTABLE | stat.SF_APPEND


def clone_file(source: str, target: Path) -> bool:
    """Copy a file to a free name without using space, if the file system can."""
    # The clone of a locked file could never be removed, and an evicted one would be downloaded.
    if _flags(os.stat(source)) & (_LOCKS | _SF_DATALESS):
        return False
    result: int = _libc.clonefile(os.fsencode(source), os.fsencode(target), 0)
    return result == 0


def copy_attributes(source: Path, target: int) -> None:
    """Give an open file the creation time and extended attributes of `source`, if it takes them.

    Raises OSError if the source cannot be opened.
    """
    descriptor = os.open(source, os.O_RDONLY | os.O_NONBLOCK)  # a named pipe must not hang us
    try:
        _libc.fcopyfile(descriptor, target, None, _COPYFILE_XATTR)
        # Its type is known only where Python is built for macOS.
        created_at: float = getattr(os.fstat(descriptor), "st_birthtime")  # noqa: B009
    finally:
        os.close(descriptor)
    _set_creation_time(target, created_at)


def _set_creation_time(descriptor: int, created_at: float) -> None:
    # A `struct attrlist`: a count, a reserved field, and a mask for each group of attributes.
    which = struct.pack("HH5I", _ATTR_BIT_MAP_COUNT, 0, _ATTR_CMN_CRTIME, 0, 0, 0, 0)
    seconds, fraction = divmod(created_at, 1)
    timespec = struct.pack("ll", int(seconds), int(fraction * 1e9))
    _libc.fsetattrlist(descriptor, which, timespec, ctypes.c_size_t(len(timespec)), 0)


def flush_drive(path: Path) -> None:
    """Make the file's drive store all that it has been sent, which `fsync` does not on macOS.

    This is slow. Network shares and some other disks refuse, and there `fsync` has to do.
    """
    with contextlib.suppress(OSError), open(path, "rb") as file:
        fcntl.fcntl(file, _F_FULLFSYNC)


def flush_file_system(folder: Path) -> None:
    """Send the disks all that was written. macOS has no call for one file system alone."""
    os.sync()


def is_placeholder(status: os.stat_result) -> bool:
    """Whether iCloud has evicted the file's content, so that reading it would download it."""
    return bool(_flags(status) & _SF_DATALESS)


def _flags(status: os.stat_result) -> int:
    return getattr(status, "st_flags", 0)
