"""Finished task notes stand in for the records that a manifest has lost, or never had.

Without this, two ordinary events would pay for a whole vault again: the move from AI4PKM, which
left task notes but no manifest, and a manifest that is deleted or set back to an older copy. A
finished task note names a node and an input, which is enough to close that job.

A note names its input only by path, so it may not be believed for ever: a later file of the same
name would be taken for done. It is believed in just two cases:

- The node is new to the ledger. Then all its notes count, AI4PKM's too.
- We wrote the note after the last job that the ledger saw a run close. Then it has lost that run.
"""

import math

from reconcile.config.types import Node
from reconcile.model.records import Closed, FileSeen, Summary
from reconcile.model.snapshot import TaskNote
from reconcile.model.statuses import TaskStatus
from reconcile.plan import triggers
from reconcile.plan.builder import PlanBuilder


def adopt_task_notes(builder: PlanBuilder) -> None:
    """Close the jobs that finished task notes vouch for."""
    config = builder.config
    new_nodes = {node.id for node in config.nodes.values() if _is_new(builder, node)}
    # A task note gives its time in whole seconds.
    known_until = math.floor(builder.ledger.last_closed_at)
    notes = _unknown_finished_notes(builder, since=-1 if new_nodes else known_until)
    if not notes:
        return

    paths_by_digest = {file.digest: path for path, file in builder.snapshot.files.items()}
    newest_lost = 0.0
    for task_path, note in notes:
        is_lost_run = bool(note.run) and known_until <= note.completed <= builder.now
        if is_lost_run:
            newest_lost = max(newest_lost, note.completed)
        seen = _input_of(builder, note, paths_by_digest)
        for node in config.named(note.node):
            if is_lost_run or node.id in new_nodes:
                _adopt(builder, node, note, task_path, seen)

    if newest_lost:
        _believe_no_more(builder, until=newest_lost + 1)


def _is_new(builder: PlanBuilder, node: Node) -> bool:
    """Whether the ledger has never seen the node, or never seen it watch files."""
    seen = builder.ledger.nodes.get(node.id)
    return seen is None or (node.selector is not None and seen.selector is None)


def _unknown_finished_notes(builder: PlanBuilder, since: float) -> list[tuple[str, TaskNote]]:
    """The notes with their paths, the oldest first."""
    ledger = builder.ledger
    notes = []
    for path, file in builder.snapshot.tasks.items():
        note = file.task
        if note is None or note.completed < since or not _is_finished(note):
            continue
        if note.run not in ledger.runs and note.run not in ledger.counted_ids:
            notes.append((path, note))
    return sorted(notes, key=lambda found: found[1].completed)


def _is_finished(note: TaskNote) -> bool:
    if note.status is TaskStatus.PROCESSED:
        # That is AI4PKM's last word on a success. In a note of ours, which names a run, it means
        # that the work awaits review.
        return not note.run
    return note.is_final


def _input_of(
    builder: PlanBuilder, note: TaskNote, paths_by_digest: dict[str, str]
) -> FileSeen | None:
    """The file that a note names: by path, by link or, if it has been renamed, by content."""
    paths = [note.input, f"{note.input}.md"]
    if note.digest and note.digest in paths_by_digest:
        paths.append(paths_by_digest[note.digest])
    for path in paths:
        if seen := builder.seen_at(path):
            return seen
    return None


def _adopt(
    builder: PlanBuilder, node: Node, note: TaskNote, task_path: str, seen: FileSeen | None
) -> None:
    if note.slot and node.cron:
        seen = None  # the note stands for its slot, whatever file it mentions
    for trigger in triggers.of_node(node):
        adopted = trigger.job_in_task_note(builder.config, node, note, seen)
        if adopted is None or (node.id, adopted.subject) in builder.ledger.open_jobs:
            continue
        closed = builder.ledger.closed_by(node.id).get(adopted.subject)
        if closed and (closed.version == adopted.version or closed.at > note.completed):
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
                task=task_path,
            )
        )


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
        )
    )
