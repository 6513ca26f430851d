"""The results as Markdown."""

import contextlib
import os
import platform
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import psutil

from benchmarks.measure import Sample


@dataclass(frozen=True)
class Row:
    """One line of the table."""

    case: str
    ours: str
    baseline: str = ""
    ratio: str = ""
    target: str = ""
    result: str = ""


def duration(seconds: float) -> str:
    """`53.2 ms`, `1.30 s`."""
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def _verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def versus(case: str, ours: Sample, name: str, theirs: Sample, most: float | None = None) -> Row:
    """Our time against a baseline's, with the highest ratio that meets the target, if any."""
    ratio = ours.seconds / theirs.seconds
    target = (f"at most {most:g}x", _verdict(ratio <= most)) if most else ("", "")
    baseline = f"{name}: {duration(theirs.seconds)}"
    return Row(case, duration(ours.seconds), baseline, f"{ratio:.3g}x", *target)


def under(case: str, value: float, limit: float, unit: str) -> Row:
    """A figure against a fixed limit."""
    target = f"under {limit:g}{unit}"
    return Row(case, f"{value:.1f}{unit}", target=target, result=_verdict(value < limit))


def _hardware() -> str:
    processor = platform.machine()
    with contextlib.suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(x.partition(":")[2].strip() for x in lines if x.startswith("model name"))
    return (
        f"{processor}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()} {platform.release()}, Python {platform.python_version()}."
    )


def render(rows: Sequence[Row], scale: float) -> str:
    """The table, and what it was measured on."""
    heading = Row("Case", "Ours", "Baseline", "Ratio", "Target", "Result")
    lines = [f"| {' | '.join(astuple(row))} |" for row in (heading, *rows)]
    lines.insert(1, "|---" * len(astuple(heading)) + "|")
    lines += ["", _hardware(), "Medians of whole processes, run in turns, with a warm file cache."]
    if scale != 1:
        lines.append(f"Sizes are scaled by {scale:g}; the targets are set for full size.")
    return "\n".join(lines)
