"""The one place where trouble becomes a message and an exit code."""

import io
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from reconcile.cli.terminal import Terminal
from reconcile.model.errors import FatalError, Problem, Refused
from reconcile.vault.files import is_disk_failure


def _explain(error: OSError) -> Problem:
    remedy = "Check that it is there, and its permissions."
    if is_disk_failure(error):
        remedy = "Check the disk and its free space. The next tick carries on from here."
    return Problem(str(error.filename or "disk"), error.strerror or str(error), remedy)


def _call(command: Callable[[Terminal], int], terminal: Terminal) -> int:
    try:
        return command(terminal)
    except SystemExit as ending:  # typer's, which has printed any usage error
        if ending.code == 2 and "--json" in sys.argv and not terminal.answered:
            terminal.json = True
            terminal.result(runs=[], jobs=[], errors=["Wrong usage. See standard error."])
        return int(ending.code or 0)


def _silence_output() -> None:
    """Or Python would try to flush it again at exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def run(command: Callable[[Terminal], int]) -> NoReturn:
    """Run a command, and exit with its code."""
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        elif stream is None:  # started with it closed
            setattr(sys, name, io.StringIO())
    terminal = Terminal()
    try:
        code = _call(command, terminal)
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        code = 0
        _silence_output()
    except (FatalError, Refused, OSError) as error:
        code = 1 if isinstance(error, Refused) else 2
        message = str(_explain(error) if isinstance(error, OSError) else error)
        terminal.problems("error", [message])
        try:
            terminal.result(runs=[], jobs=[], errors=[message])
            sys.stdout.flush()
        except OSError:
            _silence_output()
    sys.exit(code)
