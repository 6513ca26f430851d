"""Keeps `parent` and `children` in step.

Where only one side names the other, a person has either just added the link there or just removed
it from the other side. The parent that the child had at the last look tells which.
"""

from __future__ import annotations

from collections import defaultdict

from .issues import Issue, Issues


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

    parents = dict(former_parents)
    for child in members:
        written = child.references("parent")
        named = member(written[0]) if len(written) == 1 else None
        if written and named in (None, child):
            continue  # a slip, or a note that is not downloaded: nothing is removed for that

        listers = [issue for issue in listed_by[child] if issue is not child]
        former = by_id.get(parents.pop(child.id, ""))
        parent = _meant_parent(named=named, former=former, listers=listers)
        if parent is not named:
            child.put("parent", parent.id if parent else "")
        for other in listers:
            if other is not parent:
                kept = [each for each in other.references("children") if member(each) is not child]
                other.put("children", kept)
        if parent:
            parents[child.id] = parent.id
            if parent not in listers:
                parent.add_item("children", child.id)
    return parents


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
