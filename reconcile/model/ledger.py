"""The manifest, folded into current state.

The manifest only grows. Reading its records in order gives the ledger, in which a later record
about a node, a file or a job replaces the earlier one. The exception is a job that is open: all of
its records are kept, as its history, until a `Closed` record ends it.
"""

from collections.abc import Iterable, Mapping

from msgspec import Struct, structs

from reconcile.model.inheritance import hand_over
from reconcile.model.jobs import Job, JobKey
from reconcile.model.records import (
    WHOLE_VAULT,
    Backlog,
    BacklogState,
    Closed,
    Decided,
    FileSeen,
    Finished,
    Forgotten,
    Held,
    JobRecord,
    NodeSeen,
    Paused,
    Provenance,
    Record,
    Renamed,
    Reopened,
    RunEdit,
    Started,
    Summary,
    TrialApproved,
)
from reconcile.model.subjects import Subject, of_undo, request_id_in
from reconcile.model.text import short_hash
from reconcile.model.twins import KnownMarkers

JobHistory = tuple[JobRecord, ...]

_ID_LENGTH = 12


def queued_id(run: str) -> str:
    """The id of the decision that a task note makes by saying QUEUED while it names this run."""
    return f"queued-{run}"


def ignore_id(run: str) -> str:
    """The id of the decision that a task note makes by saying IGNORE while it names this run."""
    return f"ignore-{run}"


class Run(Struct, frozen=True):
    """One process started for a job."""

    started: Started
    finished: Finished | None = None

    @property
    def is_quiet(self) -> bool:
        """Whether it is a `quiet` node's, and has nothing to tell so far."""
        return self.finished.quiet if self.finished else self.started.quiet


