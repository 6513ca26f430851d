"""What a process's end means for its job."""

import os
import re

from reconcile.config.builtins import BUILTINS
from reconcile.config.types import Node
from reconcile.model.records import Outcome
from reconcile.run.executors.base import Report
from reconcile.run.process import Ending
from reconcile.run.prompt import verdict_of

Result = tuple[Outcome, str]

_STATUSES: dict[str, Outcome] = {"FAILED": "failed", "NEEDS_INPUT": "question", "IGNORE": "ignored"}
_VERDICTS: dict[str, Outcome] = {"pass": "ok", "revise": "revise", "fail": "rejected"}
_SETTINGS = {
    r"mcp": "name its server in `mcp_servers`",
    r"web|fetch|url": "add `allow: [web]`",
    r"bash|shell|exec|command": "add `allow: [shell]`",
}


def of_process(
    node: Node, kind: str, ending: Ending, report: Report, prints: bool
) -> Result | None:
    """The outcome if the process itself did not succeed."""
    match ending.how:
        case "lost" | "stopped" | "unsaved":
            causes = {"stopped": "the tick was stopped", "unsaved": "the disk was full"}
            return (
                "interrupted",
                f"it was cut short: {causes.get(ending.how, 'its process is gone')}",
            )
        case "unstarted":
            return "trouble", f"its program cannot be started ({os.strerror(ending.code)})"
        case "timeout" if not report.trouble:
            return (
                "failed",
                f"it timed out after {node.timeout_minutes:g} minutes (timeout_minutes)",
            )
        case "stalled" if not report.trouble:
            return (
                "failed",
                f"it stalled: no output for {node.stall_minutes:g} minutes (stall_minutes)",
            )
        case "cut" if prints:
            return "failed", "it printed more than the limit of 32 MB"
    if report.trouble:
        login = BUILTINS[kind].login if report.needs_login and kind in BUILTINS else ""
        return "trouble", f"{report.trouble.rstrip('.')}. {login}".strip()
    if report.error or ending.how == "gave_up":
        return "failed", report.error or "it kept retrying in vain"
    return None


def of_status(status: str, message: str, report: Report) -> Result | None:
    """The outcome if the agent set one in its task note."""
    if status not in _STATUSES:
        return None
    return _STATUSES[status], message or report.message or f"the agent set {status}"


def of_refusal(report: Report) -> Result:
    """A run that changed nothing because a tool was refused. Another try would end the same."""
    tools = ", ".join(dict.fromkeys(report.refused))
    remedies = [text for words, text in _SETTINGS.items() if re.search(words, tools, re.I)]
    remedy = " and ".join(remedies) or "keep its work inside the vault, or add `allow: [all]`"
    return "hopeless", f"it changed nothing after {tools} was refused; to permit that, {remedy}"


def of_review(report: Report) -> Result:
    """No readable verdict is no pass."""
    verdict = verdict_of(report.message.strip())
    if verdict is None:
        return "failed", f"the review ended without a verdict: {report.message[-300:]}"
    return _VERDICTS[verdict], report.message
