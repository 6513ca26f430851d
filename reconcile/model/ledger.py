"""The manifest, folded into current state."""

from collections.abc import Iterable, Mapping

from msgspec import Struct, structs

from reconcile.model.jobs import Key
from reconcile.model.records import (
    Backlog,
    BacklogState,
    Decided,
    Finished,
    Held,
    Known,
    Paused,
    Record,
    Reopened,
    Seen,
    Settled,
    Started,
    StoryRecord,
    Summary,
    Wrote,
)

Story = tuple[StoryRecord, ...]

# After these outcomes reconcile itself sets the task note to QUEUED, which is then no command.
REQUEUED = ("interrupted", "trouble")


def queued_id(run: str) -> str:
    """The id of the command that a task note gives by saying QUEUED while it names this run."""
    return f"queued-{run}"


def ignore_id(run: str) -> str:
    """The same, for IGNORE."""
    return f"ignore-{run}"


class Run(Struct, frozen=True):
    """One process started for a job."""

    started: Started
    finished: Finished | None = None


class Ledger(Struct):
    """Current state. A job that is begun and not settled has a story: its records so far."""

    nodes: dict[str, Known] = {}
    files: dict[str, Seen] = {}
    wrote: dict[str, Wrote] = {}
    settled: dict[str, dict[str, Settled]] = {}
    backlog: dict[str, dict[str, tuple[str, BacklogState]]] = {}
    stories: dict[Key, Story] = {}
    runs: dict[str, Run] = {}
    paused: set[str] = set()
    decided: set[str] = set()
    serials: dict[str, int] = {}
    heard: dict[str, int] = {}
    latest: float = 0.0  # when a run last settled a job; a newer task note is unknown here
    woken: float = 0.0  # when a person last ended the executors' rests

    def settled_by(self, node: str) -> Mapping[str, Settled]:
        """A node's settled jobs, by subject."""
        return self.settled.get(node, {})

    @property
    def serial(self) -> int:
        """The number of the newest work that was done."""
        return max(self.serials.values(), default=0)

    def copy(self) -> "Ledger":
        """A ledger that can be added to without changing this one."""
        fields = {
            name: value.copy()
            for name, value in structs.asdict(self).items()
            if isinstance(value, dict | set)
        }
        for name in ("settled", "backlog"):
            fields[name] = {node: jobs.copy() for node, jobs in getattr(self, name).items()}
        return structs.replace(self, **fields)

    def extend(self, records: Iterable[Record]) -> None:
        """Fold records in, in order."""
        for record in records:
            if isinstance(record, Seen):
                self.files[record.id] = record
            elif isinstance(record, Settled):
                self._settle(record)
            else:
                self._add(record)

    def _settle(self, record: Settled) -> None:
        node = record.node
        self.settled.setdefault(node, {})[record.subject] = record
        if self.stories:
            self.stories.pop(record.key, None)
        if node in self.backlog:
            self.backlog[node].pop(record.subject, None)
        if record.serial > self.serials.get(node, 0):
            self.serials[node] = record.serial
        if record.heard > self.heard.get(node, 0):
            self.heard[node] = record.heard
        if record.run:
            self.latest = max(self.latest, record.at)
        if record.subject.startswith("request:"):
            self.decided.add(record.subject[8:])

    def _add(
        self, record: StoryRecord | Known | Wrote | Backlog | Reopened | Paused | Summary
    ) -> None:
        match record:
            case Known():
                self.nodes[record.node] = record
            case Wrote():
                self.wrote[record.path] = record
            case Backlog():
                entries = {subject: (v, record.state) for subject, v in record.jobs.items()}
                self.backlog.setdefault(record.node, {}).update(entries)
            case Reopened():
                for subject in record.subjects:
                    self.settled.get(record.node, {}).pop(subject, None)
            case Paused():
                if record.paused:
                    self.paused.add(record.node)
                else:
                    self.paused -= {record.node} if record.node else self.paused
            case Summary():
                self.serials, self.heard = dict(record.serials), dict(record.heard)
                self.decided.update(record.decided)
                self.latest, self.woken = record.latest, record.woken
            case _:
                self._tell(record)

    def _tell(self, record: StoryRecord) -> None:
        if record.subject:
            self.stories[record.key] = (*self.stories.get(record.key, ()), record)
        if isinstance(record, Decided):
            self.decided.add(record.id)
            if record.action == "retry" and not record.subject:
                self.woken = record.at
        elif isinstance(record, Started | Held) and record.job.kind == "request":
            self.decided.add(record.subject[8:])
        if isinstance(record, Held):  # it may have no run, and its task note is no news either
            self.decided.add(record.run)
        elif isinstance(record, Started):
            self.runs[record.run] = Run(record)
        elif isinstance(record, Finished) and record.run in self.runs:
            self.runs[record.run] = Run(self.runs[record.run].started, record)
            if record.outcome in REQUEUED:
                self.decided.add(queued_id(record.run))
