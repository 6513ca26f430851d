"""Ticks with nothing to do."""

from collections.abc import Iterator

from benchmarks import notes, peers
from benchmarks.measure import Contender, race
from benchmarks.sizes import LARGE, MEDIUM, Sizes
from benchmarks.table import Row, under, versus
from benchmarks.vault import Vault

WALK = "Python walk"


def _beside_peers(
    vault: Vault,
    targets: dict[str, float],
    slow: dict[str, tuple[Contender, int]],
    megabytes: float | None = None,
) -> Iterator[Row]:
    baselines = {
        WALK: (peers.walk(vault), 21),
        "git status": (peers.git(vault), 11),
        "make": (peers.make(vault), 7),
        **slow,
    }
    vault.settle()
    vault.come_to_rest()
    results = race({"ours": (vault.idle_tick, 21), "renewal": (vault.renewal, 3), **baselines})
    case, ours = f"idle, {vault.count:,} notes", results["ours"]
    for name in baselines:
        yield versus(case, ours, name, results[name], targets.get(name))
    if megabytes:
        yield under(f"{case}: peak memory", ours.megabytes, megabytes, " MB")
    yield versus(f"{case}: the pass that renews the stamp", results["renewal"], WALK, results[WALK])


def medium(sizes: Sizes) -> Iterator[Row]:
    """Every note is watched."""
    vault = Vault(sizes, MEDIUM)
    slow = {"doit": (peers.doit(vault), 5), "Snakemake": (peers.snakemake(vault), 3)}
    return _beside_peers(vault, {WALK: 1.5, "doit": 0.1}, slow)


def large(sizes: Sizes) -> Iterator[Row]:
    """Every note is watched. Snakemake would take minutes."""
    vault = Vault(sizes, LARGE)
    return _beside_peers(vault, {WALK: 1.25}, {"doit": (peers.doit(vault), 3)}, megabytes=60)


def partly_watched(sizes: Sizes) -> Iterator[Row]:
    """One folder of a large vault, against a vault that has only that folder."""
    whole, alone = (Vault(sizes, full, input_path=notes.FIRST_AREA) for full in (LARGE, 1000))
    for vault in (whole, alone):
        vault.settle(alone.count)
        vault.come_to_rest()
    results = race({"whole": (whole.idle_tick, 41), "alone": (alone.idle_tick, 41)})
    case = f"idle, {alone.count:,} of {whole.count:,} notes watched"
    yield versus(case, results["whole"], "those alone", results["alone"], 1.2)
