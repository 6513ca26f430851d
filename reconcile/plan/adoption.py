"""Finished task notes stand in for the records that a manifest has lost, or never had.

Without this, two ordinary events would pay for a whole vault again: the move from AI4PKM, which
left task notes but no manifest, and a manifest that is deleted or set back to an older copy. A
finished task note names a node and an input, which is enough to close that job.

`plan/evidence.py` finds the file that a note is about. Even so a note may not be believed for ever,
or a later copy of that file would be taken for done. It is believed in just two cases:

- The node is new to the ledger. Then all its notes count, AI4PKM's too.
- We wrote the note after the last job that the ledger saw a run close. Then it has lost that run,
  or its undo.

The note of a job that is open in the ledger needs no such search: see `plan/set_back.py`.
"""

import math
from collections import defaultdict

from msgspec import structs

from reconcile.config.types import Node
from reconcile.model import subjects
from reconcile.model.jobs import JobKey
from reconcile.model.records import Closed, FileSeen, Noticed, Summary
from reconcile.model.snapshot import TaskNote
from reconcile.model.statuses import TaskStatus
from reconcile.model.subjects import SubjectKind
from reconcile.model.twins import count_twins
from reconcile.plan import refreshes, triggers
from reconcile.plan.builder import CLOCK_SLACK, PlanBuilder
from reconcile.plan.evidence import Claim, trace_inputs
from reconcile.plan.triggers.base import Adopted


def adopt_task_notes(builder: PlanBuilder) -> None:
    """Close the jobs that finished task notes vouch for."""
    config = builder.config
    new_nodes = {node.id for node in config.nodes.values() if _is_new(builder, node)}
    # A task note gives its time in whole seconds.
    known_until = math.floor(_last_closed_at(builder))
    notes = _finished_notes(builder, since=-1 if new_nodes else known_until)

    believers: dict[str, list[Node]] = {}  # by task note
    newest_lost = 0.0
    for task_path, note in notes.items():
        is_lost_run = bool(note.run) and known_until <= note.completed <= builder.now
        is_lost_undo = is_lost_run and note.is_undone and note.completed > known_until
        if builder.ledger.knows_run(note.run) and not is_lost_undo:
            continue
        if is_lost_run:
            newest_lost = max(newest_lost, note.completed)
        nodes = [node for node in config.named(note.node) if is_lost_run or node.id in new_nodes]
        if nodes:
            believers[task_path] = nodes

    if believers:
        # The other notes are traced too, as they tell what later runs did to the files.
        claims = _without_unsure_twins(builder, trace_inputs(builder, list(notes)))
        claims.sort(key=lambda claim: _precedence(builder, claim))
        for claim in claims:
            for node in believers.get(claim.task_path, ()):
                _adopt(builder, node, claim)

    if newest_lost:
        _believe_no_more(builder, until=newest_lost + 1)


def _last_closed_at(builder: PlanBuilder) -> float:
    """The ledger's, unless a clock that was ahead has left that in the future."""
    # The jobs that this plan has closed say nothing of the runs that were lost before them.
    ledger = builder.stored_ledger
    latest = builder.now + CLOCK_SLACK
    if ledger.last_closed_at <= latest:
        return ledger.last_closed_at
    closings = (closed for jobs in ledger.closed.values() for closed in jobs.values())
    return max((each.at for each in closings if each.run and each.at <= latest), default=0.0)


def _is_new(builder: PlanBuilder, node: Node) -> bool:
    """Whether the ledger has never seen the node, or never seen it watch files."""
    seen = builder.ledger.nodes.get(node.id)
    return seen is None or (node.selector is not None and seen.selector is None)


def _finished_notes(builder: PlanBuilder, since: float) -> dict[str, TaskNote]:
    """By path."""
    return {
        path: file.task
        for path, file in builder.snapshot.tasks.items()
        if file.task and file.task.completed >= since and _is_finished(file.task)
    }


def _is_finished(note: TaskNote) -> bool:
    if note.status is TaskStatus.PROCESSED:
        # That is AI4PKM's last word on a success. In a note of ours, which names a run, it means
        # that the work awaits review.
        return not note.run
    return note.is_final


def _without_unsure_twins(builder: PlanBuilder, claims: list[Claim]) -> list[Claim]:
    """Only the ledger knew which twin had which number. If one is unanswered, it may be any."""
    answered = defaultdict(set)
    for claim in claims:
        answered[claim.path, claim.note.node].add(claim.note.marker)

    def is_unsure(claim: Claim) -> bool:
        key = claim.note.marker
        file = builder.snapshot.files.get(claim.path)
        if not key or file is None or file.digest == claim.digest:
            return False
        present = {marker.key for each in (file.markers or {}).values() for marker in each}
        return count_twins(key, present) > count_twins(key, answered[claim.path, claim.note.node])

    return [claim for claim in claims if not is_unsure(claim)]


