"""What a run's end means for its job. Exit code 0 is not enough: the work must be there."""

import os
import re

from reconcile.changes import guards
from reconcile.config.answers import uses_answer
from reconcile.config.builtins import BUILTINS
from reconcile.config.types import SCRIPT, Node
from reconcile.model.jobs import Job
from reconcile.model.records import Outcome
from reconcile.model.text import one_line
from reconcile.run.executors.base import Report
from reconcile.run.process import Ending
from reconcile.run.prompt import verdict_of
from reconcile.run.spec import Conclusion, RunResult, Terms

LONGEST_ANSWER = 1_000_000  # characters, for a node that uses `{{answer}}`

LOST = Conclusion("interrupted", "it was cut short: its process is gone")
STATE_TOO_LARGE = Conclusion(
    "hopeless", "its RECONCILE_STATE is over the limit of 1 MB; have the script keep less there"
)

_FILES_UNDER_STRICT = "If `sandbox: strict` hides a file that it needs, add `sandbox_read`"
_LOGIN_UNDER_STRICT = (
    "If you are logged in, `sandbox: strict` may hide that, as it does a desktop's keyring: "
    "give the login through `env` or `sandbox_read`, or use `sandbox: vault`."
)

_VERDICTS: dict[str, Outcome] = {"pass": "ok", "revise": "revise", "fail": "rejected"}

# Each CLI has its own names for its tools, but these words are in them.
_REMEDIES_BY_TOOL = {
    r"mcp": "name its server in `mcp_servers`",
    r"web|fetch|url": "add `allow: [web]`",
    r"bash|shell|exec|command": "add `allow: [shell]`",
}


def unreadable(error: OSError) -> Conclusion:
    """For a run whose files cannot be read or stored."""
    return Conclusion("failed", f"its result cannot be read: {error}")


def of_process(terms: Terms, kind: str, ending: Ending, report: Report) -> Conclusion | None:
    """The conclusion if the process itself did not succeed."""
    match ending.how:
        case "lost":
            return LOST
        case "stopped":
            return Conclusion("interrupted", "it was cut short: the tick was stopped")
        case "unsaved":
            return Conclusion("interrupted", "it was cut short: the disk was full")
        case "unstarted":
            cause = os.strerror(ending.code)
            return Conclusion("trouble", f"its program cannot be started ({cause})")
        case "no_sandbox":
            cause = f"it cannot be started in its sandbox ({one_line(report.error, 300)})"
            remedy = "Name what it lacks in `sandbox_read`, or give the node `sandbox: off`"
            return Conclusion("trouble", f"{cause}. {remedy}")
        # A CLI that ran out of time while it retried a rate limit is in trouble, not the job.
        case "timeout" if not report.trouble:
            limit = f"{terms.timeout_minutes:g} minutes (timeout_minutes)"
            return Conclusion("failed", f"it timed out after {limit}")
        case "stalled" if not report.trouble:
            limit = f"{terms.stall_minutes:g} minutes (stall_minutes)"
            return Conclusion("failed", f"it stalled: no output for {limit}")
        # Only the end of very long output is kept. That will do for a report, but not for a note.
        case "cut" if terms.prints_output:
            return Conclusion("failed", "it printed more than the limit of 32 MB")

    if report.trouble:
        remedy = BUILTINS[kind].login if report.needs_login and kind in BUILTINS else ""
        if remedy and terms.is_strict:
            remedy += f" {_LOGIN_UNDER_STRICT}"
        return Conclusion("trouble", f"{report.trouble.rstrip('.')}. {remedy}".strip())
    if report.error and terms.is_strict and kind == SCRIPT:
        return Conclusion("failed", f"{report.error.rstrip('.')}. {_FILES_UNDER_STRICT}")
    if report.error:
        return Conclusion("hopeless" if report.is_hopeless else "failed", report.error)
    if ending.how == "gave_up":
        return Conclusion("failed", "it kept retrying in vain")
    return None


def of_review(report: Report) -> Conclusion:
    """For a review whose process succeeded. No readable verdict is no pass."""
    verdict = verdict_of(report.message.strip())
    if verdict is None:
        return Conclusion("failed", f"the review ended without a verdict: {report.message[-300:]}")
    return Conclusion(_VERDICTS[verdict], report.message)


def of_work(node: Node, job: Job, result: RunResult, *, work_stands: bool = False) -> Conclusion:
    """For work whose process succeeded: has it done what the node's `output_type` asks for?

    `work_stands` is as in `Started`.
    """
    report = result.report
    changes = result.changes
    if len(report.message) > LONGEST_ANSWER and uses_answer(node):
        limit = f"{LONGEST_ANSWER:,} characters"
        return Conclusion("failed", f"its answer is over the limit of {limit}; make it shorter")
    shortfall = guards.shortfall(node, job, changes)

    # With a `workdir` the work may all be in the worktree, where we do not see it.
    did_nothing = changes.is_empty and (shortfall or not node.workdir)
    if report.refused and did_nothing:
        return _of_refused_tools(report)
    if changes.misfit:
        return Conclusion("failed", f"its answer does not fit: {changes.misfit}")
    # A reply that repeats the input's body has found nothing to mend, and that is its work.
    is_same_body = result.printed_output and node.output_type == "update_file"
    is_up_to_date = work_stands and not changes.dropped
    if not shortfall or is_same_body or is_up_to_date:
        # If its message is the output note, that need not be said a second time.
        return Conclusion("ok", "" if result.printed_output else report.message)

    if not job.path and not job.inputs:
        # A scheduled run may rightly find that there is nothing to write today.
        if not changes.is_empty:
            return Conclusion("ok", report.message)
        return Conclusion("ignored", report.message or shortfall)

    message = f"it exited 0, but {shortfall}"
    if changes.dropped:
        message += f" ({changes.dropped[0]})"
    if report.message:
        message += f". It said: {report.message}"
    return Conclusion("failed", message)


def _of_refused_tools(report: Report) -> Conclusion:
    """A run changed nothing because a tool was refused. Another try would end the same."""
    tools = ", ".join(dict.fromkeys(report.refused))
    remedies = [
        remedy
        for words, remedy in _REMEDIES_BY_TOOL.items()
        if re.search(words, tools, re.IGNORECASE)
    ]
    remedy = " and ".join(remedies) or "keep its work inside the vault, or add `allow: [all]`"
    message = f"it changed nothing after {tools} was refused; to permit that, {remedy}"
    return Conclusion("hopeless", message)
