"""A script's copy of its node's state, in the run's folder. See `lifecycle/node_state.py`."""

import errno
from pathlib import Path

from reconcile.vault.files import read_if_there

LIMIT = 2**20  # bytes. It is in git, and each run may change it.

_PATH = "state/state"  # in a folder of its own, so that a sandboxed script can replace it


class TooLarge(Exception):
    """The script has left more than the limit."""


def own_folder(folder: Path) -> Path:
    """The one that the script must be able to write."""
    return (folder / _PATH).parent


def hand_over(folder: Path, data: bytes | None) -> dict[str, str]:
    """Make the copy. Returns the variable that names it."""
    location = folder / _PATH
    location.parent.mkdir(exist_ok=True)
    if data is not None:
        location.write_bytes(data)
    return {"RECONCILE_STATE": str(location)}


def take_back(folder: Path) -> bytes | None:
    """What the script has left there. Raises TooLarge or OSError."""
    location = folder / _PATH
    if location.is_symlink():  # we would read for a sandboxed script what it cannot
        raise OSError(errno.ELOOP, "A link is not followed", "RECONCILE_STATE")
    if location.is_file() and location.stat().st_size > LIMIT:
        raise TooLarge
    return read_if_there(location)
