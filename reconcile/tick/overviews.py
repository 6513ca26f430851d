"""The three files in `logs_dir/orchestrator/`, which AI4PKM's users know.

Each follows from the manifest and the config alone, and is written only if it is out of date. So a
tick can leave them at any point: the next one mends whatever is missing. Nothing reads them to
decide anything, and no failure to write one is more than a warning.
"""

import contextlib
import posixpath
import time
from collections.abc import Iterator

from reconcile.manifest.file import Manifest
from reconcile.model.errors import Problem
from reconcile.report import config_snapshot, metrics
from reconcile.survey import Clock, Survey
from reconcile.tick import log_file, past_totals
from reconcile.vault.eviction import Evicted
from reconcile.vault.files import Vault
from reconcile.vault.writing import replace

FOLDER = "orchestrator"
LOG = "orchestrator.log"
METRICS = "metrics.json"
SNAPSHOT = "agent_config_snapshot.json"

PAUSE = 5.0  # in seconds, between updates while runs are going


class Overviews:
    """For the lock holder alone."""

    def __init__(self, manifest: Manifest, clock: Clock) -> None:
        self.problems: list[Problem] = []  # of the last update
        self._manifest = manifest
        self._clock = clock
        self._updated_at = time.monotonic()
        self._records_told = -1

    def update_if_due(self, survey: Survey) -> None:
        """For a tick that lasts long, so that people can follow it."""
        has_news = self._manifest.length != self._records_told
        if has_news and time.monotonic() - self._updated_at >= PAUSE:
            self.update(survey)

    def update(self, survey: Survey) -> None:
        """Bring all three up to date."""
        self.problems = []
        self._updated_at = time.monotonic()
        self._records_told = self._manifest.length
        if not self._manifest.length:
            return  # no tick has had anything to do in this vault
        config = survey.config
        vault = survey.vault

        with self._writing(survey, LOG) as path:
            log_file.catch_up(survey, self._manifest.ledger, vault.locate(path), self._clock.now())
        with self._writing(survey, METRICS) as path:
            tally = past_totals.tally_of(self._manifest, vault.cache)
            _write_if_different(vault, path, metrics.render(config, tally))
        with self._writing(survey, SNAPSHOT) as path:
            _write_if_different(vault, path, config_snapshot.render(config))

    @contextlib.contextmanager
    def _writing(self, survey: Survey, name: str) -> Iterator[str]:
        """Gives the file's vault path, and turns a failure into a problem."""
        path = posixpath.join(survey.config.settings.logs_dir, FOLDER, name)
        if name != LOG:
            # So that the idle tick notices if it is deleted or damaged.
            survey.reader.watch.stat(survey.vault.locate(path))
        try:
            yield path
        except Evicted as evicted:
            self.problems.append(evicted.problem)
        except OSError as error:
            cause = f"it is not brought up to date ({error.strerror})"
            remedy = "Check its permissions, and that the disk has room. Jobs carry on."
            self.problems.append(Problem(path, cause, remedy))


def _write_if_different(vault: Vault, path: str, text: str) -> None:
    data = text.encode(errors="replace")
    # git may have given it other line ends.
    if (vault.read(path) or b"").replace(b"\r\n", b"\n") != data:
        replace(vault.locate(path), data)
