"""The batch trigger: a run for each slot, which is given the files that belong to that slot.

The files are no jobs of their own, but each is closed along with the slot that processed it. So a
file that syncs in a week late is still given to a run, and none is given twice.

A node with `input_window` or `vault_wide` takes files processed or not. A window's files are closed
all the same, which tells those that have come too late for their window from the rest.
"""

from msgspec import structs

from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.jobs import BatchInput, Job
from reconcile.model.plan import Plan, PlannedJob
from reconcile.model.records import Closed
from reconcile.model.snapshot import File
from reconcile.model.subjects import SubjectKind
from reconcile.model.text import count, day_and_time
from reconcile.plan import backlog, copies, windows
from reconcile.plan.batch_inputs import Batch, as_input, is_owed_late, takes_processed_files
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.file_dates import date_of
from reconcile.plan.triggers.base import (
    Closing,
    WatchingTrigger,
    closed_along_with,
    meets_conditions,
)
from reconcile.plan.triggers.files import unprocessed_files
from reconcile.plan.triggers.schedule import ScheduleTrigger
from reconcile.plan.verdicts import Verdict, how_it_closed

_WATCHING = WatchingTrigger()


class BatchTrigger(ScheduleTrigger):
    """For nodes with `cron` and an `input_window`, or an `input_type` such as `daily_files`."""

    subject_word = ""  # its jobs are plain slots and files, for which those triggers answer

    def applies_to(self, node: Node) -> bool:
        return node.file_trigger == "batch"

    def find_existing(self, builder: PlanBuilder, node: Node) -> list[Job]:
        if node.window_days:
            _close_files_from_before(builder, node)
        if takes_processed_files(node):
            return []
        return unprocessed_files(builder, node)

    def owed(self, builder: PlanBuilder, node: Node, existing: list[Job]) -> list[Job]:
        # A file that is held stays a job, only so that `status` and `backfill` see it.
        held = []
        files = []
        for job in existing:
            is_backlog = backlog.standing_of(builder, job) not in (None, "released")
            if is_backlog or copies.why_held(builder, job):
                held.append(job)
            else:
                files.append(job)
        slots = super().owed(builder, node, [])
        return [*held, *_with_inputs(builder, node, slots, files)]

    def closes_with(self, closing: Closing, node: Node, closed: Closed) -> list[Closed]:
        if node.input_type == "vault_wide" and not node.window_days:
            return []
        # A file that the run itself edited is done at its new content.
        writes = closing.applying.writes if closing.applying else ()
        edited = {(write.path, write.digest_before): write.digest_after for write in writes}
        records = []
        for item in closing.job.inputs:
            digest = edited.get((item.path, item.digest), item.digest)
            record = closed_along_with(closed, subjects.of_file(item.file_id), version=digest)
            records.append(structs.replace(record, digest=digest))
        return records

    def describe(self, node: Node) -> str:
        watching = _WATCHING.describe(node)
        if node.window_days:
            watching += f" of {count(node.window_days, 'day')}"
        return f"{watching}, {node.cron}"

    def why_nothing_for_node(self, config: Config, plan: Plan, node: Node) -> str:
        watching = _WATCHING.why_nothing_for_node(config, plan, node)
        return f"{watching}; {super().why_nothing_for_node(config, plan, node)}"

    def why_nothing_for_file(
        self, config: Config, plan: Plan, node: Node, path: str, file: File
    ) -> Verdict | None:
        if node.window_days:
            return _verdict_of_next_window(config, plan, node, path, file)
        file_id = plan.file_ids.get(path, "")
        closed = plan.ledger.closed_by(node.id).get(subjects.of_file(file_id))
        is_processed = closed and closed.version == plan.ledger.files[file_id].digest
        if closed and is_processed and not takes_processed_files(node):
            return Verdict(node.id, "done", how_it_closed(config, plan, node, closed), path)
        slot = config.local(plan.next_slots[node.id])
        return Verdict(node.id, "waiting", f"it goes into the slot of {day_and_time(slot)}", path)


def _close_files_from_before(builder: PlanBuilder, node: Node) -> None:
    """What a window finds when it is new, or watches more than it did, has not come late."""
    earlier = builder.stored_ledger.nodes.get(node.id)
    if earlier and earlier.selector == node.selector:
        return
    for path in builder.files_of(node):
        file_id = builder.file_ids[path]
        if earlier and backlog.was_selected_before(
            builder, node, earlier, path=path, file_id=file_id
        ):
            continue
        subject = subjects.of_file(file_id)
        if subject not in builder.ledger.closed_by(node.id):
            reason = "it was there before the window"
            builder.propose(Closed(builder.now, node.id, subject, "skipped", reason=reason))


