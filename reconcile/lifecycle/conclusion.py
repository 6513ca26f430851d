"""How a run has ended, by all that is known: its process, its agent's word, and the ledger."""

from reconcile.lifecycle import quiet
from reconcile.lifecycle.active_runs import ActiveRun
from reconcile.model.ledger import Ledger
from reconcile.model.records import Outcome
from reconcile.model.statuses import TaskStatus
from reconcile.model.text import as_text, lookup
from reconcile.plan.job_state import JobState
from reconcile.run import outcome
from reconcile.run.spec import Conclusion, RunResult
from reconcile.tasks.read import status_of
from reconcile.vault.note import read_note

# The statuses that an agent may set in its copy of the task note.
_REPORTED_OUTCOMES: dict[TaskStatus, Outcome] = {
    TaskStatus.FAILED: "failed",
    TaskStatus.NEEDS_INPUT: "question",
    TaskStatus.IGNORE: "ignored",
}


def conclude(ledger: Ledger, run: ActiveRun, state: JobState, result: RunResult) -> Conclusion:
    """The outcome to record, and the words for it."""
    if state.step == "cancel":
        return Conclusion("ignored", "it was cancelled")
    if result.failure:
        if result.failure.outcome == "trouble" and _is_dead_link(ledger, run, state):
            return Conclusion("failed", result.failure.message)
        return result.failure
    if run.started.role == "review":
        return outcome.of_review(result.report)
    if reported := _reported_by_agent(result):
        return reported
    if quiet.has_found_nothing(run, state, result):
        return quiet.NOTHING_FOUND
    return outcome.of_work(run.node, run.started.job, result)


def _is_dead_link(ledger: Ledger, run: ActiveRun, state: JobState) -> bool:
    """To a source, a host that is gone looks like no network. Its success with others tells."""
    if run.node.source is None or not run.started.job.path:
        return False
    first_try = ledger.runs.get(state.runs[0])
    since = first_try.started.at if first_try else 0.0
    for other in ledger.runs.values():
        has_succeeded = other.finished is not None and other.finished.outcome == "ok"
        if has_succeeded and other.started.node == run.node.id and other.started.at >= since:
            return True
    return False


def _reported_by_agent(result: RunResult) -> Conclusion | None:
    """Of the properties in the agent's copy of its task note, only these two count."""
    note = read_note(result.status_path, result.status_data)
    status = TaskStatus.parse(status_of(note))
    if status not in _REPORTED_OUTCOMES:
        return None
    message = as_text(lookup(note.properties, "message") or lookup(note.properties, "error"))
    message = message or result.report.message or f"the agent set {status}"
    return Conclusion(_REPORTED_OUTCOMES[status], message)
