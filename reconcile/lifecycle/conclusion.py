"""How a run has ended, by all that is known: its process, its agent's word, and the ledger."""

from reconcile.lifecycle import quiet
from reconcile.lifecycle.active_runs import ActiveRun
from reconcile.model.ledger import Ledger
from reconcile.model.records import Finished, Outcome, Scope, Started
from reconcile.model.snapshot import Snapshot
from reconcile.model.statuses import TaskStatus
from reconcile.model.text import as_text, lookup
from reconcile.plan.blame import Case, case_of_suspect
from reconcile.plan.gates.base import candidate_for
from reconcile.plan.gates.executors import has_fallback_left
from reconcile.plan.job_state import JobState
from reconcile.run import outcome
from reconcile.run.executors.base import Report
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
    snapshot: Snapshot,
    ledger: Ledger,
    run: ActiveRun,
    state: JobState,
    result: RunResult,
    now: float,
) -> Conclusion:
    """The outcome to record, and the words for it."""
    if state.step == "cancel":
        return Conclusion("ignored", "it was cancelled")
    if result.failure:
        case = _case_of_suspect(ledger, run.started, result, now)
        return _of_suspect(snapshot, run, state, result.report, case) if case else result.failure
    if run.started.role == "review":
        return outcome.of_review(result.report)
    if reported := _reported_by_agent(result):
        return reported
    if quiet.has_found_nothing(run, state, result):
        return quiet.NOTHING_FOUND
    return outcome.of_work(run.node, run.started.job, result, work_stands=run.started.work_stands)


def telling_of(planted: tuple[str, ...], conclusion: Conclusion) -> Conclusion:
    """A run that has added a setting of its CLI is held, however it has ended."""
    if not planted or conclusion.outcome == "ok":
        return conclusion  # a guard stops its changes
    message = f"{'; '.join(planted)}. How the run ended: {conclusion.message}"
    is_review = conclusion.outcome in ("revise", "rejected")
    return Conclusion("rejected" if is_review else "question", message)


def scope_of(result: RunResult) -> Scope:
    """Whom the run's trouble concerns, if it has met any."""
    is_trouble = result.failure is not None and result.failure.outcome == "trouble"
    if is_trouble and not result.report.trouble:
        return "executor"  # its program never started
    return result.report.scope


def _case_of_suspect(
    ledger: Ledger, started: Started, result: RunResult, now: float
) -> Case | None:
    """None unless the run has met trouble that seems to be its job's."""
    report = result.report
    if not report.trouble or result.failure is None or result.failure.outcome != "trouble":
        return None
    trouble = Finished(
        now, *started.key, started.run, "trouble", limits=report.limits, scope=report.scope
    )
    return case_of_suspect(ledger, trouble)


def _of_suspect(
    snapshot: Snapshot, run: ActiveRun, state: JobState, report: Report, case: Case
) -> Conclusion:
    started = run.started
    cause = report.as_refusal or report.trouble
    candidate = candidate_for(snapshot, run.node, started.job, state)
    is_own_executor = started.executor == run.node.executor
    if not case.is_proven or (is_own_executor and has_fallback_left(snapshot, candidate)):
        return Conclusion("trouble", cause)
    evidence = f"this keeps failing, while {started.executor} works for other jobs"
    return Conclusion("hopeless", f"{evidence}: {cause}")


def _reported_by_agent(result: RunResult) -> Conclusion | None:
    """Of the properties in the agent's copy of its task note, only these two count."""
    note = read_note(result.status_path, result.status_data)
    status = TaskStatus.parse(status_of(note))
    if status not in _REPORTED_OUTCOMES:
        return None
    message = as_text(lookup(note.properties, "message") or lookup(note.properties, "error"))
    message = message or result.report.message or f"the agent set {status}"
    return Conclusion(_REPORTED_OUTCOMES[status], message)
