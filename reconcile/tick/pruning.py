"""Keeps the state bounded: old transcripts and change sets go, and the manifest is compacted.

What goes here cannot be had again, so ages are counted up to the trusted time, not the clock's.
"""

import contextlib
import logging
import math
import os
import shutil
from pathlib import Path

from reconcile.lifecycle.journal import Journal
from reconcile.manifest.compaction import compact, is_bloated
from reconcile.manifest.file import Manifest
from reconcile.model.trusted_time import DAY, runs_since, trusted_time
from reconcile.run import transcript
from reconcile.survey import Survey
from reconcile.system.cloud import is_evicted
from reconcile.tick import unused_versions

logger = logging.getLogger(__name__)


def keep_state_bounded(survey: Survey, journal: Journal, manifest: Manifest) -> None:
    """Remove old transcripts and change sets once a day, and compact the manifest when it pays."""
    now = journal.now()
    last_pruned = survey.vault.cache / "pruned"
    is_due = not last_pruned.exists() or abs(now - last_pruned.stat().st_mtime) > DAY
    # git keeps these, so they do not wait for the day's end.
    unused_versions.delete_unused(survey, journal, also_of_missing=is_due)
    if is_due:
        _prune(survey, journal, now)
        last_pruned.touch()
        os.utime(last_pruned, (now, now))

    if is_bloated(manifest, now):
        logger.debug("compacting the manifest")
        compact(manifest, now)


def _prune(survey: Survey, journal: Journal, now: float) -> None:
    settings = survey.config.settings
    # To keep nothing takes no clock.
    trusted = trusted_time(journal.ledger, now) if settings.keep_days else math.inf
    if trusted is None:
        logger.debug("not pruning, as too few days of runs vouch for the clock")
        return
    logger.debug("pruning what is older than keep_days")
    older_than = trusted - settings.keep_days * DAY

    # The files of a run that was made while the clock was behind only seem old.
    young_names = set()
    for run in runs_since(journal.ledger, older_than, now):
        young_names.add(run.started.run)
        young_names.add(os.path.basename(run.started.log))

    def has_expired(path: Path) -> bool:
        return path.stat().st_mtime < older_than and path.name not in young_names

    for folder in journal.store.shelved():
        with contextlib.suppress(OSError):
            _redate_if_in_future(folder, now)
            if has_expired(folder):
                shutil.rmtree(folder)

    for file in survey.vault.locate(settings.logs_dir).glob("*"):
        with contextlib.suppress(OSError):
            is_recent = older_than <= file.lstat().st_mtime <= now + DAY
            if not is_recent and _is_transcript(file):
                _redate_if_in_future(file, now)
                if has_expired(file):
                    file.unlink()


def _redate_if_in_future(path: Path, now: float) -> None:
    """What was made while the clock was ahead would else stay until that date has come."""
    if path.stat().st_mtime > now + DAY:
        os.utime(path, (now, now))


def _is_transcript(path: Path) -> bool:
    """The folder may hold the user's files too, or AI4PKM's logs."""
    if path.is_symlink() or not path.is_file():
        return False
    if is_evicted(path):
        return False  # it takes no room here, and to open it would download it
    with path.open("rb") as file:
        return transcript.is_log(file.read(1000))
