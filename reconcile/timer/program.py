"""The program that a timer starts. A timer has no shell and no virtual environment to find it."""

import os
import sys
import sysconfig
from pathlib import Path

from reconcile.timer.base import REINSTALL, Finding


def tick_command(vault: Path) -> list[str]:
    """The tick as a timer starts it."""
    return [*_this_program(), "--vault", str(vault), "--timer"]


def _this_program() -> list[str]:
    as_started = sys.argv[0]
    as_installed = os.path.join(sysconfig.get_path("scripts"), "reconcile")
    for candidate in (as_started, as_installed):
        if os.path.basename(candidate) == "reconcile" and _is_runnable(candidate):
            # Links stay unresolved: ~/.local/bin/reconcile outlives the environment behind it.
            return [os.path.abspath(candidate)]
    # -P keeps a folder named `reconcile`, where the tick starts, from being imported instead.
    return [sys.executable, "-P", "-m", "reconcile"]


def findings(program: str) -> list[Finding]:
    """Whether an installed timer's program can still be started."""
    if not _is_runnable(program):
        return [Finding(f"the timer starts {program}, which is gone", REINSTALL)]

    # An upgrade of Python often leaves the script and takes its interpreter away.
    interpreter = _interpreter_of(program)
    if interpreter and not _is_runnable(interpreter):
        cause = f"the timer starts {program}, whose interpreter {interpreter} is gone"
        return [Finding(cause, "Reinstall reconcile, then run `reconcile install` again.")]
    return []


def _interpreter_of(program: str) -> str | None:
    try:
        with open(program, "rb") as file:
            first_line = os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return None
    if not first_line.startswith("#!/"):
        return None
    return first_line.removeprefix("#!").split()[0]


def _is_runnable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
