"""Where a job stands, folded from its story. Planner and tick both go by this."""

from typing import Literal

from msgspec import Struct

from reconcile.config.types import Node
from reconcile.model.jobs import Job
from reconcile.model.ledger import JobHistory
from reconcile.model.records import (
    Applying,
    Decided,
    Finished,
    Held,
    HoldKind,
    Noticed,
    Overlapped,
    Started,
)
from reconcile.plan.retries import have_same_key

# `work` and `review` need a run, and `held` a person. The tick does the others at once.
Step = Literal[
    "work",
    "review",
    "running",
    "held",
    "apply",
    "recover",
    "ask",
    "fail",
    "ignore",
    "cancel",
]
MOST_INTERRUPTIONS = 5


class JobState(Struct):
    """A job's state between its first record and its settling."""

    step: Step = "work"
    job: Job | None = None
    noticed: float = 0.0
    last: Started | None = None
    work: Started | None = None
    running: bool = False  # `last` has not finished, though the job may be cancelled
    staged: str = ""  # the run whose change set stands
    stored: bool = False  # that set is not empty
    message: str = ""  # of the last run, or the last decision
    held: Held | None = None
    asks: HoldKind = "question"
    token: str = ""  # names the open question
    applying: Applying | None = None
    attempts: int = 0
    failures: int = 0
    failed_at: float = 0.0
    interruptions: int = 0
    overlaps: int = 0
    rounds: int = 0
    may_start: bool = False
    retried: bool = False  # a person has asked for another try
    approved: HoldKind | None = None  # what a person said yes to, for the staged set
    feedback: tuple[str, ...] = ()
    cost: float | None = None
    tokens: int | None = None
    runs: tuple[str, ...] = ()
    task: str = ""
    paths: tuple[str, ...] = ()  # the names that its input had when runs started

    @property
    def in_flight(self) -> bool:
        """Whether the job must be seen through as it was started, whatever its trigger says."""
        return bool(self.staged) or self.step not in ("work", "held")

    def _start(self, record: Started) -> None:
        if record.role == "work":
            if self.work and not have_same_key(self.work, record):
                self.failures = self.interruptions = 0
            self.work, self.attempts = record, self.attempts + 1
        self.step, self.last, self.job, self.running = "running", record, record.job, True
        self.held, self.approved, self.runs = None, None, (*self.runs, record.run)
        self.task, self.paths = record.task or self.task, (*self.paths, record.job.path)

    def _finish(self, record: Finished, node: Node | None) -> None:
        self.running, self.message = False, record.message
        if record.cost is not None:
            self.cost = (self.cost or 0.0) + record.cost
        if record.tokens is not None:
            self.tokens = (self.tokens or 0) + record.tokens
        if self.step == "cancel" or self.last is None:
            return
        self.step, self.failed_at = self.last.role, 0.0
        self.interruptions = self.interruptions + 1 if record.outcome == "interrupted" else 0
        if record.outcome in ("ok", "revise", "rejected"):
            self.stored = record.has_changes
        match record.outcome:
            case "ok":
                self.step = "review" if self.step == "work" and node and node.review else "apply"
                self.staged, self.failures = record.run, 0
            case "revise" | "rejected":
                self.staged, self.rounds, self.failures = record.run, self.rounds + 1, 0
                self.feedback += (f"From the review: {record.message}",)
                rounds = node.review.max_rounds if node and node.review else 0
                again = record.outcome == "revise" and self.rounds < rounds
                self.step, self.asks = "work" if again else "ask", "review"
            case "question":
                self.step, self.asks = "ask", "question"
                self.feedback += (f"You asked: {record.message}",)
            case "ignored":
                self.step = "ignore"
            case "failed" | "hopeless":
                self.failures, self.failed_at = self.failures + 1, record.at
                if record.outcome == "hopeless" or self.failures > (
                    node.max_retries if node else 0
                ):
                    self._give_up()
            case "trouble":
                self.attempts -= self.step == "work"
            case "interrupted" if self.interruptions >= MOST_INTERRUPTIONS:
                self.message = f"it was cut short {MOST_INTERRUPTIONS} times in a row"
                self._give_up()

    def _give_up(self) -> None:
        self.step, self.asks = "ask" if self.step == "review" else "fail", "review"

    def _decide(self, record: Decided) -> None:
        kind = self.held.kind if self.held else None
        self.job, self.held = record.job or self.job, None
        if record.comment and record.action != "undo":
            self.feedback += (f"From the person: {record.comment}",)
        if record.action in ("reject", "cancel"):
            self.step, self.message = "cancel", record.comment
        elif record.action == "undo":  # its `applying` record follows, or it never began
            self.step = "cancel"
        elif record.action == "approve" and kind in ("review", "changes", "overlap", "torn"):
            self.step, self.approved = "apply", kind
        else:
            if kind == "question" and not record.comment:
                self.feedback += ("From the person: go ahead as you think best.",)
            if record.action == "retry" or kind not in ("review", "changes"):
                self.staged = ""
            self.step, self.may_start = "work", True
            self.retried |= record.action == "retry"
            self.failures = self.interruptions = self.rounds = self.overlaps = 0
            self.failed_at = 0.0


def progress(story: JobHistory, node: Node | None) -> JobState:
    """Fold a story. The node is None if it has left the config."""
    state = JobState()
    for number, record in enumerate(story):
        match record:
            case Noticed():
                state.noticed, state.job = record.at, record.job
            case Started():
                state._start(record)
            case Finished():
                state._finish(record, node)
            case Decided():
                state._decide(record)
            case Overlapped():
                state.step, state.staged, state.overlaps = "work", "", state.overlaps + 1
                state.rounds = 0
            case Held():
                state.step, state.held, state.job = "held", record, record.job
                state.token = f"{record.run}.{number}"
                state.runs, state.task = (*state.runs, record.run), record.task or state.task
                if record.kind == "failed":
                    state.staged, state.may_start, state.retried = "", False, False
            case Applying():
                state.step, state.applying = "recover", record
                state.job = state.job or (record.hold.job if record.hold else None)
    return state
