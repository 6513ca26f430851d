"""A run's log in the vault, named and laid out as AI4PKM's are."""

import contextlib
import posixpath
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from reconcile.config.types import Config, Node
from reconcile.model.records import Started
from reconcile.model.secrets import hide
from reconcile.vault.names import safe_name

OPENING = "# Execution Log: "
_PROMPT, _RESPONSE, _RESULT = "\n## Prompt\n\n", "\n\n## Response\n\n", "\n\n## Result\n\n"


def path_for(config: Config, node: Node, run: str, when: datetime) -> str:
    """The log's vault path."""
    fields = {"timestamp": f"{when:%Y-%m-%d-%H%M%S}", "agent": node.id, "execution_id": run}
    return posixpath.join(config.settings.logs_dir, safe_name(node.log_pattern.format(**fields)))


def begin(location: Path, config: Config, started: Started, prompt: str) -> None:
    """Write the head, after which the wrapper appends what the agent prints."""
    head = (
        f"{OPENING}{started.node}\n\nExecution ID: {started.run}\nRole: {started.role}\n"
        f"Executor: {started.executor}\nStart: {config.local(started.at):%Y-%m-%d %H:%M:%S}\n"
        f"Prompt length: {len(shown := hide(prompt[: 2**22], config.secrets))}\n"
    )
    location.parent.mkdir(parents=True, exist_ok=True)
    location.write_bytes(f"{head}{_PROMPT}{shown}{_RESPONSE}".encode())


def end(location: Path, outcome: str, lines: Sequence[str]) -> None:
    """Add how the run ended, if the log is still there."""
    with contextlib.suppress(OSError), open(location, "r+b") as log:
        log.seek(0, 2)
        log.write((_RESULT + "\n".join([f"Status: {outcome}", *lines])[:3000] + "\n").encode())


def read(data: bytes) -> tuple[str, str]:
    """A log's prompt, and what the agent printed."""
    head, _, rest = data.decode(errors="replace").partition(_PROMPT)
    length = re.search(r"^Prompt length: (\d+)", head, re.MULTILINE)
    end = int(length[1]) if length else 0
    response = rest[end:].removeprefix(_RESPONSE)
    return rest[:end], response.rpartition(_RESULT)[0] if _RESULT in response else response


def is_log(head: bytes) -> bool:
    """Whether a file that opens so is a log that reconcile wrote."""
    return head.startswith(OPENING.encode()) and b"\nPrompt length: " in head
