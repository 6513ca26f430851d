"""A script's copy of its node's state, in the run's folder. See `lifecycle/node_state.py`."""

from pathlib import Path

from reconcile.vault.files import read_if_there

LIMIT = 2**20  # bytes. It is in git, and each run may change it.

_NAME = "state"


class TooLarge(Exception):
    """The script has left more than the limit."""


def hand_over(folder: Path, data: bytes | None) -> dict[str, str]:
    """Make the copy. Returns the variable that names it."""
    location = folder / _NAME
    if data is not None:
        location.write_bytes(data)
    return {"RECONCILE_STATE": str(location)}


def take_back(folder: Path) -> bytes | None:
    """What the script has left there. Raises TooLarge or OSError."""
    location = folder / _NAME
    if location.is_file() and location.stat().st_size > LIMIT:
        raise TooLarge
    return read_if_there(location)
