"""The one place where an exception becomes a message and an exit code."""

import gc
import logging
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from reconcile.cli import debug_log, exit_codes
from reconcile.cli.streams import discard_writes, tolerant
from reconcile.cli.terminal import Terminal
from reconcile.model.errors import FatalError, Problem, Refused
from reconcile.vault.files import is_disk_failure

Program = Callable[[Terminal], int]

_log = logging.getLogger(__name__)


def run(program: Program, *, began: float) -> NoReturn:
    """Run the program, and exit with its code. `began` is a time on the monotonic clock."""
    sys.stdout = tolerant(sys.stdout)
    sys.stderr = tolerant(sys.stderr)
    debug_log.keep_silent()
    code = _exit_code_of(program, Terminal())
    _log.debug("exit code %d after %.2f s", code, time.monotonic() - began)
    # Python would else search all that is left for cycles as it exits, which takes 40 ms and more.
    gc.freeze()
    sys.exit(code)


def _exit_code_of(program: Program, terminal: Terminal) -> int:
    try:
        code = _call(program, terminal)
        sys.stdout.flush()  # here, where a failure to write is still caught
    except KeyboardInterrupt:
        return exit_codes.INTERRUPTED
    except BrokenPipeError:
        # The reader has seen enough, as in `reconcile log | head`.
        discard_writes(sys.stdout)
        return exit_codes.OK
    except Refused as refusal:
        _report(terminal, str(refusal))
        return exit_codes.FAILED
    except FatalError as error:
        _report(terminal, str(error))
        return exit_codes.ERROR
    except OSError as error:
        _report(terminal, str(_as_problem(error)))
        return exit_codes.ERROR
    return code


def _call(program: Program, terminal: Terminal) -> int:
    try:
        return program(terminal)
    except SystemExit as ending:
        # Typer always ends this way, and has printed any usage error by now.
        code = int(ending.code or exit_codes.OK)

    # A command line that could not be parsed has set no option, so we look for the flag ourselves.
    if code == exit_codes.ERROR and "--json" in sys.argv and not terminal.has_printed_result:
        terminal.json = True
        terminal.result(runs=[], jobs=[], errors=["Wrong usage. See standard error."])
    return code


def _report(terminal: Terminal, message: str) -> None:
    terminal.remarks("error", [message])
    try:
        terminal.result(runs=[], jobs=[], errors=[message])
        sys.stdout.flush()
    except OSError:
        # Standard output may be the very thing that failed.
        discard_writes(sys.stdout)


def _as_problem(error: OSError) -> Problem:
    if is_disk_failure(error):
        remedy = "Check the disk and its free space. The next tick carries on from here."
    else:
        remedy = "Check that it is there, and its permissions."
    return Problem(str(error.filename or "disk"), error.strerror or str(error), remedy)