def _precedence(builder: PlanBuilder, claim: Claim) -> tuple[float, bool]:
    """The last note on a job stands: the newest, or in a tie the one for the present content."""
    file = builder.snapshot.files.get(claim.path)
    return claim.note.completed, file is not None and file.digest == claim.digest


def _adopt(builder: PlanBuilder, node: Node, claim: Claim) -> None:
    note = structs.replace(claim.note, digest=claim.digest)
    _close_jobs(builder, node, claim, note)

    # AI4PKM makes one run for a whole note, which so answers every marker that the note then held.
    file = builder.snapshot.files.get(claim.path)
    is_for_whole_note = not note.run and not note.marker
    if is_for_whole_note and file and file.markers and file.digest == claim.digest:
        for marker in file.markers.get(node.trigger_content_pattern, ()):
            _close_jobs(builder, node, claim, structs.replace(note, marker=marker.key))


def _close_jobs(builder: PlanBuilder, node: Node, claim: Claim, note: TaskNote) -> None:
    """Close the jobs that `note` stands for. It is the claim's, with all that is known by now."""
    seen = _input_of(builder, node, claim)
    for trigger in triggers.of_node(node):
        adopted = trigger.job_in_task_note(builder.config, node, note, seen)
        if adopted is None or _is_under_way(builder, (node.id, adopted.subject)):
            continue
        closed = builder.ledger.closed_by(node.id).get(adopted.subject)
        if closed and (_says_the_same(closed, adopted, note) or _is_later(builder, closed, note)):
            continue  # the ledger knows as much, or more
        # Also for IGNORE: all that matters is that nobody wants this job run again.
        builder.propose(
            Closed(
                at=min(note.completed, builder.now),
                node=node.id,
                subject=adopted.subject,
                outcome="done",
                version=adopted.version,
                digest=note.digest,
                reason="its task note says so",
                run=note.run,
                task=claim.task_path,
            )
        )


def _says_the_same(closed: Closed, adopted: Adopted, note: TaskNote) -> bool:
    if closed.version != adopted.version:
        return False
    if subjects.kind_of(closed.subject) is not SubjectKind.FILE:
        return True
    # A file's first run and its refreshes have one version, and differ in what they processed.
    return note.digest in ("", closed.version, closed.digest, refreshes.last_version(closed))


def _input_of(builder: PlanBuilder, node: Node, claim: Claim) -> FileSeen | None:
    note = claim.note
    if note.slot and node.cron:
        return None  # the note stands for its slot, whatever file it mentions
    # A note with a digest is of a run on a file that was still there.
    if node.file_trigger == "deleted" and note.run and not note.digest:
        return _deleted_from(builder, node, claim.named_path)
    return builder.seen_at(claim.path)


def _deleted_from(builder: PlanBuilder, node: Node, path: str) -> FileSeen | None:
    """The file whose deletion from this path the node has yet to handle, if there is just one."""
    closed = builder.ledger.closed_by(node.id)
    deleted = [
        seen
        for seen in builder.ledger.files.values()
        if seen.path == path and seen.gone == "deleted"
        if subjects.of_deletion(seen.id) not in closed
    ]
    return deleted[0] if len(deleted) == 1 else None


def _is_under_way(builder: PlanBuilder, key: JobKey) -> bool:
    """Whether the job is open, and has done more than wait for its turn."""
    return any(not isinstance(each, Noticed) for each in builder.ledger.history_of(key))


def _is_later(builder: PlanBuilder, closed: Closed, note: TaskNote) -> bool:
    # A closing that seems to be yet to come is from before the clock was set back.
    return note.completed < closed.at <= builder.now + CLOCK_SLACK


def _believe_no_more(builder: PlanBuilder, until: float) -> None:
    """Move the ledger's `last_closed_at` past the notes just read. Only a `Summary` can."""
    ledger = builder.ledger
    builder.propose(
        Summary(
            at=builder.now,
            serials=dict(ledger.serials),
            upstream_serials=dict(ledger.upstream_serials),
            counted_ids=(),
            last_closed_at=until,
            backoffs_ended_at=ledger.backoffs_ended_at,
            backoffs_ended_for=ledger.backoffs_ended_for,
        )
    )
