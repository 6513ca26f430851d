"""The systemd user timer or launchd agent that starts a vault's tick every minute."""

import sys
from pathlib import Path

from reconcile.timer.base import Timer, TimerState
from reconcile.timer.launchd import LaunchdTimer
from reconcile.timer.systemd import SystemdTimer

__all__ = ["Timer", "TimerState", "current"]


def current(vault: Path) -> Timer:
    """The vault's timer on this platform, installed or not. The vault need not exist any more."""
    return LaunchdTimer(vault) if sys.platform == "darwin" else SystemdTimer(vault)
