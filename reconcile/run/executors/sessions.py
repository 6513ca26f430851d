"""The session that a CLI has saved of a run, by which a person can take the conversation up."""

import re

from msgspec.structs import replace

from reconcile.run.executors import known
from reconcile.run.executors.base import Launch, Output, Session
from reconcile.run.executors.events import Event

# An id goes into notes, paths and a command line to copy. So it is a plain word, and no option.
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,127}")


def unsaved_if_strict(launch: Launch) -> Launch:
    """For a CLI that cannot save a session among the user's without being shown theirs."""
    if launch.confinement.is_strict:
        return replace(launch, keeps_transcript=False)
    return launch


def find(output: Output, events: list[Event], key: str) -> Session | None:
    """The first id that an event has under this key. An agent's words lie deeper in an event."""
    if not known.load(output).keeps_transcript:
        return None  # the CLI prints an id all the same
    for event in events:
        session_id = event.get(key)
        if isinstance(session_id, str) and _PLAIN_ID.fullmatch(session_id):
            return Session(session_id, _folder(output))
    return None


def _folder(output: Output) -> str:
    """CLIs file their sessions by folder, and few of them print it."""
    try:
        return known.load(output).folder.decode()
    except ValueError:
        return ""
