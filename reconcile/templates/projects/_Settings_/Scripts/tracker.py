"""The tracker's clerical work: new projects and issues, claims, and the choice of the next stage.

It runs in the vault's top folder, as `tracker.py project`, `issue`, `take NOTE` or `next NOTE`.
"""

from __future__ import annotations

import json
import os
import re
import sys
from pathlib import Path

PROJECTS = Path("Projects")
ISSUE_FOLDERS = ("ISSUES", "RESOLVED ISSUES")
SECTIONS = ("Initial Evaluation", "Plan", "Tasks", "Notes", "Summary")
LONGEST_NAME = 80
# What needs no quotes in YAML: a date, or one word that does not read as a boolean or as null.
PLAIN = re.compile(r"\d{4}-\d\d-\d\d|(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w.-]*", re.I)
STAGES = ("evaluate", "plan", "implement", "review", "finalize")
SPELLINGS = {
    "": "evaluate",
    "done": "evaluate",  # a resolved issue that was opened again
    "planning": "plan",
    "implementation": "implement",
    "finalization": "finalize",
}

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


class Note:
    """A note's one-line properties. An edit leaves every other byte as it is."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = path.read_bytes().decode(errors="surrogateescape")
        head = re.match(r"\ufeff?---[ \t]*\r?\n(?:.*\n)*?(?=---[ \t]*\r?$)", text, re.M)
        self.head = head[0] if head else ""
        self.rest = text[len(self.head) :]

    def _line(self, key: str) -> re.Match[str] | None:
        return re.search(rf"""^["']?{key}["']?[ \t]*:([^\r\n]*)""", self.head, re.M | re.I)

    def get(self, key: str) -> str:
        """A property without its quotes or comment; empty if it is not set."""
        line = self._line(key)
        value = line[1].strip() if line else ""
        if quoted := re.match(r"""(["'])(.*?)\1""", value):
            return quoted[2].strip()
        value = re.sub(r"(?:^|\s)#.*", "", value).strip()
        return "" if value in ("null", "~") else value

    def put(self, key: str, word: str) -> None:
        """Set a property to a plain word, and save the note."""
        if line := self._line(key):
            self.head = f"{self.head[: line.start()]}{key}: {word}{self.head[line.end() :]}"
        else:
            self.head += f"{key}: {word}" + ("\r\n" if self.head.endswith("\r\n") else "\n")
        self.path.write_bytes((self.head + self.rest).encode(errors="surrogateescape"))


def create(path: Path, properties: dict[str, object], body: str) -> None:
    """Write a new note, without the empty properties. A note that is there stays."""
    lines = []
    for key, value in properties.items():
        plain = isinstance(value, str) and PLAIN.fullmatch(value)
        if value:
            lines.append(f"{key}: {value if plain else json.dumps(value, ensure_ascii=False)}\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.write_text(f"---\n{''.join(lines)}---\n{body}", encoding="utf-8")


def context() -> tuple[dict[str, str], str]:
    """The run's variables and its question."""
    given = json.loads(Path(os.environ["RECONCILE_CONTEXT"]).read_text(encoding="utf-8"))
    return given["vars"], given["question"] or ""


def variable(name: str, pattern: str, meaning: str, default: str = "") -> str:
    """A variable that has to match a pattern."""
    value = context()[0].get(name, default).strip()
    if not re.fullmatch(pattern, value):
        sys.exit(f"The variable {name} must be {meaning}" + f', not "{value}"' * bool(value) + ".")
    return value


def new_project() -> None:
    """Make a project's folders, its status note, its policy and its board."""
    slug = variable("project", r"\w[\w-]{0,59}", "one word, as in --var project=shop")
    letters = re.sub(r"[^A-Z]", "", slug.upper())[:4]
    prefix = variable("prefix", r"[A-Za-z][A-Za-z0-9]{0,9}", "a few letters", letters).upper()
    repository = variable("repo_path", r"[~/].*", "a full path, as in --var repo_path=~/code/shop")
    if not os.path.exists(os.path.expanduser(f"{repository}/.git")):
        sys.exit(f"{repository} is not the top folder of a git repository.")
    folder = PROJECTS / slug
    if (folder / "STATUS.md").exists():
        sys.exit(f"{folder} is a project already.")
    for other in PROJECTS.glob("*/STATUS.md"):
        if Note(other).get("prefix").upper() == prefix:
            sys.exit(f"{other.parent} has the prefix {prefix}. Give another with --var prefix=...")
    for name in (*ISSUE_FOLDERS, "TASKS", "DOCS"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    if not (board := folder / f"{slug}.base").exists():
        board.write_text(BOARD.format(slug=slug), encoding="utf-8")
    create(folder / "WORKFLOW.md", {"type": "workflow", "schema": 1, "project": slug}, WORKFLOW)
    create(
        folder / "STATUS.md",
        {"project": slug, "prefix": prefix, "type": "project-status", "repo_path": repository},
        f"![[{board.as_posix()}]]\n",
    )
    print(f"Made {folder}.")


def next_id(folder: Path, prefix: str) -> str:
    """One above the highest number in both issue folders, by file name or by `id`."""
    notes = [note for name in ISSUE_FOLDERS for note in (folder / name).rglob("*.md")]
    names = [name for note in notes for name in (note.stem, Note(note).get("id"))]
    found = (re.match(rf"{re.escape(prefix)}-(\d+)", name, re.I) for name in names)
    return f"{prefix}-{max((int(match[1]) for match in found if match), default=0) + 1}"


def new_issue() -> None:
    """Make an issue with the project's next id. The question becomes its scope."""
    projects = sorted(status.parent.name for status in PROJECTS.glob("*/STATUS.md"))
    if not projects:
        sys.exit("There is no project yet. `reconcile run PROJECT` makes one.")
    choices, only = "|".join(map(re.escape, projects)), projects[0] * (len(projects) == 1)
    slug = variable("project", choices, f"one of: {', '.join(projects)}", only)
    title = variable("title", r".+", 'one line, as in --var title="Add a cart"')
    folder = PROJECTS / slug
    if not (prefix := Note(folder / "STATUS.md").get("prefix")):
        sys.exit(f"{folder}/STATUS.md has no prefix.")
    issue_id = next_id(folder, prefix)
    needs = variable("depends_on", r"[\w, -]*", "ids with commas between them")
    properties: dict[str, object] = {
        "id": issue_id,
        "project": slug,
        "title": title,
        "type": "issue",
        "status": "open",
        "priority": variable("priority", "low|med|high", "low, med or high", "med"),
        "created": os.environ["RECONCILE_DATE"],
        "orchestrator_autonomy": variable("autonomy", "full|hitl|", "full or hitl"),
        "depends_on": needs.replace(",", " ").split(),
        "op_managed": True,
        "tags": [f"project/{slug}", "issue"],
    }
    name = " ".join(re.sub(r'[#^\[\]|\\/:?"<>*]', " ", f"{issue_id} {title}").split())
    name = name[:LONGEST_NAME].encode()[:240].decode(errors="ignore").rstrip(" .")
    path = folder / "ISSUES" / f"{name}.md"
    scope = context()[1].strip() or title
    create(path, properties, f"## Scope\n\n{scope}\n" + "".join(f"\n## {s}\n" for s in SECTIONS))
    print(f"Made {path}.")


def take(issue: Note) -> None:
    """Give an issue its first stage and its first task."""
    issue_id, flow = issue.get("id"), issue.get("flow").lower()
    if not re.fullmatch(r"\w[\w.-]*", issue_id):
        sys.exit("The issue needs an id, such as SHOP-1: its branch is named after it.")
    if (stage := SPELLINGS.get(flow, flow)) not in STAGES:
        sys.exit(f'Its flow is "{flow}". Clear it, or write one of: {", ".join(STAGES)}.')
    issue.put("flow", stage)
    folder = Path(*issue.path.parts[:2])
    if not any((folder / "TASKS").glob(f"{issue_id}.*")):
        task: dict[str, object] = {
            "id": f"{issue_id}.1",
            "issue": f"[[{issue.path.stem}]]",
            "project": folder.name,
            "type": "task",
            "status": "in-progress",
            "op_managed": True,
        }
        create(folder / "TASKS" / f"{issue_id}.1 work.md", task, "Working notes for the issue.\n")


def choose_next(issue: Note) -> None:
    """Set `flow` from what evaluate or review found. No clear finding is a failure."""
    if issue.get("flow_done") == "evaluate":
        stage = {"simple": "implement", "complex": "plan"}.get(issue.get("complexity").lower())
        if not stage:
            sys.exit("Evaluate did not set complexity to simple or complex.")
        issue.put("flow", stage)
    elif (verdict := issue.get("verdict").lower()) == "pass":
        issue.put("flow", "finalize")
    elif verdict == "revise":
        most = int(variable("max_revisions", r"\d+", "a number", "2"))
        made = int(count) if (count := issue.get("revisions")).isdecimal() else 0
        if made >= most:
            sys.exit(f"Review still finds faults, and max_revisions ({most}) is used up.")
        issue.put("revisions", str(made + 1))
        issue.put("flow", "implement")
    else:
        sys.exit("Review did not set verdict to pass or revise.")


if __name__ == "__main__":
    if sys.argv[1] in ("project", "issue"):
        {"project": new_project, "issue": new_issue}[sys.argv[1]]()
    else:
        {"take": take, "next": choose_next}[sys.argv[1]](Note(Path(sys.argv[2])))
