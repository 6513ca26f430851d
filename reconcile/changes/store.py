"""Change sets on disk.

Each run has a folder in `.reconcile/`, which holds its lists of changes and, in a file named by its
hash, each content (a "blob") that they name. The folder stands on one of three shelves:

    staged/RUN      while the job is open
    applied/RUN     afterwards, if its changes were merged. `undo` needs it.
    discarded/RUN   afterwards, if they were not. `show` can still print it, and `approve` can
                    still apply a trial's.
"""

import os
import shutil
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from reconcile.changes.unified import unified_diff
from reconcile.model.changes import UNKNOWN, Change, ChangeSet
from reconcile.model.trials import Rehearsal
from reconcile.vault.encoding import is_text, plain
from reconcile.vault.files import hash_bytes, read_if_there
from reconcile.vault.writing import replace

# The lists in a run's folder.
PROPOSED = "changes.json"  # what the run did to its workspace
APPLIED = "applied.json"  # what that came to in the vault
REHEARSED = "rehearsed.json"  # what it would have come to, if the run was a trial

# Ends the name of a private note's blob, so that git passes it over also while it is staged.
_NOT_FOR_GIT = ".bak"

# `ChangeStore.blob` for one run: from a hash to its bytes.
BlobReader = Callable[[str], bytes | None]

_Stored = TypeVar("_Stored", ChangeSet, Rehearsal)


class ChangesLost(Exception):
    """A stored change set is gone or damaged."""


class ChangeStore:
    """The change sets of one vault."""

    def __init__(self, state: Path) -> None:
        self.state = state
        self._staged = state / "staged"
        self._applied = state / "applied"
        self._discarded = state / "discarded"

    def _folder_of(self, run: str) -> Path:
        for shelf in (self._staged, self._applied, self._discarded):
            if (shelf / run).is_dir():
                return shelf / run
        return self._staged / run

    def save(
        self,
        run: str,
        name: str,
        changes: ChangeSet,
        blobs: Mapping[str, bytes],
        private_paths: Collection[str] = (),
    ) -> None:
        """Store a set as the list `name`, with those of the blobs that it names."""
        self._save_blobs(run, changes, blobs, private_paths)
        # The list comes last, so that a crash leaves no list without its blobs.
        replace(self._folder_of(run) / name, msgspec.json.encode(changes))

    def save_rehearsal(self, run: str, rehearsal: Rehearsal, blobs: Mapping[str, bytes]) -> None:
        """Store it, with those of the blobs that it names."""
        self._save_blobs(run, rehearsal.changes, blobs, private_paths=())
        replace(self._folder_of(run) / REHEARSED, msgspec.json.encode(rehearsal))

    def _save_blobs(
        self,
        run: str,
        changes: ChangeSet,
        blobs: Mapping[str, bytes],
        private_paths: Collection[str],
    ) -> None:
        folder = self._folder_of(run)
        for change in filter(None, (*changes.changes, changes.state)):
            ending = _NOT_FOR_GIT if change.path in private_paths else ""
            for blob in (change.before, change.after, change.frame):
                location = folder / (blob + ending)
                if blob in blobs and not location.exists():
                    replace(location, blobs[blob])

    def load(self, run: str, name: str = PROPOSED) -> ChangeSet:
        """A stored set. Raises ChangesLost."""
        return _read(self._folder_of(run) / name, ChangeSet)

    def load_rehearsal(self, run: str) -> Rehearsal:
        """What a trial has shown. Raises ChangesLost."""
        return _read(self._folder_of(run) / REHEARSED, Rehearsal)

    def load_shelved_as_applied(self, run: str) -> ChangeSet:
        """What the run came to in the vault, if its job was then closed. Raises ChangesLost."""
        return _read(self._applied / run / APPLIED, ChangeSet)

    def blob(self, run: str, blob: str) -> bytes | None:
        """The bytes with this hash; None for the empty hash. Raises ChangesLost."""
        if not blob:
            return None
        folder = self._folder_of(run)
        data = read_if_there(folder / blob)
        if data is None:
            data = read_if_there(folder / (blob + _NOT_FOR_GIT))
        # Staged sets travel through git and sync tools, which may have altered them.
        if hash_bytes(data) != blob:
            raise ChangesLost
        return data

    def drop_blobs(self, run: str, blobs: Collection[str]) -> None:
        """Delete those of the run's blobs that have these hashes."""
        for location in self._folder_of(run).glob("*"):
            if location.name in blobs:
                location.unlink()

    def diff(self, run: str, changes: ChangeSet, limit: int = 60_000) -> str:
        """A set as a unified diff. One that is cut at `limit` characters still names every file."""
        headings = []
        lines = []
        length = 0
        for change in changes.alterations:
            heading = f"=== {change.path} ({_verb(change)})"
            headings.append(heading)
            lines.append(heading)
            # What would be cut off is not worked out.
            if not changes.in_place and length <= limit:
                hunks = self._hunks(run, change)
                lines += hunks
                length += sum(map(len, hunks))

        if changes.answer:
            lines += ["=== its answer", *(f"+{line}" for line in changes.answer.splitlines())]

        text = "\n".join(lines)
        if len(text) <= limit:
            return text
        notice = f"[cut here; `reconcile show {run}` has it all]"
        return "\n".join([text[:limit], notice, *headings])

    def _hunks(self, run: str, change: Change) -> list[str]:
        """The lines of one file's diff; none unless both versions are there as text."""
        if not is_text(change.path) or change.before == UNKNOWN:
            return []
        try:
            old = plain(self.blob(run, change.before) or b"")
            new = plain(self.blob(run, change.after) or b"")
        except ChangesLost:
            return []
        return unified_diff(old.splitlines(), new.splitlines())

    def shelve(self, open_runs: Collection[str]) -> None:
        """Move the sets of jobs that are no longer open out of `staged`."""
        if not self._staged.is_dir():
            return
        for run in os.listdir(self._staged):
            folder = self._staged / run
            if run in open_runs or not folder.is_dir():
                continue
            shelf = self._applied if (folder / APPLIED).exists() else self._discarded
            shelf.mkdir(exist_ok=True)
            # git may have brought back a staged folder that was shelved before.
            shutil.rmtree(shelf / run, ignore_errors=True)
            os.rename(folder, shelf / run)

    def stage_again(self, run: str) -> None:
        """Take a set off its shelf, for a job that is about to be opened with it."""
        self._staged.mkdir(exist_ok=True)
        os.rename(self._folder_of(run), self._staged / run)

    def applied_runs(self) -> set[str]:
        """The ids of the sets on that shelf."""
        return set(os.listdir(self._applied)) if self._applied.is_dir() else set()

    def shelved(self) -> list[Path]:
        """The folders of the sets whose jobs are closed."""
        return [*self._applied.glob("*"), *self._discarded.glob("*")]


def _read(list_file: Path, kind: type[_Stored]) -> _Stored:
    data = read_if_there(list_file)
    if data is None:
        raise ChangesLost
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise ChangesLost from None


def _verb(change: Change) -> str:
    if change.is_deletion:
        return "deleted"
    if change.is_creation:
        return "created"
    return "changed"
