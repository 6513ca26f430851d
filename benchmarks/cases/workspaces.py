"""What a run's workspace costs: in time for each further job of a tick, and in room."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import notes, tools
from benchmarks.measure import ENVIRONMENT, Contender, Sample, check, race
from benchmarks.sizes import LARGE, MEDIUM, Sizes
from benchmarks.table import Row, ratio_row, versus
from benchmarks.vault import Vault

SMALL = 1000
EARLIER_RELEASE = "300589a"  # the last in which each run walked the vault for itself
AT_ONCE = 3  # runs, as by default
_PATIENCE = 120  # seconds


def _per_further_job(vault: Vault, jobs: int) -> Sample:
    """A tick for some new notes. The time is from one start to the next, once all places are taken.

    So it has all that a job adds to a tick, and nothing that the tick would cost without it.
    """
    done_before = vault.done()
    for _ in range(jobs):
        vault.add_note()
    vault.wait_for_quiet()
    sample = vault.reconcile()
    done = vault.done() - done_before
    check(done == jobs, f"{done} of {jobs} jobs were done")
    first, *later = [start["at"] for start in vault.records("started")[-jobs:]][AT_ONCE:]
    return replace(sample, seconds=(later[-1] - first) / len(later))


def _warm(vault: Vault, jobs: int) -> Contender:
    vault.skip_backlog()
    _per_further_job(vault, 2 * AT_ONCE)  # this makes the workspaces
    return partial(_per_further_job, vault, jobs)


def jobs_on_overlays(sizes: Sizes) -> Iterator[Row]:
    """In larger vaults, against a small one."""
    vaults = {full: Vault(sizes, full, sandbox="vault") for full in (SMALL, MEDIUM, LARGE)}
    results = race({str(full): (_warm(vault, jobs=60), 3) for full, vault in vaults.items()})
    for vault in vaults.values():
        vault.check_workspaces(overlay=True)
    baseline = f"{vaults[SMALL].count:,} notes"
    for full, most in ((MEDIUM, 1.3), (LARGE, 2)):
        case = f"each further job, {vaults[full].count:,} notes, overlay"
        yield versus(case, results[str(full)], baseline, results[str(SMALL)], most)


def jobs_on_copies(sizes: Sizes) -> Iterator[Row]:
    """Against the earlier release, on a vault with the same notes."""
    ours = Vault(sizes, MEDIUM)
    earlier = Vault(sizes, MEDIUM, name="earlier")
    earlier.program = tools.release(EARLIER_RELEASE)
    results = race({"ours": (_warm(ours, jobs=30), 3), "earlier": (_warm(earlier, jobs=30), 3)})
    ours.check_workspaces(overlay=False)
    earlier.check_workspaces(overlay=False)
    case = f"each further job, {ours.count:,} notes, copy"
    yield versus(case, results["ours"], EARLIER_RELEASE, results["earlier"], most=0.5)


def cache_size(sizes: Sizes) -> Iterator[Row]:
    """The whole cache while three runs are going, against the notes."""
    signs = tools.HOME / "signs"
    shutil.rmtree(signs, ignore_errors=True)
    signs.mkdir()
    wait = 'touch "$1/run-$RECONCILE_RUN"; until [ -e "$1/go" ]; do sleep 0.1; done'
    vault = Vault(sizes, MEDIUM, sandbox="vault", command=["sh", "-c", wait, "sh", str(signs)])
    vault.skip_backlog()
    paths = [vault.add_note() for _ in range(AT_ONCE)]

    with subprocess.Popen(
        [vault.program], cwd=vault.root, env=ENVIRONMENT, stdout=subprocess.DEVNULL
    ):
        try:
            deadline = time.monotonic() + _PATIENCE
            while len(list(signs.glob("run-*"))) < AT_ONCE:
                check(time.monotonic() < deadline, f"{AT_ONCE} runs did not start side by side")
                time.sleep(0.1)
            cache_bytes, cache_on_disk = _size_of(vault.cache)
        finally:
            (signs / "go").touch()
    for path in paths:
        vault.check_ran(path)
    vault.check_workspaces(overlay=True)

    text_bytes, text_on_disk = _size_of(vault.root / notes.FOLDER)
    case = f"cache with {AT_ONCE} runs at once, {vault.count:,} notes, overlay"
    yield _sizes_row(f"{case}: bytes", cache_bytes, text_bytes)
    yield _sizes_row(f"{case}: on disk", cache_on_disk, text_on_disk)


def _size_of(folder: Path) -> tuple[int, int]:
    """The bytes in its files, and those that its files and folders take on the disk."""
    entries = list(folder.rglob("*"))
    in_files = sum(entry.stat().st_size for entry in entries if entry.is_file())
    return in_files, sum(entry.lstat().st_blocks * 512 for entry in entries)


def _sizes_row(case: str, cache: int, text: int) -> Row:
    ours = f"{cache / 1e6:.1f} MB"
    return ratio_row(case, ours, f"the notes: {text / 1e6:.1f} MB", cache / text, most=1.5)
