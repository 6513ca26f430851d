"""The created and modified triggers: a job for each file, until it is closed at its version."""

from msgspec import structs

from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.jobs import QUIET, Chain, Event, Job
from reconcile.model.ledger import Ledger
from reconcile.model.plan import Plan
from reconcile.model.records import Closed, FileSeen
from reconcile.model.snapshot import File, TaskNote
from reconcile.model.subjects import SubjectKind
from reconcile.plan import chains, refreshes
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
    """A created node runs once for each file, a modified node once for each content.

    `plan/refreshes.py` explains how a created node runs again.
    """

    subject_word = SubjectKind.FILE
    reads_watched_file = True

    def applies_to(self, node: Node) -> bool:
        return node.file_trigger in ("created", "modified")

    def find_existing(self, builder: PlanBuilder, node: Node) -> list[Job]:
        return unprocessed_files(builder, node)

    def reason(self, node: Node, job: Job) -> str:
        if refreshes.is_refresh(node, job):
            return "the file has changed since it was processed, and the node has refresh"
        if job.event == "modified":
            return "the file has changed"
        return "the note has come to match" if node.conditions else "the file is new"

    def last_change(
        self, builder: PlanBuilder, node: Node, job: Job, state: JobState
    ) -> LastChange | None:
        file = builder.snapshot.files.get(job.path)
        if file is None:
            return None
        follows_edit = job.event == "modified" and not job.is_backfill
        return LastChange(file.since, node.settle_after_change if follows_edit else node.settle)

    def can_start_on(self, job: Job, edited: EditedInput) -> bool:
        # The edit may have changed its properties, and must settle first. A job that is half done
        # goes on, though, and the merge deals with the edit.
        return edited.has_staged_work

    def complete_record(self, closing: Closing, closed: Closed) -> Closed:
        job = closing.job
        node = closing.config.nodes.get(job.node)
        if node and refreshes.is_refresh(node, job):
            # It was for the same match. If the note has come to match anew, that stays owed.
            earlier = closing.ledger.closed_by(node.id).get(job.subject)
            return structs.replace(closed, version=earlier.version if earlier else "")
        if job.event == "modified":
            # The version that is done includes the run's own edit, or that would owe another run.
            return structs.replace(closed, version=closed.digest)
        return closed

    def dismissal(self, ledger: Ledger, node: Node, job: Job, closed: Closed) -> Closed:
        earlier = refreshes.processing_of(ledger, job)
        if earlier is None or not (node.refreshes_new_files or refreshes.is_refresh(node, job)):
            return closed
        # The earlier output stands, and the next change of the file is to refresh it.
        if job.event == "created":
            earlier = structs.replace(earlier, version=job.version)
        if closed.outcome == "skipped" and closed.run:
            # The agent has read this version, and found nothing to change.
            earlier = structs.replace(earlier, digest=closed.digest)
        return refreshes.passing_over(earlier, closed.digest)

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
        reason = how_it_closed(config, plan, node, closed)
        if has_changed_since(plan.ledger, node, closed, plan.ledger.files[plan.file_ids[path]]):
            cause = "that refresh was turned down" if node.refresh else "the node has no refresh"
            reason += f"; the file has changed since, but {cause}"
        return Verdict(node.id, "done", reason, path)

    def describe(self, node: Node) -> str:
        described = super().describe(node)
        return f"{described} + refresh" if node.refreshes_new_files else described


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
    in_backlog = ledger.backlog.get(node.id, {})
    follows_changes = node.refreshes_new_files

    jobs = []
    for path in builder.files_of(node):
        file_id = file_ids[path]
        subject = subjects.of_file(file_id)
        closed = closed_jobs.get(subject)
        may_run_again = subject in in_backlog or (
            follows_changes
            and closed is not None
            and ledger.files[file_id].digest != refreshes.last_version(closed)
        )
        if closed and runs_only_once and not may_run_again:
            continue
        seen = ledger.files[file_id]
        version = version_of(node, seen)
        is_closed = closed is not None and (runs_only_once or is_closed_at(node, closed, version))
        if is_closed or not _is_wanted(builder, node, seen):
            if closed and may_run_again and (refresh := _refresh(builder, node, closed, seen)):
                jobs.append(refresh)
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


def _is_wanted(builder: PlanBuilder, node: Node, seen: FileSeen) -> bool:
    if not node.conditions:
        return True
    return not builder.snapshot.files[seen.path].flaw and meets_conditions(node, seen)


def _refresh(builder: PlanBuilder, node: Node, closed: Closed, seen: FileSeen) -> Job | None:
    """The job for a file that is closed, if the node is to run on it again."""
    if node.file_trigger != "created" or closed.outcome != "done":
        return None
    ledger = builder.ledger
    _, standing = ledger.backlog.get(node.id, {}).get(closed.subject, ("", None))
    # Closing a job takes it out of the backlog, so this release came afterwards.
    is_released = standing == "released"
    if not is_released and not refreshes.has_news(node, closed, seen):
        is_behind = seen.latest_digest != refreshes.last_version(closed)
        if node.refresh and is_behind and closed.key not in ledger.open_jobs:
            # It is back to what was processed, or an adopted task note did not say what that was.
            builder.propose(refreshes.passing_over(closed, seen.latest_digest))
        return None
    if not refreshes.is_still_wanted(node, seen, builder.snapshot.files[seen.path]):
        return None

    job = refreshes.job_for(node, closed, seen)
    job = structs.replace(
        job,
        chain=() if is_released else _chain_of(builder, node, job, seen),
        digest_before_failure=chains.digest_before_failure(ledger, seen.path, job.digest),
    )
    return chains.keep_or_suppress(builder, node, job)


def has_changed_since(ledger: Ledger, node: Node, closed: Closed, seen: FileSeen) -> bool:
    """Whether the node has processed the file, and a change since would count for `refresh`."""
    digest = seen.latest_digest
    if closed.outcome != "done" or closed.digest in ("", digest):
        return False
    if node.file_trigger == "modified":
        return not is_closed_at(node, closed, digest)
    chain = _chain_between(ledger, node, seen.path, before=closed.digest, after=digest)
    return not chains.is_suppressed(node, chain)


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
    elif closed and refreshes.is_refresh(node, job):
        last_known = refreshes.last_version(closed)
    else:
        last_known = closed.version if closed else ""
    return _chain_between(ledger, node, job.path, before=last_known, after=job.digest)


def _chain_between(ledger: Ledger, node: Node, path: str, *, before: str, after: str) -> Chain:
    if ledger.was_only_relinked(path, before=before, after=after):
        return QUIET  # also if it was moved along with that, since a move is no change
    return chains.of_change(ledger, node, path, before=before, after=after)
