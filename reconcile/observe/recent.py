"""Spares a large vault its second scan, when a short run has ended right after the first.

That scan is made to find what the run has written. So it lists only the folders that we have
written into or whose times have changed, and takes the other files from the scan before.

It can miss an edit in place. But a scan is no instant either, and misses an edit to a file that it
has just passed. So the earlier one is used only for a few times as long as it took itself, which in
a small vault is less than any run takes. The next scan is a whole one, and finds the edit.
"""

import time
from collections.abc import Collection

from msgspec import Struct

from reconcile.model.selector import Paths
from reconcile.observe.walk import Listed
from reconcile.vault.watch import RACY_SECONDS

LIFETIME_RATIO = 4
LONGEST_LIFETIME = 5.0  # seconds


class RecentWalk(Struct, frozen=True, kw_only=True):
    """A whole walk of what the nodes watch."""

    scope: tuple[Paths, ...]  # what it wanted, and what it stayed out of
    listed: dict[str, Listed]
    unsure: Collection[str]  # the paths that are to be read again, whatever their signatures
    began: float
    ended: float

    def still_usable(self, scope: tuple[Paths, ...], written: Collection[str]) -> dict[str, Listed]:
        """The folders that need not be listed again if their times are the same."""
        lifetime = min((self.ended - self.began) * LIFETIME_RATIO, LONGEST_LIFETIME)
        if scope != self.scope or not self.ended <= time.time() <= self.began + lifetime:
            return {}
        to_list = {*written, *(path.rpartition("/")[0] for path in self.unsure)}
        return {
            path: listed
            for path, listed in self.listed.items()
            # A fresher folder could have changed again without any change to its times.
            if path not in to_list and listed.status.st_ctime < self.began - RACY_SECONDS
        }
