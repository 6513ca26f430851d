"""The note that shows a phone what needs attention."""

import errno
import re
from itertools import islice

from reconcile.config.types import Config
from reconcile.model.ledger import Ledger, Run
from reconcile.model.text import one_line
from reconcile.report.attention import Item
from reconcile.report.graph import mermaid
from reconcile.vault.encoding import plain
from reconcile.vault.files import Vault, replace
from reconcile.vault.names import wiki_link

SIGNATURE = "%% reconcile writes this note, and overwrites any edit. %%"
MOST_ITEMS = 50
MOST_RUNS = 15

_OUTCOMES = {"ok": "succeeded", "hopeless": "failed", "trouble": "executor trouble"}


def _inert(text: str) -> str:
    """Names and messages come from anywhere, so they may not embed, link or comment."""
    return re.sub(r"([\\\[\]<>|%*_#])", r"\\\1", one_line(text, 600))


def _row(config: Config, run: Run) -> str:
    started, finished = run.started, run.finished
    outcome = _OUTCOMES.get(finished.outcome, finished.outcome) if finished else "running"
    cost = f"${finished.cost:.2f}" if finished and finished.cost else ""
    cells = (
        f"{config.local(started.at):%Y-%m-%d %H:%M}",
        started.node,
        started.job.path,
        outcome,
        cost,
    )
    return f"| {' | '.join(map(_inert, cells))} | `{started.run}` |"


def render(config: Config, ledger: Ledger, items: list[Item]) -> str:
    """The note's text. It holds no present time, so it changes only when there is news."""
    lines = [SIGNATURE, "", "## Needs attention", ""]
    for item in items[:MOST_ITEMS]:
        link = (
            wiki_link(item.note) if item.note and not re.search(r"[\[\]\n]|%%", item.note) else ""
        )
        lines.append(f"- {_inert(item.text)} {link}".rstrip())
    if len(items) > MOST_ITEMS:
        lines.append(f"- and {len(items) - MOST_ITEMS} more: see `reconcile status`")
    lines += [] if items else ["Nothing."]
    lines += ["", "## Recent runs", ""]
    if rows := [_row(config, run) for run in islice(reversed(ledger.runs.values()), MOST_RUNS)]:
        lines += ["| Started | Node | Input | Outcome | Cost | Run |", "|---" * 6 + "|"]
    lines += rows or ["None yet."]
    return "\n".join([*lines, "", "## Nodes", "", "```mermaid", f"{mermaid(config)}```", ""])


def write(vault: Vault, path: str, text: str) -> None:
    """Replace the note if it differs. A note of the user's own at that path is left alone."""
    current = plain(vault.read(path) or b"")
    if current.strip() and SIGNATURE not in current:
        raise OSError(errno.EEXIST, "a note of yours has that name")
    if text.strip() not in current:  # a plugin may have added properties, which is no news
        replace(vault.locate(path), text.encode())
