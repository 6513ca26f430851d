"""One tick at a time.

The lock file is never deleted. A process that had it open would hold a lock on the old file, while
the next took one on the new.
"""

import os
from typing import Self

from filelock import FileLock, Timeout

from reconcile.model.errors import FatalError
from reconcile.vault.files import Vault

_FOR_EVER = -1  # as filelock's time-out


class Lock:
    """The vault's lock. Entering it tries once, unless told to wait. `held` has the result."""

    def __init__(self, vault: Vault, wait: bool = False) -> None:
        self._path = vault.state / "lock"
        self._timeout = _FOR_EVER if wait else 0
        # A soft lock is a mere file, which a killed tick would leave behind.
        self._lock = FileLock(self._path, fallback_to_soft=False)
        self._inode = 0

    @property
    def held(self) -> bool:
        """Whether this process has it."""
        return self._lock.is_locked

    def __enter__(self) -> Self:
        try:
            self._lock.acquire(timeout=self._timeout)
        except Timeout:
            return self
        self._inode = os.stat(self._path).st_ino
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def check(self) -> None:
        """Raise FatalError if the file has been removed or replaced, so that it locks nothing."""
        try:
            if os.stat(self._path).st_ino == self._inode:
                return
        except FileNotFoundError:
            pass
        remedy = "The next tick carries on. Keep sync tools and `git clean` away from it."
        raise FatalError(".reconcile/lock", "it was replaced while this tick held it", remedy)