class Ledger(Struct):
    """Current state."""

    nodes: dict[str, NodeSeen] = {}  # by node
    # By former id, casefolded: who has its history now. Task notes and file names still use it.
    renames: dict[str, Renamed] = {}
    files: dict[str, FileSeen] = {}  # by file id
    file_ids: dict[str, str] = {}  # by path: the file that was last known to stand there
    # Those of `files` that have been moved or deleted. Each job asks for them, and they are few.
    departed: dict[str, FileSeen] = {}
    provenance: dict[str, Provenance] = {}  # by path
    closed: dict[str, dict[Subject, Closed]] = {}  # by node
    # By node: the version at which each subject is backlog, and whether it is held or released.
    backlog: dict[str, dict[Subject, tuple[str, BacklogState]]] = {}
    open_jobs: dict[JobKey, JobHistory] = {}
    runs: dict[str, Run] = {}  # by run id, the oldest first
    paused: set[str] = set()  # nodes, or WHOLE_VAULT

    # The ids of all that may count only once: commands, ticked boxes, requests, sent notifications,
    # a QUEUED that we set ourselves, and the ids by which holds are answered, and approved trials.
    counted_ids: set[str] = set()

    # Each piece of completed work gets the next serial number. By node: the serial of its newest
    # work, and the serial up to which it has been told of other nodes' work.
    serials: dict[str, int] = {}
    upstream_serials: dict[str, int] = {}

    last_closed_at: float = 0.0  # by a run. A task note that is newer is unknown to this ledger.
    backoffs_ended_at: float = 0.0  # by `reconcile retry`
    backoffs_ended_for: dict[str, float] = {}  # the same by executor, if it named a node or a run

    def closed_by(self, node: str) -> Mapping[Subject, Closed]:
        """A node's closed jobs."""
        return self.closed.get(node, {})

    def history_of(self, key: JobKey) -> JobHistory:
        """The records of an open job; none if it is not begun, or closed."""
        return self.open_jobs.get(key, ())

    def path_of(self, job: Job) -> str:
        """Where the job's input is now. It may have been renamed since the job began."""
        seen = self.files.get(job.file_id)
        return seen.path if seen else job.path

    def file_at(self, path: str) -> FileSeen | None:
        """The file that was last known to stand at a path, unless it is deleted."""
        return self.files.get(self.file_ids.get(path, ""))

    def last_seen_at(self, path: str) -> FileSeen | None:
        """The file that stands at a path, or else the one that was last deleted from there."""
        deleted = (seen for seen in self.departed.values() if seen.path == path)
        return self.file_at(path) or max(deleted, key=lambda seen: seen.at, default=None)

    def present_id(self, node: str, at: float) -> str:
        """The id that the node has now which had this one at that time."""
        rename = self.renames.get(node.casefold())
        return rename.heir if rename and at <= rename.at else node

    def place_of(self, file_id: str) -> str | None:
        """Where a file is, for all that we know. None if it is deleted, or another has its path."""
        seen = self.files.get(file_id)
        if seen is None or self.file_ids.get(seen.path) != file_id:
            return None
        return seen.path

    def edits_between(self, path: str, *, before: str, after: str) -> tuple[RunEdit, ...]:
        """The edits that took a path from one digest to another; none if a person took part."""
        provenance = self.provenance.get(path)
        if provenance is None or provenance.edits[-1].digest != after:
            return ()
        edits = provenance.edits
        # Look for the last edit that started from `before`.
        for position in reversed(range(len(edits))):
            started_from = edits[position - 1].digest if position else provenance.base
            if started_from == before:
                return edits[position:]
        return ()

    def was_only_relinked(self, path: str, *, before: str, after: str) -> bool:
        """Whether nothing lies between the two digests but the links that we have rewritten."""
        edits = self.edits_between(path, before=before, after=after)
        return bool(edits) and all(edit.links_only for edit in edits)

    def markers_of(self, file_id: str) -> KnownMarkers | None:
        """The markers that a file was last known to hold."""
        seen = self.files.get(file_id)
        return seen.markers if seen else None

    def new_file_id(self, path: str, digest: str) -> str:
        """It is derived, not random, so that a dry run and the tick after it agree."""
        file_id = short_hash(path, digest)[:_ID_LENGTH]
        while file_id in self.files:
            file_id = short_hash(file_id)[:_ID_LENGTH]
        return file_id

    def knows_run(self, run: str) -> bool:
        """Whether this is the id of a run that is still kept, or one by which a job was held.

        A trial's run is some job's only once it is approved. Should a task note name it before
        that, the approval has been lost.
        """
        kept = self.runs.get(run)
        return (kept is not None and not kept.started.job.trial) or run in self.counted_ids

    def is_undone(self, run: str) -> bool:
        """Whether the change set with this run's id has been taken back."""
        subject = of_undo(run)
        closings = (jobs.get(subject) for jobs in self.closed.values())
        return any(closed and closed.outcome == "done" for closed in closings)

    def unfinished_runs(self) -> set[str]:
        """The ids of the runs whose end is not recorded."""
        return {run_id for run_id, run in self.runs.items() if run.finished is None}

    def is_before_retry(self, run: Run, now: float) -> bool:
        """Whether `reconcile retry` has since set aside what the run showed of its executor."""
        if run.finished is None:
            return False
        ended_for_all = self.backoffs_ended_at
        ended_for_own = self.backoffs_ended_for.get(run.started.executor, 0.0)
        return run.finished.at <= ended_for_all <= now or run.finished.at <= ended_for_own <= now

    def is_paused(self, node: str) -> bool:
        """Whether the node is paused, by itself or with the whole vault."""
        return node in self.paused or WHOLE_VAULT in self.paused

    @property
    def serial(self) -> int:
        """The serial of the newest work of any node."""
        return max(self.serials.values(), default=0)

    def copy(self) -> "Ledger":
        """A ledger that can be added to without changing this one. Records are shared."""
        return structs.replace(
            self,
            nodes=self.nodes.copy(),
            renames=self.renames.copy(),
            files=self.files.copy(),
            file_ids=self.file_ids.copy(),
            departed=self.departed.copy(),
            provenance=self.provenance.copy(),
            closed={node: jobs.copy() for node, jobs in self.closed.items()},
            backlog={node: jobs.copy() for node, jobs in self.backlog.items()},
            open_jobs=self.open_jobs.copy(),
            runs=self.runs.copy(),
            paused=self.paused.copy(),
            counted_ids=self.counted_ids.copy(),
            serials=self.serials.copy(),
            upstream_serials=self.upstream_serials.copy(),
            backoffs_ended_for=self.backoffs_ended_for.copy(),
        )

    def extend(self, records: Iterable[Record]) -> None:
        """Fold records in, in order."""
        for record in records:
            # A large manifest is nearly all of the first two kinds, so they are tested first.
            if isinstance(record, FileSeen):
                self._track(record)
            elif isinstance(record, Closed):
                self._close(record)
            elif isinstance(record, Provenance):
                self._note_provenance(record)
            elif isinstance(record, NodeSeen):
                self.nodes[record.node] = record
            elif isinstance(record, Backlog):
                self._add_backlog(record)
            elif isinstance(record, Reopened):
                self._reopen(record)
            elif isinstance(record, Paused):
                self._pause(record)
            elif isinstance(record, Renamed):
                hand_over(self, record)
            elif isinstance(record, Summary):
                self._restore(record)
            elif isinstance(record, Forgotten):
                self.counted_ids.difference_update(record.ids)
            else:
                self._add_to_history(record)

    def _track(self, record: FileSeen) -> None:
        earlier = self.files.get(record.id)
        if earlier and self.file_ids.get(earlier.path) == record.id:
            del self.file_ids[earlier.path]
        self.files[record.id] = record
        if record.gone != "deleted":
            self.file_ids[record.path] = record.id
        if record.departures or record.gone == "deleted":
            self.departed[record.id] = record
        elif earlier:
            self.departed.pop(record.id, None)

    def _note_provenance(self, record: Provenance) -> None:
        if record.edits:
            self.provenance[record.path] = record
        else:
            self.provenance.pop(record.path, None)

    def _close(self, record: Closed) -> None:
        node = record.node
        if node not in self.closed:
            self.closed[node] = {}
        self.closed[node][record.subject] = record
        if self.open_jobs:
            self.open_jobs.pop(record.key, None)
        if node in self.backlog:
            self.backlog[node].pop(record.subject, None)

        # A large manifest is mostly of skipped backlog, which has none of these.
        if record.serial and record.serial > self.serials.get(node, 0):
            self.serials[node] = record.serial
        if record.upstream_serial and record.upstream_serial > self.upstream_serials.get(node, 0):
            self.upstream_serials[node] = record.upstream_serial
        if record.run and record.at > self.last_closed_at:
            self.last_closed_at = record.at
        self._count_request(record.subject)

    def _count_request(self, subject: Subject) -> None:
        """Once a request has been acted on, its task note asks for nothing more."""
        request_id = request_id_in(subject)
        if request_id is not None:
            self.counted_ids.add(request_id)

    def _add_backlog(self, record: Backlog) -> None:
        backlog = self.backlog.setdefault(record.node, {})
        for subject, version in record.jobs.items():
            backlog[subject] = (version, record.state)

    def _reopen(self, record: Reopened) -> None:
        closed = self.closed.get(record.node, {})
        for subject in record.subjects:
            closed.pop(subject, None)

    def _pause(self, record: Paused) -> None:
        if record.paused:
            self.paused.add(record.node)
        elif record.node == WHOLE_VAULT:
            # `reconcile resume` with no node also ends the pauses of single nodes.
            self.paused.clear()
        else:
            self.paused.discard(record.node)

    def _restore(self, record: Summary) -> None:
        self.serials = dict(record.serials)
        self.upstream_serials = dict(record.upstream_serials)
        self.counted_ids.update(record.counted_ids)
        self.last_closed_at = record.last_closed_at
        self.backoffs_ended_at = record.backoffs_ended_at
        self.backoffs_ended_for = dict(record.backoffs_ended_for)
        self.renames |= {rename.node.casefold(): rename for rename in record.renames}

    def _end_backoffs(self, retry: Decided) -> None:
        if retry.executors:
            self.backoffs_ended_for |= dict.fromkeys(retry.executors, retry.at)
        else:
            self.backoffs_ended_at = retry.at

    def _add_to_history(self, record: JobRecord) -> None:
        if record.subject:
            self.open_jobs[record.key] = (*self.history_of(record.key), record)

        match record:
            case Decided():
                self.counted_ids.add(record.id)
                if record.action == "retry" and not record.subject:
                    self._end_backoffs(record)
            case Started():
                self.runs[record.run] = Run(record)
                self._count_request(record.subject)
            case TrialApproved():
                self.counted_ids.update(each.run for each in record.runs)
            case Held():
                # Its id may be no run's. This keeps its task note from being taken for a stranger.
                self.counted_ids.add(record.run)
                self._count_request(record.subject)
            case Finished() if record.run in self.runs:
                self.runs[record.run] = Run(self.runs[record.run].started, record)
                if record.leaves_job_queued:
                    # We set the task note to QUEUED ourselves, so that is no person's decision.
                    self.counted_ids.add(queued_id(record.run))
