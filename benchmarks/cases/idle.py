"""Ticks with nothing to do."""

from collections.abc import Iterator

from benchmarks import notes, peers
from benchmarks.measure import Contender, race
from benchmarks.sizes import LARGE, MEDIUM, NOTES_PER_AREA, Sizes
from benchmarks.table import Row, under, versus
from benchmarks.vault import Vault

WALK = "Python walk"


def _beside_peers(
    vault: Vault,
    targets: dict[str, float],
    slow: dict[str, tuple[Contender, int]],
    megabytes: float | None = None,
) -> Iterator[Row]:
    """`targets` has the highest ratio to each baseline, and `slow` the peers that take long."""
    baselines = {
        WALK: (peers.walk(vault), 21),
        "git status": (peers.git(vault), 11),
        "make": (peers.make(vault), 7),
        **slow,
    }
    vault.skip_backlog()
    vault.come_to_rest()
    results = race({"ours": (vault.idle_tick, 21), "renewal": (vault.renewal, 3), **baselines})

    case = f"idle, {vault.count:,} notes"
    ours = results["ours"]
    for name in baselines:
        yield versus(case, ours, name, results[name], most=targets.get(name))
    if megabytes:
        yield under(f"{case}: peak memory", ours.megabytes, megabytes, " MB")
    yield versus(f"{case}: the pass that renews the stamp", results["renewal"], WALK, results[WALK])


def medium(sizes: Sizes) -> Iterator[Row]:
    """Every note is watched."""
    vault = Vault(sizes, MEDIUM)
    slow = {"doit": (peers.doit(vault), 5), "Snakemake": (peers.snakemake(vault), 3)}
    return _beside_peers(vault, targets={WALK: 1.5, "doit": 0.1}, slow=slow)


def large(sizes: Sizes) -> Iterator[Row]:
    """Every note is watched. Snakemake would take minutes."""
    vault = Vault(sizes, LARGE)
    slow = {"doit": (peers.doit(vault), 3)}
    return _beside_peers(vault, targets={WALK: 1.25}, slow=slow, megabytes=60)


def partly_watched(sizes: Sizes) -> Iterator[Row]:
    """One folder of a large vault, against a vault that has only that folder."""
    whole = Vault(sizes, LARGE, input_path=notes.FIRST_AREA)
    alone = Vault(sizes, NOTES_PER_AREA, input_path=notes.FIRST_AREA)
    for vault in (whole, alone):
        vault.skip_backlog(watched=alone.count)
        vault.come_to_rest()
    results = race({"whole": (whole.idle_tick, 41), "alone": (alone.idle_tick, 41)})
    case = f"idle, {alone.count:,} of {whole.count:,} notes watched"
    yield versus(case, results["whole"], "those alone", results["alone"], most=1.2)
