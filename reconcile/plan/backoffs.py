"""Which executors are left alone for a while.

A lapsed login, a usage limit or a missing program fails every run alike. Counting that against the
jobs would use up all their retries in minutes. So such a run ends as "trouble": the job stays owed,
and the executor is not tried again for a time that doubles while the trouble lasts.

Nothing is stored for this. It is worked out from the ledger's runs.
"""

from msgspec import Struct

from reconcile.model.ledger import Run
from reconcile.model.plan import Backoff
from reconcile.model.records import Finished, Started
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.retries import is_unchanged

# In seconds: after the first trouble in a row, the second, and so on. The last one repeats.
DELAYS = (60.0, 120.0, 240.0, 480.0, 960.0, 1920.0, 3600.0)


class _Streak(Struct, frozen=True):
    """How often in a row an executor has met trouble, and the last such run."""

    length: int
    started: Started
    finished: Finished


class Backoffs:
    """The executors whose last run met trouble."""

    def __init__(self, builder: PlanBuilder) -> None:
        self._builder = builder
        self._streaks: dict[str, _Streak] = {}
        for run in builder.ledger.runs.values():
            self._count(run)

        self.by_executor: dict[str, Backoff] = {}  # those that are still left alone
        for executor, streak in self._streaks.items():
            if backoff := self._back_off(streak):
                self.by_executor[executor] = backoff

    def was_last_in_trouble(self, executor: str) -> bool:
        """Whether its last run met trouble, even if its backoff is over."""
        return executor in self._streaks

    def _count(self, run: Run) -> None:
        started = run.started
        finished = run.finished
        if finished is None or finished.outcome == "interrupted":
            return  # it says nothing about the executor
        ended_by_person = finished.at <= self._builder.ledger.backoffs_ended_at <= self._builder.now
        if finished.outcome != "trouble" or ended_by_person:
            self._streaks.pop(started.executor, None)
            return

        streak = self._streaks.get(started.executor)
        if streak is None:
            length = 1
        elif started.at < streak.finished.at:
            length = streak.length  # runs in parallel met the same trouble, which counts once
        else:
            length = streak.length + 1
        self._streaks[started.executor] = _Streak(length, started, finished)

    def _back_off(self, streak: _Streak) -> Backoff | None:
        builder = self._builder
        started = streak.started
        node = builder.config.nodes.get(started.node)
        if node is None or not is_unchanged(builder.ledger, node, started.job, since=started):
            return None  # the settings have changed, perhaps to mend this very trouble
        delay = DELAYS[min(streak.length, len(DELAYS)) - 1]
        until = builder.wait(start=streak.finished.at, seconds=delay)
        return Backoff(until, streak.finished.message) if until else None
