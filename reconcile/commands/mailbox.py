"""Commands on their way to the lock holder, and its replies. Each is a small file."""

import contextlib
import time
from collections.abc import Iterator
from typing import Literal

import msgspec

from reconcile.model.jobs import JobKey
from reconcile.vault.files import Vault, read_if_there, replace

Name = Literal[
    "run", "approve", "revise", "reject", "retry", "undo", "backfill", "skip", "pause", "resume"
]
UNCLAIMED = 3600.0


class Command(msgspec.Struct, frozen=True, kw_only=True):
    """A command that changes something."""

    id: str
    name: Name
    target: str = ""  # a node or a run
    paths: tuple[str, ...] = ()
    text: str = ""  # a question or a comment
    vars: dict[str, str] = {}
    limit: int | None = None
    since: float | None = None
    stale: bool = False


class Reply(msgspec.Struct, frozen=True):
    """What came of it. `jobs` are those that a `run` has made."""

    ok: bool
    message: str
    jobs: tuple[JobKey, ...] = ()


class Mailbox:
    """`.reconcile/requests/`."""

    def __init__(self, vault: Vault) -> None:
        self.folder = vault.state / "requests"

    def send(self, request: Command) -> None:
        """Leave a request. Anyone may."""
        path = self.folder / f"{time.time_ns()}-{request.id}.json"
        replace(path, msgspec.json.encode(request), temporary=f"{request.id}.tmp")

    def withdraw(self, request: Command) -> None:
        """Take a request back, if it is still there."""
        for path in self.folder.glob(f"*-{request.id}.json"):
            path.unlink(missing_ok=True)

    def pending(self) -> Iterator[Command]:
        """The requests, oldest first."""
        for path in sorted(self.folder.glob("*.json")):
            try:
                yield msgspec.json.decode(read_if_there(path) or b"", type=Command)
            except msgspec.MsgspecError:
                path.unlink(missing_ok=True)

    def answer(self, request: Command, reply: Reply) -> None:
        """For the lock holder. Replies that nobody has fetched are cleared away."""
        for old in self.folder.glob("*.reply"):
            with contextlib.suppress(FileNotFoundError):
                if old.stat().st_mtime < time.time() - UNCLAIMED:
                    old.unlink()
        replace(self.folder / f"{request.id}.reply", msgspec.json.encode(reply))
        self.withdraw(request)

    def fetch(self, request: Command) -> Reply | None:
        """The reply, once there is one."""
        path = self.folder / f"{request.id}.reply"
        if (data := read_if_there(path)) is None:
            return None
        path.unlink()
        return msgspec.json.decode(data, type=Reply)
