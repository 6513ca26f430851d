"""Whether an issue has been resolved, whatever its status and folder say by now.

One that we resolve gets two marks, a date and `flow: done`, which an undo takes back with the rest.
A person who reopens it may well change one of them. And an issue that came to us as resolved may
have neither, and is not edited for that. So the resolved ones are also listed in the logbook.
"""

from __future__ import annotations

from datetime import date, timedelta

from .issues import Issue
from .logbook import FOLDER
from .notes import write_text
from .this_run import Run

LIST = FOLDER / "resolved-issues.txt"

_BY_US = " (marked)"  # ends the line of an issue that had both marks
_RECENT = timedelta(days=7)  # as in the `when` of TIDY
_LAST_STAGES = ("done", "finalize", "finalization")


def was_resolved(issue: Issue, listed: set[str]) -> bool:
    """`listed` is from `read_list`."""
    marks = _marks_of(issue)
    if all(marks) or _name_of(issue) in listed:
        return True
    # The list outlasts an undo, which has taken both marks.
    return any(marks) and _name_of(issue) + _BY_US in listed


def read_list() -> set[str]:
    """The lines of the list."""
    if not LIST.exists():
        return set()
    return set(LIST.read_text(encoding="utf-8-sig", errors="replace").splitlines())


def update_list(run: Run, issues: list[Issue], newcomers: set[Issue]) -> None:
    """List the issues whose resolving is complete, and drop those that are open or gone."""
    earlier = read_list()
    lines = set()
    for issue in issues:
        name = _name_of(issue)
        is_closed = issue.is_filed and issue.has_closed_status
        if is_closed and all(_marks_of(issue)):
            lines.add(name + _BY_US)
        elif is_closed and _came_as_resolved(run, issue, is_new=issue in newcomers):
            lines.add(name)
        elif not issue.is_open:
            lines |= earlier & {name, name + _BY_US}
    _write_list(lines)


def forget(run: Run, issue: Issue) -> None:
    """Take from an issue that is open again all that says that it was resolved."""
    issue.put("resolved", "")
    if issue.get("flow") in _LAST_STAGES:
        issue.put("flow", "")
    # Else it could come to have a text that a node has dealt with before, and be passed over.
    issue.put("reopened", run.date)
    _write_list(read_list() - {_name_of(issue), _name_of(issue) + _BY_US})


def _came_as_resolved(run: Run, issue: Issue, *, is_new: bool) -> bool:
    """Else a person has just closed it, and TIDY is to complete that."""
    recently = (date.fromisoformat(run.date) - _RECENT).isoformat()
    if resolved := issue.get("resolved"):
        return is_new or resolved < recently
    return is_new and issue.get("created") < recently


def _marks_of(issue: Issue) -> tuple[bool, bool]:
    return issue.get("flow") == "done", bool(issue.get("resolved"))


def _name_of(issue: Issue) -> str:
    return issue.id or f"{issue.project.name}/{issue.path.stem}"


def _write_list(lines: set[str]) -> None:
    if lines != read_list():
        write_text(LIST, "".join(f"{line}\n" for line in sorted(lines)))
