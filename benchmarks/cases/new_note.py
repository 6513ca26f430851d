"""One new note in a vault at rest, a no-op script and a warm workspace."""

from collections.abc import Iterator

from benchmarks import peers
from benchmarks.measure import Sample, race
from benchmarks.sizes import LARGE, MEDIUM, Sizes
from benchmarks.table import Row, duration, under, versus
from benchmarks.vault import Vault


def _measure(
    vault: Vault, repeats: int, most: float, *, overlay: bool, megabytes: float | None = None
) -> Iterator[Row]:
    def from_rest() -> Sample:
        vault.come_to_rest()
        return vault.new_note_tick()

    doit = peers.doit(vault)
    vault.skip_backlog()
    cold = from_rest()  # the first run has to copy the whole vault into its workspace
    results = race({"ours": (from_rest, repeats), "doit": (doit, repeats)})
    vault.check_workspaces(overlay=overlay)
    case = f"one new note, {vault.count:,} notes, {'overlay' if overlay else 'copy'}"
    yield versus(case, results["ours"], "doit, idle", results["doit"], most)
    if megabytes:
        yield under(f"{case}: peak memory", results["ours"].megabytes, megabytes, " MB")
    yield Row(f"{case}: cold workspace, measured once", duration(cold.seconds))


def medium(sizes: Sizes) -> Iterator[Row]:
    """Against all of doit's idle time."""
    return _measure(Vault(sizes, MEDIUM), repeats=5, most=1, overlay=False)


def large(sizes: Sizes) -> Iterator[Row]:
    """Against half of it."""
    return _measure(Vault(sizes, LARGE), repeats=3, most=0.5, overlay=False, megabytes=400)


def large_on_overlay(sizes: Sizes) -> Iterator[Row]:
    """In a sandbox, whose probes and start are part of the time."""
    vault = Vault(sizes, LARGE, sandbox="vault")
    return _measure(vault, repeats=3, most=0.3, overlay=True, megabytes=400)
