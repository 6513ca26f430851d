"""The records of the manifest. docs/state.md describes the file that holds them.

Tags and field names are a stored format. A class or an attribute may be renamed if `tag=` or
`name=` keeps its stored name. A new field needs a default, so that old manifests still open.
"""

from typing import Annotated, Literal, Self

from msgspec import Meta, Struct, field, structs

from reconcile.model.jobs import Chain, Job, JobKey
from reconcile.model.selector import Selector
from reconcile.model.subjects import Subject
from reconcile.model.twins import Surroundings

Role = Literal["work", "review"]

# How a run ended.
Outcome = Literal[
    "ok",  # the work is done, or the review passed it
    "failed",
    "hopeless",  # it failed in a way that a retry cannot mend
    "interrupted",  # a crash or a stop cut it short
    "trouble",  # the executor failed, not the job: a lapsed login, a usage limit, no network
    "ignored",  # the agent found nothing to do, or the job was cancelled meanwhile
    "question",  # the agent asks a person
    "revise",  # the review sends the work back
    "rejected",  # the review wants a person to look
]

# Whom trouble is known to concern.
Scope = Literal[
    "unknown",  # a 429, a 403 or a 500 may be for one note alone
    "node",  # an unknown model: all jobs of the node, and perhaps those of others
    "executor",  # no connection, no login, no program: no note can cause it
]

# What a person is asked about.
HoldKind = Literal[
    "start",  # may it run?
    "loop",  # may it run, although it seems to be going round in a circle?
    "question",  # the agent's own question
    "review",  # the review did not pass the work
    "changes",  # a guard, or `before_apply`, stopped the changes
    "checks",  # the node's `checks` stopped them, and nothing else did
    "overlap",  # the changes cannot be merged with the user's
    "header",  # a finishing edit cannot be made, as when the frontmatter is unreadable
    "torn",  # only some of the changes could be written
    "failed",  # no retries are left
]

Action = Literal["request", "approve", "revise", "reject", "retry", "cancel", "undo", "other"]

BacklogState = Literal[
    "held",
    "clipping",  # held too: a marker that came with a web clipping is a stranger's text
    "bulk",  # held too: something has rewritten many notes at once
    "overlooked",  # held too: a marker that only an upgrade has brought to light
    "respelled",  # held too: the same for a note in a folder of another letter case
    "template",  # held too: a note that Obsidian's settings have ceased to name as a template
    "released",
]


class _Record(Struct, frozen=True, omit_defaults=True, gc=False, tag_field="record"):
    at: float


class _OfJob(_Record, frozen=True):
    node: str
    subject: Subject

    @property
    def key(self) -> JobKey:
        return self.node, self.subject


# What has been seen of the vault and of the config.


class Upgrade(Struct, frozen=True):
    """A node's fingerprints at the first tick after an upgrade from the first release."""

    first_release_fingerprint: str
    fingerprint: str
    newest_record: float = 0.0  # the time of that release's last record of the node's open jobs
    misread_fingerprint: str = ""  # that release's on Python 3.11.2


class NodeSeen(_Record, frozen=True, tag="node"):
    """A node's triggers as last seen, to tell later what a change of the config has widened."""

    node: str
    selector: Selector | None = None
    cron: str = ""
    slots_since: float = field(default=0.0, name="scheduled")  # no earlier slot is owed
    deletions_since: float = field(default=0.0, name="watching")  # no earlier deletion is owed
    wait_for: tuple[str, ...] = ()
    ignored_properties: tuple[str, ...] = field(default=(), name="ignored")
    # Upstream work up to this serial came before the node, and owes it no run.
    upstream_serial: int = field(default=0, name="heard")
    upgrade: Upgrade | None = None  # see `plan/retries.py`
    reads_markdown: bool = False  # its markers were read as Markdown, unlike in the first release
    follows_listings: bool = False  # below a `*`, any letter case counts, unlike in that release
    group: str = ""  # if it is a worker: the id of its node
    first_seen: float = 0.0  # 0 if that release saw it first


class Renamed(_Record, frozen=True, tag="renamed"):
    """All that earlier records say of a node is now said of others. See `model/inheritance.py`."""

    node: str  # the former id
    # The heir, and then any further workers. A worker that only gains siblings is its own heir.
    to: Annotated[tuple[str, ...], Meta(min_length=1)]

    @property
    def heir(self) -> str:
        """The node that gets what only one can have."""
        return self.to[0]


class Departure(Struct, frozen=True, array_like=True, gc=False):
    """A file has left a path."""

    path: str
    at: float  # when we moved it, or first saw it elsewhere
    # If runs have edited and moved it: its digests there before that, which sync may bring back.
    originals: tuple[str, ...] = ()


