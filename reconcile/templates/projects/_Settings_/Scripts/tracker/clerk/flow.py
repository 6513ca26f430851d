"""Which stage an issue is owed."""

from __future__ import annotations

from . import logbook
from .issues import Issue, add_first_task, input_of
from .this_run import Refusal, Run

STAGES = ("evaluate", "plan", "implement", "review", "finalize")
STAGE_SPELLINGS = {
    "": "evaluate",
    "done": "evaluate",  # a resolved issue that was opened again
    "planning": "plan",
    "implementation": "implement",
    "finalization": "finalize",
}
STAGE_AFTER_EVALUATION = {"simple": "implement", "complex": "plan"}


def take(run: Run) -> None:
    """Give an issue its first stage and its first task."""
    issue = input_of(run)
    tasks = add_first_task(issue)
    flow = issue.get("flow").lower()
    stage = STAGE_SPELLINGS.get(flow, flow)
    if stage not in STAGES:
        raise Refusal(f'Its flow is "{flow}". Clear it, or write one of: {", ".join(STAGES)}.')
    issue.put("flow", stage)
    change = logbook.change_to(issue)
    change.paths += tasks
    logbook.audit(run, "op-work", change)


def choose_next(run: Run) -> None:
    """Set `flow` from what evaluate or review found. No clear finding is a failure."""
    issue = input_of(run)
    if issue.get("flow_done") == "evaluate":
        follow_evaluation(issue)
    else:
        follow_review(run, issue)


def follow_evaluation(issue: Issue) -> None:
    """A complex issue is planned first, and a simple one is not."""
    complexity = issue.get("complexity").lower()
    if complexity not in STAGE_AFTER_EVALUATION:
        raise Refusal("Evaluate did not set complexity to simple or complex.")
    issue.put("flow", STAGE_AFTER_EVALUATION[complexity])


def follow_review(run: Run, issue: Issue) -> None:
    """Work that passed is finalized. Other work goes back, but only so many times."""
    verdict = issue.get("verdict").lower()
    if verdict == "pass":
        issue.put("flow", "finalize")
        return
    if verdict != "revise":
        raise Refusal("Review did not set verdict to pass or revise.")

    limit = int(run.variable("max_revisions", pattern=r"\d+", expected="a number", default="2"))
    recorded = issue.get("revisions")
    revisions = int(recorded) if recorded.isdecimal() else 0
    if revisions >= limit:
        raise Refusal(f"Review still finds faults, and max_revisions ({limit}) is used up.")
    issue.put("revisions", str(revisions + 1))
    issue.put("flow", "implement")
