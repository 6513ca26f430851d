"""Task notes, made and brought up to date. What a person has added to one stays."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from reconcile.model.jobs import Job
from reconcile.model.text import one_line
from reconcile.tasks.read import COMMENT, DECISION, section_span
from reconcile.vault import edit
from reconcile.vault.encoding import decode, printable, unix_lines
from reconcile.vault.names import safe_name, stem
from reconcile.vault.note import parse

PROCESS_LOG = "## Process Log"
EVALUATION_LOG = "## Evaluation Log"

_EVENTS = {
    "created": "The file is new, or has come to match.",
    "modified": "The file has changed.",
    "deleted": "The file was deleted.",
    "marker": "The file holds a request.",
    "scheduled": "A scheduled run.",
    "upstream": "The nodes that it waits for have done new work.",
    "manual": "Started by a request.",
}


class Question(Struct, frozen=True):
    """A request for a decision. `token` ties the boxes to exactly what is shown."""

    token: str
    reason: str
    detail: str = ""
    diff: str = ""


class Update(Struct, kw_only=True):
    """A change to a task note. Any open question is taken out unless `question` is set."""

    properties: dict[str, Any] = {}
    log: str = ""
    evaluation: str = ""
    output: str | None = None
    question: Question | None = None


def title(job: Job, when: datetime) -> str:
    """`EIC - name of the input`."""
    time = datetime.fromisoformat(job.slot) if job.slot else when
    return f"{job.node} - {stem(job.path) if job.path else f'scheduled-{time:%H%M}'}"


def path_for(folder: str, job: Job, when: datetime) -> str:
    """The name that AI4PKM would give the job's note."""
    return posixpath.join(folder, safe_name(f"{when:%Y-%m-%d} {title(job, when)}.md"))


def quoted(text: str) -> str:
    """Someone else's text as a block quote, in which it can open no section and tick no box."""
    lines = printable(unix_lines(text)).strip().replace("%%", "% %").split("\n")
    return "\n".join(f"> {line}".rstrip() for line in lines)


def header(properties: Mapping[str, Any]) -> str:
    """Frontmatter for a new note."""
    lines = (edit.render(key, value) for key, value in properties.items() if value is not None)
    return f"---\n{''.join(lines)}---\n"


def new(job: Job, when: datetime, properties: Mapping[str, Any], instructions: str) -> bytes:
    """A note with AI4PKM's properties and sections."""
    first = {"title": title(job, when), "created": f"{when:%Y-%m-%dT%H:%M:%S}"}
    target = f"Target file: `[[{one_line(job.path, 1000)}]]`\n\n" if job.path else ""
    asked = "".join(f"\n\n{quoted(text)}" for text in (job.marker, job.question) if text)
    sections = [
        f"## Input\n\n{target}{_EVENTS[job.event]}{asked}",
        "## Output",
        f"## Instructions\n\n{instructions}".rstrip(),
        PROCESS_LOG,
        EVALUATION_LOG,
    ]
    return (header({**first, **properties}) + "\n" + "\n\n".join(sections) + "\n").encode()


def _decision(question: Question) -> str:
    parts = [DECISION, f"%% asked: {question.token} %%", quoted(question.reason)]
    if question.detail:
        parts.append(quoted(question.detail))
    if question.diff:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", question.diff))])
        parts.append(quoted(f"{fence}diff\n{question.diff}\n{fence}"))
    boxes = "- [ ] Approve\n- [ ] Revise, as the comment says\n- [ ] Reject"
    return "\n\n".join([*parts, "Write your comment, if any. Then tick one box.", boxes, COMMENT])


def _rewrite(body: str, heading: str, lines: Sequence[str], keep: bool = True) -> str:
    """Put lines at the top of a section, which is added if it is not there."""
    span = section_span(body, heading)
    start, end = span or (len(body), len(body))
    old = body[start + len(heading) : end].strip("\n")
    kept = [line for line in old.split("\n") if keep or not line.startswith("- [[")]
    content = "\n".join([*lines, *kept]).strip("\n")
    before = body[:start] if span else body.rstrip("\n") + "\n\n"
    section = f"{heading}\n\n{content}\n" if content else f"{heading}\n"
    return before + section + ("\n" + body[end:] if body[end:] else "")


def _log(body: str, heading: str, text: str, when: datetime) -> str:
    line = one_line(printable(text), 2000).replace("%%", "% %")
    span = section_span(body, heading)
    newest = re.search(r"^- \[.*", body[slice(*span)], re.MULTILINE) if span else None
    if not line or (newest and newest[0].endswith(f"] {line}")):  # said before a crash
        return body
    return _rewrite(body, heading, [f"- [{when:%Y-%m-%d %H:%M:%S}] {line}"])


def _ask(body: str, question: Question | None, when: datetime) -> str:
    if span := section_span(body, DECISION):
        old = body[slice(*span)]
        if question and f"%% asked: {question.token} %%" in old:
            return body
        body = body[: span[0]] + body[span[1] :]
        if comment := old.partition(f"\n{COMMENT}")[2].strip():
            body = _rewrite(
                body, PROCESS_LOG, [f"- [{when:%Y-%m-%d %H:%M:%S}] Comment:", quoted(comment)]
            )
    if question is None:
        return body
    start = (section_span(body, PROCESS_LOG) or (len(body), 0))[0]
    return f"{body[:start].rstrip()}\n\n{_decision(question)}\n\n{body[start:]}"


def update(data: bytes, change: Update, when: datetime) -> bytes:
    """The note with the change made."""
    saved = decode(data)
    note = parse(unix_lines(saved.text))
    body = _ask(note.body, change.question, when)
    if change.output is not None:
        body = _rewrite(body, "## Output", change.output.splitlines(), keep=False)
    body = _log(body, PROCESS_LOG, change.log, when)
    note.body = _log(body, EVALUATION_LOG, change.evaluation, when)
    text = header(change.properties) + note.text if note.flaw else note.text
    return edit.set_properties(saved.encode(text.replace("\n", saved.newline)), change.properties)
