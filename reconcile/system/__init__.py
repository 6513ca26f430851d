"""The calls that differ by operating system.

`posix.py` has what Linux and macOS share, and each has a module for the rest. Another platform is
one new module, and one more branch below. `family.py` finds a run's processes on both.

`timer/` has its own module for each system's scheduler. Two scripts stay outside, since they must
start without importing anything: the idle tick (`idle.py`, `places.py`) and `run/wrapper.py`.
"""

import sys

if sys.platform == "darwin":
    from reconcile.system.macos import (
        clone_file,
        copy_attributes,
        flush_drive,
        flush_file_system,
        is_placeholder,
    )
else:
    from reconcile.system.linux import (
        clone_file,
        copy_attributes,
        flush_drive,
        flush_file_system,
        is_placeholder,
    )

from reconcile.system.host import host_name
from reconcile.system.posix import (
    StopSignals,
    ask_to_stop,
    hold_lock,
    is_locked,
    is_root,
    kill_all_with,
    wait_until_readable,
)

__all__ = [
    "StopSignals",
    "ask_to_stop",
    "clone_file",
    "copy_attributes",
    "flush_drive",
    "flush_file_system",
    "hold_lock",
    "host_name",
    "is_locked",
    "is_placeholder",
    "is_root",
    "kill_all_with",
    "wait_until_readable",
]
