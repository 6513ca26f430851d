"""A run's log in the vault, named and laid out as AI4PKM's are.

It has three writers in turn. `begin` writes the head and the prompt, the wrapper appends what the
agent prints, and `end` adds the result. A prompt can hold any text, also the log's own headings, so
the head gives its length.
"""

import contextlib
import os
import posixpath
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from reconcile.config.types import Config, Node
from reconcile.model.records import Started
from reconcile.model.secrets import hide
from reconcile.run.folders import run_folders
from reconcile.vault.files import Vault, read_if_there
from reconcile.vault.names import safe_name
from reconcile.vault.writing import replace

OPENING = "# Execution Log: "
_PROMPT_HEADING = "\n## Prompt\n\n"
_RESPONSE_HEADING = "\n\n## Response\n\n"
_RESULT_HEADING = "\n\n## Result\n\n"
_LENGTH_LABEL = "Prompt length: "
_LENGTH_LINE = re.compile(rf"^{_LENGTH_LABEL}(\d+)", re.MULTILINE)

# In characters. The wrapper leaves room for the result below its limit on the log's size.
_LONGEST_PROMPT = 2**22
_LONGEST_RESULT = 3000


def path_for(config: Config, node: Node, run: str, when: datetime) -> str:
    """The log's vault path."""
    name = node.log_pattern.format(
        timestamp=f"{when:%Y-%m-%d-%H%M%S}", agent=node.id, execution_id=run
    )
    return posixpath.join(config.settings.logs_dir, safe_name(name))


def location_while_running(vault: Vault, started: Started) -> Path:
    """A quiet run's log stays in the run's folder, unless it is published in the end."""
    if started.quiet:
        return run_folders(vault) / started.run / "log"
    return vault.locate(started.log)


def publish(vault: Vault, started: Started) -> None:
    """Copy a quiet run's log into the vault."""
    data = read_if_there(location_while_running(vault, started))
    if data is not None:
        replace(vault.locate(started.log), data)


def begin(location: Path, config: Config, started: Started, prompt: str) -> None:
    """Write the head, after which the wrapper appends what the agent prints."""
    shown_prompt = hide(prompt[:_LONGEST_PROMPT], config.secrets)
    head = (
        f"{OPENING}{started.node}\n"
        "\n"
        f"Execution ID: {started.run}\n"
        f"Role: {started.role}\n"
        f"Executor: {started.executor}\n"
        f"Start: {config.local(started.at):%Y-%m-%d %H:%M:%S}\n"
        f"{_LENGTH_LABEL}{len(shown_prompt)}\n"
    )
    text = head + _PROMPT_HEADING + shown_prompt + _RESPONSE_HEADING
    location.parent.mkdir(parents=True, exist_ok=True)
    location.write_bytes(text.encode())


def end(location: Path, outcome: str, lines: Sequence[str]) -> None:
    """Add how the run ended, if the log is still there."""
    result = "\n".join([f"Status: {outcome}", *lines])
    text = _RESULT_HEADING + result[:_LONGEST_RESULT] + "\n"
    # Not mode "a", which would bring back a log that the user has deleted.
    with contextlib.suppress(OSError), open(location, "r+b") as log:
        log.seek(0, os.SEEK_END)
        log.write(text.encode())


def read(data: bytes) -> tuple[str, str]:
    """A log's prompt, and what the agent printed."""
    head, _, body = data.decode(errors="replace").partition(_PROMPT_HEADING)
    length_line = _LENGTH_LINE.search(head)
    length = int(length_line[1]) if length_line else 0

    prompt = body[:length]
    response = body[length:].removeprefix(_RESPONSE_HEADING)
    if _RESULT_HEADING in response:
        # The agent may have printed the same heading. Ours is the last.
        response, _, _ = response.rpartition(_RESULT_HEADING)
    return prompt, response


def is_log(head: bytes) -> bool:
    """Whether a file that opens so is a log that reconcile wrote. AI4PKM's give no length."""
    return head.startswith(OPENING.encode()) and f"\n{_LENGTH_LABEL}".encode() in head
