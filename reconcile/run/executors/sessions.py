"""The session that a CLI has saved of a run, by which a person can take the conversation up."""

import contextlib
import os
import re
from pathlib import Path

from msgspec.structs import replace

from reconcile.run.executors import homes, known
from reconcile.run.executors.base import Launch, Output, Session
from reconcile.run.executors.events import Event

# An id goes into notes, paths and a command line to copy. So it is a plain word, and no option.
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,127}")

_LINK_TO_OWN_FOLDER = "own-sessions"  # in the scratch folder, which a sandboxed run cannot write


def unsaved_if_strict(launch: Launch) -> Launch:
    """For a CLI that cannot save a session among the user's without being shown theirs."""
    if launch.confinement.is_strict:
        return replace(launch, keeps_transcript=False)
    return launch


def make_own_folder(launch: Launch, folder: Path) -> Path:
    """For one run's session, among the user's. Returns it."""
    link = launch.scratch / _LINK_TO_OWN_FOLDER
    link.unlink(missing_ok=True)
    link.symlink_to(folder)
    return homes.make_folder(folder)


def remove_empty_folders(scratch: Path) -> None:
    """Of a run that has ended: its own folder and those within, if nothing was saved there."""
    own = os.path.realpath(scratch / _LINK_TO_OWN_FOLDER)
    with contextlib.suppress(RecursionError):  # a run can nest folders without end
        for folder, _, _ in os.walk(own, topdown=False):
            with contextlib.suppress(OSError):  # it is not empty
                os.rmdir(folder)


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
