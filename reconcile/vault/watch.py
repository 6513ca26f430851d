"""Remembers everything that a pass looked at, so that the idle tick can look again."""

import os
from pathlib import Path

from reconcile import idle

# A second edit within one tick of the file system's clock leaves no trace in a file's times.
RACY_SECONDS = 2.0


class Watch:
    """Paths and folders, each as it was before it was read."""

    def __init__(self) -> None:
        self.paths: dict[str, int] = {}
        self.listings: list[idle.Listing] = []
        self.newest = 0.0
        self.complete = True  # False if something failed that may work next time, unchanged

    def stat(self, path: str | Path) -> os.stat_result | None:
        """Stat a path. Its absence is remembered too."""
        try:
            status = os.stat(path)
        except OSError as error:
            self.paths.setdefault(str(path), error.errno or -1)
            return None
        self.paths.setdefault(str(path), idle.signature(status))
        self.newest = max(self.newest, status.st_ctime)
        return status

    def names(self, folder: str | Path) -> list[str]:
        """A folder's entries, sorted; none if it is not there."""
        try:
            names = os.listdir(folder)
        except OSError:
            self.stat(folder)
            return []
        self.listings.append((str(folder), "/".join(names), "", 0))
        return sorted(names)

    def can_vouch(self, now: float) -> bool:
        """Whether an unchanged look will prove that nothing has changed since `now`."""
        return self.complete and self.newest < now - RACY_SECONDS

    def unchanged(self) -> bool:
        """Look again."""
        return idle.looks_the_same(self.paths, self.listings)
