"""The command line. A missed target is reported; only a failed check is an error."""

import argparse
import sys
import time

from benchmarks import table, tools
from benchmarks.cases import CASES
from benchmarks.measure import CheckFailed
from benchmarks.sizes import Sizes


def main() -> int:
    """Run the chosen cases and print their table."""
    arguments = _parse_arguments()
    tools.install_ours()

    rows: list[table.Row] = []
    exit_code = 0
    for name in arguments.cases or CASES:
        print(f"{name}: ", end="", file=sys.stderr, flush=True)
        began = time.monotonic()
        try:
            # A case that fails halfway must add none of its rows.
            measured = list(CASES[name](Sizes(arguments.scale)))
        except CheckFailed as failure:
            print(f"not measured: {failure}", file=sys.stderr)
            exit_code = 1
        else:
            print(f"{time.monotonic() - began:.0f} s", file=sys.stderr)
            rows += measured
    print(table.render(rows, arguments.scale))
    return exit_code


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of: {', '.join(CASES)}")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every size")
    arguments = parser.parse_args()
    for name in arguments.cases:
        if name not in CASES:
            parser.error(f"no case is named {name}; choose from {', '.join(CASES)}")
    if not 0.02 <= arguments.scale <= 10:
        parser.error("--scale must be between 0.02 and 10")
    return arguments


if __name__ == "__main__":
    sys.exit(main())
