"""Putting a job before a person. Waiting for the answer holds no process and no lock."""

from reconcile.changes.store import ChangesLost
from reconcile.model.jobs import Job
from reconcile.model.records import Held, HoldKind
from reconcile.model.secrets import hide
from reconcile.model.text import one_line, short_hash
from reconcile.plan.job_state import JobState
from reconcile.plan.retries import format_1_key, retry_key
from reconcile.tasks.write import Question, Update
from reconcile.tick import notes
from reconcile.tick.desk import Desk

_KEEP = "Approve saves the agent's version beside the note. Revise runs it again. Reject drops it."
_APPLY = "Approve applies these changes. Revise sends them back to the agent. Reject drops them."
_START = "Approve starts the run, with your comment in its prompt. Reject cancels it."
_CHOICES: dict[HoldKind, str] = {
    "start": _START,
    "loop": _START,
    "question": "Answer in the comment, then approve. Reject cancels the job.",
    "review": _APPLY,
    "changes": _APPLY,
    "overlap": _KEEP,
    "torn": _KEEP,
}


def held(desk: Desk, job: Job, kind: HoldKind, reason: str) -> Held:
    """The record that holds a job. One that has had no run gets an id by which to answer it."""
    state, node = desk.state(job.key), desk.node(job.key)
    earlier = desk.ledger.closed_by(job.node).get(job.subject)
    run = state.runs[-1] if state.runs else "a" + short_hash(job.key, job.version, earlier)[:7]
    task = notes.path_of(desk, state) or job.task
    if not task and (kind != "failed" or (node and node.task_create)):
        task = notes.new_path(desk, job, run)
    keys = (format_1_key(node, job), retry_key(node, job)) if node else ("", "")
    return Held(desk.clock.now(), *job.key, run, job, kind, reason, *keys, task)


def _diff(desk: Desk, state: JobState) -> str:
    try:
        shown = desk.store.diff(state.staged, desk.store.load(state.staged)) if state.staged else ""
    except ChangesLost:
        return ""
    return hide(shown, desk.config.secrets)


def put(desk: Desk, record: Held) -> None:
    """Write the question, or the failure, into the task note, and record the hold."""
    state = desk.state(record.key, record)
    if record.kind == "failed":
        status, again = "FAILED", "Set status to QUEUED to try again."
        line = f"Failed: {record.reason.rstrip('.')}. {again}"
        change = Update(properties={"error": record.reason}, log=line)
    else:
        question = Question(state.token, record.reason, _CHOICES[record.kind], _diff(desk, state))
        status, change = (
            "NEEDS_INPUT",
            Update(log=f"Needs you: {one_line(record.reason)}", question=question),
        )
    notes.update(desk, record.task, state, status, change)
    desk.manifest.append(record)
    desk.report(state, status, record.reason)


def hold(desk: Desk, job: Job, kind: HoldKind, reason: str) -> None:
    """Hold a job for a person."""
    put(desk, held(desk, job, kind, reason))
