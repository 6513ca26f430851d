"""With `isolation: none` there is no copy to compare, so outputs and input are looked at."""

import contextlib
import os
import stat
from collections.abc import Sequence

from reconcile.changes.workspaces.selection import tree
from reconcile.idle import signature
from reconcile.model.changes import UNKNOWN, Change, ChangeSet
from reconcile.vault.encoding import printable
from reconcile.vault.files import Vault, file_digest


def look(vault: Vault, folder: str, files: Sequence[str]) -> dict[str, int]:
    """The signatures of some files, and of all in a folder, which may be outside the vault."""
    found = {}
    prefix = "" if folder == "." else f"{folder}/"
    for path, _, status in (
        tree(vault.locate(folder), lambda f: "/." not in f"/{f}") if folder else ()
    ):
        if stat.S_ISREG(status.st_mode) and printable(path) == path:
            found[prefix + path] = signature(status)
    for path in filter(None, files):
        with contextlib.suppress(OSError):
            found[path] = signature(os.stat(vault.locate(path)))
    return found


def compare(
    vault: Vault,
    looks: tuple[dict[str, int], dict[str, int]],
    digests: dict[str, str],
    ignored: frozenset[str],
) -> ChangeSet:
    """What differs between two looks. `digests` has the earlier digests that are known."""
    before, after = looks
    changes = []
    for path in sorted(before.keys() | after.keys()):
        if before.get(path) != after.get(path):
            was, now = digests.get(path, UNKNOWN) if path in before else "", ""
            with contextlib.suppress(OSError):
                now = file_digest(vault.locate(path), ignored)
            changes.append(Change(path, was, now))
    return ChangeSet(tuple(changes), in_place=True)
