"""Change sets on disk: a folder for each run, with each text in a file named by its hash."""

import contextlib
import difflib
import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

import msgspec

from reconcile.model.changes import UNKNOWN, ChangeSet
from reconcile.vault.encoding import is_text, plain
from reconcile.vault.files import hash_bytes, read_if_there, replace

PROPOSED = "changes.json"  # what the run did to its workspace
APPLIED = "applied.json"  # what that came to in the vault
_SHELVES = ("staged", "applied", "discarded")


class ChangesLost(Exception):
    """A stored change set is gone or damaged."""


class ChangeStore:
    """A set is `staged` while its job is open, then `applied` or `discarded`."""

    def __init__(self, state: Path) -> None:
        self.state = state

    def _folder(self, run: str) -> Path:
        folders = [self.state / shelf / run for shelf in _SHELVES]
        return next((folder for folder in folders if folder.is_dir()), folders[0])

    def save(self, run: str, name: str, changes: ChangeSet, blobs: Mapping[str, bytes]) -> None:
        """Store a set with the texts that it names. The list is written last."""
        folder = self._folder(run)
        for blob in {h for change in changes.changes for h in (change.before, change.after)}:
            if blob in blobs and not (folder / blob).exists():
                replace(folder / blob, blobs[blob])
        replace(folder / name, msgspec.json.encode(changes))

    def load(self, run: str, name: str = PROPOSED) -> ChangeSet:
        """A stored set. Raises ChangesLost."""
        try:
            return msgspec.json.decode(
                read_if_there(self._folder(run) / name) or b"", type=ChangeSet
            )
        except msgspec.MsgspecError:
            raise ChangesLost from None

    def blob(self, run: str, blob: str) -> bytes | None:
        """The bytes with this hash; None for the empty hash. Raises ChangesLost."""
        data = read_if_there(self._folder(run) / blob) if blob else None
        if hash_bytes(data) != blob:
            raise ChangesLost
        return data

    def diff(self, run: str, changes: ChangeSet, limit: int = 60_000) -> str:
        """A set as a unified diff, cut at `limit` characters."""
        lines: list[str] = []
        for change in changes.changes:
            if change.before == change.after:
                continue
            verb = "deleted" if not change.after else "changed" if change.before else "created"
            lines.append(f"=== {change.path} ({verb})")
            if is_text(change.path) and not changes.in_place and change.before != UNKNOWN:
                with contextlib.suppress(ChangesLost):
                    old, new = (
                        plain(self.blob(run, blob) or b"").splitlines()
                        for blob in (change.before, change.after)
                    )
                    lines += list(difflib.unified_diff(old, new, lineterm=""))[2:]
        text = "\n".join(lines)
        if len(text) <= limit:
            return text
        names = "\n".join(line for line in lines if line.startswith("=== "))
        return f"{text[:limit]}\n[cut here; `reconcile show {run}` has it all]\n{names}"

    def shelve(self, open_runs: Collection[str]) -> None:
        """Move the sets of jobs that are no longer open out of `staged`."""
        staged = self.state / "staged"
        for run in os.listdir(staged) if staged.is_dir() else ():
            if run not in open_runs and (staged / run).is_dir():
                shelf = self.state / (
                    "applied" if (staged / run / APPLIED).exists() else "discarded"
                )
                shelf.mkdir(exist_ok=True)
                shutil.rmtree(shelf / run, ignore_errors=True)
                os.rename(staged / run, shelf / run)

    def prune(self, older_than: float) -> None:
        """Forget the sets of long ago."""
        for shelf in _SHELVES[1:]:
            for folder in (self.state / shelf).glob("*"):
                if folder.stat().st_mtime < older_than:
                    shutil.rmtree(folder, ignore_errors=True)
