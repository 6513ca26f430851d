"""The results as Markdown."""

import contextlib
import os
import platform
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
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
    baseline = f"{name}: {duration(theirs.seconds)}"
    return ratio_row(case, duration(ours.seconds), baseline, ours.seconds / theirs.seconds, most)


def ratio_row(case: str, ours: str, baseline: str, ratio: float, most: float | None) -> Row:
    """Any figure of ours against a baseline's."""
    row = Row(case, ours=ours, baseline=baseline, ratio=f"{ratio:.3g}x")
    if most is None:
        return row
    return replace(row, target=f"at most {most:g}x", result=_verdict(ratio <= most))


def under(case: str, value: float, limit: float, unit: str) -> Row:
    """A figure against a fixed limit."""
    target = f"under {limit:g}{unit}"
    return Row(case, f"{value:.1f}{unit}", target=target, result=_verdict(value < limit))


def _processor() -> str:
    """Its model, where Linux tells it, or else its architecture."""
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            key, _, value = line.partition(":")
            if key.startswith("model name"):
                return value.strip()
    return platform.machine()


def _hardware() -> str:
    gibibytes = psutil.virtual_memory().total / 2**30
    return (
        f"{_processor()}, {os.cpu_count()} cores, {gibibytes:.0f} GiB, "
        f"{platform.system()} {platform.release()}, Python {platform.python_version()}."
    )


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def render(rows: Sequence[Row], scale: float) -> str:
    """The table, and what it was measured on."""
    lines = [
        "| Case | Ours | Baseline | Ratio | Target | Result |",
        "|---|---|---|---|---|---|",
        *(_line(astuple(row)) for row in rows),
        "",
        _hardware(),
        "Medians of whole processes, run in turns, with a warm file cache.",
    ]
    if scale != 1:
        lines.append(f"Sizes are scaled by {scale:g}; the targets are set for full size.")
    return "\n".join(lines)
