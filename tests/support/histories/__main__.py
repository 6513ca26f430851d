"""Play many histories, going on after a failure, or replay one. Exits 1 if any has failed."""

import argparse
import dataclasses
import functools
import gc
import os
import sys
import traceback
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

from tests.support.histories.machine import STEPS, draw, play
from tests.support.histories.setups import SETUPS


def main():
    options = _read_options()
    seeds = range(options.seed, options.seed + options.count)
    seeds_by_kind = defaultdict(list)

    # As in conftest.py: the collector need not search all that is imported, again and again.
    gc.freeze()
    gc.set_threshold(50_000)
    with ProcessPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(functools.partial(_outcome, options), seeds)
        for seed, (kind, report) in zip(seeds, outcomes, strict=True):
            if kind:
                seeds_by_kind[kind].append(seed)
                print(f"=== seed {seed}: {report}\n", flush=True)

    for kind, failed in sorted(seeds_by_kind.items()):
        print(f"{len(failed):5} {kind}: seeds", *failed[:12])
    failures = sum(map(len, seeds_by_kind.values()))
    seconds = sum(os.times()[:4]) / len(seeds)
    print(f"{failures} of {len(seeds)} histories failed. Each took {seconds:.2f} s of CPU.")
    return 1 if failures else 0


def _read_options():
    parser = argparse.ArgumentParser("python -m tests.support.histories", description=__doc__)
    parser.add_argument("seed", type=int, help="of the first history")
    parser.add_argument("count", type=int, nargs="?", default=1, help="how many histories")
    parser.add_argument("--jobs", type=int, default=1, help="histories at once")
    parser.add_argument("--shrink", action="store_true", help="drop steps that a failure can spare")
    parser.add_argument(
        "--without",
        nargs="+",
        default=[],
        choices=[*STEPS, *SETUPS],
        metavar="NAME",
        help="steps and set-ups to leave out, which gives a seed another history: %(choices)s",
    )
    return parser.parse_args()


def _outcome(options, seed):
    history = draw(seed, options.without)
    kind, report = _failure(history)
    if not kind or not options.shrink:
        return kind, report

    for step in reversed(history.steps):
        steps = [other for other in history.steps if other != step]
        shorter = dataclasses.replace(history, steps=steps)
        shorter_kind, shorter_report = _failure(shorter)
        if shorter_kind == kind:
            history = shorter
            report = shorter_report
    return kind, report


def _failure(history):
    """The kind of the history's failure and a report with its story. Both are empty if none."""
    try:
        play(history)
    except AssertionError as error:
        return str(error).partition(":")[0] or "a tick crashed", f"{error}\n{error.__notes__[-1]}"
    except Exception as error:
        return type(error).__name__, traceback.format_exc()
    return "", ""


if __name__ == "__main__":
    sys.exit(main())
