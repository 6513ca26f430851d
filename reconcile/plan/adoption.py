"""Finished task notes stand in for the records that a manifest has lost, or never had."""

import math
from datetime import datetime

from reconcile.config.types import Node
from reconcile.model.records import Closed, Summary
from reconcile.model.snapshot import TaskNote
from reconcile.model.subjects import of_slot as slot_subject
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.files import version_of


def _subject(world: PlanBuilder, node: Node, note: TaskNote, path: str) -> tuple[str, str] | None:
    """The subject and version that a note settles."""
    if note.slot and node.cron:
        slot = world.config.local(datetime.fromisoformat(note.slot).timestamp())
        return slot_subject(node.cron, slot), ""
    if path not in world.ids:
        return None
    seen = world.ledger.files[world.ids[path]]
    if node.file_trigger == "marker":
        return (f"marker:{seen.id}:{note.marker}", "") if note.marker else None
    if node.file_trigger == "created":
        return f"file:{seen.id}", version_of(node, seen)
    return (
        (f"file:{seen.id}", note.digest or seen.digest) if node.file_trigger == "modified" else None
    )


def _is_finished(note: TaskNote) -> bool:
    """AI4PKM's last word on a success is PROCESSED. In a note of ours, that awaits review."""
    return bool(note.status and note.status.is_final) or (
        note.status == "PROCESSED" and not note.run
    )


def adopt(world: PlanBuilder) -> None:
    """Settle what finished notes name: all for a new node, else those newer than the ledger."""
    ledger, config = world.ledger, world.config
    known = {
        name
        for name, n in ledger.nodes.items()
        if name in config.nodes and (n.selector or not config.nodes[name].selector)
    }
    latest = math.floor(ledger.last_closed_at) if len(known) == len(config.nodes) else -1
    notes = [
        (note, path)
        for path, file in world.snapshot.tasks.items()
        if (note := file.task) and note.completed >= latest and _is_finished(note)
        if note.run not in ledger.runs and note.run not in ledger.decided
    ]
    by_digest = {file.digest: path for path, file in world.snapshot.files.items()} if notes else {}
    newest, horizon = 0.0, math.floor(ledger.last_closed_at)
    for note, task in sorted(notes, key=lambda found: found[0].completed):
        unheard = bool(note.run) and horizon <= note.completed <= world.now
        newest = max(newest, note.completed if unheard else 0.0)
        paths = (by_digest.get(note.digest or "-", ""), note.input, f"{note.input}.md")
        path = next((path for path in (*paths[1:], paths[0]) if path in world.ids), "")
        for node in config.named(note.node):
            found = _subject(world, node, note, path) if unheard or node.id not in known else None
            if found and (node.id, found[0]) not in ledger.open_jobs:
                done = ledger.closed_by(node.id).get(found[0])
                if done is None or (done.version != found[1] and done.at <= note.completed):
                    at, reason = min(note.completed, world.now), "its task note says so"
                    world.record(
                        Closed(
                            at,
                            node.id,
                            found[0],
                            "done",
                            found[1],
                            note.digest,
                            reason,
                            note.run,
                            task,
                        )
                    )
    if newest:  # or a later file of the same name would be adopted too
        state = dict(ledger.serials), dict(ledger.upstream_serials)
        world.record(Summary(world.now, *state, (), newest + 1, ledger.backoffs_ended_at))
