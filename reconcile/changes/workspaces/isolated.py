"""What a copy and an overlay have in common: all that goes by path, and making the change set."""

import os
import posixpath
import stat
from collections.abc import Callable

from msgspec import Struct

from reconcile.changes.workspaces import leftovers
from reconcile.changes.workspaces.base import Blobs, CopyBaseline, OverlayBaseline
from reconcile.changes.workspaces.selection import Listed
from reconcile.changes.workspaces.stack import FILE_LIMIT, Stack
from reconcile.model.changes import Change, ChangeSet
from reconcile.vault.encoding import printable
from reconcile.vault.files import hash_bytes, read_regular_file

# Gives the hash of the plain file that `refresh` left at a path, and adds its text to the blobs.
Hasher = Callable[[str, Blobs], str]


class Traces(Struct, kw_only=True):
    """Where a run has been at work. Folders are not among these."""

    written: list[Listed] = []
    deleted: set[str] = set()  # plain files only
    former_links: set[str] = set()  # those of the written paths at which we had put a link


class IsolatedWorkspace:
    """See `Workspace` for what each public method is for."""

    is_copy = True

    def __init__(self, stack: Stack, baseline: CopyBaseline | OverlayBaseline) -> None:
        self._stack = stack
        self._inherited = dict(baseline.inherited)
        self._given = baseline.given
        self._put: dict[str, bytes] = {}

    def has(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        return self._stack.at(posixpath.join(self._stack.follow(folder), name)) is not None

    def inherit(self, change: Change, data: bytes | None) -> None:
        if data is None:
            self._stack.delete(change.path)
        else:
            self._stack.write(change.path, data)
        self._inherited[change.path] = change.before

    def put(self, path: str, data: bytes) -> None:
        self._stack.write(path, data)
        self._put[path] = data

    def make_folder(self, path: str) -> None:
        self._stack.make_folder(path)

    def read(self, path: str) -> bytes | None:
        return self._stack.read(path)

    def _change_set(self, traces: Traces, as_refreshed: Hasher) -> tuple[ChangeSet, Blobs]:
        blobs: Blobs = {}
        hashes_after = dict.fromkeys([*self._inherited, *traces.deleted], "")
        dropped = []
        for path, location, status in traces.written:
            if reason := _why_dropped(path, status, traces):
                dropped.append(f"{printable(path)}: {reason}")
            else:
                leftovers.unlock(location, status)
                hashes_after[path] = keep(read_regular_file(location), blobs)

        changes = []
        for path, after in sorted(hashes_after.items()):
            before = self._hash_before(path, blobs, as_refreshed)
            if before or after:
                changes.append(Change(path, before, after))
        return ChangeSet(tuple(changes), tuple(sorted(dropped))), blobs

    def _hash_before(self, path: str, blobs: Blobs, as_refreshed: Hasher) -> str:
        """The hash that a file had before the job's first run."""
        if path in self._inherited:
            return self._inherited[path]
        if data := self._given.get(path):
            return keep(data, blobs)
        return as_refreshed(path, blobs)


def keep(data: bytes, blobs: Blobs) -> str:
    """Add a content to the blobs, and return its hash."""
    name = hash_bytes(data)
    blobs[name] = data
    return name


def _why_dropped(path: str, status: os.stat_result, traces: Traces) -> str:
    if not stat.S_ISREG(status.st_mode) or path in traces.former_links:
        return "links and special files are not applied"
    if status.st_size > FILE_LIMIT or printable(path) != path:
        return "it is over 512 MB, or its name is not UTF-8"
    return ""
