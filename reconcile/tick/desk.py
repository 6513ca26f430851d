"""What the parts of a tick share: the manifest, the latest view and the runs in flight."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from reconcile.changes.store import ChangeStore
from reconcile.config.types import Config, Node
from reconcile.model.errors import Problem
from reconcile.model.jobs import Job, JobKey
from reconcile.model.ledger import JobHistory, Ledger
from reconcile.model.records import JobRecord, Started
from reconcile.model.runs import RunSummary
from reconcile.plan.job_state import JobState, progress
from reconcile.run.process import Process
from reconcile.survey import Clock, Survey, Surveyor


class ActiveRun(Struct):
    """A run in flight. It keeps the node as it was, whatever the config says by now."""

    started: Started
    node: Node
    process: Process
    turns: tuple[str, ...]
    story: JobHistory


class Desk:
    """The lock holder's state."""

    view: Survey

    def __init__(
        self, surveyor: Surveyor, clock: Clock, tell: Callable[[RunSummary], None]
    ) -> None:
        self.vault, self.manifest, self.clock = surveyor.vault, surveyor.manifest, clock
        self.store = ChangeStore(self.vault.state)
        self.flights: dict[JobKey, ActiveRun] = {}
        self.results: dict[str, RunSummary] = {}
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

    def node(self, key: JobKey) -> Node | None:
        """The job's node, unless it is set aside or gone."""
        return self.config.nodes.get(key[0])

    def state(self, key: JobKey, *more: JobRecord) -> JobState:
        """Where a job stands, or would with more records."""
        return progress((*self.ledger.open_jobs.get(key, ()), *more), self.node(key))

    def scratch(self, run: str) -> Path:
        """A run's own folder in the cache, kept until its end is recorded."""
        return self.vault.cache / "runs" / run

    def shelve(self) -> None:
        """Leave only the change sets of open jobs in `staged`."""
        open_jobs = self.ledger.open_jobs.values()
        self.store.shelve({getattr(record, "run", "") for story in open_jobs for record in story})

    def input_of(self, job: Job) -> str:
        """Where the job's input is now."""
        seen = self.ledger.files.get(job.file_id)
        return seen.path if seen else job.path

    def report(
        self, state: JobState, status: str, message: str = "", changed: list[str] | None = None
    ) -> None:
        """Note what has become of a job's last run, and tell whoever is watching."""
        if started := state.last:
            path, run = started.job.path or None, self.ledger.runs.get(started.run)
            result = RunSummary(
                started.run, started.node, path, status, changed or [], started.role, message
            )
            if run and run.finished:
                result.cost_usd = run.finished.cost
                result.trouble = run.finished.outcome == "trouble"
            self.results[started.run] = result
            self._tell(result)
