"""The systemd user timer or launchd agent that starts a vault's tick every minute, and on a save.

base.py          what every kind of timer can do, and what it reports
systemd.py       the kind for Linux; `unit_syntax.py` has the quoting of its files
launchd.py       the kind for macOS; `log.py` rotates its log
program.py       the program that a timer starts
watched.py       the folders in which a save starts a tick
environment.py   the variables that its ticks get
unit_files.py    its files: their templates, and writing all of them or none
tools.py         running systemctl and launchctl
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from reconcile.timer.base import Timer, TimerState
from reconcile.timer.launchd import LaunchdTimer
from reconcile.timer.systemd import SystemdTimer

__all__ = ["Timer", "TimerState", "current"]


def current(vault: Path, watched: Iterable[Path] = ()) -> Timer:
    """The vault's timer on this platform, installed or not. The vault need not exist any more."""
    if sys.platform == "darwin":
        return LaunchdTimer(vault, watched)
    return SystemdTimer(vault, watched)