DEPARTURES_KEPT = 8  # for each file


class FileSeen(_Record, frozen=True, tag="seen"):
    """A tracked file. Its id stays the same through renames and edits."""

    id: str
    path: str  # where it was last known to be. No scan need look there.
    digest: str  # as last scanned; empty if it never was
    source: str = ""  # a web clipping's URL
    # `unwatched`: its whole folder is away, and it may still exist.
    gone: Literal["", "deleted", "unwatched"] = ""
    # By node, how often the file has come to match its `when` or ceased to. Odd means it matches.
    flips: dict[str, int] | None = field(default=None, name="matches")
    # By node, the chain that made it match.
    causes: dict[str, Chain] | None = None
    written: str = ""  # the digest that we gave it, if that was after the last scan of it
    mtime: float = 0.0  # a rename keeps it, so an older file with its content is another
    departures: tuple[Departure, ...] = ()  # the oldest first
    markers: dict[str, Surroundings] | None = None  # see `model/twins.py`
    copy_of: str = ""  # if it looks like a conflict copy: its original's path
    own_id: str = ""  # the value of its `id_property`

    @property
    def latest_digest(self) -> str:
        """What it says, for all that we know."""
        return self.written or self.digest

    @property
    def originals(self) -> list[str]:
        """See `Departure`."""
        return [digest for departure in self.departures for digest in departure.originals]

    def has_left(self, path: str) -> bool:
        """Whether it once had this path, and was moved from there."""
        return any(departure.path == path for departure in self.departures)

    def moved_to(self, path: str, at: float, originals: tuple[str, ...] = ()) -> Self:
        """The record of the same file at this path, which may be where it is already."""
        departures = self.departures
        if path != self.path:
            departures = (*departures, Departure(self.path, at, originals))[-DEPARTURES_KEPT:]
        return structs.replace(self, at=at, path=path, gone="", departures=departures)

    def flips_for(self, node: str) -> int:
        """How often the file has come to match the node's `when`, or ceased to."""
        return self.flips.get(node, 0) if self.flips else 0

    def matches_for(self, node: str) -> bool:
        """Whether the file met the node's `when` when it was last read."""
        return self.flips_for(node) % 2 == 1


# Who wrote what.


class RunEdit(Struct, frozen=True, array_like=True):
    """One change that a run made to a file."""

    digest: str  # afterwards; empty if the run removed the file
    chain: Chain
    run: str
    failed: bool = False  # a failure left it, so it earns no failed job another try
    links_only: bool = False  # as in `Write`


class MarkerOrigin(Struct, frozen=True, array_like=True):
    """When a run wrote a marker, and in which chain."""

    at: float
    chain: Chain


MARKERS_KEPT = 200  # in the provenance of each path


class Provenance(_Record, frozen=True, tag="wrote"):
    """What runs have done to the file at a path since anyone else touched it.

    It goes along when the file is renamed. A record with no edits clears its path.
    """

    path: str
    base: str  # its digest before the first of the edits; empty if runs made the file
    edits: tuple[RunEdit, ...] = field(name="steps")
    owner: str = ""  # whose output it is: see `Job.output_owner`
    markers: dict[str, MarkerOrigin] | None = None  # by marker key
    # The file's time before the last edits, if those only rewrote links or came from a window.
    saved_at: float = 0.0
    # These two stay when a person edits the file, as the owner does. Both are for `refresh`.
    versions: dict[str, str] | None = None  # by node: the name of its version of the file
    named: bool = False  # it was written under the name that a run was given for its output
    former_owner: str = ""  # of an output that is deleted, should an undo bring it back

    def explains(self, *, earlier: str, present: str) -> bool:
        """Whether a run has had a part in the change from the one digest to the other."""
        *before_last, last = self.edits
        return present == last.digest or earlier in (self.base, *(e.digest for e in before_last))

    def is_own(self, owner: str, digest: str) -> bool:
        """Whether a file with this digest is that job's output, and holds nothing of a person's."""
        return self.owner == owner and self.is_all_by_runs(digest)

    def is_all_by_runs(self, digest: str) -> bool:
        """Whether a file with this digest holds nothing of a person's."""
        return not self.base and self.edits[-1].digest == digest


# What people have decided about whole nodes.


class Backlog(_Record, frozen=True, tag="backlog"):
    """Jobs that wait for a yes, or have been given one."""

    node: str
    state: BacklogState
    jobs: dict[Subject, str]  # the version of each; for a slot, its time


class Reopened(_Record, frozen=True, tag="reopened"):
    """Jobs that no longer count as closed."""

    node: str
    subjects: tuple[Subject, ...]


