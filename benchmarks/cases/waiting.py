"""A tick whose one run takes long."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil

from benchmarks.measure import ENVIRONMENT, check
from benchmarks.sizes import MEDIUM, Sizes
from benchmarks.table import Row, under
from benchmarks.tools import HOME, RECONCILE
from benchmarks.vault import Vault

WINDOW = 25.0  # seconds, at full scale and above
SHORTEST_WINDOW = 5.0


def _cpu_seconds(process: psutil.Process) -> float:
    """What the process and its descendants have used, with those that have ended."""
    seconds = 0.0
    for member in [process, *process.children(recursive=True)]:
        times = member.cpu_times()
        seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


def _share(vault: Vault, running: Path, window: float) -> float:
    """The share of one core that the tick and its children use, from the start of the script."""
    running.unlink(missing_ok=True)
    path = vault.add_note()
    with subprocess.Popen(
        [RECONCILE], cwd=vault.root, env=ENVIRONMENT, stdout=subprocess.DEVNULL
    ) as tick:
        while not running.exists():
            check(tick.poll() is None, "the tick ended without starting the script")
            time.sleep(0.02)
        process = psutil.Process(tick.pid)
        began = time.monotonic()
        used_before = _cpu_seconds(process)
        time.sleep(window)
        used = _cpu_seconds(process) - used_before
        share = used / (time.monotonic() - began)
        check(tick.poll() is None, "the tick did not wait for its run")
    vault.check_ran(path)
    return share


def measure(sizes: Sizes) -> Iterator[Row]:
    """The script says that it has started, and sleeps until just after the measurement."""
    running = HOME / "running"
    window = max(SHORTEST_WINDOW, WINDOW * min(sizes.scale, 1))
    script = f'touch "$0" && exec sleep {window + 2:.0f}'
    vault = Vault(sizes, MEDIUM, command=["sh", "-c", script, str(running)])
    vault.skip_backlog()
    share = median(_share(vault, running, window) for _ in range(3))
    case = f"waiting {window:.0f} s on a run, {vault.count:,} notes: share of one core"
    yield under(case, value=share * 100, limit=5, unit="%")
