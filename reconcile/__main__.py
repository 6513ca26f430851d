"""The entry point.

A timer starts a tick every minute, and nearly all of those find nothing to do. Loading the program
would take far longer than finding that out, so it is loaded in three steps:

1. A tick with no options first asks `idle.py`, which needs only the standard library.
2. If there may be work, the tick is loaded, but still no parser for the command line.
3. Any other command line is given to typer.

That is why most imports here stand inside functions.
"""

import gc
import os
import sys
import time

from reconcile import idle, places

_TIMER_FLAG = "--timer"


def main() -> None:
    """Run the command line, and exit with its code. Installed timers call this by name."""
    began = time.monotonic()
    arguments = sys.argv[1:]
    if sys.getfilesystemencoding() != "utf-8":
        _restart_in_utf8_mode(arguments)

    given_vault = _vault_of_plain_tick(arguments)
    if given_vault is not None:
        _exit_if_idle(given_vault, timer=_TIMER_FLAG in arguments)

    # A pass makes many objects and hardly any cycles, so frequent collections would find nothing.
    gc.set_threshold(200_000, 20, 20)
    if given_vault is None:
        _run_command_line(began=began)
    else:
        _run_plain_tick(given_vault, timer=_TIMER_FLAG in arguments, began=began)


def _restart_in_utf8_mode(arguments: list[str]) -> None:
    """A vault's file names are UTF-8 whatever the locale says, and Python decides that at start."""
    # -P keeps the current folder, which may be a vault that agents write to, off the import path.
    python = [sys.executable, "-P", "-X", "utf8"]
    os.execv(sys.executable, [*python, "-m", "reconcile", *arguments])


def _vault_of_plain_tick(arguments: list[str]) -> str | None:
    """The vault that a plain tick is given, which may be the empty text. None for all else."""
    match [argument for argument in arguments if argument != _TIMER_FLAG]:
        case ["--vault", vault]:
            return vault
        case [option] if option.startswith("--vault="):
            return option.removeprefix("--vault=")
        # A shell that asks for completions passes no arguments either.
        case [] if "_RECONCILE_COMPLETE" not in os.environ:
            return ""
    return None


def _exit_if_idle(given_vault: str, *, timer: bool) -> None:
    vault = places.find_vault(given_vault)
    if vault is None:
        return  # the tick will say so
    cache = places.cache_folder(vault)
    if timer:
        idle.keep_pace(cache)
    errors = idle.try_idle_tick(cache, time.time(), time.monotonic())
    if errors is None:
        return  # something has changed
    # A faulty config is still faulty, so the tick ends as the last full one did.
    sys.stderr.write(errors)
    sys.exit(2 if errors else 0)


def _run_plain_tick(given_vault: str, *, timer: bool, began: float) -> None:
    from reconcile.cli import boundary, tick

    if timer:
        from reconcile.timer import log

        log.rotate()  # an idle tick need not: a full one comes at least every hour

    boundary.run(
        lambda terminal: tick.plain_tick(terminal, vault=given_vault, timer=timer),
        began=began,
    )


def _run_command_line(*, began: float) -> None:
    from reconcile.cli import boundary
    from reconcile.cli.app import app

    boundary.run(lambda terminal: app(prog_name="reconcile", obj=terminal), began=began)


if __name__ == "__main__":
    main()
