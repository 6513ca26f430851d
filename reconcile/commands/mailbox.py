"""Commands on their way to the lock holder, and its replies. Each is a small file.

Only the lock holder may change the vault, and a tick can hold the lock for as long as its agents
take. A command that waited for the lock could not even cancel one of them. So it leaves a file.
"""

import contextlib
import time
from pathlib import Path
from typing import Literal

import msgspec

from reconcile.commands.retraction_outcome import RetractionOutcome
from reconcile.model.jobs import JobKey
from reconcile.vault.files import Vault, read_if_there
from reconcile.vault.writing import replace

CommandName = Literal[
    "run",
    "try",
    "approve",
    "revise",
    "reject",
    "retry",
    "undo",
    "retract",
    "backfill",
    "skip",
    "pause",
    "resume",
]
REPLY_KEPT = 3600.0  # seconds, if its sender has gone


class Command(msgspec.Struct, frozen=True, kw_only=True):
    """A command that changes something. A tick of another release may read these field names."""

    id: str  # it is recorded, so that the command counts once
    name: CommandName
    target: str = ""  # a node, a run or a source
    paths: tuple[str, ...] = ()
    text: str = ""  # a question or a comment
    vars: dict[str, str] = {}

    limit: int | None = None  # of `backfill`, or the `--last` of `try`

    # The options of `backfill`.
    since: float | None = None
    stale: bool = False

    # The options of `run` and `try`.
    executors: tuple[str, ...] = ()
    prompt: str = ""  # the name of a file, whose text the sender keeps in the cache

    everything: bool = False  # `--all`
    runs: tuple[str, ...] = ()  # of `undo --since` or `retract`: those that were shown, in order


UndoVerdict = Literal[
    "undone",
    "partly",  # some of its changes stay
    "kept",  # all of them stay
    "stopped",  # the command was stopped before its turn
]


class UndoOutcome(msgspec.Struct, frozen=True):
    """What became of one run that was to be undone."""

    run: str
    verdict: UndoVerdict
    reason: str = ""
    warnings: tuple[str, ...] = ()


class Reply(msgspec.Struct, frozen=True):
    """What came of a command."""

    ok: bool
    message: str
    jobs: tuple[JobKey, ...] = ()  # those that a `run` or a `try` has made
    outcomes: tuple[UndoOutcome, ...] = ()  # of an undo with `runs`
    retracted: RetractionOutcome | None = None


class Mailbox:
    """The folder `.reconcile/requests/`."""

    def __init__(self, vault: Vault) -> None:
        self.folder = vault.state / "requests"

    def _reply_file(self, command: Command) -> Path:
        return self.folder / f"{command.id}.reply"

    # For the sender.

    def send(self, command: Command) -> None:
        """Leave a command. The time in its name keeps the commands in order."""
        path = self.folder / f"{time.time_ns()}-{command.id}.json"
        replace(path, msgspec.json.encode(command), temporary=f"{command.id}.tmp")

    def withdraw(self, command: Command) -> None:
        """Take a command back, if it is still there."""
        for path in self.folder.glob(f"*-{command.id}.json"):
            path.unlink(missing_ok=True)

    def fetch(self, command: Command) -> Reply | None:
        """Take the reply out, once there is one."""
        path = self._reply_file(command)
        data = read_if_there(path)
        if data is None:
            return None
        path.unlink()
        return msgspec.json.decode(data, type=Reply)

    # For the lock holder.

    def poll(self) -> Command | None:
        """The oldest command. It stays until it is answered; a damaged one is thrown away."""
        for path in sorted(self.folder.glob("*.json")):
            try:
                return msgspec.json.decode(read_if_there(path) or b"", type=Command)
            except msgspec.MsgspecError:
                path.unlink(missing_ok=True)
        return None

    def answer(self, command: Command, reply: Reply) -> None:
        """Leave the reply, and remove the command."""
        self._clear_old_replies()
        replace(self._reply_file(command), msgspec.json.encode(reply))
        self.withdraw(command)

    def _clear_old_replies(self) -> None:
        for path in self.folder.glob("*.reply"):
            with contextlib.suppress(FileNotFoundError):  # it was fetched just now
                if path.stat().st_mtime < time.time() - REPLY_KEPT:
                    path.unlink()
