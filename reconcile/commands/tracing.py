"""The lineage as `blame` and `retract` need it: with the files concerned found, wherever they are.

A tick does not follow outputs that no node watches. So these commands look for the ones that are
not where they were, first as the ledger does, by content, and then by their lines.
"""

import contextlib
import time
from collections.abc import Collection, Iterable, Iterator

from reconcile.config.types import Config
from reconcile.lineage import strays
from reconcile.lineage.history import FileKey, History
from reconcile.lineage.recovery import all_entries
from reconcile.model.snapshot import Moment
from reconcile.survey import Surveyor
from reconcile.system.cloud import is_evicted
from reconcile.vault.catalogue import catalogue_of
from reconcile.vault.encoding import TEXT_LIMIT, is_note
from reconcile.vault.files import Vault, read_regular_file


class Tracer:
    """It needs no lock. `survey.plan.records` has what it has found out about files."""

    def __init__(self, vault: Vault, moment: Moment, paths: Collection[str]) -> None:
        """`paths` are read even if no node watches them."""
        # Files are stamped by the real clock, whatever time the survey is given.
        self._clock_offset = time.time() - moment.now
        self._surveyor = Surveyor(vault)
        self._moment = moment
        self._paths = paths
        self._sought: set[str] = set()  # file ids

        self.survey = self._surveyor.take(moment, paths)
        self._entries = all_entries(self.survey.config, vault, self._surveyor.manifest)
        self.history = History(self._entries, self.survey.plan.ledger, moment.now)

    def save_scan(self) -> None:
        """Spare the next scan the same reading. The index is in the cache, not in the vault."""
        self._surveyor.scanner.save()

    def lost(self, keys: Iterable[FileKey]) -> list[FileKey]:
        """Those that are not where the ledger has them."""
        scanned = self.survey.snapshot.files
        unscanned = (key for key in keys if self.history.place_of(key) not in scanned)
        return [key for key in unscanned if strays.is_lost(self.history, self.survey.vault, key)]

    def look_for(self, keys: Iterable[FileKey]) -> bool:
        """Search by content for those that are lost. Returns whether `history` is a new one."""
        files = self.history.ledger.files
        # One that is gone has had its search.
        ids = {key for key in self.lost(keys) if key in files and files[key].gone != "deleted"}
        if ids <= self._sought:
            return False
        self._sought |= ids
        self.survey = self._surveyor.take(self._moment, self._paths, find=sorted(self._sought))
        self.history = History(self._entries, self.survey.plan.ledger, self._moment.now)
        return True

    def lookalikes(
        self, keys: Iterable[FileKey], notes: Iterable[tuple[str, bytes]]
    ) -> dict[FileKey, str]:
        """For each that is still lost: the path of the one note that has most of its lines."""
        found = strays.successors(self.history, self.lost(keys), notes)
        return {
            key: path
            for key, path in found.items()
            if self._is_saved_since(path, self.history.steps[key][-1].entry.at)
        }

    def _is_saved_since(self, path: str, at: float) -> bool:
        """If not, it is an older note from which the run has quoted."""
        try:
            return self.survey.vault.locate(path).stat().st_mtime >= at + self._clock_offset
        except OSError:
            return False

    def find_anywhere(self, keys: Collection[FileKey]) -> dict[FileKey, str]:
        """Make both searches in the whole vault. Returns the lookalikes that leave a doubt."""
        self.look_for(keys)
        vault = self.survey.vault
        doubtful = {}
        for key, path in self.lookalikes(keys, _notes(self.survey.config, vault)).items():
            if strays.is_beyond_doubt(self.history, key, path, vault.read(path) or b""):
                self.history.continue_as(key, path)
            else:
                doubtful[key] = path
        return doubtful


def _notes(config: Config, vault: Vault) -> Iterator[tuple[str, bytes]]:
    for path in catalogue_of(vault).paths:
        if not is_note(path) or config.is_private(path) or config.is_in_tasks_folder(path):
            continue
        location = vault.locate(path)
        with contextlib.suppress(OSError):
            if not is_evicted(location) and location.stat().st_size <= TEXT_LIMIT:
                yield path, read_regular_file(location)
