"""What only macOS does."""

import os
from pathlib import Path

_SF_DATALESS = 0x40000000  # from sys/stat.h


def clone_file(source: str, target: Path) -> bool:
    """Copy a file without using space, if we can. Python has no call for that on macOS."""
    return False


def is_placeholder(status: os.stat_result) -> bool:
    """Whether iCloud has evicted the file's content, so that reading it would download it."""
    flags: int = getattr(status, "st_flags", 0)
    return bool(flags & _SF_DATALESS)
