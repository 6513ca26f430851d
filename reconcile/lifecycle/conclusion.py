"""How a run has ended, by all that is known: its process, its agent's word, and the ledger."""

from reconcile.lifecycle import quiet
from reconcile.lifecycle.active_runs import ActiveRun
from reconcile.model.ledger import Ledger
from reconcile.model.records import Finished, Outcome, Scope, Started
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


def conclude(
    ledger: Ledger, run: ActiveRun, state: JobState, result: RunResult, now: float
) -> Conclusion:
    """The outcome to record, and the words for it."""
    if state.step == "cancel":
        return Conclusion("ignored", "it was cancelled")
    if result.failure:
        return _of_refused_job(ledger, run.started, result, now) or result.failure
    if run.started.role == "review":
        return outcome.of_review(result.report)
    if reported := _reported_by_agent(result):
        return reported
    if quiet.has_found_nothing(run, state, result):
        return quiet.NOTHING_FOUND
    return outcome.of_work(run.node, run.started.job, result)


def scope_of(result: RunResult) -> Scope:
    """Whom the run's trouble concerns, if it has met any."""
    is_trouble = result.failure is not None and result.failure.outcome == "trouble"
    if is_trouble and not result.report.trouble:
        return "executor"  # its program never started
    return result.report.scope


def _of_refused_job(
    ledger: Ledger, started: Started, result: RunResult, now: float
) -> Conclusion | None:
    """The conclusion if the run has met trouble that proves to be its job's."""
    report = result.report
    if not report.trouble or result.failure is None or result.failure.outcome != "trouble":
        return None
    trouble = Finished(
        now, *started.key, started.run, "trouble", limits=report.limits, scope=report.scope
    )
    if not is_fault_of_job(ledger, trouble):
        return None
    evidence = f"this keeps failing, while {started.executor} works for other jobs"
    return Conclusion("hopeless", f"{evidence}: {report.as_refusal or report.trouble}")


def _reported_by_agent(result: RunResult) -> Conclusion | None:
    """Of the properties in the agent's copy of its task note, only these two count."""
    note = read_note(result.status_path, result.status_data)
    status = TaskStatus.parse(status_of(note))
    if status not in _REPORTED_OUTCOMES:
        return None
    message = as_text(lookup(note.properties, "message") or lookup(note.properties, "error"))
    message = message or result.report.message or f"the agent set {status}"
    return Conclusion(_REPORTED_OUTCOMES[status], message)
