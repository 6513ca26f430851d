"""The entry point. A plain tick first tries the idle path, and never loads the command line."""

import gc
import os
import sys
import time

from reconcile import idle, places


def _plain_tick(arguments: list[str]) -> str | None:
    """If the arguments ask for no more than a tick: the vault that they give, or the empty text."""
    arguments = [argument for argument in arguments if argument != "--timer"]
    if len(arguments) == 2 and arguments[0] == "--vault":
        return arguments[1]
    if len(arguments) == 1 and arguments[0].startswith("--vault="):
        return arguments[0].removeprefix("--vault=")
    return None if arguments or "_RECONCILE_COMPLETE" in os.environ else ""


def main() -> None:
    """Run the command line."""
    arguments = sys.argv[1:]
    if sys.getfilesystemencoding() != "utf-8":  # file names are UTF-8, whatever the locale says
        python = [sys.executable, "-P", "-X", "utf8"]
        os.execv(sys.executable, [*python, "-m", "reconcile", *arguments])
    given = _plain_tick(arguments)
    if given is not None and (vault := places.find_vault(given)):
        errors = idle.skip(places.cache_folder(vault), time.time(), time.monotonic())
        if errors is not None:
            sys.stderr.write(errors)
            sys.exit(2 if errors else 0)
    gc.set_threshold(200_000, 20, 20)  # a pass makes many objects, and hardly any cycles
    from reconcile.cli import boundary, tick

    if given is not None:
        boundary.run(lambda terminal: tick.plain_tick(terminal, given, "--timer" in arguments))
    from reconcile.cli.app import app

    boundary.run(lambda terminal: app(prog_name="reconcile", obj=terminal))


if __name__ == "__main__":
    main()