def _verdict_of_next_window(
    config: Config, plan: Plan, node: Node, path: str, file: File
) -> Verdict:
    def local(time: float) -> str:
        return day_and_time(config.local(time))

    if windows.is_own_work(config, plan.ledger, node, path, file.digest):
        return Verdict(node.id, "not matching", "it is the node's own output", path)

    window = windows.of_slot(config, node, plan.next_slots[node.id])
    date = date_of(config, plan.ledger, path, file)
    dated = f"it is dated {local(date.time)} by its {date.source}"
    is_owed = is_owed_late(plan.ledger, node, plan.file_ids.get(path, ""))
    if date.time in window or (date.time <= window.start and is_owed):
        reason = f"{dated}, and goes into the slot of {local(window.end)}"
        return Verdict(node.id, "waiting", reason, path)
    span = f"from {local(window.start)} to {local(window.end)}"
    return Verdict(node.id, "not matching", f"{dated}, and the next input_window is {span}", path)


def skip_empty_slots(builder: PlanBuilder, jobs: list[PlannedJob]) -> list[PlannedJob]:
    """Close the slots that have waited for their upstreams, and still have no files.

    Returns the other jobs.
    """
    kept = []
    for planned in jobs:
        if planned.has_its_turn and _is_empty_slot(builder.config, planned.job):
            _skip_if_surely_empty(builder, planned.job)
        else:
            kept.append(planned)
    return kept


def _is_empty_slot(config: Config, job: Job) -> bool:
    is_batch = config.nodes[job.node].file_trigger == "batch"
    return is_batch and job.kind is SubjectKind.SLOT and not job.inputs


def _skip_if_surely_empty(builder: PlanBuilder, slot: Job) -> None:
    """If its files may only be out of sight or evicted, a later plan finds the slot due again."""
    node = builder.config.nodes[slot.node]
    has_unread_news = any(_is_unread_news(builder, node, path) for path in builder.files_of(node))
    if not has_unread_news and not builder.snapshot.unlistable:
        builder.propose(Closed(builder.now, *slot.key, "skipped", reason="it had no files"))


def _is_unread_news(builder: PlanBuilder, node: Node, path: str) -> bool:
    """Whether the file cannot be read now, and may be owed a run once it can."""
    file = builder.snapshot.files[path]
    if not file.not_ready or file.is_empty:
        return False
    seen = builder.ledger.files[builder.file_ids[path]]
    if file.mtime != seen.mtime:
        return True
    subject = subjects.of_file(seen.id)
    _, backlog_state = builder.ledger.backlog.get(node.id, {}).get(subject, ("", "released"))
    return backlog_state == "released" and subject not in builder.ledger.closed_by(node.id)


def _with_inputs(builder: PlanBuilder, node: Node, slots: list[Job], files: list[Job]) -> list[Job]:
    """The slots with their files. Those that get none are closed, or wait for their upstreams."""
    jobs = []
    unbegun = []
    for slot in slots:
        state = builder.state_of(slot.key)
        if state.job and state.must_finish:
            jobs.append(state.job)  # it keeps the files that its run was given
        else:
            unbegun.append(slot)
    if not unbegun:
        return jobs

    if takes_processed_files(node):
        to_give = _every_file(builder, node)
    else:
        to_give = [as_input(job) for job in files]
    batch = Batch(builder.config, builder.snapshot, builder.ledger, node, to_give)
    shares = batch.shares(unbegun, taken={item.file_id for job in jobs for item in job.inputs})

    for slot in unbegun:
        inputs = sorted(shares[slot.subject], key=lambda item: item.path)
        if inputs or node.trigger_wait_for:  # its upstreams may yet bring files
            jobs.append(structs.replace(slot, inputs=tuple(inputs)))
        else:
            _skip_if_surely_empty(builder, slot)
    return jobs


def _every_file(builder: PlanBuilder, node: Node) -> list[BatchInput]:
    inputs = []
    for path in builder.files_of(node):
        seen = builder.ledger.files[builder.file_ids[path]]
        if seen.digest and meets_conditions(node, seen):
            inputs.append(BatchInput(seen.id, seen.path, seen.digest))
    return inputs
