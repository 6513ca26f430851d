"""The records of the manifest. docs/state.md describes them; they are a stored format."""

from typing import Literal

from msgspec import Struct

from reconcile.model.jobs import Chain, Job, Key
from reconcile.model.selector import Selector

Role = Literal["work", "review"]
Outcome = Literal[
    "ok",
    "failed",
    "hopeless",  # failed in a way that a retry cannot mend
    "interrupted",
    "trouble",  # the executor's, not the job's
    "ignored",
    "question",
    "revise",
    "rejected",
]
HoldKind = Literal["start", "loop", "question", "review", "changes", "overlap", "torn", "failed"]
Action = Literal["request", "approve", "revise", "reject", "retry", "cancel", "undo", "other"]
BacklogState = Literal["held", "clipping", "released"]


class _Record(Struct, frozen=True, omit_defaults=True, gc=False, tag_field="record"):
    at: float


class _OfJob(_Record, frozen=True):
    node: str
    subject: str

    @property
    def key(self) -> Key:
        return self.node, self.subject


class Known(_Record, frozen=True, tag="node"):
    """A node's triggers as last seen. Slots are owed from `scheduled` on."""

    node: str
    selector: Selector | None = None
    cron: str = ""
    scheduled: float = 0.0
    watching: float = 0.0  # deletions are owed from here on
    wait_for: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()  # the properties that its digests leave out
    heard: int = 0  # upstream work up to this serial came before the node


class Seen(_Record, frozen=True, tag="seen"):
    """A tracked file. `matches` counts, per node, how often its `when` has flipped: odd is on."""

    id: str
    path: str
    digest: str
    source: str = ""
    gone: Literal["", "deleted", "unwatched"] = ""
    matches: dict[str, int] | None = None
    causes: dict[str, Chain] | None = None  # per node, the chain that made it match


class Step(Struct, frozen=True, array_like=True):
    """One change that a run made to a file. An empty digest means no file."""

    digest: str
    chain: Chain
    run: str
    failed: bool = False  # left by a failure, so it gives no failed job another try


class Origin(Struct, frozen=True, array_like=True):
    """When a run introduced a marker. The chain of an AI run's marker is the quiet one."""

    at: float
    chain: Chain


class Wrote(_Record, frozen=True, tag="wrote"):
    """What runs did to a path since anyone else touched it, when its digest was `base`."""

    path: str
    base: str
    steps: tuple[Step, ...]
    owner: str = ""  # NODE/SUBJECT of the job whose output it is
    markers: dict[str, Origin] | None = None

    def is_own(self, owner: str, digest: str) -> bool:
        """Whether a file with this digest is that job's output, and holds nothing of a person's."""
        return self.owner == owner and not self.base and self.steps[-1].digest == digest


class Backlog(_Record, frozen=True, tag="backlog"):
    """Subjects, with their versions, that wait for a yes or have been given one."""

    node: str
    state: BacklogState
    jobs: dict[str, str]


class Reopened(_Record, frozen=True, tag="reopened"):
    """Subjects that no longer count as settled."""

    node: str
    subjects: tuple[str, ...]


class Paused(_Record, frozen=True, tag="paused"):
    """A pause or its end. The empty node is the whole vault."""

    node: str
    paused: bool


class Noticed(_OfJob, frozen=True, tag="noticed"):
    """A job was first seen. Kept only where a time limit counts from there."""

    job: Job


class Decided(_OfJob, frozen=True, tag="decided"):
    """A command, by id, so that it counts once."""

    id: str
    action: Action
    comment: str = ""
    job: Job | None = None


class Started(_OfJob, frozen=True, tag="started"):
    """A run is about to start. `basis` stands for its input and its node's settings."""

    run: str
    job: Job
    role: Role
    executor: str
    ai: bool
    host: str
    basis: str
    prompt: str = ""
    heard: int = 0
    task: str = ""
    log: str = ""


class Finished(_OfJob, frozen=True, tag="finished"):
    """A run has ended, and its change set is stored."""

    run: str
    outcome: Outcome
    message: str = ""
    cost: float | None = None
    tokens: int | None = None
    stored: bool = False  # it changed something, so there is a change set


class Overlapped(_OfJob, frozen=True, tag="overlapped"):
    """A change set could not be merged, so the job runs again."""

    run: str
    reason: str


class Held(_OfJob, frozen=True, tag="held"):
    """The job needs a person."""

    run: str
    job: Job
    kind: HoldKind
    reason: str
    basis: str = ""
    task: str = ""


class Write(Struct, frozen=True, omit_defaults=True):
    """One file to replace. `expected` and `result` hash bytes; `was` and `now` are digests."""

    path: str
    expected: str
    result: str
    was: str = ""
    now: str = ""
    moved_to: str = ""
    output: bool = False
    markers: tuple[str, ...] = ()


class Applying(_OfJob, frozen=True, tag="applying"):
    """These writes are about to be made. Then the job is settled, or held if `hold` is set."""

    run: str
    writes: tuple[Write, ...]
    digest: str = ""
    outputs: tuple[str, ...] = ()
    hold: Held | None = None
    remarks: tuple[str, ...] = ()
    unmarked: bool = False  # the job's marker is taken out


class Settled(_OfJob, frozen=True, tag="settled"):
    """The job is no longer owed at this version."""

    outcome: Literal["done", "skipped", "cancelled"]
    version: str = ""
    digest: str = ""
    reason: str = ""
    run: str = ""
    task: str = ""
    outputs: tuple[str, ...] = ()
    chain: Chain = ()
    prompt: str = ""
    serial: int = 0  # numbers the work that was done, for the nodes that wait for it
    heard: int = 0
    removed: bool = False  # of a marker: it has left its note
    handled: tuple[str, ...] = ()  # of a marker: the versions of the note that held it


class Summary(_Record, frozen=True, tag="summary"):
    """What compaction keeps of the records that it moved out."""

    serials: dict[str, int]
    heard: dict[str, int]
    decided: tuple[str, ...]
    latest: float
    woken: float = 0.0


StoryRecord = Noticed | Decided | Started | Finished | Overlapped | Held | Applying
Record = StoryRecord | Known | Seen | Wrote | Backlog | Reopened | Paused | Settled | Summary
