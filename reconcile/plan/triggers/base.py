"""The interface of a trigger.

A trigger reacts to no event. On every pass it looks at the snapshot and the ledger, and names the
jobs that ought to exist, each by a subject and a version. Those that the ledger has closed at that
version are left out. That is why nothing is missed after a week of sleep, and nothing runs twice.
"""

from msgspec import Struct, structs

from reconcile.config.types import Config, Node
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.plan import Plan
from reconcile.model.records import Applying, Closed, FileSeen
from reconcile.model.selector import matcher
from reconcile.model.snapshot import File, TaskNote
from reconcile.model.subjects import Subject, SubjectKind
from reconcile.model.tags import any_of
from reconcile.plan import chains
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.job_state import JobState
from reconcile.plan.verdicts import Verdict


class LastChange(Struct, frozen=True):
    """When the thing that a job is about last changed, and how long it must then be still."""

    at: float
    settle_seconds: float


class Adopted(Struct, frozen=True):
    """The job that a finished task note stands for."""

    subject: Subject
    version: str = ""


class EditedInput(Struct, frozen=True, kw_only=True):
    """A job's input that has been edited between the scan and the start of its run."""

    marker_keys: set[str]  # of the node's markers in it now
    has_staged_work: bool  # the run builds on an earlier run's changes


class Closing(Struct, frozen=True, kw_only=True):
    """A job that is about to be closed."""

    config: Config
    ledger: Ledger
    job: Job
    state: JobState
    applying: Applying | None  # None if nothing was applied


class Trigger:
    """One way for a node to come to owe a job.

    A subclass sets `subject_word` and overrides `applies_to`, `owed` and `reason`. The other
    methods have defaults that suit a trigger which watches no file.
    """

    # The first word of the subjects that it answers for.
    subject_word = ""
    # Its jobs are about the present content of a file that the node watches.
    reads_watched_file = False
    # Its jobs are about one part of their input, which any edit may have taken out.
    is_about_part_of_input = False
    # It leaves out the closed jobs itself, by a finer rule. Else the planner does, by version.
    leaves_out_closed = False

    def applies_to(self, node: Node) -> bool:
        """Whether the node's keys turn this trigger on."""
        return False

    # What it owes.

    def find_existing(self, builder: PlanBuilder, node: Node) -> list[Job]:
        """The jobs for what lies in the vault. For a node that is new, these are its backlog."""
        return []

    def owed(self, builder: PlanBuilder, node: Node, existing: list[Job]) -> list[Job]:
        """All that it owes now. `existing` is what `find_existing` returned.

        If time alone will make a job owed, tell `builder.wait` or `builder.wake_at`. Else the idle
        tick sleeps through that time.
        """
        return existing

    def reason(self, node: Node, job: Job) -> str:
        """Why one of its jobs is owed, for people."""
        return "it was requested"

    # While a job is on its way.

    def last_change(
        self, builder: PlanBuilder, node: Node, job: Job, state: JobState
    ) -> LastChange | None:
        """What must be still before the job starts, if anything."""
        return None

    def cancel_if_obsolete(self, builder: PlanBuilder, node: Node, subject: Subject) -> None:
        """Propose to cancel a begun job, if nobody wants it any more."""

    def can_start_on(self, job: Job, edited: EditedInput) -> bool:
        """Whether the run may start all the same. If not, the job is planned again."""
        return True

    # When a job closes.

    def complete_record(self, closing: Closing, closed: Closed) -> Closed:
        """The record that closes one of its jobs, with what the trigger needs to remember."""
        return closed

    def dismissal(self, ledger: Ledger, node: Node, job: Job, closed: Closed) -> Closed:
        """What to record for a job that is ignored, cancelled or skipped, in place of `closed`."""
        return closed

    def closes_with(self, closing: Closing, node: Node, closed: Closed) -> list[Closed]:
        """Its jobs that are done along the way, when any job of the node closes."""
        return []

    def job_in_task_note(
        self, config: Config, node: Node, note: TaskNote, seen: FileSeen | None
    ) -> Adopted | None:
        """The job that a finished task note stands for. `seen` is the note's input."""
        return None

    # Explanations.

    def describe(self, node: Node) -> str:
        """The trigger in a word or two."""
        return ""

    def why_nothing_for_node(self, config: Config, plan: Plan, node: Node) -> str:
        """What it is waiting for, when the node owes nothing."""
        description = self.describe(node)
        return f"its trigger is: {description}" if description else ""

    def why_nothing_for_file(
        self, config: Config, plan: Plan, node: Node, path: str, file: File
    ) -> Verdict | None:
        """Why it owes nothing for a file that the node watches, and that meets its conditions."""
        return None


class WatchingTrigger(Trigger):
    """A trigger on the files that the node's selector names."""

    leaves_out_closed = True

    def describe(self, node: Node) -> str:
        parts = [node.file_trigger]
        if node.when:
            parts.append("when")
        if node.tagged:
            parts.append(any_of(node.tagged))
        return " + ".join(parts)

    def why_nothing_for_node(self, config: Config, plan: Plan, node: Node) -> str:
        folders = ", ".join(node.input_path) or "the whole vault"
        if node.tagged:
            return f"it watches {folders} for {any_of(node.tagged)} ({node.file_trigger})"
        return f"it watches {folders} ({node.file_trigger})"


def watches(node: Node, path: str) -> bool:
    """Whether the path is among those that the node's selector names."""
    return node.selector is not None and matcher(node.selector.paths)(path)


def was_moved_in_by_a_run(node: Node, seen: FileSeen) -> bool:
    """Whether a run has brought the file into the node's sight, and no pass has read it there.

    The commit records the new path at once, so the departure has the time of the record itself.
    """
    if not seen.written:
        return False
    return any(left.at == seen.at and not watches(node, left.path) for left in seen.departures)


def meets_conditions(node: Node, seen: FileSeen) -> bool:
    """Whether the file met the node's conditions, if it has any, when it was last read."""
    return not node.conditions or seen.matches_for(node.id)


def with_current_input(builder: PlanBuilder, job: Job) -> Job:
    """The job with the path, id and digest that its input has now."""
    if not job.path or job.kind is SubjectKind.GONE:
        return job
    seen = builder.ledger.files.get(job.file_id) if job.file_id else builder.seen_at(job.path)
    path = seen.path if seen else job.path
    file = builder.snapshot.files.get(path)
    digest = file.digest if file else job.digest
    return structs.replace(
        job,
        path=path,
        file_id=seen.id if seen else "",
        digest=digest,
        digest_before_failure=chains.digest_before_failure(builder.ledger, path, digest),
    )


def closed_along_with(closed: Closed, subject: Subject, version: str) -> Closed:
    """A record that closes another job by the same run. The work itself is counted only once."""
    return structs.replace(
        closed, subject=subject, version=version, outputs=(), serial=0, upstream_serial=0
    )
