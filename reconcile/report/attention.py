"""What needs a person, for the dashboard and for notifications."""

from collections import defaultdict

from msgspec import Struct

from reconcile.config.types import Config
from reconcile.model.errors import Problem
from reconcile.model.plan import Plan, PlannedJob
from reconcile.model.text import count, one_line


class Item(Struct, frozen=True):
    """One trouble. `key` stays the same for as long as it lasts."""

    key: tuple[object, ...]
    text: str
    note: str = ""  # the task note in which to answer


def _of_job(plan: Plan, entry: PlannedJob) -> Item:
    story = plan.ledger.open_jobs.get(entry.job.key, ())
    task = next((task for record in reversed(story) if (task := getattr(record, "task", ""))), "")
    what = f"{entry.job.node} on {entry.job.path}" if entry.job.path else entry.job.node
    verb = "failed" if entry.state == "failed" else "needs you"
    return Item((entry.run, len(story)), f"{what} {verb}: {one_line(entry.reason, 400)}", task)


def _rest_began(plan: Plan, executor: str) -> str:
    """The first run of the executor's present trouble."""
    first = ""
    for run in plan.ledger.runs.values():
        if run.started.executor == executor and run.finished:
            first = (first or run.started.run) if run.finished.outcome == "trouble" else ""
    return first


def gather(config: Config, plan: Plan, warnings: list[Problem], now: float) -> list[Item]:
    """Faulty nodes, scan warnings, resting executors, and jobs held, failed or over budget."""
    today = f"{config.local(now):%Y-%m-%d}"
    items = [Item((e.node, e.cause), f"Faulty config: {e}") for e in config.errors]
    items += [Item((w.file, w.cause), str(w), w.file * w.file.endswith(".md")) for w in warnings]
    for name, rest in plan.backoffs.items():
        items.append(Item((name, _rest_began(plan, name)), f"{name} is resting: {rest.reason}"))
    alike: dict[tuple[str, str, str], int] = defaultdict(int)
    for entry in plan.jobs:
        if entry.gate in ("person", "failed"):
            items.append(_of_job(plan, entry))
        elif entry.state == "held" or entry.gate == "budget":
            alike[entry.job.node, entry.gate, entry.reason] += 1
    for (node, gate, reason), number in alike.items():
        key = (reason, today) if gate == "budget" else (node, reason)
        items.append(Item(key, f"{node}, {count(number, 'job')}: {reason}"))
    return items
