"""Starts the plan's ready jobs as places come free."""

import logging
from collections import Counter

from reconcile.config.types import Node
from reconcile.lifecycle import node_state
from reconcile.lifecycle.active_runs import ActiveRun, ActiveRuns
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.preparation import JobChanged
from reconcile.lifecycle.start import start_run
from reconcile.model.jobs import Job, JobKey
from reconcile.model.plan import ALONE, PlannedJob
from reconcile.survey import Survey
from reconcile.tick.downloads import Downloads

logger = logging.getLogger(__name__)

# How often a job is planned again because its input did not fit, before its run fails instead.
MOST_REPLANS = 3


class Dispatcher:
    """Keeps the ready jobs of the last pass, so that many short jobs need few passes."""

    def __init__(
        self, journal: Journal, runs: ActiveRuns, downloads: Downloads, max_concurrent: int | None
    ) -> None:
        self.queue: list[PlannedJob] = []
        self.plan_is_outdated = False  # a job in the queue no longer fitted the vault
        self._journal = journal
        self._runs = runs
        self._downloads = downloads
        self._max_concurrent = max_concurrent  # from the command line, in place of the config's
        self._replans = Counter[tuple[JobKey, str]]()  # by job and digest

    def load(self, ready: list[PlannedJob]) -> None:
        """Take the jobs of a new pass, in place of the last one's."""
        self.queue = ready
        self.plan_is_outdated = False

    def has_free_place(self, survey: Survey) -> bool:
        """Whether the limit on runs in the whole vault allows one more."""
        limit = self._max_concurrent or survey.config.settings.max_concurrent
        return len(self.runs_going()) < limit

    def runs_going(self) -> list[ActiveRun]:
        """Without those that have ended, and wait for a download to be collected."""
        return [run for run in self._runs if run.started.key not in self._downloads.missed.awaited]

    def start_next(self, survey: Survey) -> bool:
        """Start the first job that can go beside the active runs. Returns whether there was one."""
        while self.has_free_place(survey) and (planned := self._take_next(survey)):
            with self._downloads.job_may_wait(survey, planned.job.key):
                self._start(survey, planned)
                return True
        return False

    def _start(self, survey: Survey, planned: PlannedJob) -> None:
        job = planned.job
        version = (job.key, job.digest)
        try:
            if self._has_moved_on(survey, job):
                raise JobChanged
            last_try = self._replans[version] >= MOST_REPLANS
            missed = start_run(survey, self._journal, self._runs, planned, last_try=last_try)
        except JobChanged:
            logger.debug("%s on %s has changed since the plan", job.node, job.path or job.subject)
            self._replans[version] += 1
            self.plan_is_outdated = True
        else:
            self._downloads.missed.left_out.update((job.node, path) for path in missed)

    def _take_next(self, survey: Survey) -> PlannedJob | None:
        running = Counter(run.started.node for run in self.runs_going())
        # A run that has ended keeps its keys, since its changes are yet to be merged.
        keys_in_use = {key for run in self._runs for key in run.exclusion_keys}
        if ALONE in keys_in_use:
            return None
        if self._runs:
            keys_in_use.add(ALONE)  # a job that must run alone waits for all the others

        full_nodes = {
            node.id
            for node in survey.config.nodes.values()
            if running[node.id] and running[node.id] >= _most_at_once(survey, node)
        }
        for position, planned in enumerate(self.queue):
            if planned.job.node not in full_nodes and keys_in_use.isdisjoint(
                planned.exclusion_keys
            ):
                return self.queue.pop(position)
        return None

    def _has_moved_on(self, survey: Survey, job: Job) -> bool:
        """Whether a record about the job is newer than the plan, as when a request has done it."""
        planned = survey.plan.ledger
        present = self._journal.ledger
        if planned.history_of(job.key) != present.history_of(job.key):
            return True
        closed_then = planned.closed_by(job.node).get(job.subject)
        return closed_then != present.closed_by(job.node).get(job.subject)


def _most_at_once(survey: Survey, node: Node) -> int:
    """Once a script has kept a state, each of its runs needs that of the one before."""
    return 1 if survey.vault.exists(node_state.path_of(node.id)) else node.max_parallel
