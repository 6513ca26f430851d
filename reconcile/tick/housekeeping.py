"""What a tick does besides jobs: pruning, compaction, the dashboard, notifications, the stamp."""

import contextlib
import os
import shutil
import time

from reconcile import idle
from reconcile.manifest.compaction import compact, is_bloated
from reconcile.model.errors import Problem
from reconcile.model.records import Decided
from reconcile.model.secrets import hide
from reconcile.model.text import short_hash
from reconcile.report import attention, dashboard, notify
from reconcile.run import transcript
from reconcile.tick.desk import Desk
from reconcile.vault.files import is_disk_failure

PRUNE_EVERY = 86400.0


def clear_leftovers(desk: Desk) -> None:
    """Clear away what a dead tick left of runs that it never started, or had recorded already."""
    desk.shelve()
    running = {run for run, known in desk.ledger.runs.items() if known.finished is None}
    for folder in desk.scratch("").glob("*"):
        if folder.name not in running:
            shutil.rmtree(folder, ignore_errors=True)


def _prune_logs(desk: Desk, older_than: float) -> None:
    """Only files that open as our logs do: the folder may hold others."""
    with (
        contextlib.suppress(OSError),
        os.scandir(desk.vault.locate(desk.config.settings.logs_dir)) as logs,
    ):
        for entry in logs:
            if entry.is_file(follow_symlinks=False) and entry.stat().st_mtime < older_than:
                with open(entry.path, "rb") as file:
                    ours = transcript.is_log(file.read(1000))
                if ours:
                    os.unlink(entry.path)


def tidy(desk: Desk) -> None:
    """After a tick that did something, keep the state bounded."""
    mark, now = desk.vault.cache / "pruned", time.time()
    if not mark.exists() or abs(now - mark.stat().st_mtime) > PRUNE_EVERY:
        older_than = now - desk.config.settings.keep_days * 86400
        _prune_logs(desk, older_than)
        desk.store.prune(older_than)
        mark.touch()
    if is_bloated(desk.manifest, desk.clock.now()):
        compact(desk.manifest, desk.clock.now())


def publish(desk: Desk) -> None:
    """Bring the dashboard up to date, and tell of each new trouble."""
    view, settings, watch = desk.view, desk.config.settings, desk.view.reader.watch
    items = attention.gather(view.config, view.plan, view.snapshot.warnings, view.moment.now)
    if settings.dashboard:
        watch.stat(desk.vault.locate(settings.dashboard))
        text = hide(dashboard.render(view.config, desk.ledger, items), view.config.secrets)
        try:
            dashboard.write(desk.vault, settings.dashboard, text)
        except OSError as error:
            if is_disk_failure(error):
                raise
            cause = f"the dashboard is not written ({error.strerror})"
            desk.warnings.append(
                Problem(settings.dashboard, cause, "Set dashboard to another path.")
            )
    news = {
        name: item
        for item in items
        if (name := f"told-{short_hash(item.key)}") not in desk.ledger.decided
    }
    if settings.notify and news:
        text = hide("\n".join(item.text for item in news.values()), view.config.secrets)
        if problem := notify.send(settings.notify, f"reconcile: {desk.vault.root.name}", text):
            watch.complete = False
            desk.warnings.append(problem)
        else:
            desk.manifest.append(
                *(Decided(desk.clock.now(), "", "", name, "other") for name in news)
            )


def stamp(desk: Desk) -> None:
    """After a pass that did nothing, let the next ticks merely look."""
    view, watch = desk.view, desk.view.reader.watch
    timerless = all(
        entry.gate != "after_wake" for entry in view.plan.jobs
    )  # a manual tick would run
    if watch.can_vouch(view.looked) and timerless and view.plan.not_before is not None:
        errors = "".join(f"error: {problem}\n" for problem in view.config.errors)
        span = view.moment.now, view.plan.not_before
        with contextlib.suppress(OSError):
            idle.write_stamp(str(desk.vault.cache), *span, watch.paths, watch.listings, errors)
