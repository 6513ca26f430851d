"""Which executors are left alone for a while.

A lapsed login, a usage limit or a missing program fails every run alike. Counting that against the
jobs would use up all their retries in minutes. So such a run ends as "trouble": the job stays owed,
and the executor rests. There are three kinds of rest, of which the longest holds:

- After trouble, for a time that doubles while the trouble lasts. A change of the node ends it.
- After a limit whose reset the CLI has told, until then.
- Once `max_utilization` of a limit is used, until its reset.

When a rest after trouble is over, one run finds out whether the executor works again. The jobs take
turns at that, since the trouble may be one job's own: see `plan/blame.py`.

Nothing is stored for this. It is worked out from the ledger's runs.
"""

from collections.abc import Iterator

from msgspec import Struct

from reconcile.model.jobs import Job, JobKey
from reconcile.model.ledger import Run
from reconcile.model.limits import Limits, Reading, reset_awaited
from reconcile.model.plan import Backoff
from reconcile.model.records import Finished, Started
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.retries import is_unchanged

# In seconds: after the first trouble in a row, the second, and so on. The last one repeats.
DELAYS = (60.0, 120.0, 240.0, 480.0, 960.0, 1920.0, 3600.0)


class _Streak(Struct):
    """The runs in a row in which an executor has met trouble."""

    started: Started  # of the last of them
    finished: Finished
    length: int = 1
    count: int = 0  # with those that ran in parallel
    # The number of the last run of each job, and of each node, from 1 to `count`.
    turns_of_jobs: dict[JobKey, int] = {}
    turns_of_nodes: dict[str, int] = {}
    first_met_at: dict[JobKey, float] = {}

    def add(self, started: Started, finished: Finished) -> None:
        # Runs in parallel meet the same trouble, which counts once.
        if self.count and started.at >= self.finished.at:
            self.length += 1
        self.started = started
        self.finished = finished
        self.count += 1
        self.turns_of_jobs[started.key] = self.count
        self.turns_of_nodes[started.node] = self.count
        self.first_met_at.setdefault(started.key, finished.at)


class Backoffs:
    """The executors that rest, and those whose last run met trouble."""

    def __init__(self, builder: PlanBuilder) -> None:
        self._builder = builder
        self._streaks: dict[str, _Streak] = {}
        for run in builder.ledger.runs.values():
            self._count(run)

        self.by_executor: dict[str, Backoff] = {}  # those that are still left alone
        for executor, backoff in self._rests():
            longest = self.by_executor.get(executor)
            if backoff and (longest is None or backoff.until > longest.until):
                self.by_executor[executor] = backoff

    def was_last_in_trouble(self, executor: str) -> bool:
        """Whether its last run met trouble, even if its backoff is over."""
        return executor in self._streaks

    def last_turn(self, executor: str, job: Job) -> tuple[int, int]:
        """How lately the job has tried an executor that is in trouble. The lowest tries next.

        The node comes first: the trouble may be in its settings, and each of its slots is new.
        """
        streak = self._streaks[executor]
        return streak.turns_of_nodes.get(job.node, 0), streak.turns_of_jobs.get(job.key, 0)

    def seconds_in_trouble(self, executor: str, job: Job) -> float:
        """The time from the job's first meeting with the executor's present trouble to the last."""
        streak = self._streaks.get(executor)
        if streak is None or job.key not in streak.first_met_at:
            return 0.0
        return streak.finished.at - streak.first_met_at[job.key]

    def _count(self, run: Run) -> None:
        started = run.started
        finished = run.finished
        if finished is None or finished.outcome == "interrupted":
            return  # it says nothing about the executor
        ended_by_person = self._builder.ledger.is_before_retry(finished, self._builder.now)
        if finished.outcome != "trouble" or ended_by_person:
            self._streaks.pop(started.executor, None)
            return
        streak = self._streaks.setdefault(started.executor, _Streak(started, finished))
        streak.add(started, finished)

    def _rests(self) -> Iterator[tuple[str, Backoff | None]]:
        limits = Limits(self._builder.ledger, self._builder.now)
        for (executor, _), reading in limits.reached.items():
            yield executor, self._at_limit(reading)
        for (executor, _), reading in limits.shares.items():
            yield executor, self._at_max_utilization(reading)
        for executor, streak in self._streaks.items():
            yield executor, self._after_trouble(streak)

    def _after_trouble(self, streak: _Streak) -> Backoff | None:
        builder = self._builder
        started = streak.started
        finished = streak.finished
        if reset_awaited(finished.limits, told_at=finished.at):
            return None  # there is no need to guess
        node = builder.config.nodes.get(started.node)
        if node is None or not is_unchanged(builder.ledger, node, started.job, since=started):
            return None  # the settings have changed, perhaps to mend this very trouble
        delay = DELAYS[min(streak.length, len(DELAYS)) - 1]
        until = builder.wait(start=finished.at, seconds=delay)
        return Backoff(until, finished.message) if until else None

    def _at_limit(self, reading: Reading) -> Backoff | None:
        return self._until_reset(reading, reading.finished.message)

    def _at_max_utilization(self, reading: Reading) -> Backoff | None:
        executor = self._builder.config.executors.get(reading.started.executor)
        most = executor.max_utilization if executor else None
        limit = reading.limit
        if most is None or limit.used is None or limit.used < most:
            return None
        name = f"{limit.name} limit" if limit.name else "limit"
        reason = f"{limit.used:.0%} of its {name} is used, and its max_utilization is {most:g}"
        return self._until_reset(reading, reason)

    def _until_reset(self, reading: Reading, reason: str) -> Backoff | None:
        told_at = reading.finished.at
        reset = reading.resets_at
        if reset is None:
            # Only another run can tell whether the share has fallen.
            until = self._builder.wait(start=told_at, seconds=DELAYS[-1])
            return Backoff(until, reason) if until else None
        # A provider whose reset is always seconds away must not be asked without a pause.
        until = self._builder.wait(start=told_at, seconds=max(reset - told_at, DELAYS[0]))
        return Backoff(until, reason, resets_at=reset) if until else None
