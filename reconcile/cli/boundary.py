"""The one place where trouble becomes a message and an exit code."""

import io
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from reconcile.cli.terminal import Terminal
from reconcile.model.errors import Problem, Refused, Trouble
from reconcile.vault.files import is_disk_trouble


def _explain(error: OSError) -> Problem:
    remedy = "Check that it is there, and its permissions."
    if is_disk_trouble(error):
        remedy = "Check the disk and its free space. The next tick carries on from here."
    return Problem(str(error.filename or "disk"), error.strerror or str(error), remedy)


def run(command: Callable[[Terminal], int]) -> NoReturn:
    """Run a command, and exit with its code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    terminal = Terminal()
    try:
        code = command(terminal)
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        code = 0
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Trouble, Refused, OSError) as error:
        code = 1 if isinstance(error, Refused) else 2
        message = str(_explain(error) if isinstance(error, OSError) else error)
        terminal.problems("error", [message])
        terminal.result(runs=[], jobs=[], errors=[message])
    sys.exit(code)
