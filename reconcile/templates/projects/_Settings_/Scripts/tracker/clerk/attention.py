"""The note that lists, across projects, the issues that need a look.

It holds no time of day and no age, so that it changes only when its lists do.
"""

from __future__ import annotations

import re
from pathlib import Path

from . import logbook
from .issues import OUR_CLAIM, PROJECTS, Issue, Issues, comparable
from .notes import Note, write_text
from .obstacles import obstacle_for
from .this_run import Run

NOTE = PROJECTS / "Attention.md"
SPARE_NOTE = logbook.FOLDER / NOTE.name  # if a person has a note of their own there
OPENING = "This note is rewritten for you when an issue comes to need a look, or ceases to."
UNTOUCHED_AFTER = 24 * 3600  # seconds
LONGEST_REASON = 300

BREAKS_LINK = re.compile(r"[\[\]|#^<\\`\n\r]|%%|&\w+;")
# As entities, these show as they are, and make no link, tag, HTML, comment or query.
MARKUP = re.compile(r"[\[\]<>`#%&$*_|~=^\\]|(?<=:):")


def update(run: Run, issues: Issues, touched: dict[Issue, float]) -> None:
    """`touched` says when each issue was last seen to change."""
    questions = _open_questions(run, issues)
    blocked = []
    waiting = []
    untouched = []
    for issue in issues.all:
        if not issue.is_open:
            continue
        if issue.status == "blocked":
            reason = _as_text(issue.get("blocked_reason")[:LONGEST_REASON])
            blocked.append(f"{_link(issue.path)}: {reason}" if reason else _link(issue.path))
        elif obstacle := obstacle_for(issue, issues):
            blocked.append(f"{_link(issue.path)}: {_as_text(obstacle[:LONGEST_REASON])}")
        elif issue in questions:
            waiting.append(f"{_link(issue.path)}: answer in {_link(questions[issue])}")
        elif issue.status == "in-progress" and run.now - touched[issue] >= UNTOUCHED_AFTER:
            untouched.append(_link(issue.path))

    lists = {
        "Blocked": blocked,
        "Waiting for a person": waiting,
        "In progress, and untouched for a day": untouched,
    }
    text = f"{OPENING}\n"
    for heading, entries in lists.items():
        lines = [f"- {entry}\n" for entry in entries] or ["None.\n"]
        text += f"\n## {heading}\n\n{''.join(lines)}"
    is_anothers = NOTE.exists() and not Note(NOTE).body.lstrip("\ufeff \r\n").startswith(OPENING)
    path = SPARE_NOTE if is_anothers else NOTE
    # A plugin may have given it properties, and git other line ends. Neither is news.
    if not path.exists() or Note(path).body.split() != text.split():
        write_text(path, text)


def _open_questions(run: Run, issues: Issues) -> dict[Issue, Path]:
    """By issue, the task note in which a person is asked about it."""
    by_path = {comparable(issue.path.as_posix()): issue for issue in issues.all}
    questions = {}
    for path in sorted(run.tasks_folder.glob("*.md")):
        if b"NEEDS_INPUT" not in path.read_bytes():
            continue  # as most are, which is quicker to see so
        task = Note(path)
        about = task.get("trigger_file")
        # The issue may have been renamed since, but its name still starts with its id.
        issue = by_path.get(comparable(about)) or issues.only(Path(about).stem.partition(" ")[0])
        if issue is None or task.get("status") != "NEEDS_INPUT":
            continue
        # A question is left standing when someone takes its issue over, but nothing waits for it.
        if issue.get("agent") in ("", OUR_CLAIM):
            questions[issue] = path
    return questions


def _link(path: Path) -> str:
    target = path.with_suffix("").as_posix()
    return _as_text(target) if BREAKS_LINK.search(target) else f"[[{target}|{path.stem}]]"


def _as_text(text: str) -> str:
    return MARKUP.sub(lambda sign: f"&#{ord(sign[0])};", " ".join(text.split()))
