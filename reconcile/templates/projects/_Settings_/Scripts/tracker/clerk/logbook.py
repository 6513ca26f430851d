"""The audit log and the last command's response, in the plugin's formats."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from pathlib import Path

from .issues import PROJECTS, Issue
from .notes import write_text
from .this_run import Run
from .yaml_values import as_json

FOLDER = PROJECTS / "_scratch"
AUDIT_LOG = FOLDER / "op-audit.jsonl"
RESPONSE = FOLDER / "op-last-response.md"
LARGEST_LOG = 10 * 2**20  # bytes
OLD_LOGS_KEPT = 5
BY_HAND = "bypass"  # the plugin's `cmd` for a change that no command has made


@dataclass
class Change:
    """What a line of the audit log tells, besides who did it and when."""

    issue: str = ""
    project: str = ""
    paths: list[Path] = field(default_factory=list)
    details: dict[str, object] = field(default_factory=dict)


@dataclass
class Result:
    """What a command has done. Its response is about the first change."""

    message: str
    changes: list[Change]
    has_changed: bool = True  # false if all was as the command wanted it


def change_to(issue: Issue, **details: object) -> Change:
    """A change to one issue."""
    return Change(issue.id, issue.project.name, [issue.path], details)


def record_result(run: Run, command: str, result: Result) -> None:
    """Log a command's changes, and write its response."""
    if result.has_changed:
        for change in result.changes:
            audit(run, command, change)
    first = result.changes[0]
    facts = {
        "issueId": first.issue,
        "project": first.project,
        "path": first.paths[0].as_posix(),
        "message": result.message,
    }
    _respond(run, command, facts, ok=True)


def record_refusal(run: Run, command: str, error: str) -> None:
    """Write the response of a command that has changed nothing."""
    _respond(run, command, {"issueId": run.given.get("issue", ""), "error": error}, ok=False)


def _respond(run: Run, command: str, facts: dict[str, str], *, ok: bool) -> None:
    payload = {"ok": ok, "command": command, **{key: text for key, text in facts.items() if text}}
    # Templater runs `<% %>` even in a code block.
    block = as_json(payload, indent=2).replace("<%", "\\u003c%")
    lines = [
        "---",
        "type: op-uri-response",
        f"ok: {as_json(ok)}",
        f"command: {command}",
        f"timestamp: {_timestamp(run.now)}",
        "---",
        "",
        "```json",
        block,
        "```",
    ]
    write_text(RESPONSE, "\n".join(lines) + "\n")


def audit(run: Run, command: str, change: Change) -> None:
    """Add a line to the audit log."""
    entry = {
        "ts": _timestamp(run.now),
        "cmd": command,
        "bypass": command == BY_HAND,
        "issue": change.issue,
        "project": change.project,
        "paths": [path.as_posix() for path in change.paths],
        **change.details,
    }
    in_order = {key: entry[key] for key in sorted(entry) if entry[key]}
    line = f"{as_json(in_order, compact=True)}\n".encode()

    FOLDER.mkdir(parents=True, exist_ok=True)
    if AUDIT_LOG.exists() and AUDIT_LOG.stat().st_size + len(line) > LARGEST_LOG:
        _rotate()
    with AUDIT_LOG.open("a+b") as log:
        if log.tell():
            log.seek(-1, 1)
            if log.read() != b"\n":
                log.write(b"\n")  # an editor has dropped the last one
        log.write(line)


def _rotate() -> None:
    older = [FOLDER / f"op-audit-{number}.jsonl" for number in range(1, OLD_LOGS_KEPT + 1)]
    logs = [AUDIT_LOG, *older]
    for position in reversed(range(OLD_LOGS_KEPT)):
        if logs[position].exists():
            logs[position].replace(logs[position + 1])


def _timestamp(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(whole)) + f".{milliseconds:03d}Z"
