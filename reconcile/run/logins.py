"""Getting a login that a CLI has renewed in a stand-in for its folder back to the user.

The stand-in has a link to the user's login file. A CLI that saves by renaming a new file replaces
that link, and the renewed login would go with the run. So that file is moved over the user's just
before the run's folder is removed, which happens however the run has ended, and in whichever tick.

A login is never copied or parsed. A rename cannot leave half of one, but it stays on one file
system. So where the cache is on another, the stand-in is made beside the login.
"""

import contextlib
import os
import shutil
import stat
from pathlib import Path

import msgspec
from msgspec import Struct

STAND_IN_PREFIX = ".reconcile-run-"  # of one that is made beside a login

_FILE = "login.json"  # in the scratch folder, which a sandboxed run cannot write

_Stamp = tuple[int, int, int]


class _Loan(Struct, frozen=True, kw_only=True):
    """Its paths are real ones, as bytes."""

    link: bytes
    original: bytes
    stamp: _Stamp
    outside_folder: bytes  # the stand-in, unless it is in the scratch folder


def lend(login: Path, *, stand_in: Path, scratch: Path) -> None:
    """Call this before the stand-in is made. It does nothing if the user has no such login."""
    # The user's file may be a link too, as into a folder of dotfiles, and stays one.
    original = Path(os.path.realpath(login))
    stamp = _stamp(bytes(original))
    if stamp is None:
        return

    is_far = original.stat().st_dev != scratch.stat().st_dev
    is_outside = is_far and os.access(original.parent, os.W_OK)
    if is_outside:
        folder = original.with_name(STAND_IN_PREFIX + scratch.name)
    else:
        folder = Path(os.path.realpath(stand_in))
    loan = _Loan(
        link=bytes(folder / login.name),
        original=bytes(original),
        stamp=stamp,
        outside_folder=bytes(folder) if is_outside else b"",
    )
    (scratch / _FILE).write_bytes(msgspec.json.encode(loan))

    if is_outside:
        folder.mkdir(mode=0o700)
        stand_in.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        stand_in.symlink_to(folder)


def take_back(scratch: Path) -> None:
    """For when the run has ended. It can be repeated, and no error gets out."""
    try:
        loan = msgspec.json.decode((scratch / _FILE).read_bytes(), type=_Loan)
    except (OSError, msgspec.MsgspecError):
        return  # most runs have borrowed none

    # Else the user has logged out or in meanwhile, or another run was quicker.
    is_unchanged = _stamp(loan.original) == loan.stamp
    with contextlib.suppress(OSError):
        if is_unchanged and _is_renewed(loan.link):
            os.chmod(loan.link, 0o600)
            os.replace(loan.link, loan.original)
    if loan.outside_folder:
        shutil.rmtree(os.fsdecode(loan.outside_folder), ignore_errors=True)


def _is_renewed(link: bytes) -> bool:
    if os.path.realpath(link) != link:
        return False  # it is still our link, or one on the way leads to what is not the run's
    status = os.stat(link)
    return stat.S_ISREG(status.st_mode) and status.st_size > 0


def _stamp(path: bytes) -> _Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns)
