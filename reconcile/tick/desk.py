"""What the parts of a tick share: the manifest, the latest view and the runs in flight."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from reconcile.changes.store import Store
from reconcile.config.types import Config, Node
from reconcile.model.errors import Problem
from reconcile.model.jobs import Job, Key
from reconcile.model.ledger import Ledger, Story
from reconcile.model.records import Started, StoryRecord
from reconcile.plan.progress import Progress, progress
from reconcile.run.process import Process
from reconcile.tick.survey import Clock, Surveyor, View


class Result(Struct):
    """A run, and what has become of its job. These are the `runs` of a tick's JSON."""

    id: str
    node: str
    input: str | None
    status: str = "IN_PROGRESS"
    changed: list[str] = []
    role: str = "work"
    message: str = ""
    cost_usd: float | None = None
    trouble: bool = False


class Flight(Struct):
    """A run in flight. It keeps the node as it was, whatever the config says by now."""

    started: Started
    node: Node
    process: Process
    turns: tuple[str, ...]
    story: Story


class Desk:
    """The lock holder's state."""

    view: View

    def __init__(self, surveyor: Surveyor, clock: Clock, tell: Callable[[Result], None]) -> None:
        self.vault, self.manifest, self.clock = surveyor.vault, surveyor.manifest, clock
        self.store = Store(self.vault.state)
        self.flights: dict[Key, Flight] = {}
        self.results: dict[str, Result] = {}
        self.warnings: list[Problem] = []
        self._tell = tell

    @property
    def config(self) -> Config:
        """As of the latest pass."""
        return self.view.config

    @property
    def ledger(self) -> Ledger:
        """With every record so far."""
        return self.manifest.ledger

    def node(self, key: Key) -> Node | None:
        """The job's node, unless it is set aside or gone."""
        return self.config.nodes.get(key[0])

    def state(self, key: Key, *more: StoryRecord) -> Progress:
        """Where a job stands, or would with more records."""
        return progress((*self.ledger.stories.get(key, ()), *more), self.node(key))

    def scratch(self, run: str) -> Path:
        """A run's own folder in the cache, kept until its end is recorded."""
        return self.vault.cache / "runs" / run

    def shelve(self) -> None:
        """Leave only the change sets of open jobs in `staged`."""
        stories = self.ledger.stories.values()
        self.store.shelve({getattr(record, "run", "") for story in stories for record in story})

    def input_of(self, job: Job) -> str:
        """Where the job's input is now."""
        seen = self.ledger.files.get(job.file)
        return seen.path if seen else job.path

    def report(
        self, state: Progress, status: str, message: str = "", changed: list[str] | None = None
    ) -> None:
        """Note what has become of a job's last run, and tell whoever is watching."""
        if started := state.last:
            path, run = started.job.path or None, self.ledger.runs.get(started.run)
            result = Result(
                started.run, started.node, path, status, changed or [], started.role, message
            )
            if run and run.finished:
                result.cost_usd = run.finished.cost
                result.trouble = run.finished.outcome == "trouble"
            self.results[started.run] = result
            self._tell(result)


def new_id() -> str:
    """Names a run or a command. It starts with a letter, so YAML never takes it for a number."""
    return f"{'abcdf'[os.urandom(1)[0] % 5]}{os.urandom(4).hex()[1:]}"
