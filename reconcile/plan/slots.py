"""The cron trigger, with a batch's files, and fan-in as a trigger of its own."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice, takewhile

from msgspec import structs

from reconcile.config.types import Config, Node
from reconcile.model.jobs import BatchInput, Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Closed, Noticed, Reopened
from reconcile.model.schedule import slots_before
from reconcile.model.subjects import of_slot as slot_subject
from reconcile.plan import chains
from reconcile.plan.builder import CLOCK_SLACK, PlanBuilder
from reconcile.plan.files import matches
from reconcile.plan.job_state import progress

LATE = 300.0
MOST_SLOTS = 31
SUPERSEDED = "a later slot took its place"

_DATE = re.compile(r"(?<!\d)(\d{4})-?(\d\d)-?(\d\d)(?!\d)")


def slot_time(job: Job) -> float:
    """When a slot job was due."""
    return datetime.fromisoformat(job.slot).timestamp()


def between(config: Config, node: Node, span: tuple[float, float], most: int) -> list[Job]:
    """The newest `most` slots in a span of time, oldest first."""
    start, end = span
    slots = takewhile(
        lambda slot: slot.timestamp() > start, slots_before(node.cron, config.zone, end)
    )
    jobs = [
        Job(node.id, slot_subject(node.cron, slot), "scheduled", slot=slot.isoformat())
        for slot in islice(slots, most)
    ]
    return jobs[::-1]


def _reopen_future(world: PlanBuilder, node: Node) -> None:
    present = slot_subject(node.cron, world.config.local(world.now))
    future = tuple(
        subject
        for subject, done in world.ledger.closed_by(node.id).items()
        if done.at > world.now + CLOCK_SLACK and subject.startswith("slot:") and subject > present
    )
    if future:
        world.record(Reopened(world.now, node.id, future))


def _begun(world: PlanBuilder, node: Node, due: list[Job]) -> Iterator[Job]:
    """Earlier slots that are still open. Under `latest`, a new slot takes an idle one's place."""
    fresh = {job.subject for job in due}
    for (name, subject), story in list(world.ledger.open_jobs.items()):
        if name != node.id or not subject.startswith("slot:") or subject in fresh:
            continue
        state = progress(story, node)
        job = state.job
        if job is None or job.by_hand:
            continue
        idle = state.step == "work" or (state.held is not None and state.held.kind == "failed")
        if not (due and idle and node.catch_up != "all"):
            yield job
            continue
        world.record(Closed(world.now, name, subject, "skipped", reason=SUPERSEDED))
        if state.noticed and not state.last and due[-1].key not in world.ledger.open_jobs:
            world.record(Noticed(state.noticed, *due[-1].key, due[-1]))


def owed(world: PlanBuilder, node: Node, files: list[Job]) -> list[Job]:
    """The slots to run, by `catch_up`. A batch's `files` are shared among them."""
    ledger, now = world.ledger, world.now
    _reopen_future(world, node)
    start = max(ledger.nodes[node.id].slots_since, now - LATE if node.catch_up == "none" else 0)
    most = MOST_SLOTS if node.catch_up == "all" else 1
    recent = between(world.config, node, (start, now), most)
    due = [job for job in recent if job.subject not in ledger.closed_by(node.id)]
    jobs = {job.subject: job for job in [*_begun(world, node, due), *due]}
    for subject, (slot, _) in ledger.backlog.get(node.id, {}).items():
        if subject.startswith("slot:"):
            jobs[subject] = Job(node.id, subject, "scheduled", slot, slot=slot)
    ordered = sorted(jobs.values(), key=slot_time)
    return (
        _share(world, node, ordered, files) if node.file_trigger == "batch" and ordered else ordered
    )


def _dated(world: PlanBuilder, path: str) -> float:
    if found := _DATE.search(path.rpartition("/")[2]):
        year, month, day = map(int, found.groups())
        try:
            return datetime(year, month, day, 12, tzinfo=world.config.zone).timestamp()
        except ValueError:
            pass
    return world.snapshot.files[path].mtime


def _share(world: PlanBuilder, node: Node, slots: list[Job], files: list[Job]) -> list[Job]:
    """Give each file to the first slot after its date, or else to the last."""
    ledger, snapshot = world.ledger, world.snapshot
    begun = {job.subject: progress(ledger.open_jobs.get(job.key, ()), node) for job in slots}
    fixed = {s: p.job for s, p in begun.items() if p.job and p.in_flight}
    taken = {item.file_id for job in fixed.values() for item in job.inputs}
    open_slots = [job for job in slots if job.subject not in fixed]
    shares: dict[str, list[BatchInput]] = {job.subject: [] for job in open_slots}
    if node.input_type == "vault_wide":
        seen = (ledger.files[world.ids[path]] for path in world.files_of(node))
        everything = [
            BatchInput(s.id, s.path, s.digest) for s in seen if s.digest and matches(node, s)
        ]
        shares = dict.fromkeys(shares, everything)
    times = [(slot_time(job), job.subject) for job in open_slots]
    for file in files if times else ():
        if file.file_id not in taken and not snapshot.files[file.path].not_ready:
            date = _dated(world, file.path)
            subject = next((subject for time, subject in times if time >= date), times[-1][1])
            shares[subject].append(BatchInput(file.file_id, file.path, file.digest))
    jobs = list(fixed.values())
    for job in open_slots:
        if shares[job.subject] or node.trigger_wait_for:  # its upstreams may yet bring files
            inputs = tuple(sorted(shares[job.subject], key=lambda item: item.path))
            jobs.append(structs.replace(job, inputs=inputs))
        elif not snapshot.unlistable:
            skip_empty(world, job)
    return jobs


def skip_empty(world: PlanBuilder, job: Job) -> None:
    """Settle a batch's slot that has no files."""
    world.record(Closed(world.now, *job.key, "skipped", reason="it had no files"))


def heard_by(ledger: Ledger, node: Node) -> int:
    """The serial of the newest work that the node knows of."""
    known = ledger.nodes.get(node.id)
    return max(ledger.upstream_serials.get(node.id, 0), known.upstream_serial if known else 0)


def news_for(ledger: Ledger, node: Node, upstream: str) -> list[Closed]:
    """An upstream's work since the node last ran, oldest first."""
    heard = heard_by(ledger, node)
    if ledger.serials.get(upstream, 0) <= heard:
        return []
    news = (done for done in ledger.closed_by(upstream).values() if done.serial > heard)
    return sorted(news, key=lambda done: done.serial)


def upstream(world: PlanBuilder, node: Node) -> Iterator[Job]:
    """With no other trigger, a node that waits for others runs when they have done new work."""
    news = [done for name in node.trigger_wait_for for done in news_for(world.ledger, node, name)]
    if not news:
        return
    serial = max(done.serial for done in news)
    job = Job(
        node.id,
        "upstream",
        "upstream",
        str(serial),
        chain=chains.pick(node, [d.chain for d in news]),
    )
    if not chains.is_suppressed(node, job.chain) or job.key in world.ledger.open_jobs:
        yield job
    else:
        reason = "that work came from its own chain"
        world.record(Closed(world.now, *job.key, "skipped", reason=reason, upstream_serial=serial))
