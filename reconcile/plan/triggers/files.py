"""The created and modified triggers: a job for each file, until it is closed at its version."""

from msgspec import structs

from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.jobs import QUIET, Chain, Event, Job
from reconcile.model.plan import Plan
from reconcile.model.records import Closed, FileSeen
from reconcile.model.snapshot import File, TaskNote
from reconcile.model.subjects import SubjectKind
from reconcile.plan import chains
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.job_state import JobState, state_of
from reconcile.plan.triggers.base import (
    Adopted,
    Closing,
    EditedInput,
    LastChange,
    WatchingTrigger,
    closed_along_with,
    meets_conditions,
    watches,
)
from reconcile.plan.triggers.new_files import taken_along
from reconcile.plan.verdicts import Verdict, how_it_closed


class FileTrigger(WatchingTrigger):
    """A created node runs once for each file, a modified node once for each content."""

    subject_word = SubjectKind.FILE
    reads_watched_file = True

    def applies_to(self, node: Node) -> bool:
        return node.file_trigger in ("created", "modified")

    def find_existing(self, builder: PlanBuilder, node: Node) -> list[Job]:
        return unprocessed_files(builder, node)

    def reason(self, node: Node, job: Job) -> str:
        if job.event == "modified":
            return "the file has changed"
        return "the note has come to match" if node.conditions else "the file is new"

    def last_change(
        self, builder: PlanBuilder, node: Node, job: Job, state: JobState
    ) -> LastChange | None:
        file = builder.snapshot.files.get(job.path)
        return LastChange(file.since, node.settle) if file else None

    def can_start_on(self, job: Job, edited: EditedInput) -> bool:
        # The edit may have changed its properties, and must settle first. A job that is half done
        # goes on, though, and the merge deals with the edit.
        return edited.has_staged_work

    def complete_record(self, closing: Closing, closed: Closed) -> Closed:
        if closing.job.event == "modified":
            # The version that is done includes the run's own edit, or that would owe another run.
            return structs.replace(closed, version=closed.digest)
        return closed

    def closes_with(self, closing: Closing, node: Node, closed: Closed) -> list[Closed]:
        records = []
        if run := closing.ledger.runs.get(closed.run):
            for seen in taken_along(closing.ledger, node, run.started.at):
                along = closed_along_with(closed, subjects.of_file(seen.id), version_of(node, seen))
                records.append(structs.replace(along, digest=seen.digest))
        # This comes last, since it knows what the run has made of its own input.
        return records + self._requested_file(closing, node, closed)

    def _requested_file(self, closing: Closing, node: Node, closed: Closed) -> list[Closed]:
        """A requested run on a watched file does that file's own job too."""
        job = closing.job
        if job.kind is not SubjectKind.REQUEST or closed.outcome != "done":
            return []
        seen = closing.ledger.files.get(job.file_id)
        if seen is None or not watches(node, job.path):
            return []
        subject = subjects.of_file(seen.id)
        if state_of(closing.config, closing.ledger, (node.id, subject)).must_finish:
            return []
        version = closed.digest if node.file_trigger == "modified" else version_of(node, seen)
        return [closed_along_with(closed, subject, version)]

    def job_in_task_note(
        self, config: Config, node: Node, note: TaskNote, seen: FileSeen | None
    ) -> Adopted | None:
        if seen is None:
            return None
        subject = subjects.of_file(seen.id)
        if node.file_trigger == "modified":
            return Adopted(subject, note.digest)  # the file may have been edited since
        was_edited = note.digest != seen.digest
        if was_edited and node.conditions and node.edits_input and meets_conditions(node, seen):
            # Such a node's run usually ends the match, so the edit has made it match once more.
            return None
        return Adopted(subject, version_of(node, seen))

    def why_nothing_for_file(
        self, config: Config, plan: Plan, node: Node, path: str, file: File
    ) -> Verdict | None:
        subject = subjects.of_file(plan.file_ids.get(path, ""))
        closed = plan.ledger.closed_by(node.id).get(subject)
        if closed is None:
            return None
        return Verdict(node.id, "done", how_it_closed(config, plan, node, closed), path)


def version_of(node: Node, seen: FileSeen) -> str:
    """What has to change for the node to owe another run on the file."""
    if node.file_trigger != "created":
        return seen.digest
    flips = seen.flips_for(node.id) if node.conditions else 0
    # The first match has the same version as no condition at all, so adding one reruns nothing.
    return str(flips) if flips > 1 else ""


def unprocessed_files(builder: PlanBuilder, node: Node) -> list[Job]:
    """A job for each watched file that the node has not closed at its present version."""
    # This loop runs for every watched file on every pass, so what it needs is looked up first.
    ledger = builder.ledger
    file_ids = builder.file_ids
    closed_jobs = ledger.closed_by(node.id)
    event: Event = "created" if node.file_trigger == "created" else "modified"
    by_match = event == "created" and bool(node.conditions)
    runs_only_once = event == "created" and not node.conditions

    jobs = []
    for path in builder.files_of(node):
        file_id = file_ids[path]
        subject = subjects.of_file(file_id)
        closed = closed_jobs.get(subject)
        if closed and runs_only_once:
            continue
        seen = ledger.files[file_id]
        version = version_of(node, seen)
        if closed and is_closed_at(node, closed, version):
            continue
        if node.conditions and (
            builder.snapshot.files[path].flaw or not meets_conditions(node, seen)
        ):
            continue

        job = Job(node.id, subject, event, version, path, file_id, seen.digest)
        if not by_match and path not in ledger.provenance:
            jobs.append(job)  # no run has ever touched it, so it has no chain
            continue
        job = structs.replace(
            job,
            chain=_chain_of(builder, node, job, seen),
            digest_before_failure=chains.digest_before_failure(ledger, path, seen.digest),
        )
        if kept := chains.keep_or_suppress(builder, node, job):
            jobs.append(kept)
    return jobs


def is_closed_at(node: Node, closed: Closed, version: str) -> bool:
    """Whether the record of a file's job stands for this version of the file."""
    if closed.version == version:
        return True
    # A node that was a created node when it ran has no version, but knows what it processed.
    return node.file_trigger != "created" and closed.digest == version


def _chain_of(builder: PlanBuilder, node: Node, job: Job, seen: FileSeen) -> Chain:
    """The chain of the change that makes the job owed."""
    if job.event == "created" and node.conditions:
        # What counts is who made it match, whoever has edited it since.
        return (seen.causes or {}).get(node.id, ())

    ledger = builder.ledger
    in_backlog = ledger.backlog.get(node.id, {}).get(job.subject)
    closed = ledger.closed_by(node.id).get(job.subject)
    if in_backlog:
        last_known, _ = in_backlog
    else:
        last_known = closed.version if closed else ""
    if ledger.was_only_relinked(job.path, before=last_known, after=seen.digest):
        return QUIET  # also if it was moved along with that, since a move is no change
    return chains.of_change(ledger, node, job.path, before=last_known, after=seen.digest)
