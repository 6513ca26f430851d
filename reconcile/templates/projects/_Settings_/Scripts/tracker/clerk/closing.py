"""Issues that a person closes or reopens by hand."""

from __future__ import annotations

from pathlib import Path

from .issues import CLOSED_STATUSES, Issue, input_of, is_among_resolved
from .this_run import Run


def close(run: Run) -> None:
    """Complete what the person has begun, by a closed status or by a move."""
    issue = input_of(run)
    if issue.status not in CLOSED_STATUSES:
        issue.put("status", "resolved")
    if not issue.get("resolved"):
        issue.put("resolved", run.date)


def reopen(run: Run) -> None:
    """Open an issue that was dragged back, and so still says that it is closed.

    One that a person has closed, with the date, looks the same. Only where it was tells them apart.
    """
    issue = input_of(run)
    if is_among_resolved(Path(run.moved_from)):
        issue.put("status", "open")
        forget_resolution(issue)


def forget_resolution(issue: Issue) -> None:
    """Take from an open issue what says that it was resolved."""
    issue.put("resolved", "")
    if issue.get("flow") == "done":
        issue.put("flow", "")
