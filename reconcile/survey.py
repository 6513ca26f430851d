"""One look at a vault: config, scan and plan. It needs no lock and writes nothing in the vault."""

import os
import time
from collections.abc import Iterable

from msgspec import Struct

from reconcile.config.load import load
from reconcile.config.reader import Reader
from reconcile.config.types import Config
from reconcile.manifest.file import Manifest
from reconcile.model.errors import FatalError, Problem
from reconcile.model.plan import Plan
from reconcile.model.snapshot import Moment, Snapshot
from reconcile.observe.scan import Scanner
from reconcile.plan.planner import plan
from reconcile.vault.files import Vault
from reconcile.vault.watch import Watch


class Clock:
    """The time. Tests bring their own."""

    def now(self) -> float:
        """Seconds since 1970."""
        return time.time()

    def awake(self) -> float:
        """A clock that stands still while the machine sleeps."""
        return time.monotonic()

    def rest(self, seconds: float) -> float:
        """Let time pass with nothing running. Returns how long to wait in earnest."""
        return seconds


class Survey(Struct):
    """What a pass saw, and what follows from it."""

    config: Config
    reader: Reader
    snapshot: Snapshot
    plan: Plan
    moment: Moment
    looked: float  # when the pass began, on the file system's clock

    @property
    def warnings(self) -> list[Problem]:
        """Those of the config and of the scan."""
        return [*self.config.warnings, *self.snapshot.warnings]


def read_config(vault: Vault) -> Config:
    """The config alone. Raises FatalError."""
    return load(Reader(vault, Watch()))


def why_not_this_host(config: Config, ci: bool) -> str:
    """Why ticks on this machine do nothing, or the empty text."""
    wanted, host = config.settings.runs_on.strip().lower(), os.uname().nodename.lower()
    here = ci if wanted == "ci" else wanted.partition(".")[0] in ("", host.partition(".")[0])
    return "" if here else f"runs_on is {config.settings.runs_on}, and this is {host}"


class Surveyor:
    """Looks at a vault as often as asked, keeping the index and the ledger in memory."""

    def __init__(self, vault: Vault) -> None:
        if (
            vault.cache.is_relative_to(vault.root)
            and "/." not in f"/{vault.cache.relative_to(vault.root)}"
        ):
            cause = "the cache folder is inside the vault, where it would be scanned"
            raise FatalError(str(vault.cache), cause, "Point RECONCILE_CACHE_DIR elsewhere.")
        self.vault, self.manifest, self.scanner = vault, Manifest(vault.state), Scanner(vault)

    def take(
        self, moment: Moment, also: Iterable[str] = (), scanned: float | None = None
    ) -> Survey:
        """Plan for a moment. `scanned` is the real time, if the moment is an imagined one."""
        reader, looked = Reader(self.vault, Watch()), time.time()
        config = load(reader)
        reader.watch.stat(self.manifest.path)
        self.manifest.refresh()
        ledger = self.manifest.ledger
        snapshot = self.scanner.scan(config, reader, ledger, scanned or moment.now, also)
        return Survey(
            config, reader, snapshot, plan(config, snapshot, ledger, moment), moment, looked
        )
