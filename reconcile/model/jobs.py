"""Work that is owed."""

from typing import Literal

from msgspec import Struct

Event = Literal["created", "modified", "deleted", "marker", "scheduled", "upstream", "manual"]
Chain = tuple[str, ...]
Key = tuple[str, str]

QUIET: Chain = ("*",)  # the chain of an undo, which triggers nothing


class Input(Struct, frozen=True, array_like=True):
    """One file of a batch."""

    file: str
    path: str
    digest: str


class Job(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a node owes for one subject at one version.

    A subject is `file:ID`, `gone:ID`, `marker:ID:KEY`, `slot:TIME`, `upstream`, `request:ID` or
    `undo:RUN`.
    """

    node: str
    subject: str
    event: Event
    version: str = ""
    path: str = ""
    file: str = ""
    digest: str = ""
    undented: str = ""  # the digest before failures edited the input, if they have
    chain: Chain = ()
    slot: str = ""
    marker: str = ""
    inputs: tuple[Input, ...] = ()
    question: str = ""
    vars: dict[str, str] | None = None
    task: str = ""  # the task note that asked for it
    routed: str = ""  # the rule that chose its node
    by_hand: bool = False  # started with `run` or `backfill`, so outside max_runs_per_day

    @property
    def key(self) -> Key:
        """Identifies the job in the ledger."""
        return self.node, self.subject

    @property
    def kind(self) -> str:
        """The first word of the subject."""
        return self.subject.partition(":")[0]
