"""Once a day, the lineage gains the runs that it lacks and loses what it may not keep."""

import contextlib
import logging
import os

from reconcile.lineage.forgetting import forget_old, forget_private
from reconcile.lineage.history import History
from reconcile.lineage.recovery import recover
from reconcile.lineage.store import LineageStore
from reconcile.manifest.compaction import HISTORY_KEPT
from reconcile.manifest.file import Manifest
from reconcile.model.text import short_hash
from reconcile.model.trusted_time import DAY, trusted_time
from reconcile.survey import Survey
from reconcile.vault.eviction import Evicted
from reconcile.vault.files import read_if_there

logger = logging.getLogger(__name__)


def keep_up(survey: Survey, manifest: Manifest, now: float) -> None:
    """Call it before old change sets are removed. A change of `private` makes it due at once."""
    sign = survey.vault.cache / "lineage"
    private = short_hash(survey.config.settings.private).encode()
    if read_if_there(sign) == private and abs(now - sign.stat().st_mtime) <= DAY:
        return
    logger.debug("bringing the lineage up to date")
    with contextlib.suppress(Evicted):  # the next tick tries again
        _bring_up_to_date(survey, manifest, now)
        sign.write_bytes(private)
        os.utime(sign, (now, now))


def _bring_up_to_date(survey: Survey, manifest: Manifest, now: float) -> None:
    config = survey.config
    vault = survey.vault
    store = LineageStore(vault.state)
    entries = store.entries()
    if recovered := recover(config, vault, manifest, entries):
        store.add_recovered(recovered)
        entries = store.entries()

    if trusted := trusted_time(manifest.ledger, now):
        forget_old(store, entries, than=trusted - HISTORY_KEPT, now=now)
    if config.settings.private:
        forget_private(store, History(entries, manifest.ledger, now), config, vault)
