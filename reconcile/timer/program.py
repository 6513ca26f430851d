"""The program that a timer starts. A timer has no shell and no virtual environment to find it."""

import os
import re
import sys
import sysconfig
from pathlib import Path

from reconcile.timer.base import REINSTALL, Finding

# The launcher that many versions of pip write imports `re`, which adds half to an idle tick's cost.
# So a shell calls what the launcher would call, for as long as the launcher names the same Python.
# After a reinstall that has changed or moved that Python, it starts the launcher itself.
_SHORTCUT = (
    "python=$1; shift; "
    'read -r line <"$0" && [ "$line" = "#!$python" ] && '
    "exec $python -P -c 'from reconcile.__main__ import main; main()' \"$@\"; "
    'exec "$0" "$@"'
)
_SHELL = ["/bin/sh", "-c"]

# A launcher that does nothing else for us, such as adding to the import path. Its Python may have
# one option, and has no character that the shell would expand.
_SLOW_LAUNCHER = re.compile(
    r"""
    \#! (?P<python> /[\w/.@+-]+ (?:[ ]-[A-Za-z]+)? ) \n
    (?: \#.*\n )*
    import[ ]re \n
    import[ ]sys \n
    from[ ]reconcile\.__main__[ ]import[ ]main \n
    """,
    re.VERBOSE,
)


def tick_command(vault: Path) -> list[str]:
    """The tick as a timer starts it."""
    return [*_this_program(), "--vault", str(vault), "--timer"]


def with_shortcut(command: list[str]) -> list[str]:
    """The same tick, past its launcher if that is a slow one."""
    launcher, *arguments = command
    slow = _SLOW_LAUNCHER.match(_opening_of(launcher))
    if slow is None:
        return command
    return [*_SHELL, _SHORTCUT, launcher, slow["python"], *arguments]


def started_by(command: list[str]) -> str:
    """The program of an installed command, with or without the shortcut."""
    match command:
        case [shell, option, script, launcher, *_] if [shell, option] == _SHELL:
            if "reconcile.__main__" in script:
                return launcher.replace("$$", "$")  # as a unit writes it in an argument
    return command[0]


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
    first_line, _, _ = _opening_of(program).partition("\n")
    if not first_line.startswith("#!/"):
        return None
    return first_line.removeprefix("#!").split()[0]


def _opening_of(program: str) -> str:
    """Empty if it cannot be read."""
    try:
        with open(program, "rb") as file:
            return os.fsdecode(file.read(4096))
    except OSError:
        return ""


def _is_runnable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
