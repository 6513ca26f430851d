"""Where issues are, and what they go by."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from .notes import Note, create_note
from .this_run import Refusal, Run, shown

PROJECTS = Path("Projects")
OPEN_FOLDER = "ISSUES"
RESOLVED_FOLDER = "RESOLVED ISSUES"
CLOSED_STATUSES = ("resolved", "wontfix")
OUR_CLAIM = "reconcile"  # as `agent`, while the stages have an issue

NO_DEVICE = r"(?!(?i:con|prn|aux|nul|(?:com|lpt)[\d¹²³])(?:\.|$))"  # Windows keeps these names
ISSUE_ID = re.compile(NO_DEVICE + r"\w[\w.-]*")
ID_IN_NAME = re.compile(r"\w+-\d+(?= |$)")
LINK = re.compile(r"\[\[[^\[\]]*\]\]")


class Issue(Note):
    """A note in one of a project's two issue folders, however deep."""

    @property
    def id(self) -> str:
        """Its property, or else the start of its name; empty if it has neither."""
        in_name = ID_IN_NAME.match(self.path.stem)
        return self.get("id") or (in_name[0] if in_name else "")

    @property
    def status(self) -> str:
        """In lower case."""
        return self.get("status").lower()

    @property
    def has_closed_status(self) -> bool:
        """Whichever folder it is in."""
        return self.status in CLOSED_STATUSES

    @property
    def is_handed_over(self) -> bool:
        """Whether the stages are to work on it."""
        is_wanted = self.get("orchestrator_autonomy").lower() in ("full", "hitl")
        return is_wanted and self.get("agent") in ("", OUR_CLAIM)

    @property
    def project(self) -> Path:
        """Its project's folder."""
        return Path(*self.path.parts[:2])

    @property
    def is_filed(self) -> bool:
        """Whether it lies among the resolved ones."""
        return [name.upper() for name in self.path.parts[2:3]] == [RESOLVED_FOLDER]

    @property
    def is_open(self) -> bool:
        """Whether neither its status nor its folder says that it is over."""
        return not self.has_closed_status and not self.is_filed

    def references(self, key: str) -> list[str]:
        """The links in a property or, in an item that has none, the names between commas."""
        return [reference for item in self.items(key) for reference in _references_in(item)]

    def drop_references(self, key: str, unwanted: list[str]) -> None:
        """Take them out of a property. Words that stood beside them alone become a comment."""
        for item in self.items(key):
            references = _references_in(item)
            kept = [reference for reference in references if reference not in unwanted]
            if kept != references:
                has_words = LINK.search(item) and LINK.sub("", item).strip(" ,")
                self.replace_item(key, item, kept, comment=item if has_words else "")

    def require_no_subfolder(self, *, remedy: str) -> None:
        """From a subfolder, a node's `move_to: ../ISSUES` or the like would lead astray."""
        if self.path.parent.parent != self.project:
            raise Refusal(f"{self.path} is in a subfolder. {remedy}")


def _references_in(item: str) -> list[str]:
    found = LINK.findall(item) or [name.strip() for name in item.split(",")]
    return [reference for reference in found if reference]


class Issues:
    """All the issues of all projects."""

    def __init__(self) -> None:
        self.all = [Issue(path) for path in _issue_paths()]
        self._by_name: dict[str, list[Issue]] = defaultdict(list)
        for issue in self.all:
            for name in {comparable(issue.id), comparable(issue.path.stem)} - {""}:
                self._by_name[name].append(issue)

    def named(self, reference: str) -> list[Issue]:
        """Those that an id, a name or a link may mean. Each counts whole: OP-1 is not OP-12."""
        return self._by_name.get(name_in(reference), [])

    def only(self, reference: str) -> Issue | None:
        """The issue that is meant, if there is no doubt."""
        named = self.named(reference)
        return named[0] if len(named) == 1 else None

    def require(self, reference: str) -> Issue:
        """The same, for a name that a person has typed."""
        named = self.named(reference)
        if not named:
            raise Refusal(f"There is no issue {shown(reference)}.")
        if len(named) > 1:
            paths = " and ".join(str(issue.path) for issue in named)
            raise Refusal(f"{shown(reference)} is ambiguous: {paths}. Give each its own id.")
        return named[0]


def _issue_paths() -> list[Path]:
    paths: list[Path] = []
    for folder in PROJECTS.glob("*/*"):
        if folder.name.upper() in (OPEN_FOLDER, RESOLVED_FOLDER):
            paths += [path for path in folder.rglob("[!.]*.md") if path.is_file()]
    return sorted(paths)


def name_in(reference: str) -> str:
    """The id or the note's name that a reference gives, ready to be compared."""
    if not LINK.fullmatch(reference):
        return comparable(reference)
    target = re.split(r"[|#]", reference[2:-2])[0]
    return comparable(re.sub(r".*/|\.md$", "", target))


def comparable(name: str) -> str:
    """A name without what differs between keyboards and disks."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def input_of(run: Run) -> Issue:
    """The issue that a tick has started the run for."""
    if not run.input:
        raise Refusal(f"{run.node} needs an issue. Give it with --input.")
    return Issue(Path(run.input))


def add_first_task(issue: Issue) -> list[Path]:
    """Give an issue a task unless it has one. Returns the note that was made, if any."""
    if not ISSUE_ID.fullmatch(issue.get("id")):
        raise Refusal("The issue needs an id, such as SHOP-1, to name its branch and its tasks.")
    tasks = issue.project / "TASKS"
    if any(tasks.glob(f"{issue.id}.*")):
        return []
    properties: dict[str, object] = {
        "id": f"{issue.id}.1",
        "issue": f"[[{issue.path.stem}]]",
        "project": issue.project.name,
        "type": "task",
        "status": "in-progress",
        "op_managed": True,
    }
    path = tasks / f"{issue.id}.1 work.md"
    create_note(path, properties, "Working notes for the issue.\n")
    return [path]
