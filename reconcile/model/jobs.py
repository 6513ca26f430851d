"""Work that is owed. Jobs are stored inside records, so their field names are a stored format."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from reconcile.model.subjects import MarkerSubject, Subject, SubjectKind, kind_of, of_request

Event = Literal["created", "modified", "deleted", "marker", "scheduled", "upstream", "manual"]

# A node's id and a subject. It identifies a job in the ledger.
JobKey = tuple[str, Subject]

# The ids of the nodes whose changes led to a job, the oldest first. Empty if a person caused it.
Chain = tuple[str, ...]

# The chain of a change that may trigger nothing: an undo, or a marker that an AI run wrote.
QUIET: Chain = ("*",)

# In place of a node's id, in the job of a retraction.
RETRACTING_NODE = "(retract)"


class BatchInput(Struct, frozen=True, array_like=True):
    """One file of a batch."""

    file_id: str
    path: str
    digest: str


class Trial(Struct, frozen=True, omit_defaults=True):
    """What makes a request a trial: its result is shown, and not applied."""

    command: str  # the id of the `reconcile try` that waits for it
    prompt: str = ""  # the name of the file that stands in for the node's prompt


class RetractedSource(Struct, frozen=True):
    """What makes a job a retraction."""

    path: str  # the source's last
    file_id: str
    runs: tuple[str, ...]  # those that it takes back
    # By the hash of a file before it: which lines of the body go. See `lineage/tracing.py`.
    taken_out: dict[str, tuple[int, ...]] = {}
    # These two are as in the lineage's `Entry`.
    mixed: tuple[str, ...] = ()
    followed: dict[str, str] = {}


class Job(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a node owes for one subject at one version."""

    node: str
    subject: Subject
    event: Event
    # A job that was closed at another version is owed again. Each trigger has its own meaning for
    # it, such as the digest of a modified file.
    version: str = ""

    # The input, if the job has one.
    path: str = ""
    file_id: str = field(default="", name="file")
    digest: str = ""
    # Set if `on_failure` has edited the input. Our own edit must not earn the job another try.
    digest_before_failure: str = field(default="", name="undented")

    chain: Chain = ()
    slot: str = ""  # when it was due, in ISO form with the zone's offset
    marker: str = ""  # the marker's text
    inputs: tuple[BatchInput, ...] = ()

    # Set as a run starts, if placeholders decide them: the values may be others by its end.
    output_folder: str = ""
    output: str = ""

    # What a request brings along.
    question: str = ""
    vars: dict[str, str] | None = None
    task: str = ""  # the task note that asked for it
    routed: str = ""  # the rule that chose its node, in words
    by_hand: bool = False  # started with `run` or `backfill`, so outside max_runs_per_day
    executor: str = ""  # chosen with `--executor`, in place of the node's
    trial: Trial | None = None
    # The subject of another job, whose marker and outputs this one takes for its own.
    stands_for: Subject | None = None

    retraction: RetractedSource | None = None

    @property
    def key(self) -> JobKey:
        """Identifies the job in the ledger."""
        return self.node, self.subject

    @property
    def kind(self) -> SubjectKind:
        """What sort of thing the job is about."""
        return kind_of(self.subject)

    @property
    def has_input(self) -> bool:
        """Whether there is a file to read. A deletion has a path, but nothing stands there."""
        return bool(self.path) and self.event != "deleted"

    @property
    def marker_key(self) -> str | None:
        """Names the job's marker within its file, if the job is for a marker."""
        marker = MarkerSubject.parse(self.stands_for or self.subject)
        return marker.key if marker else None

    @property
    def slot_time(self) -> float:
        """When a job with a `slot` was due."""
        return datetime.fromisoformat(self.slot).timestamp()

    @property
    def output_owner(self) -> str:
        """Whose its outputs are. A run may replace only an output that has the same owner."""
        subject = self.stands_for or self.subject
        if kind_of(subject) is SubjectKind.MARKER or self.inputs:
            # One file can hold many markers, and each batch is about other files.
            about: str = subject
        elif self.path or self.file_id:
            about = self.file_id or self.path
        elif self.question:
            about = self.task or subject
        else:
            # Runs with no input and no question, such as a weekly report, all do the same job.
            about = ""
        return f"{self.node}/{about}"

    @property
    def is_routine(self) -> bool:
        """Whether it is about nothing in particular, and so does what its node's last job did."""
        return self.output_owner == f"{self.node}/"

    @property
    def is_run_command(self) -> bool:
        """Whether a person made the job with `run`, `ask` or `try`, and may be waiting."""
        return self.by_hand and self.kind is SubjectKind.REQUEST

    def is_of(self, command: str) -> bool:
        """Whether the command with this id has asked for it."""
        if self.trial:
            return self.trial.command == command
        return self.subject == of_request(command)

    @property
    def is_backfill(self) -> bool:
        """Whether a person released the job with `reconcile backfill`."""
        return self.by_hand and self.kind is not SubjectKind.REQUEST
