"""Settings that a `strict` run has added, and that its CLI would obey in a later session.

A CLI's folder must stay writable, or a renewed login would be lost. The settings in it are mounted
read-only, but nothing can be mounted where nothing is, nor on a link. So those places are looked at
again when the run has ended. What has come is renamed, so that it is not obeyed meanwhile.
"""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from reconcile.vault.encoding import printable

_ABSENT = ""
_NO_LINK = "\0"  # no link says this

# By path: what the link there says, or that nothing is there.
Watched = dict[str, str]


def watch(obeyed: Iterable[Path]) -> Watched:
    """Those of the places that no mount can protect."""
    seen = {str(path): _look_at(str(path)) for path in obeyed}
    return {path: look for path, look in seen.items() if look != _NO_LINK}


def set_aside(watched: Mapping[str, str], run: str) -> tuple[str, ...]:
    """Undo what has come, and return a sentence for each. It can be repeated."""
    sentences = []
    for path, before in watched.items():
        aside = f"{path}.held-{run}"
        if _look_at(path) not in (before, _ABSENT) and not os.path.lexists(aside):
            with contextlib.suppress(OSError):  # the sentence then says so
                os.rename(path, aside)
                if before != _ABSENT:
                    os.symlink(before, path)

        cause = f"{path}, a setting that later sessions would obey, was added during the run"
        if os.path.lexists(aside):
            sentences.append(f"{cause}. If it is yours, rename {os.path.basename(aside)} back")
        elif _look_at(path) not in (before, _ABSENT):
            sentences.append(f"{cause}. Unless it is yours, remove it")
        elif _look_at(path) != before:
            sentences.append(f"{path}, a link to your settings in {before}, was removed")
    return tuple(map(printable, sentences))


def _look_at(path: str) -> str:
    if os.path.islink(path):
        return os.readlink(path)
    return _NO_LINK if os.path.lexists(path) else _ABSENT
