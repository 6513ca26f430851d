"""The planner's answer."""

from typing import Literal

from msgspec import Struct

from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import HoldKind, Record, Role

State = Literal["ready", "running", "waiting", "held", "failed"]

ALONE = "alone"  # as a turn: no other run may be going


class Entry(Struct, gc=False):
    """One owed job: its state, and the reason for it."""

    job: Job
    state: State
    reason: str
    gate: str = ""  # which gate stopped it
    not_before: float | None = None
    role: Role = "work"
    executor: str = ""
    run: str = ""  # the id by which a person can answer it
    ask: HoldKind | None = None  # the tick is to put `reason` to a person
    turns: tuple[str, ...] = ()  # no two runs at once may share one of these
    since: float = 0.0


class Spend(Struct):
    """AI runs and their cost today. `runs` leaves out those started by hand."""

    runs: int = 0
    by_hand: int = 0
    cost: float = 0.0
    tokens: int = 0


class Rest(Struct, frozen=True):
    """An executor is left alone until then."""

    until: float
    reason: str


class Mend(Struct, frozen=True):
    """A task note whose status is to be set, without any run."""

    path: str
    status: str
    reason: str
    run: str = ""


class Plan(Struct):
    """What is owed, in order. `ledger` already has `records`, which are to be appended."""

    entries: list[Entry]
    records: list[Record]
    ledger: Ledger
    ids: dict[str, str]  # path: file id
    spend: dict[str, Spend]  # by node; the empty key is the total
    rests: dict[str, Rest]
    next_slots: dict[str, float]
    mends: list[Mend]
    typing: list[float]  # when the task notes that someone may be typing in will have settled
    not_before: float | None  # the earliest time at which waiting alone changes the plan
