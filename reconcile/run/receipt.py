"""The part of a run's spec that is needed to collect its result, kept in the run's folder.

The whole spec is not stored, because it holds the secrets.
"""

from pathlib import Path

import msgspec
from msgspec import Struct

from reconcile.changes.workspaces.base import (
    Baseline,
    CopyBaseline,
    ExpectedChanges,
    InPlaceBaseline,
)
from reconcile.model.records import Outcome
from reconcile.run.replies import ReplyTerms
from reconcile.run.sandbox.planted import Watched
from reconcile.run.spec import Conclusion, Terms

_FILE = "receipt.json"
_FIRST_RELEASE_FILE = "prepared.json"


class Receipt(Struct, frozen=True, kw_only=True, tag="run"):
    """Of a run that has a process."""

    executor_kind: str
    terms: Terms
    workspace: Baseline
    output: str
    status_path: str
    reply: ReplyTerms = ReplyTerms()
    # As in its sandbox's `Enclosure`.
    watched: Watched = {}
    mount_points: tuple[str, ...] = ()


class Refusal(Struct, frozen=True, tag="refusal"):
    """Of a run for which no process could be started."""

    conclusion: Conclusion


class Assumptions(Struct, frozen=True):
    """What the first release did not store, and took from the config and the job at a run's end."""

    terms: Terms
    digests: dict[str, str]  # of the input, by its path


# Good enough to learn which workspace and which output a run has.
_NO_ASSUMPTIONS = Assumptions(
    Terms(role="work", prints_output=False, timeout_minutes=0, stall_minutes=0), digests={}
)


def save(folder: Path, receipt: Receipt | Refusal) -> None:
    """Store it. A torn file does no harm, since the run is recorded only after this."""
    (folder / _FILE).write_bytes(msgspec.json.encode(receipt))


def load(folder: Path, assumed: Assumptions | None = None) -> Receipt | Refusal | None:
    """What a run's folder says, unless the cache has lost it."""
    try:
        if not (folder / _FILE).exists():
            data = (folder / _FIRST_RELEASE_FILE).read_bytes()
            return msgspec.json.decode(data, type=_FirstReleaseReceipt).upgraded(
                assumed or _NO_ASSUMPTIONS
            )
        receipt: Receipt | Refusal = msgspec.json.decode(
            (folder / _FILE).read_bytes(), type=Receipt | Refusal
        )
    except (OSError, msgspec.MsgspecError):
        return None
    return receipt


class _FirstReleaseReceipt(Struct, kw_only=True):
    """A run that was paid for before an upgrade is collected after it, and not made again."""

    kind: str
    task: str = ""
    output: str = ""
    workspace: int | None = None
    inherited: dict[str, str] = {}
    folder: str = ""
    files: list[str] = []
    look: dict[str, int] = {}
    refusal: tuple[Outcome, str] | None = None

    def upgraded(self, assumed: Assumptions) -> Receipt | Refusal:
        if self.refusal:
            return Refusal(Conclusion(*self.refusal))
        baseline: Baseline
        if self.workspace is None:
            expected = ExpectedChanges(
                folder=self.folder, files=self.files, digests=assumed.digests
            )
            baseline = InPlaceBaseline(expected, self.look)
        else:
            baseline = CopyBaseline(self.workspace, self.inherited)
        return Receipt(
            executor_kind=self.kind,
            terms=assumed.terms,
            workspace=baseline,
            output=self.output,
            status_path=self.task,
        )
