"""`isolation: none`: the run works in the vault itself.

There is no copy to compare with, and no way to tell the run's changes from a person's. So only the
input and the output folder are looked at, before and after. The change set that results holds
digests and no texts: it can be reported, but neither merged nor undone.
"""

import contextlib
import os
import stat
from pathlib import Path

from reconcile.changes.workspaces.base import (
    Blobs,
    Contents,
    ExpectedChanges,
    InPlaceBaseline,
    Layers,
    LeftOut,
)
from reconcile.changes.workspaces.selection import tree
from reconcile.idle import signature
from reconcile.model.changes import UNKNOWN, Change, ChangeSet
from reconcile.model.patterns import is_hidden
from reconcile.system.cloud import behind_stub, is_evicted
from reconcile.vault.encoding import printable
from reconcile.vault.files import Vault, file_digest, read_if_there
from reconcile.vault.writing import replace


class InPlaceWorkspace:
    """See `Workspace` for what each method is for."""

    is_copy = False
    layers: Layers | None = None

    def __init__(self, vault: Vault, baseline: InPlaceBaseline | None = None) -> None:
        self.root = vault.root
        self._vault = vault
        self._baseline = baseline

    def locate(self, path: str) -> Path:
        return self._vault.locate(path)

    def has(self, path: str) -> bool:
        return os.path.lexists(self.locate(path))

    def count_left_out(self, contents: Contents) -> int:
        return 0

    def refresh(self, contents: Contents) -> LeftOut:
        if not contents.lists_evicted:
            return LeftOut()
        selection = contents.selection
        listed = {behind_stub(path) for path, _, _ in tree(self.root, selection.enters)}
        readable = [path for path in listed if selection.takes(path) and printable(path) == path]
        return LeftOut(evicted=sorted(path for path in readable if is_evicted(self.locate(path))))

    def inherit(self, change: Change, data: bytes | None) -> None:
        """Nothing is put in: changes that have not passed the guards must not reach the vault."""

    def add(self, path: str, contents: Contents) -> None:
        """Everything is here."""

    def put(self, path: str, data: bytes) -> None:
        replace(self.locate(path), data)

    def make_folder(self, path: str) -> None:
        self.locate(path).mkdir(parents=True, exist_ok=True)

    def read(self, path: str) -> bytes | None:
        return read_if_there(self.locate(path))

    def baseline(self, expected: ExpectedChanges) -> InPlaceBaseline:
        self._baseline = InPlaceBaseline(expected, self._signatures(expected))
        return self._baseline

    def changes(self, ignored_properties: frozenset[str]) -> tuple[ChangeSet, Blobs] | None:
        if self._baseline is None:
            return None
        expected = self._baseline.expected
        before = self._baseline.signatures
        after = self._signatures(expected)

        changes = []
        for path in sorted(before.keys() | after.keys()):
            if before.get(path) == after.get(path):
                continue
            if is_evicted(self.locate(behind_stub(path))):
                continue  # that is iCloud's doing, and no deletion by the run
            digest_before = expected.digests.get(path, UNKNOWN) if path in before else ""
            try:
                digest_after = file_digest(self.locate(path), ignored_properties)
            except OSError:
                digest_after = ""  # the run has removed it
            changes.append(Change(path, digest_before, digest_after))
        return ChangeSet(tuple(changes), in_place=True), {}

    def _signatures(self, expected: ExpectedChanges) -> dict[str, int]:
        signatures = self._signatures_in(expected.folder) if expected.folder else {}
        for path in filter(None, expected.files):
            with contextlib.suppress(OSError):
                signatures[path] = signature(os.stat(self.locate(path)))
        return signatures

    def _signatures_in(self, folder: str) -> dict[str, int]:
        """Of the files in and below a folder, which may be outside the vault."""
        prefix = "" if folder == "." else f"{folder}/"
        signatures = {}
        for path, _, status in tree(self.locate(folder), enters=_is_visible):
            if stat.S_ISREG(status.st_mode) and printable(path) == path:
                signatures[prefix + path] = signature(status)
        return signatures


def _is_visible(folder: str) -> bool:
    return not is_hidden(folder)
