"""Owed jobs, as several commands show them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from reconcile.cli.terminal import Terminal
from reconcile.model.jobs import Job
from reconcile.model.plan import PlannedJob
from reconcile.model.text import count, one_line

MOST_ALIKE = 8  # more jobs than this with one node, state and reason share a row


def describe_slot(slot: str) -> str:
    """A slot's time to the minute: `2027-01-05 07:30` for `2027-01-05T07:30:00+01:00`."""
    return slot[: len("2027-01-05T07:30")].replace("T", " ")


def describe_input(job: Job) -> str:
    """What a job is about, in a few words."""
    if job.path:
        return job.path
    if job.slot:
        return describe_slot(job.slot)
    return one_line(job.question, 40) or "-"


def show_jobs(terminal: Terminal, jobs: Iterable[PlannedJob]) -> None:
    """Print a table of jobs."""
    alike = defaultdict(list)
    for planned in jobs:
        alike[planned.job.node, planned.state, planned.reason].append(describe_input(planned.job))

    rows = []
    for (node, state, reason), inputs in alike.items():
        if len(inputs) > MOST_ALIKE:
            rows.append((node, count(len(inputs), "job"), state, reason))
        else:
            rows += [(node, described, state, reason) for described in inputs]
    terminal.table(("Node", "Input", "State", "Reason"), rows)


def jobs_json(jobs: Iterable[PlannedJob]) -> list[dict[str, Any]]:
    """The `jobs` of a command's JSON."""
    return [
        {
            "node": planned.job.node,
            "input": planned.job.path or None,
            "slot": planned.job.slot or None,
            "state": planned.state,
            "reason": planned.reason,
            "event": planned.job.event,
            "run": planned.run or None,
        }
        for planned in jobs
    ]
