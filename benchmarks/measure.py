"""Times whole processes, in turns, and takes medians."""

import os
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.tools import HOME, PROGRAMS, PYTHON

# No setting of the caller's may change what a program does.
_SETTINGS = ("PYTHON", "RECONCILE_", "GIT_", "MAKE", "MFLAGS")
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS)},
    "RECONCILE_CACHE_DIR": str(HOME / "cache"),
    "XDG_CACHE_HOME": str(HOME / "cache"),
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}


class CheckFailed(Exception):
    """A program did not do what its time would be reported for."""


def check(holds: object, otherwise: str) -> None:
    """Give up the case unless this holds."""
    if not holds:
        raise CheckFailed(otherwise)


@dataclass(frozen=True)
class Sample:
    """A process's wall time, peak resident memory, and output on both streams."""

    seconds: float
    megabytes: float
    output: str = field(default="", repr=False)


Contender = Callable[[], Sample]


def run(*command: str | Path, cwd: Path, **environment: str) -> Sample:
    """Run a command, which must succeed."""
    done = subprocess.run(
        [PYTHON, "-I", "-S", PROGRAMS / "stopwatch.py", *command],
        cwd=cwd,
        env=ENVIRONMENT | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    words = " ".join(map(str, command))
    check(not done.returncode, f"`{words}` exited with {done.returncode}:\n{done.stderr[-2000:]}")
    seconds, peak_bytes = done.stdout.split()
    return Sample(seconds=float(seconds), megabytes=int(peak_bytes) / 1e6, output=done.stderr)


def race(contenders: Mapping[str, tuple[Contender, int]]) -> dict[str, Sample]:
    """Each contender's median time and highest memory, over its number of repeats.

    The repeats of all are spread evenly over the same span, so that a drift affects all alike.
    """
    turns = []
    for name, (_, repeats) in contenders.items():
        for repeat in range(repeats):
            place_in_span = (repeat + 0.5) / repeats
            turns.append((place_in_span, name))

    samples: dict[str, list[Sample]] = {name: [] for name in contenders}
    for _, name in sorted(turns):
        contender, _ = contenders[name]
        samples[name].append(contender())
    return {name: _summarise(taken) for name, taken in samples.items()}


def _summarise(samples: list[Sample]) -> Sample:
    return Sample(
        seconds=median(sample.seconds for sample in samples),
        megabytes=max(sample.megabytes for sample in samples),
    )
