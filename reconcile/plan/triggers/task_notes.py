"""The request trigger: a task note that says QUEUED asks for one run.

A person or an agent writes such a note, or a person sets a finished one back to QUEUED. (In the
note of an open job, QUEUED is a retry: see `plan/decisions.py`.) `reconcile run` makes the same
kind of job without a note, by a record alone.

Each request has an id that is made from the note, and an id counts only once. So a QUEUED note that
sync brings back is not paid for again. A note that starts no run gets a correction: another status
and the reason, so that it does not say QUEUED for ever.
"""

from posixpath import basename

from msgspec import structs

from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.errors import suggest
from reconcile.model.jobs import Chain, Job
from reconcile.model.ledger import queued_id
from reconcile.model.plan import NoteCorrection
from reconcile.model.records import Noticed
from reconcile.model.snapshot import TaskNote
from reconcile.model.statuses import TaskStatus
from reconcile.model.subjects import SubjectKind
from reconcile.model.text import short_hash
from reconcile.plan.builder import LONGEST_TYPING_PAUSE, PlanBuilder
from reconcile.plan.decisions import open_jobs_by_run
from reconcile.plan.job_state import JobState
from reconcile.plan.routing import Route, route
from reconcile.plan.triggers.base import LastChange, Trigger, with_current_input


class RequestTrigger(Trigger):
    """Any node can be asked. The notes are read once for all nodes, by `read_requests`."""

    subject_word = SubjectKind.REQUEST

    def applies_to(self, node: Node) -> bool:
        return True

    def find_existing(self, builder: PlanBuilder, node: Node) -> list[Job]:
        return [job for job in builder.requests if job.node == node.id]

    def reason(self, node: Node, job: Job) -> str:
        return "the file was deleted" if job.event == "deleted" else "it was requested"

    def last_change(
        self, builder: PlanBuilder, node: Node, job: Job, state: JobState
    ) -> LastChange | None:
        file = builder.snapshot.tasks.get(job.task)
        if file is None or state.job is not None:
            return None  # once the job has begun, the edits to its note are our own
        return LastChange(file.since, min(node.settle, LONGEST_TYPING_PAUSE))


def read_requests(builder: PlanBuilder) -> list[Job]:
    """The jobs that QUEUED task notes ask for, of all nodes."""
    open_jobs = open_jobs_by_run(builder)
    jobs = []
    for path, file in builder.snapshot.tasks.items():
        note = file.task
        if note and note.status is TaskStatus.QUEUED and note.run not in open_jobs:
            jobs += _read_request(builder, path, note)
    return [with_current_input(builder, job) for job in jobs]


def request_id_of(path: str, note: TaskNote) -> str:
    """The id of the request that a QUEUED note makes."""
    if note.run:
        return queued_id(note.run)
    return short_hash(path, note.node, note.input, note.question)


def _read_request(builder: PlanBuilder, path: str, note: TaskNote) -> list[Job]:
    request_id = request_id_of(path, note)
    if request_id in builder.ledger.counted_ids:
        _restore_status(builder, path, request_id)
        return []

    job = _job_without_node(builder, path, note, request_id)
    if note.input and not job.path and job.event != "deleted":
        reason = f'The input "{note.input}" is not in the vault, or is private.'
        builder.corrections.append(NoteCorrection(path, TaskStatus.FAILED, reason))
        return []

    if _names_a_node(builder.config, note):
        chosen = Route(builder.config.named(note.node), rule="")
    else:
        title = basename(path).removesuffix(".md")
        chosen = route(builder.config, f"{title}\n{note.question}", job.chain)
    if not chosen.nodes:
        _refuse_for_lack_of_node(builder, path, note, chosen.rule)
        return []

    jobs = [structs.replace(job, node=node.id, routed=chosen.rule) for node in chosen.nodes]
    # Of several workers, only one can have this note. The others get notes of their own.
    jobs[0] = structs.replace(jobs[0], task=path)
    return jobs


