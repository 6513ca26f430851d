"""Starts the plan's ready jobs as room comes free."""

from collections import Counter
from collections.abc import Callable

from reconcile.model.jobs import Job
from reconcile.model.plan import ALONE, PlannedJob
from reconcile.tick.desk import Desk
from reconcile.tick.start import Stale, Starter


class Dispatcher:
    """Keeps the ready entries of the last pass, so that many short jobs need few passes."""

    def __init__(self, desk: Desk, wanted: Callable[[Job], bool], most: int | None) -> None:
        self.desk, self.wanted, self.most = desk, wanted, most
        self.queue: list[PlannedJob] = []
        self.outdated = False  # an entry no longer fitted the vault
        self._misfits = Counter[tuple[str, str, str]]()

    def load(self) -> None:
        """Take the entries of a new pass."""
        entries = self.desk.view.plan.jobs
        self.queue = [
            entry for entry in entries if entry.state == "ready" and self.wanted(entry.job)
        ]
        self.outdated = False

    def _has_room(self, entry: PlannedJob, running: Counter[str], turns: set[str]) -> bool:
        node = self.desk.config.nodes[entry.job.node]
        if running[node.id] >= node.max_parallel or turns.intersection(entry.exclusion_keys):
            return False
        return ALONE not in turns and not (ALONE in entry.exclusion_keys and self.desk.flights)

    def _is_current(self, job: Job) -> bool:
        then, now = (
            (ledger.closed_by(job.node).get(job.subject), ledger.open_jobs.get(job.key))
            for ledger in (self.desk.view.plan.ledger, self.desk.ledger)
        )
        return then == now

    def start_next(self) -> bool:
        """Start the first job that has room. Returns whether one was taken from the queue."""
        desk = self.desk
        if len(desk.flights) >= (self.most or desk.config.settings.max_concurrent):
            return False
        running = Counter(node for node, _ in desk.flights)
        turns = {turn for flight in desk.flights.values() for turn in flight.turns}
        fitting = (n for n, entry in enumerate(self.queue) if self._has_room(entry, running, turns))
        if (number := next(fitting, None)) is None:
            return False
        entry = self.queue.pop(number)
        job, misfit = entry.job, (*entry.job.key, entry.job.digest)
        try:
            if not self._is_current(job):
                raise Stale
            Starter(desk, entry, desk.config.nodes[job.node]).start(
                insist=self._misfits[misfit] > 2
            )
        except Stale:
            self._misfits[misfit] += 1
            self.outdated = True
        return True
