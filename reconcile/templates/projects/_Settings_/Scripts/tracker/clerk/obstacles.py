"""Why the stages will wait for an issue's `depends_on` and `children` until a person acts."""

from __future__ import annotations

from .issues import Issue, Issues


def obstacle_for(issue: Issue, issues: Issues) -> str:
    """In words; empty if there is none, or the issue is not the stages' to work on."""
    if not issue.is_handed_over:
        return ""
    for reference in _references(issue):
        if not issues.named(reference):
            return f"it waits for {reference}, which is no issue"
    if _waits_for_itself(issue, issues):
        return "it waits for itself, through a ring of dependencies or parents"
    return ""


def _waits_for_itself(issue: Issue, issues: Issues) -> bool:
    reached: set[Issue] = set()
    to_follow = [issue]
    while to_follow:
        awaited = _awaited_by(to_follow.pop(), issues) - reached
        reached |= awaited
        to_follow += awaited
    return issue in reached


def _awaited_by(issue: Issue, issues: Issues) -> set[Issue]:
    named = [other for reference in _references(issue) for other in issues.named(reference)]
    return {other for other in named if other.is_open}


def _references(issue: Issue) -> list[str]:
    return issue.references("depends_on") + issue.references("children")
