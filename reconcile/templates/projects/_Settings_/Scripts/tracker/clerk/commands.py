"""The commands about one issue: WORK, RESOLVE, COMMIT, PR and SECTION."""

from __future__ import annotations

import re
from pathlib import Path

from . import family, resolutions
from .issues import (
    PROJECTS,
    RESOLVED_FOLDER,
    Issue,
    Issues,
    add_first_task,
    comparable,
)
from .logbook import Result, change_to
from .sections import with_section
from .this_run import Refusal, Run, shown

A_PERSON = "human"  # as `agent`, unless the command names another
SHORT_SHA = 7
ONE_LINE = r"[^\x00-\x08\x0a-\x1f]+"
# A sign that would make a link, HTML, a comment or a Dataview query of a property's text.
ACTIVE_SIGN = re.compile(r"\[(?=\[)|\](?=\()|<(?=[a-zA-Z/!?\\%])|%(?=%)|&(?=#?\w+;)")
QUERY = re.compile(r"`(?=\s*\$?=)")


def work(run: Run) -> Result:
    """Start an issue by hand. The claim keeps the stages away from it."""
    run.accept_only("issue", "agent", "session", "force")
    issue = _chosen_issue(run)
    if issue.has_closed_status:
        raise Refusal(f"{issue.id} is {issue.status}. To reopen it, set its status to open.")
    agent = run.variable("agent", pattern=ONE_LINE, expected="a name", default=A_PERSON)
    session = run.variable("session", pattern=f"({ONE_LINE})?", expected="one line")
    is_forced = run.is_on("force")

    holder = issue.get("agent")
    held_session = issue.get("agent_session")
    is_same_agent = comparable(holder) == comparable(agent)
    if is_same_agent:
        session = session or held_session
    is_anothers = (holder and not is_same_agent) or held_session not in ("", session)
    if is_anothers and not is_forced:
        claim = " in session ".join(shown(part) for part in (holder, held_session) if part)
        raise Refusal(f"{issue.id} is claimed by {claim}. Add force=true to take it over.")

    before = issue.text
    if resolutions.was_resolved(issue, resolutions.read_list()):
        resolutions.forget(run, issue)  # it was reopened by hand, and no tick has seen that yet
    issue.put("status", "in-progress")
    issue.put("agent", agent)
    issue.put("agent_session", session)
    issue.put("blocked_reason", "")
    tasks = add_first_task(issue)
    change = change_to(issue)
    change.paths += tasks
    has_changed = issue.text != before or bool(tasks)
    return Result(f"{issue.id} is in progress, claimed by {agent}.", [change], has_changed)


def resolve(run: Run) -> Result:
    """Close an issue. The node's finishing edits then move it, and trash its tasks."""
    run.accept_only("issue", "status", "wontfix", "force")
    issue = _chosen_issue(run)
    issue.require_no_subfolder(remedy="Move it to ISSUES itself first.")
    usual = issue.status if issue.has_closed_status else "resolved"
    is_wontfix = run.is_on("wontfix")
    status = run.variable(
        "status",
        pattern="wontfix" if is_wontfix else "resolved|wontfix",
        expected="wontfix" if is_wontfix else "resolved or wontfix",
        default="wontfix" if is_wontfix else usual,
    )
    is_forced = run.is_on("force")
    waited_for = ", ".join(child.id for child in family.open_children(issue, Issues()))
    if waited_for and not is_forced:
        raise Refusal(f"{issue.id} has open children: {waited_for}. Close them, or add force=true.")

    issue.put("status", status)
    issue.put("resolved", run.date)
    change = change_to(issue, note=status)
    change.paths = [issue.project / RESOLVED_FOLDER / issue.path.name]
    return Result(f"{issue.id} is {status}.", [change])


def add_commit(run: Run) -> Result:
    """List a commit, unless it is listed."""
    run.accept_only("issue", "sha", "subject")
    issue = _chosen_issue(run)
    sha = run.variable("sha", pattern=r"[0-9a-fA-F]{7,64}", expected="7 or more hex digits")
    subject = run.variable("subject", pattern=ONE_LINE, expected="the commit's first line")
    short = sha[:SHORT_SHA].lower()

    if any(item.lower().startswith(short) for item in issue.items("commits")):
        return Result(f"{issue.id} lists {short} already.", [change_to(issue)], has_changed=False)
    # The stages list commits in the same way, and so know this one again.
    inert = QUERY.sub("'", ACTIVE_SIGN.sub(r"\g<0> ", subject))
    issue.add_item("commits", f"{short} {inert}")
    return Result(f"{issue.id} lists {short}.", [change_to(issue, note=short)])


def set_pull_request(run: Run) -> Result:
    """Note the address of the issue's pull request."""
    run.accept_only("issue", "url")
    issue = _chosen_issue(run)
    url = run.variable("url", pattern=r"https?://[^\x00-\x20<>`\[\]]+", expected="a web address")
    has_changed = issue.get("pr") != url
    issue.put("pr", url)
    return Result(f"{issue.id} has the pull request {url}", [change_to(issue)], has_changed)


def set_section(run: Run) -> Result:
    """Replace the text of a section, or add to it."""
    run.accept_only("issue", "name", "content", "append")
    issue = _chosen_issue(run)
    name = run.variable("name", pattern=f"(?!#){ONE_LINE}", expected="a heading, as in name=Plan")
    append = run.is_on("append")
    if "content" in run.given and run.question:
        raise Refusal("Give the text as content or as --question, not as both.")
    if "content" not in run.given and not run.question:
        raise Refusal("The variable content must be the text. An empty one clears the section.")

    before = issue.text
    before_size = issue.path.stat().st_size
    content = run.given.get("content", run.question)
    issue.put_body(with_section(issue.body, name, content, append=append, newline=issue.newline))
    after_size = issue.path.stat().st_size
    change = change_to(issue, section=name, before_size=before_size, after_size=after_size)
    return Result(f"Wrote {name} in {issue.id}.", [change], issue.text != before)


def _chosen_issue(run: Run) -> Issue:
    """The run's input, which reconcile finds by the variable `issue`, or `--input` names."""
    reference = run.given.get("issue", "").strip()
    if not reference and not run.input:
        raise Refusal("The variable issue must be an id, as in issue=SHOP-1.")
    issues = Issues()
    if not run.input:
        issue = issues.require(reference)
        raise Refusal(f"{issue.path} is not within the input_path of {run.node}, or is ignored.")

    issue = Issue(Path(run.input))
    if comparable(run.input) not in {comparable(str(each.path)) for each in issues.all}:
        raise Refusal(f"{issue.path} is no issue. Those are in {PROJECTS}/NAME/ISSUES.")
    if reference and issue.id not in [each.id for each in issues.named(reference)]:
        raise Refusal(f"{issue.path} is not the issue {shown(reference)}.")
    if issue.is_filed:
        raise Refusal(f"{issue.id} is resolved already. To reopen it, move it back to ISSUES.")
    return issue
