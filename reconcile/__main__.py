"""The entry point. A plain tick first tries the idle path, before anything heavy is imported."""

import os
import sys
import time

from reconcile import idle, places


def _try_idle(arguments: list[str]) -> None:
    """Exit here if the arguments ask for a plain tick and the stamp says that none is needed."""
    arguments = [argument for argument in arguments if argument != "--timer"]
    if len(arguments) == 2 and arguments[0] == "--vault":
        vault = places.find_vault(arguments[1])
    elif len(arguments) == 1 and arguments[0].startswith("--vault="):
        vault = places.find_vault(arguments[0].removeprefix("--vault="))
    elif not arguments and "_RECONCILE_COMPLETE" not in os.environ:
        vault = places.find_vault(None)
    else:
        return
    errors = idle.skip(places.cache_folder(vault), time.time(), time.monotonic()) if vault else None
    if errors is not None:
        sys.stderr.write(errors)
        sys.exit(2 if errors else 0)


def main() -> None:
    """Run the command line."""
    if sys.getfilesystemencoding() != "utf-8":  # file names are UTF-8, whatever the locale says
        os.execv(
            sys.executable, [sys.executable, "-P", "-X", "utf8", "-m", "reconcile", *sys.argv[1:]]
        )
    _try_idle(sys.argv[1:])
    from reconcile.cli.app import run

    run()


if __name__ == "__main__":
    main()
