"""PROJECT and ISSUE."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .issues import NO_DEVICE, OPEN_FOLDER, PROJECTS, RESOLVED_FOLDER, Issue, Issues
from .logbook import Change, Result, change_to
from .notes import Note, create_note
from .this_run import Refusal, Run

ISSUE_FOLDERS = (OPEN_FOLDER, RESOLVED_FOLDER)
SECTIONS = ("Initial Evaluation", "Plan", "Tasks", "Notes", "Summary")

LONGEST_NAME = 80  # in characters
LONGEST_NAME_IN_BYTES = 240  # a file system takes 255, and a character can need four
# These break a link, or a file name on Windows or Android.
NOT_IN_NAMES = re.compile(r'[\x00-\x1f\x7f#^\[\]|\\/:?"<>*]|%%|\.{2,}')

WORKFLOW = """\
## This project's policy

- Follow the conventions that the repository already has.
- A change in behaviour comes with a test.
"""
BOARD = """\
filters:
  and:
    - file.inFolder("Projects/{slug}")
    - 'type == "issue"'
views:
  - type: cards
    name: Board
    groupBy:
      property: note.status
      direction: ASC
    order: [file.name, note.flow, note.priority, note.orchestrator_autonomy]
  - type: table
    name: Blocked
    filters:
      and:
        - 'status == "blocked"'
    order: [file.name, note.flow, note.blocked_reason]
  - type: table
    name: Resolved
    filters:
      and:
        - file.inFolder("Projects/{slug}/RESOLVED ISSUES")
    order: [file.name, note.status, note.resolved, note.commits]
"""


def new_project(run: Run) -> Result:
    """Make a project's folders, its status note, its policy and its board."""
    run.accept_only("project", "prefix", "repo_path")
    slug = run.variable(
        "project",
        pattern=NO_DEVICE + r"\w[\w-]{0,59}",
        expected="one word that Windows takes as a name, as in project=shop",
    )
    first_letters = re.sub(r"[^A-Z]", "", slug.upper())[:4]
    prefix = run.variable(
        "prefix",
        pattern=r"[A-Za-z][A-Za-z0-9]{0,9}",
        expected="a few letters",
        default=first_letters,
    ).upper()
    repository = run.variable(
        "repo_path", pattern=r"[~/].*", expected="a full path, as in repo_path=~/code/shop"
    )

    folder = PROJECTS / slug
    if slug.startswith("_"):
        raise Refusal("A project's name cannot start with _, which marks the tracker's folders.")
    if not os.path.exists(os.path.expanduser(f"{repository}/.git")):
        raise Refusal(f"{repository} is not the top folder of a git repository.")
    if (folder / "STATUS.md").exists():
        raise Refusal(f"{folder} is a project already.")
    for other in PROJECTS.glob("*/STATUS.md"):
        if Note(other).get("prefix").upper() == prefix:
            raise Refusal(f"{other.parent} has the prefix {prefix}. Give another with prefix=...")

    for name in (*ISSUE_FOLDERS, "TASKS", "DOCS"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    board = folder / f"{slug}.base"
    if not board.exists():
        board.write_text(BOARD.format(slug=slug), encoding="utf-8")
    create_note(
        folder / "WORKFLOW.md", {"type": "workflow", "schema": 1, "project": slug}, WORKFLOW
    )
    create_note(
        folder / "STATUS.md",
        {"project": slug, "prefix": prefix, "type": "project-status", "repo_path": repository},
        f"![[{board.as_posix()}]]\n",
    )
    return Result(f"Made {folder}.", [Change(project=slug, paths=[folder / "STATUS.md"])])


def new_issue(run: Run) -> Result:
    """Make an issue with the project's next id. The question becomes its scope."""
    run.accept_only("project", "title", "priority", "autonomy", "depends_on", "parent")
    slug = chosen_project(run)
    title = run.variable("title", pattern=r".+", expected='one line, as in title="Add a cart"')
    folder = PROJECTS / slug
    prefix = Note(folder / "STATUS.md").get("prefix")
    if not prefix:
        raise Refusal(f"{folder}/STATUS.md has no prefix.")
    depends_on = run.variable(
        "depends_on", pattern=r"[\w, -]*", expected="ids with commas between them"
    )
    priority = run.variable(
        "priority", pattern="low|med|high", expected="low, med or high", default="med"
    )
    autonomy = run.variable("autonomy", pattern="(full|hitl)?", expected="full or hitl")
    issues = Issues()
    awaited = [issues.require(name).id or name for name in depends_on.replace(",", " ").split()]
    parent_name = run.given.get("parent", "").strip()
    parent = issues.require(parent_name) if parent_name else None

    issue_id = next_id(folder, prefix)
    properties: dict[str, object] = {
        "id": issue_id,
        "project": slug,
        "title": title,
        "type": "issue",
        "status": "open",
        "priority": priority,
        "created": run.date,
        "orchestrator_autonomy": autonomy,
        "depends_on": awaited,
        "parent": parent.id if parent else "",
        "op_managed": True,
        "tags": [f"project/{slug}", "issue"],
    }
    body = f"## Scope\n\n{run.question.strip() or title}\n"
    for section in SECTIONS:
        body += f"\n## {section}\n"

    path = folder / OPEN_FOLDER / file_name(f"{issue_id} {title}")
    create_note(path, properties, body)
    changes = [change_to(Issue(path))]
    if parent:
        parent.add_item("children", issue_id)
        changes.append(change_to(parent, note=f"new child {issue_id}"))
    return Result(f"Made {path}.", changes)


def chosen_project(run: Run) -> str:
    """The project that the run names. If there is only one, it need not be named."""
    projects = sorted(status.parent.name for status in PROJECTS.glob("*/STATUS.md"))
    if not projects:
        raise Refusal("There is no project yet. `reconcile run PROJECT` makes one.")
    return run.variable(
        "project",
        pattern="|".join(re.escape(project) for project in projects),
        expected=f"one of: {', '.join(projects)}",
        default=projects[0] if len(projects) == 1 else "",
    )


def next_id(project: Path, prefix: str) -> str:
    """One above the highest number among a project's issues, open or resolved."""
    numbered = re.compile(rf"{re.escape(prefix)}-(\d+)", re.IGNORECASE)
    highest = 0
    for folder in ISSUE_FOLDERS:
        for note in (project / folder).rglob("*.md"):
            # A note that a person wrote or renamed may have its number in only one of the two.
            for name in (note.stem, Note(note).get("id")):
                match = numbered.match(name)
                if match:
                    highest = max(highest, int(match[1]))
    return f"{prefix}-{highest + 1}"


def file_name(title: str) -> str:
    """A note's name that any system can store and Obsidian can link to."""
    name = " ".join(NOT_IN_NAMES.sub(" ", title).split())
    name = name[:LONGEST_NAME]
    name = name.encode()[:LONGEST_NAME_IN_BYTES].decode(errors="ignore")
    return name.rstrip(" .") + ".md"
