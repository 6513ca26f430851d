"""The merge of a long note that a run has changed all over, while a person typed one word."""

from collections.abc import Iterator
from functools import partial

from benchmarks.measure import Sample, race, run
from benchmarks.sizes import Sizes
from benchmarks.table import Row, under, versus
from benchmarks.tools import HOME, PROGRAMS, PYTHON

KILOBYTES = 74
SHAPES = {"prose": "different lines", "repeats": "one line repeated", "one-line": "one huge line"}


def measure(sizes: Sizes) -> Iterator[Row]:
    """Only the merge is timed, since the start of a process would hide how it grows."""
    small = sizes(KILOBYTES)
    large = 10 * small
    for shape, description in SHAPES.items():
        results = race(
            {
                "small": (partial(_merge, shape, small), 5),
                "large": (partial(_merge, shape, large), 5),
            }
        )
        case = f"the merge alone, {description}"
        yield under(f"{case}, {small} KB", results["small"].seconds * 1000, 1000, " ms")
        yield versus(f"{case}, {large} KB", results["large"], f"{small} KB", results["small"], 15)


def _merge(shape: str, kilobytes: int) -> Sample:
    sample = run(PYTHON, PROGRAMS / "merge_texts.py", shape, str(kilobytes), cwd=HOME)
    return Sample(seconds=float(sample.output), megabytes=sample.megabytes)
