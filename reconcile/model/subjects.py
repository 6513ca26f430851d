"""What a job is about. This is the only module that knows how a subject is spelled.

A node has at most one job for each subject. The spellings are a stored format:

    file:ID          a tracked file
    gone:ID          the deletion of a tracked file
    marker:ID:KEY    one marker in a tracked file
    slot:TIME        one firing of a schedule
    upstream         the new work of the nodes that this one waits for
    request:ID       a run that someone asked for
    undo:RUN         the taking back of a run
    retract:ID       the taking back of all that a source has caused

A subject stays a string at run time, because a ledger holds one for every processed file and must
load fast. The type checker keeps other strings out.
"""

from datetime import UTC, datetime
from enum import StrEnum
from typing import NewType, Self

from msgspec import Struct

from reconcile.model.text import short_hash

Subject = NewType("Subject", str)


class SubjectKind(StrEnum):
    """The first word of a subject."""

    FILE = "file"
    GONE = "gone"
    MARKER = "marker"
    SLOT = "slot"
    UPSTREAM = "upstream"
    REQUEST = "request"
    UNDO = "undo"
    OTHER = ""  # made by `named`, or NO_SUBJECT


NO_SUBJECT = Subject("")  # of a decision that concerns no job, such as a pause
UPSTREAM = Subject("upstream")

_KINDS = {kind.value: kind for kind in SubjectKind}
# To the planner and the commit, a retraction is an undo: it has no node or run, and owes nothing.
_KINDS["retract"] = SubjectKind.UNDO


def first_word(subject: Subject) -> str:
    """The word by which a subject's trigger is found."""
    return subject.partition(":")[0]


def kind_of(subject: Subject) -> SubjectKind:
    """What sort of thing the subject is."""
    return _KINDS.get(first_word(subject), SubjectKind.OTHER)


def named(word: str) -> Subject:
    """The subject of a trigger that owes a node one job at a time, told apart by its version."""
    return Subject(word)


def of_file(file_id: str) -> Subject:
    """The subject of a run on a tracked file."""
    return Subject(f"file:{file_id}")


def of_deletion(file_id: str) -> Subject:
    """The subject of a run on a tracked file's deletion."""
    return Subject(f"gone:{file_id}")


def of_request(request_id: str) -> Subject:
    """The subject of a run that someone asked for."""
    return Subject(f"request:{request_id}")


def of_undo(run: str) -> Subject:
    """The subject of taking a run back."""
    return Subject(f"undo:{run}")


def of_retraction(retraction_id: str) -> Subject:
    """The subject of retracting a source."""
    return Subject(f"retract:{retraction_id}")


def of_slot(cron: str, slot: datetime) -> Subject:
    """The subject of one firing of a schedule. A node's slot subjects sort by time.

    A fixed hour is named by the wall clock, so that a move to another time zone does not repeat
    today's run. Any other slot is named in UTC, since the wall clock repeats an hour each autumn.
    """
    hour_field = cron.split()[1]
    if hour_field.startswith("*"):
        return Subject(f"slot:{slot.astimezone(UTC):%Y-%m-%dT%H:%MZ}")
    return Subject(f"slot:{slot:%Y-%m-%dT%H:%M}")


def is_slot(subject: Subject) -> bool:
    """Whether it names a firing of a schedule."""
    return subject.startswith("slot:")


def file_id_in(subject: Subject) -> str | None:
    """The file's id, if this is the subject of a run on a file."""
    return _after("file:", subject)


def request_id_in(subject: Subject) -> str | None:
    """The request's id, if this is the subject of a request."""
    return _after("request:", subject)


def undone_run_in(subject: Subject) -> str | None:
    """The run that is taken back, if this is the subject of an undo."""
    return _after("undo:", subject)


def _after(prefix: str, subject: Subject) -> str | None:
    if subject.startswith(prefix):
        return subject.removeprefix(prefix)
    return None


def marker_key(text: str, occurrence: int) -> str:
    """Names a marker within its file: by its text, and by a number that `twins.py` explains."""
    return f"{short_hash(text)[:10]}.{occurrence}"


class MarkerSubject(Struct, frozen=True):
    """A marker's subject, taken apart."""

    file_id: str
    key: str  # as `marker_key` makes it

    @classmethod
    def parse(cls, subject: Subject) -> Self | None:
        """The parts, if this is the subject of a marker."""
        rest = _after("marker:", subject)
        if rest is None:
            return None
        file_id, _, key = rest.partition(":")
        return cls(file_id, key)

    @property
    def subject(self) -> Subject:
        """The parts put together again."""
        return Subject(f"marker:{self.file_id}:{self.key}")
