"""Jobs that are open only because git, a backup or sync has set the manifest back.

Such a job has gone on since, and may have ended. To take it up where the ledger has it would ask
again what was answered, and apply again what was applied. But a task note is written before the
record that it reflects, so it knows at least as much as any manifest. If it says that the job has
ended, the job is closed here. `lifecycle/set_back.py` has the cases that take a look at the vault.
"""

import math
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, structs

from reconcile.config.types import Config
from reconcile.model.jobs import JobKey
from reconcile.model.ledger import Ledger, queued_id
from reconcile.model.records import Closed, Finished, Record
from reconcile.model.snapshot import Snapshot, TaskNote
from reconcile.model.statuses import TaskStatus
from reconcile.plan import triggers
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.job_state import JobState, state_of
from reconcile.plan.triggers.base import Closing


class OwnNote(Struct, frozen=True):
    """The task note of an open job."""

    path: str
    note: TaskNote


def close_ended_jobs(builder: PlanBuilder) -> None:
    """Close the open jobs whose task notes tell of an end that the ledger has lost."""
    ledger = builder.ledger
    states = jobs_at_rest(builder.config, ledger, builder.snapshot)
    for key, own in own_notes(ledger, builder.snapshot, states).items():
        state = states[key]
        note = own.note
        if run := completing_run(ledger, state, note):
            if not _may_have_crashed_in_closing(builder, state, note):
                _close(builder, state, own, "done", run)
        # An IGNORE that names a run of the ledger's is a decision like any other.
        elif note.status is TaskStatus.IGNORE and note.run not in state.runs:
            _close(builder, state, own, "cancelled", note.run)


def jobs_at_rest(config: Config, ledger: Ledger, snapshot: Snapshot) -> dict[JobKey, JobState]:
    """The open jobs, but for those with a run to collect: they go on, whatever a note says."""
    states = {key: state_of(config, ledger, key) for key in ledger.open_jobs}
    return {
        key: state
        for key, state in states.items()
        if not (state.is_running and state.last_id in snapshot.uncollected_runs)
    }


def completing_run(ledger: Ledger, state: JobState, note: TaskNote) -> str:
    """The run with which the job was completed, as its note tells; empty if it was not."""
    for run in note.completed_runs:
        # A note that is set to QUEUED serves one job after another, and its log has them all.
        is_of_another_job = ledger.knows_run(run) or queued_id(run) in ledger.counted_ids
        if is_of_another_job and run not in state.runs:
            continue
        # An agent in the vault may write such a line too. So the rest of the note must agree.
        is_last_word = note.run == run and note.is_final
        was_used_again = note.run not in (run, *state.runs)
        if is_last_word or was_used_again:
            return run
    return ""


def _may_have_crashed_in_closing(builder: PlanBuilder, state: JobState, note: TaskNote) -> bool:
    """Whether only the commit's last records are missing. It must then say who wrote what."""
    if state.step != "commit" or note.run != state.last_id or note.is_undone:
        return False
    others = [file.task for file in builder.snapshot.tasks.values() if file.task]
    later = [other for other in others if note.completed < other.completed <= builder.now]
    return all(builder.ledger.knows_run(other.run) for other in later if other.run)


def own_notes(
    ledger: Ledger, snapshot: Snapshot, states: Mapping[JobKey, JobState]
) -> dict[JobKey, OwnNote]:
    """The notes of those of these open jobs that have one."""
    if not states:
        return {}
    by_run = {run: key for key, state in states.items() for run in state.runs}
    found = {}
    for path, file in snapshot.tasks.items():
        if note := file.task:
            for run in (*note.completed_runs, note.run):
                if run in by_run:
                    found[by_run[run]] = OwnNote(path, note)

    for key, state in states.items():
        path = state.task or (state.job.task if state.job else "")
        note = snapshot.tasks[path].task if path in snapshot.tasks else None
        if note and key not in found and _continues_job(ledger, state, note):
            found[key] = OwnNote(path, note)
    return found


def _continues_job(ledger: Ledger, state: JobState, note: TaskNote) -> bool:
    """Whether the note at the job's path names a run of this job that the ledger has lost."""
    job = state.job
    if job is None or not note.run or ledger.knows_run(note.run):
        return False
    # Sync may bring back the note as an earlier job left it, whose run is compacted away.
    began = ledger.history_of(job.key)[0].at
    is_earlier = 0 < note.completed < math.floor(began)
    # If the job's own note was deleted, another job's may have taken the name.
    is_about_same = (
        note.node == job.node
        and note.marker == (job.marker_key or "")
        and note.first_input in ("", job.path, *state.input_paths)
    )
    return is_about_same and not is_earlier


def _close(
    builder: PlanBuilder,
    state: JobState,
    own: OwnNote,
    outcome: Literal["done", "cancelled"],
    run: str,
) -> None:
    job = state.job
    assert job is not None
    closed = Closed(
        min(own.note.completed or builder.now, builder.now),
        *job.key,
        outcome=outcome,
        version=job.version,
        digest=own.note.digest or job.digest,
        reason="its task note says so",
        run=run,
        task=own.path,
    )
    builder.propose(*closing_records(builder.config, builder.ledger, state, closed))


def closing_records(
    config: Config, ledger: Ledger, state: JobState, closed: Closed
) -> list[Record]:
    """`closed`, with all that goes with it.

    It gets no serial, as the nodes that wait for this work have most likely had it.
    """
    job = state.job
    assert job is not None
    if work := state.last_work:
        closed = structs.replace(closed, prompt=work.prompt, upstream_serial=work.upstream_serial)
    closing = Closing(config=config, ledger=ledger, job=job, state=state, applying=None)
    closed = triggers.of_subject(job.subject).complete_record(closing, closed)

    records: list[Record] = []
    if state.is_running:
        records.append(Finished(closed.at, *job.key, state.last_id, "ok", "its record was lost"))
    node = config.nodes.get(job.node)
    if node and closed.outcome == "done":
        for trigger in triggers.of_node(node):
            records += trigger.closes_with(closing, node, closed)
    if closed.outcome != "done":
        closed = triggers.dismissal(config, ledger, job, closed)
    return [*records, closed]