class Paused(_Record, frozen=True, tag="paused"):
    """A pause or its end."""

    node: str  # or WHOLE_VAULT
    paused: bool


WHOLE_VAULT = ""  # in place of a node's id


# The history of one job.


class Noticed(_OfJob, frozen=True, tag="noticed"):
    """A job was first seen. Recorded only where it must not be forgotten, or a wait starts."""

    job: Job


class Decided(_OfJob, frozen=True, tag="decided"):
    """A decision, with an id so that it counts once. Node and subject are empty if no job's."""

    id: str
    action: Action
    comment: str = ""
    job: Job | None = None  # set if the decision is what makes the job
    marker_left: bool = False  # no person decided: the job's marker has left its note
    input_gone: bool = False  # no person decided: the job's input was deleted
    retracted_by: str = ""  # of a cancellation: the id of the retraction that made it
    executors: tuple[str, ...] = ()  # of a retry for no job: only their backoffs end, not all
    only: tuple[str, ...] = ()  # of an approval: the paths whose changes it is for, if not all

    @property
    def is_for_removed_marker(self) -> bool:
        """`marker_left`, also in a record of the first release, which said so only in words."""
        return self.marker_left or self.comment == "its marker was edited or deleted"


class Forgotten(_Record, frozen=True, tag="forgotten"):
    """Ids that have counted, and may count again: those of notified troubles that are over."""

    ids: tuple[str, ...]


class TextSample(Struct, frozen=True, array_like=True):
    """What a text can be known by. See `vault/likeness.py`."""

    length: int = 0  # in words
    checksums: tuple[int, ...] = ()


class Started(_OfJob, frozen=True, tag="started"):
    """A run is about to start."""

    run: str
    job: Job
    role: Role
    executor: str
    ai: bool  # it counts toward the budgets
    host: str
    first_release_key: str = field(name="basis")
    retry_key: str = ""  # see `plan/retries.py`
    prompt: str = ""  # the digest of the node's prompt, by which stale outputs are counted
    # The run was told of upstream work up to this serial.
    upstream_serial: int = field(default=0, name="heard")
    task: str = ""  # the path of its task note
    log: str = ""  # the path of its transcript
    input_sample: TextSample | None = None
    node_state: str = ""  # the hash of the stored RECONCILE_STATE on which the run builds
    quiet: bool = False  # its transcript and task note wait until it has something to tell
    work_stands: bool = False  # it is to bring that up to date, and may find nothing to change


class Limit(Struct, frozen=True, omit_defaults=True, gc=False):
    """One of a subscription's limits, as a CLI has last told of it."""

    name: str = ""  # such as `seven_day`
    resets_at: float = 0.0  # 0 if that is not known
    used: float | None = None  # the share of it, from 0 to 1
    is_reached: bool = False


class Finished(_OfJob, frozen=True, tag="finished"):
    """A run has ended, and its change set is stored."""

    run: str
    outcome: Outcome
    message: str = ""
    cost: float | None = None
    tokens: int | None = None
    has_changes: bool = field(default=False, name="stored")
    file_ids: tuple[str, ...] = ()  # of the files that it has edited, moved or deleted
    changes_node_state: bool = False
    dropped: str = ""  # what the guards have left out, in words
    warnings: tuple[str, ...] = ()  # of a source
    quiet: bool = False  # it was started so, and has found nothing to do
    task: str = ""  # the path of the task note, if that was made only now
    session: str = ""  # the id under which its CLI has saved the conversation
    session_folder: str = ""  # in which that CLI was started, on the run's host
    limits: tuple[Limit, ...] = ()  # of its executor's subscription
    cost_is_estimated: bool = False  # it was worked out from the tokens
    cost_is_notional: bool = False  # a subscription covers it
    scope: Scope = "unknown"  # of trouble
    stood_in: bool = False  # a fallback made the run, in place of the job's own executor

    @property
    def leaves_job_queued(self) -> bool:
        """Whether the run has come to nothing, and that does not count against the job."""
        if self.outcome in ("failed", "hopeless"):
            return self.stood_in
        return self.outcome in ("interrupted", "trouble")


class TrialApproved(_OfJob, frozen=True, tag="trial_approved"):
    """A trial's result is to be applied after all. This job takes the trial's runs for its own."""

    job: Job
    runs: tuple[Started | Finished, ...]
    checks: tuple[str, ...] = ()  # those whose findings the trial has shown
    only: tuple[str, ...] = ()  # as in `Decided`


class Overlapped(_OfJob, frozen=True, tag="overlapped"):
    """A run's change set could not be merged, or is lost, so the job runs again."""

    run: str
    reason: str
    feedback: str = ""  # for the next run's prompt: the corrections that it must keep


