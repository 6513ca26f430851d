"""The first tick on a large vault, which reads every note and holds them as a backlog."""

from collections.abc import Iterator

from benchmarks import peers
from benchmarks.measure import Sample, check, race
from benchmarks.sizes import LARGE, Sizes
from benchmarks.table import Row, versus
from benchmarks.vault import Vault


def measure(sizes: Sizes) -> Iterator[Row]:
    """Each repeat starts without state or cache."""
    vault = Vault(sizes, LARGE)

    def first_tick() -> Sample:
        vault.reset()
        vault.wait_for_quiet()
        sample = vault.reconcile()
        hashed = [seen for seen in vault.records("seen") if seen["digest"]]
        check(len(hashed) == vault.count, f"the first tick recorded {len(hashed)} notes")
        check(not vault.records("started"), "the first tick started runs")
        return sample

    results = race({"ours": (first_tick, 3), "loop": (peers.read_and_hash(vault), 5)})
    case = f"first scan, {vault.count:,} notes"
    yield versus(case, results["ours"], "Python read and hash", results["loop"], most=3)
