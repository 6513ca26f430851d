"""Whether an issue has been resolved, whatever its status and folder say by now.

One that we resolve has a date and `flow: done`, which an undo takes back with the rest. One that
came to us as resolved may have neither. It is not edited for that, but listed in the logbook.
"""

from __future__ import annotations

from .issues import Issue
from .logbook import FOLDER
from .notes import write_text
from .this_run import Run

IMPORTED = FOLDER / "imported-as-resolved.txt"


def was_resolved(issue: Issue, imported: set[str]) -> bool:
    """`imported` is from `read_imported`."""
    return _is_marked(issue) or _name_of(issue) in imported


def read_imported() -> set[str]:
    """The names of those that came as resolved, and have not been reopened."""
    if not IMPORTED.exists():
        return set()
    return set(IMPORTED.read_text(encoding="utf-8-sig", errors="replace").splitlines())


def note_imported(newcomers: list[Issue]) -> None:
    """List those of them that are resolved, and lack our marks."""
    resolved = [issue for issue in newcomers if issue.is_filed and issue.has_closed_status]
    _write_imported(read_imported() | {_name_of(each) for each in resolved if not _is_marked(each)})


def forget(run: Run, issue: Issue) -> None:
    """Take from an issue that is open again all that says that it was resolved."""
    issue.put("resolved", "")
    if issue.get("flow") == "done":
        issue.put("flow", "")
    # Else it could come to have a text that a node has dealt with before, and be passed over.
    issue.put("reopened", run.date)
    _write_imported(read_imported() - {_name_of(issue)})


def _is_marked(issue: Issue) -> bool:
    return issue.get("flow") == "done" and bool(issue.get("resolved"))


def _name_of(issue: Issue) -> str:
    return issue.id or f"{issue.project.name}/{issue.path.stem}"


def _write_imported(names: set[str]) -> None:
    if names != read_imported():
        write_text(IMPORTED, "".join(f"{name}\n" for name in sorted(names)))
