"""Spending and the executors' rests, both derived from past runs."""

from collections import Counter, defaultdict
from datetime import timedelta

from reconcile.model.gates import Gate
from reconcile.model.ledger import Run
from reconcile.model.plan import Backoff, PlannedJob, Spend
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.retries import is_unchanged

FIRST_REST = 60.0
LONGEST_REST = 3600.0


def _is_free(run: Run) -> bool:
    finished = run.finished
    unspent = finished and finished.outcome == "trouble" and not (finished.tokens or finished.cost)
    return not run.started.ai or bool(unspent)


class Limits:
    """Today's use of the budgets, and which executors are in trouble."""

    def __init__(self, world: PlanBuilder) -> None:
        self.world = world
        midnight = world.config.local(world.now).replace(
            hour=0, minute=0, second=0, microsecond=0, fold=0
        )
        start, self.tomorrow = midnight.timestamp(), (midnight + timedelta(days=1)).timestamp()
        world.wake_at(self.tomorrow)
        self.spend: dict[str, Spend] = defaultdict(Spend, {"": Spend()})
        self.on_file = Counter[tuple[str, str]]()
        self._troubles: dict[str, tuple[int, Run]] = {}
        for run in world.ledger.runs.values():
            self._note_trouble(run)
            if start <= run.started.at < self.tomorrow:
                self._count(run)
        self.rests = self._rests()

    def _count(self, run: Run) -> None:
        started, finished = run.started, run.finished
        if started.job.file_id and not (finished and finished.outcome == "trouble"):
            self.on_file[started.node, started.job.file_id] += 1
        for spend in () if _is_free(run) else (self.spend[""], self.spend[started.node]):
            spend.by_hand += started.job.by_hand
            spend.runs += not started.job.by_hand
            spend.cost += (finished and finished.cost) or 0.0
            spend.tokens += (finished and finished.tokens) or 0

    def _note_trouble(self, run: Run) -> None:
        name, finished = run.started.executor, run.finished
        if finished is None or finished.outcome == "interrupted":
            return
        if (
            finished.outcome != "trouble"
            or finished.at <= self.world.ledger.backoffs_ended_at <= self.world.now
        ):
            self._troubles.pop(name, None)
            return
        times, last = self._troubles.get(name, (0, None))
        together = last is not None and last.finished and run.started.at < last.finished.at
        self._troubles[name] = times + (not together), run

    def _rests(self) -> dict[str, Backoff]:
        rests = {}
        for name, (times, run) in self._troubles.items():
            node = self.world.config.nodes.get(run.started.node)
            if (
                not run.finished
                or not node
                or not is_unchanged(self.world.ledger, node, run.started.job, since=run.started)
            ):
                continue  # the settings have changed, perhaps to mend it
            seconds = min(FIRST_REST * 2 ** min(times - 1, 10), LONGEST_REST)
            if until := self.world.until(run.finished.at, seconds):
                rests[name] = Backoff(until, run.finished.message)
        return rests

    def is_doubtful(self, executor: str) -> bool:
        """Whether its last run met trouble, so that one run should try before more do."""
        return executor in self._troubles

    def allot(self, entries: list[PlannedJob]) -> None:
        """Give what is left of today's budgets to the ready AI runs, in order."""
        config, given = self.world.config, Counter[str]()
        for entry in entries:
            executor = config.executors.get(entry.executor)
            if entry.state != "ready" or not executor or not executor.ai:
                continue
            node, reached = config.nodes[entry.job.node], ""
            for name, caps in ((node.id, node), ("", config.settings)):
                spend, whose = self.spend[name], f"{name}'s" if name else "the vault's"
                runs, cost = caps.max_runs_per_day, caps.max_cost_per_day
                if cost is not None and spend.cost >= cost:
                    reached = f"{whose} max_cost_per_day (${cost:g}) is reached"
                elif (
                    runs is not None and not entry.job.by_hand and spend.runs + given[name] >= runs
                ):
                    reached = f"{whose} max_runs_per_day ({runs}) is reached"
            if reached:
                entry.state, entry.gate = "waiting", Gate.BUDGET
                entry.reason = f"{reached}; it runs after midnight"
                entry.not_before = self.tomorrow
            elif not entry.job.by_hand:
                given.update((node.id, ""))
