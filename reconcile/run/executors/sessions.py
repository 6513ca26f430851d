"""The session that a CLI has saved of a run, by which a person can take the conversation up."""

import re

from reconcile.run.executors.base import Launch, Output, Session
from reconcile.run.executors.events import Event

# An id goes into notes, paths and a command line to copy. So it is a plain word, and no option.
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,127}")
_FOLDER_FILE = "working-folder"  # in the scratch folder


def note_folder(launch: Launch) -> None:
    """For `invoke`. CLIs file their sessions by folder, and few of them print it."""
    (launch.scratch / _FOLDER_FILE).write_bytes(bytes(launch.cwd))


def find(output: Output, events: list[Event], key: str) -> Session | None:
    """The first id that an event has under this key. An agent's words lie deeper in an event."""
    for event in events:
        session_id = event.get(key)
        if isinstance(session_id, str) and _PLAIN_ID.fullmatch(session_id):
            return Session(session_id, _folder(output))
    return None


def _folder(output: Output) -> str:
    try:
        return (output.scratch / _FOLDER_FILE).read_text(encoding="utf-8")
    except (OSError, ValueError):
        return ""  # such as of a run that an earlier release started
