"""A vault after a year of use; `benchmarks.history` says how it is made."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import history, lineage
from benchmarks.measure import Contender, Sample, check, race
from benchmarks.sizes import Sizes
from benchmarks.table import Row, duration, versus
from benchmarks.vault import NODE, Vault

RUNS = 20_000
NEW_NOTES = 1000


def _status(vault: Vault) -> Contender:
    def contender() -> Sample:
        sample = vault.reconcile("status")
        check(NODE in sample.output, f"status printed: {sample.output[:500]}")
        return sample

    return contender


def _size(name: str, path: Path, runs: int) -> Row:
    size = sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())
    return Row(f"a year: {name}", f"{size / 1e6:.1f} MB, {size / runs:,.0f} bytes a run")


def measure(sizes: Sizes) -> Iterator[Row]:
    """Against a small new vault, and against one with the same notes but no runs."""
    used = Vault(sizes, RUNS, "used", **history.NODE_KEYS)
    new = Vault(sizes, NEW_NOTES, **history.NODE_KEYS)
    same = Vault(sizes, RUNS, **history.NODE_KEYS)
    runs = history.live_a_year(used)
    new.skip_backlog()
    same.skip_backlog()
    for vault in (used, new, same):
        vault.come_to_rest()
    results = race(
        {
            "used": (_status(used), 7),
            "new": (_status(new), 7),
            "same": (_status(same), 7),
            "idle": (used.idle_tick, 21),
            "same idle": (same.idle_tick, 21),
            "renewal": (used.renewal, 3),
        }
    )

    case = f"a year, {used.count:,} multiplied runs: `status`"
    small = f"new vault of {new.count:,} notes"
    unused = "same notes, no runs"
    yield versus(case, results["used"], small, results["new"], most=3)
    yield versus(case, results["used"], unused, results["same"])
    yield versus("a year: idle", results["idle"], unused, results["same idle"])
    yield Row("a year: the pass that renews the stamp", duration(results["renewal"].seconds))
    yield from _sizes_on_disk(used, runs)
    yield from lineage.measure(used, _status(used))


def _sizes_on_disk(used: Vault, runs: int) -> Iterator[Row]:
    is_compacted = any((used.state / "history").glob("*"))
    manifest = "manifest, compacted" if is_compacted else "manifest, not compacted"
    yield _size(manifest, used.manifest, runs)
    yield _size("history", used.state / "history", runs)
    yield _size("change sets kept for undo", used.state / "applied", runs)
    yield _size("all state", used.state, runs)
    yield _size("scan index", used.cache / "index", runs)
    yield _size("all cache, with the workspace", used.cache, runs)
