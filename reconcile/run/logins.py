"""Getting a login that a CLI has renewed in a stand-in for its folder back to the user.

The stand-in has a link to the user's login file. A CLI that saves by renaming a new file replaces
that link, and the renewed login would go with the run. So that file is moved over the user's just
before the run's folder is removed, which happens however the run has ended, and in whichever tick.

A login is never copied or parsed. A rename cannot leave half of one, but it stays on one mount.
So where the cache is on another, the stand-in is made beside the login. A record of the loan lies
beside it too, by which a later run clears it away if the cache has been lost.
"""

import contextlib
import errno
import logging
import os
import shutil
import socket
import stat
import time
from pathlib import Path

import msgspec
from msgspec import Struct

logger = logging.getLogger(__name__)

STAND_IN_PREFIX = ".reconcile-run-"  # of one that is made beside a login

_FILE = "login.json"  # in the scratch folder, which a sandboxed run cannot write
_RECORD_SUFFIX = ".json"  # after the name of a stand-in. The run cannot write that one either.
_LONGEST_RUN = 7 * 86400  # seconds, for one of another machine, whose cache we cannot see

_Stamp = tuple[int, int, int]


class _Lent(Struct, frozen=True, kw_only=True):
    """One file. Its paths are real ones, as bytes."""

    link: bytes
    original: bytes
    stamp: _Stamp | None  # None if the user has no such file


class _Loan(Struct, frozen=True, kw_only=True):
    """What one run has borrowed."""

    files: list[_Lent]  # the login is the last
    outside_folder: bytes  # the stand-in, unless it is in the scratch folder
    scratch: bytes
    host: str


def lend(login: Path, *, stand_in: Path, scratch: Path, split_off: str = "") -> None:
    """Call this before the stand-in is made. It lends nothing if the user has no such login.

    `split_off` names a file beside the login, into which the CLI may move a part of that.
    """
    # The user's file may be a link too, as into a folder of dotfiles, and stays one.
    original = Path(os.path.realpath(login))
    _settle_abandoned(original.parent)
    if not os.path.exists(original):
        return

    beside = original.with_name(STAND_IN_PREFIX + scratch.name)
    is_outside = _is_far(beside, scratch) and os.access(original.parent, os.W_OK)
    folder = beside if is_outside else Path(os.path.realpath(stand_in))
    files = [login]
    # A linked one may lie in the vault, which only the merge changes, or on another mount.
    if split_off and not os.path.islink(login.with_name(split_off)):
        files.insert(0, login.with_name(split_off))
    loan = _Loan(
        files=[_as_lent(file, folder) for file in files],
        outside_folder=bytes(folder) if is_outside else b"",
        scratch=bytes(scratch),
        host=socket.gethostname(),
    )
    record = msgspec.json.encode(loan)
    (scratch / _FILE).write_bytes(record)

    if is_outside:
        Path(f"{folder}{_RECORD_SUFFIX}").write_bytes(record)
        folder.mkdir(mode=0o700)
        stand_in.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        stand_in.symlink_to(folder)


def take_back(scratch: Path) -> None:
    """For when the run has ended. It can be repeated, and no error gets out."""
    if loan := _load(scratch / _FILE):  # most runs have borrowed none
        _settle(loan)


def _is_far(unused_path: Path, scratch: Path) -> bool:
    """Only a trial tells, since the two sides of a bind mount have the same device."""
    dummy = scratch / "rename-trial"
    dummy.touch()
    try:
        dummy.rename(unused_path)
    except OSError as error:
        dummy.unlink()
        return error.errno == errno.EXDEV
    unused_path.unlink()
    return False


def _as_lent(file: Path, stand_in: Path) -> _Lent:
    original = os.path.realpath(bytes(file))
    return _Lent(link=bytes(stand_in / file.name), original=original, stamp=_stamp(original))


def _load(record: Path) -> _Loan | None:
    try:
        return msgspec.json.decode(record.read_bytes(), type=_Loan)
    except (OSError, msgspec.MsgspecError):
        return None


def _settle_abandoned(folder: Path) -> None:
    for record in folder.glob(f"{STAND_IN_PREFIX}*{_RECORD_SUFFIX}"):
        loan = _load(record)
        if loan is None or loan.outside_folder != bytes(record.with_suffix("")):
            continue  # it is being written, or was copied here
        with contextlib.suppress(OSError):  # in doubt, its run is going
            if _is_abandoned(loan, record):
                _settle(loan)


def _is_abandoned(loan: _Loan, record: Path) -> bool:
    if loan.host != socket.gethostname():  # as from a container that shares this folder
        return time.time() - record.stat().st_mtime > _LONGEST_RUN
    try:
        os.stat(loan.scratch)
    except FileNotFoundError:
        return True
    return False


def _settle(loan: _Loan) -> None:
    _move_back(loan.files)
    if not loan.outside_folder:
        return
    folder = os.fsdecode(loan.outside_folder)
    shutil.rmtree(folder, ignore_errors=True)
    with contextlib.suppress(OSError):
        os.unlink(folder + _RECORD_SUFFIX)


def _move_back(files: list[_Lent]) -> None:
    """The login goes only after what was split off it, or that part would be lost."""
    renewed = [file for file in files if _is_renewed(file.link)]
    if any(_stamp(file.original) != file.stamp for file in renewed):
        return  # the user has logged out or in meanwhile, or another run was quicker
    for file in renewed:
        try:
            os.chmod(file.link, 0o600)
            os.replace(file.link, file.original)
        except OSError as error:
            logger.debug(
                "what a run has renewed could not be moved back to %s (%s). "
                "You may have to log in again",
                os.fsdecode(file.original),
                error.strerror,
            )
            return


def _is_renewed(link: bytes) -> bool:
    try:
        if os.path.realpath(link) != link:
            return False  # it is still our link, or one on the way leads to what is not the run's
        status = os.stat(link)
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and status.st_size > 0


def _stamp(path: bytes) -> _Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns)
