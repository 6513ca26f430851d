"""The planner's answer."""

from typing import Literal

from msgspec import Struct

from reconcile.model.gates import Gate, Traits
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import HoldKind, Record, Role
from reconcile.model.statuses import TaskStatus

# `waiting` ends by itself. `held` and `failed` end when a person acts: by an answer, a backfill, a
# resume, a retry or a change of the config.
State = Literal["ready", "running", "waiting", "held", "failed"]

# An exclusion key that conflicts with every other run.
ALONE = "alone"

_NO_TRAITS = Traits()


class PlannedJob(Struct, gc=False):
    """One owed job: whether it may start, and the reason."""

    job: Job
    state: State
    reason: str  # for people. No code may read it.
    gate: Gate | None = None  # the gate that stopped it
    not_before: float | None = None  # when that gate opens, if time alone opens it
    role: Role = "work"
    executor: str = ""
    stands_in: str = ""  # if that is a fallback: why it works, in words for the task note
    run: str = ""  # the id by which a person can answer it
    ask: HoldKind | None = None  # set if the tick is to put `reason` to a person
    exclusion_keys: tuple[str, ...] = ()  # two runs that share one of these never run at once
    since: float = 0.0  # when it came to be owed, for the order

    @property
    def traits(self) -> Traits:
        """Those of the gate that stopped it."""
        return self.gate.traits if self.gate else _NO_TRAITS

    @property
    def has_its_turn(self) -> bool:
        """Whether the tick is to act on it now: to start its run, or to ask about it."""
        return self.state == "ready" or self.ask is not None

    @property
    def is_active(self) -> bool:
        """Whether it is running, or only lacks a free place."""
        return self.state in ("ready", "running")


class Spend(Struct):
    """Today's AI runs and their cost. The field names are those of `status --json`."""

    runs: int = 0  # without those started by hand
    by_hand: int = 0
    cost: float = 0.0
    estimated: float = 0.0  # the part of that which is worked out from tokens
    notional: float = 0.0  # the part that a subscription covers
    tokens: int = 0


class Backoff(Struct, frozen=True):
    """An executor in trouble is left alone until then. Messages say that it "rests"."""

    until: float
    reason: str
    resets_at: float | None = None  # set if it waits for a limit's reset, and not for a next try


class NoteCorrection(Struct, frozen=True):
    """The answer to a QUEUED task note that starts no run: another status, and why."""

    path: str
    status: TaskStatus
    reason: str
    run: str = ""


class Plan(Struct, kw_only=True):
    """What is owed, and what the planner has learned on the way."""

    now: float  # the time for which it was made
    jobs: list[PlannedJob]  # in the order in which they should start
    records: list[Record]  # for a tick to append. A dry run drops them.
    ledger: Ledger  # as it will be with `records`
    corrections: list[NoteCorrection]
    file_ids: dict[str, str]  # by path
    passed_over: dict[str, str]  # by path: why a file is no node's input, although it is watched
    spend: dict[str, Spend]  # by node, and the total under WHOLE_VAULT
    backoffs: dict[str, Backoff]  # by executor
    next_slots: dict[str, float]  # by node
    typing_until: list[float]  # when each task note that someone may be typing in will be still
    not_before: float | None  # the earliest time at which waiting alone changes the plan
