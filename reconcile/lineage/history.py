"""The entries by file and by source, wherever those files are by now."""

from collections import defaultdict
from functools import cached_property
from typing import NewType

from reconcile.lineage.entries import Entry, FileEntry, Source, Step
from reconcile.lineage.former_links import FormerLinks
from reconcile.lineage.parts import Parts
from reconcile.lineage.woven_file import WovenFile, woven
from reconcile.model.ledger import Ledger
from reconcile.model.tracking import FormerPlaces

# A file's id, or its path if the ledger has none for it.
FileKey = NewType("FileKey", str)


class History:
    """All entries, read with what the ledger knows of renames."""

    def __init__(self, entries: list[Entry], ledger: Ledger, now: float) -> None:
        self.entries = entries  # the oldest first
        self.ledger = ledger
        self._former_places = FormerPlaces(ledger, now)
        self._successors: dict[FileKey, FileKey] = {}  # see `continue_as`
        self.followed: dict[str, str] = {}  # as in `Entry`: what `continue_as` has been told
        for entry in self._reversals:
            for lost, path in (entry.followed or {}).items():
                found = self._key("", path, entry.at)
                self._successors[self._key(lost, lost, entry.at)] = found

        self.steps: dict[FileKey, list[Step]] = defaultdict(list)  # the oldest first
        for entry in entries:
            for file in entry.files:
                self.steps[self._key(file.id, file.path, entry.at)].append(Step(entry, file))

    # Files.

    def _key(self, file_id: str, path: str, at: float) -> FileKey:
        if file_id not in self.ledger.files:
            # It had no id then, or the manifest has been lost since.
            if file_id:
                path, at = self._last_sightings.get(file_id, (path, at))
            left = self._former_places.first_to_leave(path, since=at)
            file_id = left.id if left else self.key_at(path)
        key = FileKey(file_id)
        # Each step leads to a file that was found later, so there are no more than these.
        for _ in self._successors:
            if key not in self._successors:
                break
            key = self._successors[key]
        return key

    @cached_property
    def _last_sightings(self) -> dict[str, tuple[str, float]]:
        """By id: where and when the entries have last had each file."""
        return {
            each.id: (each.path, entry.at) for entry in self.entries for each in _named_in(entry)
        }

    def key_at(self, path: str) -> FileKey:
        """Of the file that stands there."""
        return FileKey(self.ledger.file_ids.get(path, path))

    def files_of(self, entry: Entry) -> list[tuple[FileKey, Step]]:
        """Those that it has written."""
        return [
            (self._key(file.id, file.path, entry.at), Step(entry, file)) for file in entry.files
        ]

    def sources_of(self, entry: Entry) -> list[FileKey]:
        return [self._key(source.id, source.path, entry.at) for source in entry.sources]

    @cached_property
    def sources(self) -> set[FileKey]:
        """Every file that a run has been for."""
        return {key for entry in self.entries for key in self.sources_of(entry)}

    def place_of(self, key: FileKey) -> str | None:
        """Where the file is, for all that the ledger knows."""
        return self.ledger.place_of(key) if key in self.ledger.files else key

    def last_path(self, key: FileKey) -> str:
        """Also of a file that is deleted."""
        seen = self.ledger.files.get(key)
        return seen.path if seen else key

    def continue_as(self, lost: FileKey, path: str) -> None:
        """Take the file at this path for one that the ledger has lost track of."""
        key = self.key_at(path)
        self._successors[lost] = key
        self.followed[lost] = path
        self.steps[key] = self.steps.pop(lost) + self.steps[key]

    def woven(self, key: FileKey, parts: Parts) -> WovenFile:
        """`parts` are of the file as it is now."""
        steps = self.steps.get(key, [])
        # What comes before its making is of an earlier file with this path.
        makings = [at for at, step in enumerate(steps) if step.file.made and not step.is_reversal]
        own_steps = steps[max(makings, default=0) :]
        return woven(parts, own_steps, self._former_links, self._reversed_runs)

    @cached_property
    def _former_links(self) -> FormerLinks:
        return FormerLinks(self.ledger)

    # Runs.

    def node_of(self, entry: Entry) -> str:
        """Under its present id."""
        return self.ledger.present_id(entry.node, entry.at)

    @cached_property
    def _reversals(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.reverses]

    @cached_property
    def _reversed_runs(self) -> set[str]:
        return {run for entry in self._reversals for run in entry.reverses}

    @cached_property
    def undone(self) -> set[str]:
        """The runs and retractions that an undo has taken back."""
        undos = (entry for entry in self._reversals if not entry.is_retraction)
        return {run for entry in undos for run in entry.reverses}

    @cached_property
    def retracted(self) -> set[str]:
        """The runs of the retractions that stand."""
        return {run for entry in self._standing_retractions() for run in entry.reverses}

    @cached_property
    def mixed(self) -> set[str]:
        """The runs that have read the words of a source that is retracted, among others."""
        return {run for entry in self._standing_retractions() for run in entry.mixed}

    def _standing_retractions(self) -> list[Entry]:
        retractions = (entry for entry in self._reversals if entry.is_retraction)
        return [entry for entry in retractions if entry.run not in self.undone]

    def stands(self, entry: Entry) -> bool:
        """Whether it is a run's, and has not been taken back."""
        return (
            not entry.reverses and entry.run not in self.undone and entry.run not in self.retracted
        )


def _named_in(entry: Entry) -> list[Source | FileEntry]:
    """The files come last, since the run may have moved its source."""
    return [*entry.sources, *entry.files]
