"""The sender's side of a command.

It leaves the command in the mailbox, and then tries to be the tick that carries it out. If another
tick holds the lock, that one finds the command, and the sender waits for its reply.
"""

import time
from collections.abc import Callable

from msgspec import structs

from reconcile.commands.mailbox import Command, Mailbox, Reply
from reconcile.manifest.file import Manifest
from reconcile.manifest.history import past_runs
from reconcile.model.errors import Refused
from reconcile.model.jobs import JobKey
from reconcile.model.plan import PlannedJob
from reconcile.model.runs import RunSummary, summarise
from reconcile.model.snapshot import Moment
from reconcile.survey import Clock, Surveyor, read_config, why_not_this_host
from reconcile.tick.loop import TickSummary, tick
from reconcile.tick.options import Options
from reconcile.vault.files import Vault

# In seconds. Looking at the jobs takes a survey, so that is done less often.
POLL_FOR_REPLY = 0.2
POLL_FOR_JOBS = 1.0


def submit(
    vault: Vault, command: Command, tell: Callable[[RunSummary], None], clock: Clock | None = None
) -> tuple[Reply, TickSummary]:
    """Have a command carried out, and wait for the jobs that it makes to get as far as they can.

    The summary has only the runs and jobs of this command, whichever tick dealt with them.
    """
    clock = clock or Clock()
    if reason := why_not_this_host(read_config(vault), ci=False):
        raise Refused(f"This machine does not change the vault: {reason}.")

    sent_at = clock.now()
    mailbox = Mailbox(vault)
    mailbox.send(command)
    try:
        reply, summary = _wait_for_outcome(vault, mailbox, command, tell, clock)
    finally:
        # After Ctrl-C, the command must not be carried out a minute later.
        mailbox.withdraw(command)

    runs = _runs_since(vault, reply.jobs, sent_at)
    told = {run.id for run in summary.runs}
    for run in runs:
        if run.id not in told:
            tell(run)
    jobs = [planned for planned in summary.jobs if planned.job.key in reply.jobs]
    return reply, structs.replace(summary, runs=runs, jobs=jobs, skipped="")


def _wait_for_outcome(
    vault: Vault,
    mailbox: Mailbox,
    command: Command,
    tell: Callable[[RunSummary], None],
    clock: Clock,
) -> tuple[Reply, TickSummary]:
    reply: Reply | None = None
    surveyor: Surveyor | None = None
    while True:
        # The lock is tried each time, since the other tick may end before our jobs have run.
        summary = tick(vault, Options(command=command.id), clock, tell)
        reply = reply or mailbox.fetch(command)
        if reply is None:
            if summary.stopped:
                raise KeyboardInterrupt
            time.sleep(POLL_FOR_REPLY)
            continue
        if not summary.lock_was_busy or not reply.jobs:
            return reply, summary

        surveyor = surveyor or Surveyor(vault)
        summary.jobs = surveyor.take(Moment(clock.now())).plan.jobs
        if not any(_is_on_its_way(planned, reply.jobs) for planned in summary.jobs):
            return reply, summary
        time.sleep(POLL_FOR_JOBS)


def _is_on_its_way(planned: PlannedJob, jobs: tuple[JobKey, ...]) -> bool:
    """Whether it is one of the jobs, and the other tick has yet to do something for it."""
    return planned.job.key in jobs and (planned.is_active or planned.ask is not None)


def _runs_since(vault: Vault, jobs: tuple[JobKey, ...], since: float) -> list[RunSummary]:
    """The runs of these jobs, the oldest first."""
    if not jobs:
        return []
    runs = []
    for past in past_runs(Manifest(vault.state)):
        if past.started.at < since:
            break
        if past.started.key in jobs:
            message = past.finished.message if past.finished else ""
            changed = list(past.changed)
            runs.append(
                summarise(
                    past.started, past.finished, past.status, message=message, changed=changed
                )
            )
    runs.reverse()
    return runs
