"""Many no-op jobs in one tick, against a tenth as many."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchmarks.measure import Sample, check, race
from benchmarks.sizes import Sizes
from benchmarks.table import Row, versus
from benchmarks.vault import Vault


def _vault_with_jobs(sizes: Sizes, full: int) -> Vault:
    # With this limit, the notes that are there at the first tick are not held as a backlog.
    return Vault(sizes, full, isolation="none", backlog_limit=sizes(full))


def _per_job(vault: Vault) -> Sample:
    vault.reset()
    sample = vault.reconcile()
    check(vault.done() == vault.count, f"{vault.done()} of {vault.count} jobs were done")
    return replace(sample, seconds=sample.seconds / vault.count)


def measure(sizes: Sizes) -> Iterator[Row]:
    """The whole tick's time, divided by its jobs."""
    many = _vault_with_jobs(sizes, 2000)
    few = _vault_with_jobs(sizes, 200)
    results = race({"many": (partial(_per_job, many), 3), "few": (partial(_per_job, few), 3)})
    case = f"{many.count:,} no-op jobs, `isolation: none`: per job"
    yield versus(case, results["many"], f"{few.count:,} jobs", results["few"], most=1.5)
