"""What the parts of the planner share while they make one plan."""

from reconcile.config.types import Config, Node
from reconcile.model.ledger import Ledger
from reconcile.model.patterns import inside
from reconcile.model.plan import NoteCorrection
from reconcile.model.records import Record
from reconcile.model.selector import Paths, matcher
from reconcile.model.snapshot import Moment, Snapshot

CLOCK_SLACK = 300.0


class PlanBuilder:
    """The planner's inputs, and a ledger of its own that takes each new record at once."""

    def __init__(self, config: Config, snapshot: Snapshot, ledger: Ledger, moment: Moment) -> None:
        self.config, self.snapshot, self.moment, self.now = config, snapshot, moment, moment.now
        self.before, self.ledger = ledger, ledger.copy()
        self.records: list[Record] = []
        self.mends: list[NoteCorrection] = []
        self.typing: list[float] = []
        self.ids: dict[str, str] = {}
        self.not_before: float | None = None
        self._selected: dict[Paths, list[str]] = {}

    def record(self, *records: Record) -> None:
        """Propose records. The rest of the plan is made as if they had been appended."""
        self.records += records
        self.ledger.extend(records)

    def wake_at(self, time: float) -> float:
        """Note that the plan changes at this time, even if no file does."""
        self.not_before = time if self.not_before is None else min(self.not_before, time)
        return time

    def until(self, start: float, seconds: float) -> float | None:
        """When a wait ends, or None if it has. One that a wrong clock started counts as over."""
        if seconds <= 0 or start + seconds <= self.now or start > self.now + CLOCK_SLACK:
            return None
        return self.wake_at(start + seconds)

    def is_being_typed(self, since: float, seconds: float) -> bool:
        """Whether a task note has changed too recently to be taken at its word."""
        until = None if self.moment.ci else self.until(since, seconds)
        self.typing += [until] if until else []
        return until is not None

    def clock(self, time: float) -> str:
        """A time, for a reason."""
        return self.config.clock(time, self.now)

    def selected(self, paths: Paths) -> list[str]:
        """The snapshot's files that are among the paths."""
        if paths not in self._selected:
            self._selected[paths] = list(filter(matcher(paths), self.snapshot.files))
        return self._selected[paths]

    def files_of(self, node: Node) -> list[str]:
        """The files that a node watches."""
        return self.selected(node.selector.paths) if node.selector else []

    def is_unknown(self, path: str) -> bool:
        """Whether the scan could not look there."""
        return any(inside(path, folder) for folder in self.snapshot.unlistable)
