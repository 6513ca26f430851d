"""Remembers everything that a pass looked at, so that the idle tick can look again.

Whatever can change a plan must be looked at through the pass's `Watch`, and before it is read.
Otherwise the idle tick (see `idle.py`) would sleep through a change to it.
"""

import os
from pathlib import Path

from reconcile import idle

# A second edit within one step of the file system's clock leaves no trace in a file's times, and
# the coarsest clocks step by two seconds. So the times of a younger file prove nothing.
RACY_SECONDS = 2.0


class Watch:
    """Paths and folders, each as it was before it was read."""

    def __init__(self) -> None:
        self.paths: dict[str, int] = {}  # each with its `idle.path_signature`
        self.listings: list[idle.Listing] = []
        self.newest = 0.0  # the latest change to anything that was looked at
        self.complete = True  # False if something failed that may work next time, unchanged

    def stat(self, path: str | Path) -> os.stat_result | None:
        """Stat a path, or give None if that fails. Its absence is remembered too."""
        # The first look counts: if a later one differs, the pass has seen two states.
        try:
            status = os.stat(path)
        except OSError as error:
            self.paths.setdefault(str(path), idle.error_signature(error))
            return None
        self.paths.setdefault(str(path), idle.signature(status))
        self.note_change(status.st_ctime)
        return status

    def names(self, folder: str | Path) -> list[str]:
        """A folder's entries, sorted; none if it is not there."""
        try:
            names = os.listdir(folder)
        except OSError:
            self.stat(folder)  # so that its arrival is noticed
            return []
        self.note_listing(str(folder), names=names, statted=[], signature_sum=0)
        return sorted(names)

    def note_listing(
        self, folder: str, *, names: list[str], statted: list[str], signature_sum: int
    ) -> None:
        """Remember a folder that the caller has listed, and those of its files that it statted."""
        files = None if len(statted) == len(names) else "/".join(statted)
        self.listings.append((folder, "/".join(names), files, signature_sum))

    def note_change(self, changed_at: float) -> None:
        """Remember when something that was looked at last changed."""
        self.newest = max(self.newest, changed_at)

    def can_vouch(self, now: float) -> bool:
        """Whether an unchanged look will prove that nothing has changed since `now`."""
        return self.complete and self.newest < now - RACY_SECONDS

    def unchanged(self) -> bool:
        """Whether everything still looks as it did."""
        return idle.looks_the_same(self.paths, self.listings)
