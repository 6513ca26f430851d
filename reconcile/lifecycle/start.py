"""Starts a run: first its workspace and its spec, then the `Started` record, then the process.

The record comes before the process, so that no run is ever paid for that the ledger does not know.
A run that cannot start is recorded all the same, and ends at once. So a missing program or a broken
worktree takes the usual way of retries, backoffs and task notes.
"""

import errno
import logging
import os

from msgspec import structs

from reconcile import system
from reconcile.changes.worktree import GitError
from reconcile.lifecycle import task_notes, trials
from reconcile.lifecycle.active_runs import ActiveRun, ActiveRuns
from reconcile.lifecycle.as_asked import survey_for
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.output_folder import NoPlaceForOutput
from reconcile.lifecycle.preparation import JobChanged, Preparation
from reconcile.model.errors import FatalError
from reconcile.model.plan import PlannedJob
from reconcile.model.records import Outcome, Started
from reconcile.model.runs import new_id
from reconcile.model.statuses import TaskStatus
from reconcile.plan import retries
from reconcile.plan.job_state import state_of
from reconcile.run import transcript
from reconcile.run.prompt import UnfitInput
from reconcile.run.replies import NoPlaceForReply
from reconcile.run.runner import ExecutorUnusable
from reconcile.run.sandbox.confinement import CannotConfine
from reconcile.run.spec import Conclusion, RunSpec
from reconcile.survey import Survey
from reconcile.tasks.write import Update
from reconcile.vault.eviction import REMEDY, Evicted
from reconcile.vault.files import is_disk_failure
from reconcile.vault.filled_paths import EmptyValue

logger = logging.getLogger(__name__)

MOST_MISSED_NAMED = 10  # in the task note


def start_run(
    survey: Survey, journal: Journal, runs: ActiveRuns, planned: PlannedJob, *, last_try: bool
) -> list[str]:
    """Start the run for a job that is ready. Returns the evicted files that it has to go without.

    Raises JobChanged if the input has changed since the scan, so that the caller plans again. On
    the `last_try` the run fails instead, or a note that never copies as it scans would keep the
    tick going for ever. Raises Evicted, with nothing recorded, if the job has to wait for a file.
    """
    survey = survey_for(survey, planned.job)
    # Only now that its prompt is read: that goes with the command.
    if trials.is_abandoned(survey, planned.job):
        raise JobChanged
    start = _Start(survey, journal, runs, planned)
    start.run(last_try)
    return start.prepared.missed


class _Start:
    def __init__(
        self, survey: Survey, journal: Journal, runs: ActiveRuns, planned: PlannedJob
    ) -> None:
        self._survey = survey
        self._config = survey.config
        self._journal = journal
        self._runs = runs
        self._planned = planned

        self._run_id = new_id()
        job = planned.job
        self._node = self._config.nodes[job.node]
        state = state_of(self._config, journal.ledger, job.key)
        self._executor = self._config.executor_of(self._node, planned.executor)

        # The agent is always given a task note to report in. The vault gets it only if wanted.
        existing_note = task_notes.path_of(survey, state) or job.task
        self._task = existing_note or task_notes.new_path(survey, job, journal.now())
        self._is_quiet = bool(self._node.quiet) and not self._executor.ai and not existing_note
        wants_note_now = self._node.task_create and not self._is_quiet
        self._keeps_task_note = bool(existing_note) or wants_note_now
        self.prepared = Preparation(survey, journal, runs, planned, self._task)

    def run(self, last_try: bool) -> None:
        try:
            spec = self.prepared.make_spec(self._run_id)
            self._runs.runner.prepare(spec)
        except JobChanged:
            if not last_try:
                raise
            self._refuse(Conclusion("failed", "its input cannot be copied as the scan saw it"))
        except Evicted:
            raise  # no attempt is used up
        except ExecutorUnusable as error:
            self._refuse(Conclusion("trouble", str(error)))
        except (NoPlaceForOutput, NoPlaceForReply, UnfitInput, EmptyValue, CannotConfine) as error:
            self._refuse(Conclusion("hopeless", str(error)))
        except (GitError, FatalError) as error:
            self._refuse(Conclusion("failed", str(error)))
        except OSError as error:
            if is_disk_failure(error):
                raise
            # A command line that is too long would be just as long in a retry.
            outcome: Outcome = "hopeless" if error.errno == errno.E2BIG else "failed"
            self._refuse(Conclusion(outcome, f"{error.filename}: {error.strerror}"))
        else:
            self._launch(spec)

    # The record and the process.

    def _refuse(self, conclusion: Conclusion) -> None:
        logger.debug("run %s cannot start: %s", self._run_id, conclusion.message)
        self._runs.runner.refuse(self._run_id, conclusion)
        started = structs.replace(self._started_record(), ai=False, log="")
        self._journal.record_start(started, note=None)
        self._add_active_run(started)

    def _launch(self, spec: RunSpec) -> None:
        journal = self._journal
        started = self._started_record()
        transcript_file = transcript.location_while_running(self._survey.vault, started)
        transcript.begin(transcript_file, self._config, started, spec.prompt)

        state = state_of(self._config, journal.ledger, started.key, started)
        status = TaskStatus.UNDER_REVIEW if started.role == "review" else TaskStatus.IN_PROGRESS
        line = f"Run {started.run} started: {started.role} by {started.executor}."
        if spec.confinement.level != "off":
            line += f" Its sandbox is {spec.confinement.level}."
        elif spec.confinement.remedy:
            line += f" It has no sandbox: {spec.confinement.why_off}."
        if self._planned.stands_in:
            line += f" {self._planned.stands_in}"
        if started.job.routed and state.attempts == 1:
            line += f" It was routed by {started.job.routed}."
        if missed := self.prepared.missed:
            names = ", ".join(missed[:MOST_MISSED_NAMED])
            line += f" It goes without {names}, which iCloud has not downloaded. {REMEDY}"
        note = task_notes.updated(
            self._survey, journal, state, status, Update(log=line), started.task
        )

        journal.record_start(started, note)
        self._add_active_run(started)
        self._runs.runner.start(started.run, transcript_file)
        journal.report(state, status)

    def _started_record(self) -> Started:
        node = self._node
        job = self.prepared.job
        now = self._journal.now()
        return Started(
            now,
            *job.key,
            run=self._run_id,
            job=job,
            role=self._planned.role,
            executor=self._planned.executor,
            ai=self._executor.ai,
            host=system.host_name(),
            first_release_key=retries.first_release_key(node, job),
            retry_key=retries.retry_key(node, job),
            prompt=node.prompt_digest,
            upstream_serial=self._journal.ledger.serial if node.trigger_wait_for else 0,
            task=self._task if self._keeps_task_note else "",
            log=self._transcript_path(now),
            input_sample=self.prepared.input_sample,
            node_state=self.prepared.node_state.base,
            quiet=self._is_quiet,
            work_stands=self.prepared.work_stands,
        )

    def _transcript_path(self, now: float) -> str:
        path = transcript.path_for(self._config, self._node, self._run_id, self._config.local(now))
        # A quiet run's log is not in the vault yet.
        is_promised = any(run.started.log == path for run in self._runs)
        if not is_promised and not self._survey.vault.exists(path):
            return path
        # Another run of the node has started within the same second.
        head, extension = os.path.splitext(path)
        return f"{head}-{self._run_id}{extension}"

    def _add_active_run(self, started: Started) -> None:
        run = ActiveRun(
            started=started,
            node=self._node,
            exclusion_keys=self._planned.exclusion_keys,
            history=self._journal.ledger.history_of(started.key),
        )
        self._runs.add(run)
