"""Settings that a `strict` run has added, and that its CLI would obey in a later session.

A CLI's folder must stay writable, or a renewed login would be lost. The settings in it are mounted
read-only, but nothing can be mounted where nothing is, nor on a link. So those places are looked at
again when the run has ended. What has come is renamed, so that it is not obeyed meanwhile.
"""

import contextlib
import glob
import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from reconcile.vault.encoding import printable

_MARK = ".held-"  # between the old name and the id of a run
_ABSENT = ""
_NO_LINK = "\0"  # no link says this


class Before(Struct, frozen=True):
    """A place, as it was when the run started."""

    link: str  # what the link there said, or that nothing was there
    set_aside: tuple[str, ...]  # the files that had been renamed from there


Watched = dict[str, Before]  # by path


def watch(obeyed: Iterable[Path]) -> Watched:
    """Those of the places that no mount can protect."""
    watched = {}
    for path in map(str, obeyed):
        link = _look_at(path)
        if link != _NO_LINK:
            watched[path] = Before(link, _renamed_from(path))
    return watched


def set_aside(watched: Watched, run: str, ended_at: float) -> tuple[str, ...]:
    """Undo what has come by then, and return a sentence for each. It can be repeated."""
    sentences = []
    for path, before in watched.items():
        # A tick may collect the run much later. What is newer than its end may be a person's.
        if _has_come(path, before) and os.lstat(path).st_ctime <= ended_at:
            _rename(path, before, run)
        if sentence := _describe(path, before):
            sentences.append(printable(sentence))
    return tuple(sentences)


def _rename(path: str, before: Before, run: str) -> None:
    """Also puts back the link that it has replaced."""
    with contextlib.suppress(OSError):  # the person is then told to remove it
        os.rename(path, f"{path}{_MARK}{run}")
        if before.link != _ABSENT:
            os.symlink(before.link, path)


def _describe(path: str, before: Before) -> str:
    """What a person must know of the place. Empty if nothing has happened there."""
    cause = f"{path}, a setting that later sessions would obey, was added since the run began"
    if _has_come(path, before):
        return f"{cause}. Unless it is yours, remove it"
    # Another run may have ended first and renamed it. Nobody can tell whose it was.
    renamed = [name for name in _renamed_from(path) if name not in before.set_aside]
    if renamed:
        return f"{cause}. If it is yours, rename {' or '.join(renamed)} back"
    if before.link != _ABSENT and _look_at(path) == _ABSENT:
        return f"{path}, a link to your settings in {before.link}, was removed"
    return ""


def _has_come(path: str, before: Before) -> bool:
    return _look_at(path) not in (before.link, _ABSENT)


def _renamed_from(path: str) -> tuple[str, ...]:
    found = glob.glob(f"{glob.escape(path)}{_MARK}*")
    return tuple(sorted(map(os.path.basename, found)))


def _look_at(path: str) -> str:
    if os.path.islink(path):
        return os.readlink(path)
    return _NO_LINK if os.path.lexists(path) else _ABSENT
