"""What is told of a retraction, before it is made and afterwards."""

from msgspec import Struct


class Left(Struct, frozen=True):
    """Something of the source that stays. The field names are those of `retract --json`."""

    path: str
    reason: str


class Changed(Struct, frozen=True):
    """A file that the retraction writes. The field names are those of `retract --json`."""

    kind: str  # as in `log --changes`
    path: str
    moved_to: str | None = None


class RetractionOutcome(Struct, frozen=True, kw_only=True):
    """It travels in a `Reply`."""

    source: str
    id: str = ""  # by which to undo it; empty if nothing was recorded
    runs: tuple[str, ...]
    changes: list[Changed]
    diff: str
    left: list[Left]
    owed: int  # the jobs that are dropped
    warnings: list[str]  # of links that it breaks
