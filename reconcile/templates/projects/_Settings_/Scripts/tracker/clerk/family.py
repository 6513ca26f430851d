"""Keeps `parent` and `children` in step.

Where only one side names the other, a person has either just added the link there or just removed
it from the other side. The parent that the child had at the last look tells which.
"""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from . import logbook
from .issues import ID_IN_NAME, Issue, Issues, comparable, name_in
from .this_run import Run


def open_children(parent: Issue, issues: Issues) -> list[Issue]:
    """By either side, since the other may be yet to follow."""
    listed = {issues.only(reference) for reference in parent.references("children")}
    children = []
    for issue in issues.all:
        named = [issues.only(reference) for reference in issue.references("parent")]
        names_parent = any(each and each.id == parent.id for each in named)
        if (issue in listed or names_parent) and issue.is_open and issue.id != parent.id:
            children.append(issue)
    return children


def keep_in_step(issues: Issues, former_parents: dict[str, str]) -> dict[str, str]:
    """Edit the sides that lag behind. Takes and returns each child's parent, by their ids."""
    members = [
        issue for issue in issues.all if issue.has_properties and issues.only(issue.id) is issue
    ]
    by_id = {issue.id: issue for issue in members}

    def member(reference: str) -> Issue | None:
        issue = issues.only(reference)
        return by_id.get(issue.id) if issue else None

    listed_by = defaultdict(list)
    for issue in members:
        for reference in issue.references("children"):
            listed_by[member(reference)].append(issue)

    # A child that has gone is forgotten. Should it come back, its `parent` counts as new.
    parents = {child: parent for child, parent in former_parents.items() if issues.named(child)}
    for child in members:
        written = child.references("parent")
        named = member(written[0]) if len(written) == 1 else None
        if written and named in (None, child):
            continue  # a slip, or a note that is not downloaded: nothing is removed for that

        listers = [issue for issue in listed_by[child] if issue is not child]
        former = by_id.get(parents.pop(child.id, ""))
        parent = _meant_parent(named=named, former=former, listers=listers)
        if parent is not named:
            child.drop_references("parent", written)
            child.put("parent", parent.id if parent else "")
        for other in listers:
            if other is not parent:
                listed = other.references("children")
                of_child = [each for each in listed if member(each) is child]
                other.drop_references("children", of_child)
        if parent:
            parents[child.id] = parent.id
            if parent not in listers:
                parent.add_item("children", child.id)
    return parents


def forget_deleted(run: Run) -> None:
    """Take the run's input out of `children`. Only its path is left to tell which issue it was."""
    name = Path(run.input).stem
    id_in_name = ID_IN_NAME.match(name)
    names = [comparable(name), comparable(id_in_name[0] if id_in_name else name)]
    issues = Issues()
    for issue in issues.all:
        listed = issue.references("children")
        gone = [each for each in listed if name_in(each) in names and not issues.named(each)]
        if gone:
            issue.drop_references("children", gone)
            change = logbook.change_to(issue, note=f"its child {name} was deleted")
            logbook.audit(run, "reconcile-upkeep", change)


def _meant_parent(
    *, named: Issue | None, former: Issue | None, listers: list[Issue]
) -> Issue | None:
    """The side that has changed counts. If both have, the child's does."""
    if named and named is not former:
        return named
    newcomers = [issue for issue in listers if issue is not former]
    if newcomers:
        return newcomers[0]
    return named if named in listers else None
