"""Closes the `github_issue` of a resolved issue, for a vault or project that has asked for that."""

from __future__ import annotations

import os
import re
import subprocess

from . import logbook
from .issues import Issue, input_of
from .this_run import Refusal, Run, shown

ADDRESS = re.compile(r"https://[\w.-]+/[\w.-]+/[\w.-]+/issues/\d+", re.ASCII)
NUMBER = re.compile(r"#?(?P<number>[0-9]+)")
COMMAND = "op-close-gh-issue"
PATIENCE = 60  # seconds
CLOSINGS_KEPT = 1000  # in the node's state


def close_issue(run: Run) -> None:
    """A failure fails this run alone. The issue was resolved by an earlier one."""
    issue = input_of(run)
    if not run.is_on("close_github_issue") or not issue.is_filed:
        return
    # A note can come to match twice for one closing, as when a stage ends after it.
    closing = " ".join(issue.get(key) for key in ("id", "github_issue", "status", "resolved"))
    told = run.state_file.read_text().splitlines() if run.state_file.exists() else []
    if ascii(closing) in told:
        return
    try:
        _call_gh(run, issue)
    except Refusal as refusal:
        logbook.audit(run, COMMAND, logbook.change_to(issue, note="github_close_failed"))
        raise Refusal(f"{issue.id} is {issue.status}, but not on GitHub: {refusal}") from None
    logbook.audit(run, COMMAND, logbook.change_to(issue, note=issue.get("github_issue")))
    run.state_file.write_text("\n".join([*told, ascii(closing)][-CLOSINGS_KEPT:]))
    print(f"Closed {issue.get('github_issue')}")


def _call_gh(run: Run, issue: Issue) -> None:
    written = issue.get("github_issue")
    if address := ADDRESS.fullmatch(written.rstrip("/")):
        target = address[0]
        folder = None
    elif (number := NUMBER.fullmatch(written)) and run.vars.get("repo_path"):
        target = number["number"]
        folder = os.path.expanduser(run.vars["repo_path"])  # gh takes the repository from there
    else:
        raise Refusal(f"its github_issue, {shown(written)}, is not the address of an issue.")

    reason = "not planned" if issue.status == "wontfix" else "completed"
    try:
        done = subprocess.run(
            ["gh", "issue", "close", target, "--reason", reason],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PATIENCE,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal(f"gh cannot be run ({error}).") from None
    if done.returncode != 0:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise Refusal(f"gh exited {done.returncode}: {said}")
