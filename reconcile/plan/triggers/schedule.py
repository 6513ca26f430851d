"""The cron trigger: a job for each slot, which is one time at which the schedule fires.

No process is there at that time. A slot is owed once it lies in the past and is not closed, and
`catch_up` says how many of the missed ones are still worth a run.
"""

from datetime import datetime
from itertools import islice

from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.model.plan import Plan
from reconcile.model.records import Closed, FileSeen, Noticed, Reopened
from reconcile.model.schedule import slots_before
from reconcile.model.snapshot import TaskNote
from reconcile.model.subjects import SubjectKind
from reconcile.model.text import day_and_time
from reconcile.plan.builder import CLOCK_SLACK, PlanBuilder
from reconcile.plan.file_times import WIDEST_ZONE_GAP
from reconcile.plan.job_state import JobState
from reconcile.plan.triggers.base import Adopted, Trigger

LATE_AFTER = 300.0  # seconds. An older slot was missed, and is being caught up on.
MOST_CAUGHT_UP = 31  # under `catch_up: all`


class ScheduleTrigger(Trigger):
    """For nodes with `cron`. `batch.py` builds on it, to give each slot a list of files."""

    subject_word: str = SubjectKind.SLOT

    def applies_to(self, node: Node) -> bool:
        return bool(node.cron) and node.file_trigger != "batch"

    def owed(self, builder: PlanBuilder, node: Node, existing: list[Job]) -> list[Job]:
        _reopen_future_slots(builder, node)
        due = _due_slots(builder, node)
        begun = _keep_or_supersede_begun(builder, node, due)
        by_subject = {job.subject: job for job in [*begun, *due, *_backfilled(builder, node)]}
        return sorted(by_subject.values(), key=lambda job: job.slot_time)

    def reason(self, node: Node, job: Job) -> str:
        return "its slot is due"

    def job_in_task_note(
        self, config: Config, node: Node, note: TaskNote, seen: FileSeen | None
    ) -> Adopted | None:
        if not note.slot:
            return None
        slot = config.local(datetime.fromisoformat(note.slot).timestamp())
        return Adopted(subjects.of_slot(node.cron, slot))

    def describe(self, node: Node) -> str:
        return node.cron

    def why_nothing_for_node(self, config: Config, plan: Plan, node: Node) -> str:
        return f"its next slot is {day_and_time(config.local(plan.next_slots[node.id]))}"


def is_late(job: Job, now: float) -> bool:
    """Whether the job is for a slot that was missed."""
    return job.kind is SubjectKind.SLOT and now - job.slot_time > LATE_AFTER


def slots_between(config: Config, node: Node, *, start: float, end: float, most: int) -> list[Job]:
    """Jobs for the newest `most` slots after `start` and up to `end`, the oldest first."""
    jobs = []
    for slot in islice(slots_before(node.cron, config.zone, end), most):
        if slot.timestamp() <= start:
            break
        subject = subjects.of_slot(node.cron, slot)
        jobs.append(Job(node.id, subject, "scheduled", slot=slot.isoformat()))
    jobs.reverse()
    return jobs


def _reopen_future_slots(builder: PlanBuilder, node: Node) -> None:
    """Slots that came up while the clock was wrongly ahead are still to come, and must run then."""
    present = subjects.of_slot(node.cron, builder.config.local(builder.now))
    present_anywhere = subjects.of_slot(
        node.cron, builder.config.local(builder.now + WIDEST_ZONE_GAP)
    )
    future = tuple(
        subject
        for subject, closed in builder.ledger.closed_by(node.id).items()
        if subjects.is_slot(subject) and subject > present
        # After a move westwards, a slot that has rightly run is ahead of the wall clock too.
        if closed.at > builder.now + CLOCK_SLACK or subject > present_anywhere
    )
    if future:
        builder.propose(Reopened(builder.now, node.id, future))


def _due_slots(builder: PlanBuilder, node: Node) -> list[Job]:
    start = builder.ledger.nodes[node.id].slots_since
    if node.catch_up == "none":
        start = max(start, builder.now - LATE_AFTER)
    most = MOST_CAUGHT_UP if node.catch_up == "all" else 1
    recent = slots_between(builder.config, node, start=start, end=builder.now, most=most)
    closed = builder.ledger.closed_by(node.id)
    return [job for job in recent if job.subject not in closed]


def _keep_or_supersede_begun(builder: PlanBuilder, node: Node, due: list[Job]) -> list[Job]:
    """The earlier slots that stay open. Unless all are wanted, a newer one replaces an idle one."""
    due_subjects = {job.subject for job in due}
    kept = []
    for key in list(builder.ledger.open_jobs):
        node_id, subject = key
        if node_id != node.id or not subjects.is_slot(subject) or subject in due_subjects:
            continue
        state = builder.state_of(key)
        if state.job is None or state.job.by_hand:
            continue  # a backfilled slot is kept by the backlog
        is_idle = state.step == "work" or state.has_failed
        if due and is_idle and node.catch_up != "all":
            _supersede(builder, state.job, state, newer=due[-1])
        else:
            kept.append(state.job)
    return kept


def _supersede(builder: PlanBuilder, job: Job, state: JobState, newer: Job) -> None:
    reason = "a later slot took its place"
    builder.propose(Closed(builder.now, *job.key, "skipped", reason=reason, superseded=True))
    was_waiting = state.noticed_at and state.last_run is None
    if was_waiting and newer.key not in builder.ledger.open_jobs:
        # The wait for its upstreams carries over. Else a schedule that fires more often than
        # wait_timeout_minutes would wait for ever.
        builder.propose(Noticed(state.noticed_at, *newer.key, newer))


def _backfilled(builder: PlanBuilder, node: Node) -> list[Job]:
    """The missed slots that a person has asked for. The backlog has their times as versions."""
    return [
        Job(node.id, subject, "scheduled", version=slot, slot=slot)
        for subject, (slot, _) in builder.ledger.backlog.get(node.id, {}).items()
        if subjects.is_slot(subject)
    ]
