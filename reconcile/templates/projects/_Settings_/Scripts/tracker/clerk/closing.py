"""Issues that a person closes or reopens by hand, through the status or the folder or both.

Whichever of the two says something new counts. To tell which that is, we must know whether the
issue was resolved before: see `resolutions.py`.
"""

from __future__ import annotations

from . import logbook, resolutions
from .issues import OPEN_FOLDER, RESOLVED_FOLDER, Issue, input_of
from .this_run import Refusal, Run

CLOSE = "close"
REOPEN = "reopen"

# By folder, whether the status is a closed one, and whether it was resolved before.
# In the other three cases there is nothing to complete.
ACTIONS = {
    (OPEN_FOLDER, True, False): CLOSE,  # its status was set
    (RESOLVED_FOLDER, False, False): CLOSE,  # it was dragged
    (RESOLVED_FOLDER, True, False): CLOSE,  # both
    (RESOLVED_FOLDER, False, True): REOPEN,  # its status was set back
    (OPEN_FOLDER, True, True): REOPEN,  # it was dragged back
}


def close(run: Run) -> None:
    """Complete a closing. The node's finishing edits are made only if this does something."""
    issue = input_of(run)
    if _action_for(issue) != CLOSE:
        return
    if not issue.is_filed:
        issue.require_no_subfolder(remedy=f"Drag it to {RESOLVED_FOLDER} yourself.")
    if not issue.has_closed_status:
        issue.put("status", "resolved")
    if not issue.get("resolved"):
        issue.put("resolved", run.date)
    change = logbook.change_to(issue, note=issue.status)
    if not issue.is_filed:
        change.paths = [issue.project / RESOLVED_FOLDER / issue.path.name]
    logbook.audit(run, "op-resolve", change)


def reopen(run: Run) -> None:
    """The same for a reopening."""
    issue = input_of(run)
    action = _action_for(issue)
    if action == CLOSE and not issue.is_filed and issue.get("flow") == "done":
        issue.put("flow", "")  # as the plugin may leave it. The node CLOSE would pass it over.
    if action != REOPEN:
        return
    if issue.is_filed:
        issue.require_no_subfolder(remedy=f"Drag it to {OPEN_FOLDER} yourself.")
    if issue.has_closed_status:
        issue.put("status", "open")
    resolutions.forget(run, issue)
    change = logbook.change_to(issue)
    if issue.is_filed:
        change.paths = [issue.project / OPEN_FOLDER / issue.path.name]
    logbook.audit(run, "reconcile-reopen", change)


def _action_for(issue: Issue) -> str | None:
    if not issue.has_properties:
        raise Refusal(issue.why_unreadable)
    folder = RESOLVED_FOLDER if issue.is_filed else OPEN_FOLDER
    was_resolved = resolutions.was_resolved(issue, resolutions.read_list())
    return ACTIONS.get((folder, issue.has_closed_status, was_resolved))
