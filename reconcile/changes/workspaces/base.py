"""The interface of a workspace."""

from pathlib import Path
from typing import Protocol

from msgspec import Struct

from reconcile.changes.workspaces.inventory import Inventory
from reconcile.changes.workspaces.selection import Selection
from reconcile.model.changes import Change, ChangeSet

Blobs = dict[str, bytes]  # contents, by their hash


class Contents(Struct, frozen=True, kw_only=True):
    """What a run is to find in its workspace."""

    inventory: Inventory
    selection: Selection
    inputs: list[str]  # these are there whatever the node's `reads` says
    # Whether to look for evicted files also if nothing is copied, which takes a walk of its own.
    lists_evicted: bool = False


class LeftOut(Struct, frozen=True, kw_only=True):
    """What a run may read, and its workspace lacks."""

    attachments: int = 0  # for which there is no room
    evicted: list[str] = []


class ExpectedChanges(Struct, frozen=True, kw_only=True):
    """Where a run is expected to write, for a workspace that cannot compare everything."""

    folder: str  # empty if there is none to look through
    files: list[str]
    digests: dict[str, str]  # of those files whose digest is known


class Layers(Struct, frozen=True, kw_only=True):
    """The folders of which a sandbox makes an overlay."""

    lower: tuple[Path, ...]  # a later one lies on top
    upper: Path  # takes all that the run writes
    work: Path  # empty, and the kernel's


class CopyBaseline(Struct, frozen=True, tag="copy"):
    """The copy itself keeps the texts that its run started from."""

    number: int
    # The files that an earlier run of the job changed, with their hashes before that.
    inherited: dict[str, str] = {}
    # The files that were put in for the run, such as its task note. The vault's may differ.
    given: dict[str, bytes] = {}
    is_sparse: bool = False


class OverlayBaseline(Struct, frozen=True, tag="overlay"):
    """The lower layers keep the texts that the run started from."""

    number: int
    base_version: str = ""  # empty until the workspace is refreshed
    inherited: dict[str, str] = {}  # as for a copy
    given: dict[str, bytes] = {}


class InPlaceBaseline(Struct, frozen=True, tag="in_place"):
    """The signatures of the files where changes are expected."""

    expected: ExpectedChanges
    signatures: dict[str, int]


# How a workspace was when its run started. It is stored, since a later tick may collect the run.
Baseline = CopyBaseline | OverlayBaseline | InPlaceBaseline


class Workspace(Protocol):
    """The files that one run works on. The methods are in the order of their use."""

    root: Path
    # If it has these, `root` is no whole tree, and only a sandbox can show the files to a run.
    layers: Layers | None
    # False if this is the vault itself. The run's changes then need no merge, and pass no guard.
    is_copy: bool

    def locate(self, path: str) -> Path:
        """Where we can read the file that a run is to find at this path. Only before the run."""

    def has(self, path: str) -> bool:
        """Whether the run is to find anything at the path, if only a link that leads nowhere."""

    def count_left_out(self, contents: Contents) -> int:
        """How many attachments `refresh` would leave out, for a dry run."""

    def refresh(self, contents: Contents) -> LeftOut:
        """Make it show the vault as the inventory has it. Nothing is downloaded for that."""

    def inherit(self, change: Change, data: bytes | None) -> None:
        """Put in a change of the job's earlier run, which is to count as this run's too."""

    def add(self, path: str, contents: Contents) -> None:
        """Take in a file that the run may write, if `refresh` has left out all but the inputs."""

    def put(self, path: str, data: bytes) -> None:
        """Write a file: before `baseline` as one that the run starts from, later as if it had."""

    def make_folder(self, path: str) -> None:
        """See that the run finds a folder here."""

    def baseline(self, expected: ExpectedChanges) -> Baseline:
        """Call this last before the run starts."""

    def read(self, path: str) -> bytes | None:
        """What the run has left at a path. None unless that is a plain file."""

    def changes(self, ignored_properties: frozenset[str]) -> tuple[ChangeSet, Blobs] | None:
        """What differs from the baseline, with its contents. None if the workspace is lost."""
