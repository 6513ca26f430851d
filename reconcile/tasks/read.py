"""What a task note says, whoever wrote it."""

import difflib
import re
from datetime import datetime

from reconcile.model.snapshot import TaskNote
from reconcile.model.statuses import TaskStatus
from reconcile.model.text import as_text, link_targets, lookup
from reconcile.vault.names import nfc
from reconcile.vault.note import Note

DECISION = "## Decision"
COMMENT = "Comment:"
CHOICES = ("approve", "revise", "reject")

_TARGET = re.compile(r"^Target file: `?\[\[(.+)\]\]", re.MULTILINE)
_HEADING = re.compile(r"^## .*$", re.MULTILINE)
_ASKED = re.compile(r"^%% asked: (\S+) %%", re.MULTILINE)
_TICKED = re.compile(r"^[-*+] \[ ?[xX✓✔] ?\] \**(\w+)", re.MULTILINE)
_OWN_SECTIONS = ("## Output", "## Process Log", "## Evaluation Log", DECISION)


def section_span(body: str, heading: str) -> tuple[int, int] | None:
    """Where the section of this heading starts and ends, the heading included."""
    headings = list(_HEADING.finditer(body))
    ends = [match.start() for match in headings[1:]] + [len(body)]
    spans = [
        (m.start(), end) for m, end in zip(headings, ends, strict=False) if m[0].strip() == heading
    ]
    # AI4PKM copies the prompt, with headings of its own, between the output and the logs.
    return spans[0 if heading == "## Output" else -1] if spans else None


def _section(body: str, heading: str) -> str:
    span = section_span(body, heading)
    return body[span[0] + len(heading) : span[1]] if span else ""


def status_of(note: Note) -> str:
    """The status in capitals. `pending` is QUEUED."""
    status = re.sub(r"[\s-]+", "_", as_text(lookup(note.properties, "status")).strip().upper())
    return "QUEUED" if status == "PENDING" else status


def _input(note: Note) -> str:
    if path := as_text(lookup(note.properties, "trigger_file")):
        return path if not path.startswith("[[") else next(iter(link_targets(path)), "")
    if target := _TARGET.search(note.body):
        return target[1]
    start = note.body.find("## Input")
    text = note.body[start:].partition("\n## ")[0] if start >= 0 else ""
    found = re.search(r"\[\[([^\]|#\n]+)", text) or re.search(r"`([^`\n]+\.md)`", text)
    return found[1] if found else ""


def _question(body: str) -> str:
    """The body of a request, without the sections that reconcile keeps."""
    for heading in _OWN_SECTIONS:
        if span := section_span(body, heading):
            body = body[: span[0]] + body[span[1] :]
    return body.strip()


def _time(text: str) -> float:
    try:
        when = datetime.fromisoformat(text)
        return when.timestamp() if 1971 <= when.year <= 2999 else 0.0
    except (ValueError, OverflowError, OSError):
        return 0.0


def _refusal(status: str, properties: dict[str, str]) -> str:
    if status != "QUEUED" and difflib.get_close_matches(status, ["QUEUED"], cutoff=0.7):
        return f'its status "{properties["status"]}" is not known'
    return properties.get("error", "") if status in ("FAILED", "NEEDS_INPUT") else ""


def read(note: Note) -> TaskNote:
    """Understand a note that was read with LF line ends."""
    properties = {key.casefold(): as_text(value).strip() for key, value in note.properties.items()}
    status, run = status_of(note), properties.get("run", "")
    decision = _section(note.body, DECISION)
    asked = _ASKED.search(decision)
    boxes, _, comment = decision.partition(f"\n{COMMENT}")
    ticked = [word.lower() for word in _TICKED.findall(boxes)]
    # A note that AI4PKM or reconcile made holds the node's instructions, which are no question.
    generated = "generation_log" in properties and "\n## Instructions" in note.body
    own_words = status == "QUEUED" and not generated
    return TaskNote(
        status=TaskStatus.parse(status),
        status_text=status,
        node=properties.get("task_type", ""),
        run=run,
        input=nfc(_input(note).strip()),
        digest=properties.get("digest", ""),
        slot=properties["slot"] if _time(properties.get("slot", "")) else "",
        marker=properties.get("marker", ""),
        completed=_time(properties.get("completed", "")),
        question=_question(note.body) if own_words else "",
        asked=asked[1] if asked else "",
        ticked=tuple(word for word in ticked if word in CHOICES),
        comment=comment.strip(),
        refused="" if run or "generation_log" in properties else _refusal(status, properties),
    )