def _names_a_node(config: Config, note: TaskNote) -> bool:
    """A note with `agent: claude` names none, and is routed."""
    return note.has_task_type or bool(config.named(note.node)) or _is_set_aside(config, note.node)


def _is_set_aside(config: Config, node_id: str) -> bool:
    return any(name.casefold() == node_id.casefold() for name in config.set_aside)


def _job_without_node(builder: PlanBuilder, path: str, note: TaskNote, request_id: str) -> Job:
    job = Job(
        node="",
        subject=subjects.of_request(request_id),
        event="manual",
        path=builder.snapshot.requested_inputs.get(path, ""),
        chain=_chain_of(builder, path),
        slot=note.slot,
        question=note.question,
    )
    earlier_run = builder.ledger.runs.get(note.run)
    if earlier_run is None:
        return job

    # A finished note was set back to QUEUED. The ledger knows more of that job than the note says.
    earlier = earlier_run.started.job
    job = structs.replace(
        job,
        question=note.question or earlier.question,
        marker=earlier.marker,
        inputs=earlier.inputs,
        vars=earlier.vars,
    )
    if earlier.event == "deleted":
        return structs.replace(job, event="deleted", path=earlier.path)
    seen = builder.ledger.files.get(earlier.file_id)
    if seen and seen.path in builder.snapshot.files:
        return structs.replace(job, path=seen.path)  # it may have been renamed since
    return job


def _chain_of(builder: PlanBuilder, path: str) -> Chain:
    """The chain of the run that wrote the note; empty if a person has had a hand in it."""
    provenance = builder.ledger.provenance.get(path)
    if provenance is None or provenance.edits[-1].digest != builder.snapshot.tasks[path].digest:
        return ()
    return next((edit.chain for edit in reversed(provenance.edits) if not edit.links_only), ())


def _refuse_for_lack_of_node(builder: PlanBuilder, path: str, note: TaskNote, rule: str) -> None:
    config = builder.config
    changed_at = builder.snapshot.tasks[path].since
    if builder.wait_for_typing(since=changed_at, seconds=LONGEST_TYPING_PAUSE):
        return  # the node's name may be half typed
    if _is_set_aside(config, note.node):
        return  # it stays QUEUED until the node is back

    if note.node:
        reason = f'There is no node "{note.node}". {suggest(note.node, config.nodes)}'
        builder.corrections.append(NoteCorrection(path, TaskStatus.FAILED, reason))
    else:
        reason = f"Not routed: {rule}. It needs a task_type or an agent."
        builder.corrections.append(NoteCorrection(path, TaskStatus.NEEDS_INPUT, reason))


def _restore_status(builder: PlanBuilder, path: str, request_id: str) -> None:
    """For a request that has counted already: put the note back as its last run left it."""
    ledger = builder.ledger
    subject = subjects.of_request(request_id)
    if any(open_subject == subject for _, open_subject in ledger.open_jobs):
        return
    its_jobs = [
        closed
        for jobs in ledger.closed.values()
        for closed in jobs.values()
        if closed.task == path or closed.subject == subject
    ]
    if not its_jobs:
        return
    last = max(its_jobs, key=lambda closed: closed.at)

    # The note's `run` decides the id of its next QUEUED, which must be one that has not counted.
    run = last.run
    if not run or queued_id(run) in ledger.counted_ids:
        run = short_hash(request_id, builder.now)[:8]
    status = TaskStatus.COMPLETED if last.outcome == "done" else TaskStatus.IGNORE
    reason = "This request has been carried out already. Set QUEUED again for another run."
    builder.corrections.append(NoteCorrection(path, status, reason, run))


def record_shared_requests(builder: PlanBuilder, jobs: list[Job]) -> None:
    """A request has counted once any of its workers starts, so all their jobs are recorded now."""
    shared = {job.subject for job in jobs if not job.task}
    for job in jobs:
        if job.subject in shared and job.key not in builder.ledger.open_jobs:
            builder.propose(Noticed(builder.now, *job.key, job))