class SentBack(_OfJob, frozen=True, tag="sent_back"):
    """A run's changes have not passed the node's `checks`. The next run starts from them."""

    run: str
    feedback: str  # for that run's prompt


class Held(_OfJob, frozen=True, tag="held"):
    """The job needs a person."""

    run: str  # the id by which to answer: its last run's, or one made up if it has had none
    job: Job
    kind: HoldKind
    reason: str
    first_release_key: str = field(default="", name="basis")
    retry_key: str = ""  # see `plan/retries.py`
    task: str = ""
    checks: tuple[str, ...] = ()  # those whose findings the reason tells of
    feedback: str = ""  # as in `SentBack`, should the person ask for a revision


class Write(Struct, frozen=True, omit_defaults=True):
    """One file to replace, make or remove. An empty hash or digest means no file.

    A move is two of these: one for its target, and a removal with `moved_to`.
    """

    path: str
    # Hashes of the exact bytes, which tell whether the write is still safe or is made already.
    expected: str
    result: str
    # Digests, which tell the planner whose change this was.
    digest_before: str = field(default="", name="was")
    digest_after: str = field(default="", name="now")
    moved_to: str = ""
    output: bool = False  # the file is the job's own output
    markers: tuple[str, ...] = ()  # the keys of the markers that the write brings in
    file_id: str = ""  # of the file that stands there afterwards, or that leaves
    known_markers: dict[str, Surroundings] | None = None  # the file's `markers` afterwards
    links_only: bool = False  # it only keeps the file's links leading where they did
    private: bool = False  # such a write to a private note, which no report may name
    saved_at: float = 0.0  # the file's time before the write
    versions: dict[str, str] | None = None  # those of `Provenance.versions` that it changes
    named: bool = False  # as in `Provenance`


class Applying(_OfJob, frozen=True, tag="applying"):
    """These writes are about to be made. Then the job is closed, or held if `hold` is set."""

    run: str
    writes: tuple[Write, ...]
    digest: str = ""  # of the input, as far as the job has processed it
    outputs: tuple[str, ...] = ()
    hold: Held | None = None  # set if the writes are the node's `on_failure` edits
    remarks: tuple[str, ...] = ()  # for the task note
    removes_marker: bool = field(default=False, name="unmarked")

    @property
    def changed(self) -> list[str]:
        """The paths to tell of."""
        return [write.path for write in self.writes if not write.private]


class Closed(_OfJob, frozen=True, tag="settled"):
    """The job is no longer owed at this version."""

    outcome: Literal["done", "skipped", "cancelled"]
    version: str = ""
    digest: str = ""
    reason: str = ""
    run: str = ""
    task: str = ""
    outputs: tuple[str, ...] = ()
    chain: Chain = ()
    prompt: str = ""  # as in `Started`
    serial: int = 0  # numbers the work that was done, for the nodes that wait for it
    upstream_serial: int = field(default=0, name="heard")  # as in `Started`

    # Only of a marker: whether it has left its note, and the digests of the note while it was
    # there. `plan/triggers/markers.py` explains their use. For a file's digests, see
    # `plan/refreshes.py`.
    marker_removed: bool = field(default=False, name="removed")
    handled_digests: tuple[str, ...] = field(default=(), name="handled")

    trial: bool = False  # no work was done by it
    retracted_by: str = ""  # the id of the retraction since which it counts as skipped
    unretracted: "Unretracted | None" = None
    superseded: bool = False  # only of a slot: a later one ran in its place

    @property
    def was_superseded(self) -> bool:
        """`superseded`, also in a record of the first release, which said so only in words."""
        return self.superseded or self.reason == "a later slot took its place"


class Unretracted(Struct, frozen=True, omit_defaults=True):
    """How a job stood before its source was retracted."""

    closed: Closed | None = None
    backlog: tuple[str, BacklogState] | None = None  # as in the ledger


class Summary(_Record, frozen=True, tag="summary"):
    """The ledger's fields of the same names, where no other record would restore them."""

    serials: dict[str, int]
    upstream_serials: dict[str, int] = field(name="heard")
    counted_ids: tuple[str, ...] = field(name="decided")
    last_closed_at: float = field(name="latest")
    backoffs_ended_at: float = field(default=0.0, name="woken")
    backoffs_ended_for: dict[str, float] = {}
    renames: tuple[Renamed, ...] = ()


JobRecord = (
    Noticed | Decided | Started | Finished | TrialApproved | Overlapped | SentBack | Held | Applying
)
Record = (
    JobRecord
    | NodeSeen
    | Renamed
    | FileSeen
    | Provenance
    | Backlog
    | Reopened
    | Paused
    | Closed
    | Summary
    | Forgotten
)
