"""How a run has ended, by all that is known: its process, its agent's word, and the ledger."""

from reconcile.lifecycle import quiet
from reconcile.lifecycle.active_runs import ActiveRun
from reconcile.model.ledger import Ledger
from reconcile.model.records import Outcome
from reconcile.model.statuses import TaskStatus
from reconcile.model.text import as_text, lookup
from reconcile.plan.blame import is_fault_of_job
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
        is_trouble = result.failure.outcome == "trouble"
        if is_trouble and is_fault_of_job(ledger, run.started, result.report.limits):
            evidence = f"this keeps failing, while {run.started.executor} works for other jobs"
            return Conclusion("failed", f"{evidence}: {result.failure.message}")
        return result.failure
    if run.started.role == "review":
        return outcome.of_review(result.report)
    if reported := _reported_by_agent(result):
        return reported
    if quiet.has_found_nothing(run, state, result):
        return quiet.NOTHING_FOUND
    return outcome.of_work(run.node, run.started.job, result)


def _reported_by_agent(result: RunResult) -> Conclusion | None:
    """Of the properties in the agent's copy of its task note, only these two count."""
    note = read_note(result.status_path, result.status_data)
    status = TaskStatus.parse(status_of(note))
    if status not in _REPORTED_OUTCOMES:
        return None
    message = as_text(lookup(note.properties, "message") or lookup(note.properties, "error"))
    message = message or result.report.message or f"the agent set {status}"
    return Conclusion(_REPORTED_OUTCOMES[status], message)
