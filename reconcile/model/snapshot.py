"""What a scan saw, and when."""

from typing import Any

from msgspec import Struct

from reconcile.model.errors import Problem
from reconcile.model.selector import Paths
from reconcile.model.text import short_hash

FINISHED = ("COMPLETED", "IGNORE")


def marker_key(text: str, occurrence: int) -> str:
    """Names a marker within its file."""
    return f"{short_hash(text)[:10]}.{occurrence}"


class Marker(Struct, frozen=True, array_like=True, gc=False):
    """One request inside a note. `since` is when this text was first seen there."""

    text: str
    key: str
    since: float


class TaskNote(Struct, frozen=True, array_like=True, gc=False):
    """What a task note says. `run` is empty in one that a person or AI4PKM wrote."""

    status: str
    node: str = ""
    run: str = ""
    input: str = ""
    digest: str = ""
    slot: str = ""
    marker: str = ""
    completed: float = 0.0
    question: str = ""
    asked: str = ""  # which request for a decision its boxes belong to
    ticked: tuple[str, ...] = ()
    comment: str = ""
    refused: str = ""  # of a request that started no run: why


class File(Struct, array_like=True, gc=False):
    """One file. `since` is when it last changed, as far as this machine can tell."""

    signature: int
    mtime: float
    since: float
    digest: str = ""
    waits: str = ""  # why it cannot be an input yet: empty, not downloaded, unreadable
    source: str = ""  # a web clipping's URL
    properties: dict[str, Any] | None = None  # only those that the config asks about
    markers: dict[str, list[Marker]] | None = None  # by pattern; None when unknown or none
    flaw: str = ""  # why its properties or markers cannot be read
    task: TaskNote | None = None


class Snapshot(Struct):
    """Everything that the planner knows of the vault. Paths are vault-relative and NFC."""

    files: dict[str, File] = {}
    tasks: dict[str, File] = {}
    unlistable: dict[str, str] = {}  # folder: why. What it holds is unknown, not gone.
    scope: tuple[Paths, ...] = ()  # what was looked for
    missing: tuple[str, ...] = ()  # input folders that are not there
    named: dict[str, str] = {}  # the inputs that requests name, as written: their paths
    faults: dict[tuple[str, str], str] = {}  # (node, folder): why no prompt can be made
    unset: dict[tuple[str, str], frozenset[str]] = {}  # (node, folder): vars with no value
    warnings: list[Problem] = []


class Moment(Struct, frozen=True):
    """The time of a pass, and the machine's recent naps as (end, seconds)."""

    now: float
    naps: tuple[tuple[float, float], ...] = ()
    ci: bool = False
    timer: bool = False
    only: tuple[str, ...] = ()  # the nodes that this tick is limited to

    def awake_since(self, time: float) -> float:
        """Seconds that the machine has been awake since `time`."""
        asleep = sum(min(seconds, end - time) for end, seconds in self.naps if end > time)
        return self.now - time - asleep
