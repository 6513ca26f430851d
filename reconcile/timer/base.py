"""What every kind of timer can do, and what it reports."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from reconcile import places

REINSTALL = "Run `reconcile install` again."

_EXIT_MEANINGS = {1: "a run failed", 2: "config, vault or manifest trouble"}


class Finding(NamedTuple):
    """Something that keeps a timer from working, or may do so."""

    cause: str
    remedy: str

    def as_note(self) -> str:
        """The line that `install` prints for it."""
        return f"Note: {self.cause}. {self.remedy}"


@dataclass(frozen=True, kw_only=True)
class TimerState:
    """How a timer stands."""

    installed: bool = False
    active: bool = False
    path: str = ""  # the PATH of its ticks
    # All the variables of its ticks. They may hold API keys, so no traceback shows them.
    environment: dict[str, str] = field(default_factory=dict, repr=False)
    findings: list[Finding] = field(default_factory=list)


class Timer(ABC):
    """One vault's timer. Its name comes from the vault's path, so each vault has its own."""

    def __init__(self, vault: Path, watched: Iterable[Path] = ()) -> None:
        """`watched` has the folders in which a save is to start a tick."""
        self.vault = Path(os.path.realpath(vault))
        self.watched = list(watched)
        self.key = places.vault_key(str(self.vault))

    @abstractmethod
    def files(self) -> dict[Path, str]:
        """What `install` would write."""

    @abstractmethod
    def install(self) -> list[str]:
        """Start the timer and return lines for the user, or raise FatalError and change nothing."""

    @abstractmethod
    def uninstall(self) -> list[str]:
        """Stop the timer and a running tick, remove its files, and return lines for the user."""

    @abstractmethod
    def state(self) -> TimerState:
        """How the installed timer stands. Changes nothing."""

    def _watch_findings(self, installed: Iterable[Path]) -> list[Finding]:
        """Whether the folders that were installed are still those that should be watched."""
        findings = []
        is_watched = set(installed)
        if lacking := set(self.watched) - is_watched:
            cause = f"a save in {self._named(lacking)} waits for the next minute's tick"
            findings.append(Finding(cause, REINSTALL))
        if needless := is_watched - set(self.watched):
            cause = f"a save in {self._named(needless)} starts a tick, which it no longer should"
            findings.append(Finding(cause, REINSTALL))
        return findings

    def _named(self, folders: Iterable[Path]) -> str:
        return ", ".join(sorted(os.path.relpath(folder, self.vault) for folder in folders))


def exit_findings(code: int, log: str) -> list[Finding]:
    """What the last tick's exit code says. `log` is where the user can read more."""
    if code == 0:
        return []
    cause = f"the timer's last tick exited with {code}"
    if code in _EXIT_MEANINGS:
        cause += f" ({_EXIT_MEANINGS[code]})"
    return [Finding(cause, f"See `reconcile status` and {log}.")]
