"""A command's side of a request: the lock holder carries it out, or else this process does."""

import time
from collections.abc import Callable

from msgspec import structs

from reconcile.manifest.log import Manifest
from reconcile.model.errors import Refused
from reconcile.model.jobs import Key
from reconcile.model.snapshot import Moment
from reconcile.tick.desk import Result
from reconcile.tick.history import past_runs
from reconcile.tick.loop import BUSY, Options, Summary, tick
from reconcile.tick.requests import Mailbox, Reply, Request
from reconcile.tick.survey import Clock, Surveyor, elsewhere, read_config
from reconcile.vault.files import Vault

POLL = 0.2


def _results(manifest: Manifest, jobs: tuple[Key, ...], since: float) -> list[Result]:
    results = []
    for past in past_runs(manifest):
        started, finished = past.started, past.finished
        if started.at < since:
            break
        if started.key in jobs:
            result = Result(
                started.run,
                started.node,
                started.job.path or None,
                past.status,
                list(past.changed),
                started.role,
            )
            if finished:
                result.message, result.cost_usd = finished.message, finished.cost
                result.trouble = finished.outcome == "trouble"
            results.append(result)
    return results[::-1]


def submit(
    vault: Vault, request: Request, tell: Callable[[Result], None], clock: Clock | None = None
) -> tuple[Reply, Summary]:
    """Have a request carried out, and wait for the jobs that it makes to get as far as they can."""
    clock = clock or Clock()
    if reason := elsewhere(read_config(vault), ci=False):
        raise Refused(f"This machine does not change the vault: {reason}.")
    mailbox, reply, began = Mailbox(vault), None, clock.now()
    mailbox.send(request)
    surveyor: Surveyor | None = None
    try:
        while True:
            summary = tick(vault, Options(request=request.id), clock, tell)
            reply = reply or mailbox.fetch(request)
            if summary.stopped and not reply:
                raise KeyboardInterrupt
            if reply and (summary.skipped != BUSY or not reply.jobs):
                break
            if reply:
                surveyor = surveyor or Surveyor(vault)
                summary.entries = surveyor.look(Moment(clock.now())).plan.entries
                if not any(
                    e.job.key in reply.jobs and (e.state in ("ready", "running") or e.ask)
                    for e in summary.entries
                ):
                    break
            time.sleep(POLL * (5 if reply else 1))
    finally:
        mailbox.withdraw(request)
    runs = _results(Manifest(vault.state), reply.jobs, began) if reply.jobs else []
    for result in runs:
        if all(result.id != told.id for told in summary.runs):
            tell(result)
    entries = [entry for entry in summary.entries if entry.job.key in reply.jobs]
    return reply, structs.replace(summary, runs=runs, entries=entries, skipped="")
