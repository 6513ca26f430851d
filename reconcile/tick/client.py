"""A command's side of a request: the lock holder carries it out, or else this process does."""

import time
from collections.abc import Callable

from msgspec import structs

from reconcile.commands.mailbox import Command, Mailbox, Reply
from reconcile.manifest.file import Manifest
from reconcile.manifest.history import past_runs
from reconcile.model.errors import Refused
from reconcile.model.jobs import JobKey
from reconcile.model.runs import RunSummary
from reconcile.model.snapshot import Moment
from reconcile.survey import Clock, Surveyor, read_config, why_not_this_host
from reconcile.tick.loop import BUSY, Options, TickSummary, tick
from reconcile.vault.files import Vault

POLL = 0.2


def _results(manifest: Manifest, jobs: tuple[JobKey, ...], since: float) -> list[RunSummary]:
    results = []
    for past in past_runs(manifest):
        started, finished = past.started, past.finished
        if started.at < since:
            break
        if started.key in jobs:
            result = RunSummary(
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
    vault: Vault, request: Command, tell: Callable[[RunSummary], None], clock: Clock | None = None
) -> tuple[Reply, TickSummary]:
    """Have a request carried out, and wait for the jobs that it makes to get as far as they can."""
    clock = clock or Clock()
    if reason := why_not_this_host(read_config(vault), ci=False):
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
                summary.jobs = surveyor.take(Moment(clock.now())).plan.jobs
                if not any(
                    e.job.key in reply.jobs and (e.state in ("ready", "running") or e.ask)
                    for e in summary.jobs
                ):
                    break
            time.sleep(POLL * (5 if reply else 1))
    finally:
        mailbox.withdraw(request)
    runs = _results(Manifest(vault.state), reply.jobs, began) if reply.jobs else []
    for result in runs:
        if all(result.id != told.id for told in summary.runs):
            tell(result)
    entries = [entry for entry in summary.jobs if entry.job.key in reply.jobs]
    return reply, structs.replace(summary, runs=runs, jobs=entries, skipped="")
