"""One tick at a time. The lock file is never deleted: a second process could then take it too."""

import os
from typing import Self

from filelock import FileLock, Timeout

from reconcile.model.errors import FatalError
from reconcile.vault.files import Vault


class Lock:
    """The vault's filelock. As a context manager it tries once; `held` says how that went."""

    def __init__(self, vault: Vault, wait: bool = False) -> None:
        self._path, self._wait = vault.state / "lock", wait
        self._lock = FileLock(self._path, fallback_to_soft=False)
        self._inode = 0

    @property
    def held(self) -> bool:
        """Whether this process has it."""
        return self._lock.is_locked

    def __enter__(self) -> Self:
        try:
            self._lock.acquire(timeout=-1 if self._wait else 0)
        except Timeout:
            return self
        self._inode = os.stat(self._path).st_ino
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def check(self) -> None:
        """Raise FatalError if the file is no longer the one that is locked."""
        try:
            same = os.stat(self._path).st_ino == self._inode
        except FileNotFoundError:
            same = False
        if not same:
            remedy = "The next tick carries on. Keep sync tools and `git clean` away from it."
            raise FatalError(".reconcile/lock", "it was replaced while this tick held it", remedy)
