"""One run of a source: what it is given, its state, and what it has to tell."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from reconcile.config.source_orders import ORDER_VARIABLE, Order
from reconcile.vault.files import Vault

# A poll starts no new piece of work after this, well before its run would be ended for nothing.
SECONDS_FOR_WORK = 600
# A source forgets what is oldest to stay below this. The limit is 1 MB.
STATE_BYTES = 900_000

State = TypeVar("State", bound=msgspec.Struct)


class Poll(msgspec.Struct, kw_only=True):
    """Nothing that it writes is kept unless the process ends with 0."""

    order: Order
    workspace: Vault
    state_file: Path
    folder: str = ""  # for outputs
    input: str = ""
    not_downloaded: tuple[str, ...] = ()  # files that the vault has, and the workspace lacks
    news: list[str] = []  # for the run's message. Any at all leaves a task note.
    warnings: list[str] = []  # what stays wrong. Each poll says it again, in the same words.
    began: float = msgspec.field(default_factory=time.monotonic)

    @classmethod
    def from_variables(cls, variables: Mapping[str, str]) -> Self:
        """The poll that a tick has ordered, in the working directory."""
        context = json.loads(Path(variables["RECONCILE_CONTEXT"]).read_bytes())
        return cls(
            order=msgspec.json.decode(variables[ORDER_VARIABLE], type=Order),
            workspace=Vault("."),
            state_file=Path(variables["RECONCILE_STATE"]),
            folder=variables["RECONCILE_OUTPUT_DIR"],
            input=variables["RECONCILE_INPUT"],
            not_downloaded=tuple(context["not_downloaded"]),
        )

    @property
    def is_out_of_time(self) -> bool:
        """Whether what is left should wait for the next poll."""
        return time.monotonic() - self.began > SECONDS_FOR_WORK

    def load_state(self, kind: type[State]) -> State:
        """What the last poll has saved, or the defaults."""
        saved = self.state_file.read_bytes() if self.state_file.exists() else b""
        try:
            return msgspec.json.decode(saved.strip() or b"{}", type=kind)
        except (msgspec.DecodeError, UnicodeError):
            self.news.append("The node's state could not be read, so it starts as a new node does.")
            return kind()

    def save_state(self, state: msgspec.Struct) -> None:
        """Keep this for the next poll."""
        self.state_file.write_bytes(msgspec.json.encode(state))

    def write(self, path: str, data: bytes) -> None:
        """Write a file of the workspace."""
        location = self.workspace.locate(path)
        location.parent.mkdir(parents=True, exist_ok=True)
        location.write_bytes(data)


def size_of(value: object) -> int:
    """The bytes that a value takes in the state."""
    return len(msgspec.json.encode(value))
