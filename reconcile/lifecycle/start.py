"""Starts a run: first its workspace and its spec, then the `Started` record, then the process.

The record comes before the process, so that no run is ever paid for that the ledger does not know.
A run that cannot start is recorded all the same, and ends at once. So a missing program or a broken
worktree takes the usual way of retries, backoffs and task notes.
"""

import errno
import logging
import os
import posixpath
from pathlib import Path

from msgspec import structs

from reconcile import system
from reconcile.changes.store import ChangesLost
from reconcile.changes.workspaces.base import ExpectedChanges, LeftOut, Workspace
from reconcile.changes.worktree import GitError
from reconcile.lifecycle import file_ids, node_state, run_needs, task_notes
from reconcile.lifecycle.active_runs import ActiveRun, ActiveRuns
from reconcile.lifecycle.context import Arrangements, context_for_run, workspace_contents
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.output_folder import NoPlaceForOutput
from reconcile.lifecycle.workdir import check_workdir, worktree_of
from reconcile.model.errors import FatalError
from reconcile.model.plan import PlannedJob
from reconcile.model.records import Outcome, Overlapped, Started, TextSample
from reconcile.model.runs import new_id
from reconcile.model.statuses import TaskStatus
from reconcile.plan import retries, triggers
from reconcile.plan.job_state import state_of
from reconcile.plan.triggers.base import EditedInput
from reconcile.run import prompt, transcript
from reconcile.run.context import RunContext, read_context
from reconcile.run.runner import ExecutorUnusable
from reconcile.run.spec import Conclusion, RunSpec, make_spec
from reconcile.survey import Survey
from reconcile.tasks.write import Update
from reconcile.vault import likeness
from reconcile.vault.encoding import is_text
from reconcile.vault.eviction import REMEDY, Evicted
from reconcile.vault.files import file_digest, is_disk_failure, read_if_there
from reconcile.vault.filled_paths import EmptyValue
from reconcile.vault.markers import known_in

logger = logging.getLogger(__name__)

LONGEST_REVIEWED_DIFF = 200_000  # characters
MOST_MISSED_NAMED = 10  # in the task note


class JobChanged(Exception):
    """The job is no longer as the plan saw it, and must be planned again."""


def start_run(
    survey: Survey, journal: Journal, runs: ActiveRuns, planned: PlannedJob, *, last_try: bool
) -> list[str]:
    """Start the run for a job that is ready. Returns the evicted files that it has to go without.

    Raises JobChanged if the input has changed since the scan, so that the caller plans again. On
    the `last_try` the run fails instead, or a note that never copies as it scans would keep the
    tick going for ever. Raises Evicted, with nothing recorded, if the job has to wait for a file.
    """
    start = _Start(survey, journal, runs, planned)
    start.run(last_try)
    return start.missed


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
        self._job = planned.job
        self._node = self._config.nodes[self._job.node]
        self._state = state_of(self._config, journal.ledger, self._job.key)
        self._executor = self._config.executor_of(self._node, planned.executor)
        self._input_sample: TextSample | None = None
        self._node_state = node_state.Given()
        self.missed: list[str] = []  # files that the run should have, and that stay evicted

        # The agent is always given a task note to report in. The vault gets it only if wanted.
        existing_note = task_notes.path_of(survey, self._state) or self._job.task
        self._task = existing_note or task_notes.new_path(survey, self._job, journal.now())
        self._is_quiet = bool(self._node.quiet) and not self._executor.ai and not existing_note
        wants_note_now = self._node.task_create and not self._is_quiet
        self._keeps_task_note = bool(existing_note) or wants_note_now

    def run(self, last_try: bool) -> None:
        try:
            spec = self._make_spec()
            self._runs.runner.prepare(spec)
        except JobChanged:
            if not last_try:
                raise
            self._refuse(Conclusion("failed", "its input cannot be copied as the scan saw it"))
        except Evicted:
            raise  # no attempt is used up
        except ExecutorUnusable as error:
            self._refuse(Conclusion("trouble", str(error)))
        except (NoPlaceForOutput, EmptyValue) as error:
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

    # The workspace and the spec.

    def _make_spec(self) -> RunSpec:
        workspace = self._runs.runner.choose_workspace(self._node)
        left_out = self._fill(workspace)
        if workspace.is_copy:
            note = task_notes.for_agent(self._survey, self._task, self._job, self._journal.now())
            workspace.put(self._task, note)
        self._check_input(workspace)
        self._input_sample = self._sample_input(workspace)
        staged_diff = self._inherit_earlier_work(workspace)

        context = self._context(workspace, left_out)
        self._note_output(context)
        if context.output_folder:
            # `output_naming` may make more folders below that.
            deepest = posixpath.dirname(context.output) or context.output_folder
            workspace.locate(deepest).mkdir(parents=True, exist_ok=True)
        baseline = workspace.baseline(self._expected_changes(context))
        working_folder, *more_folders = self._folders(context, workspace)

        if self._planned.role == "review":
            text = prompt.for_review(context, self._executor, staged_diff)
        else:
            text = prompt.for_work(context, self._executor)
        return make_spec(
            context,
            run=self._run_id,
            role=self._planned.role,
            executor=self._executor,
            prompt=text,
            state=self._node_state.data,
            workspace=baseline,
            working_folder=str(working_folder),
            more_folders=tuple(map(str, more_folders)),
        )

    def _fill(self, workspace: Workspace) -> LeftOut:
        """Download what the run needs, and bring its workspace up to date."""
        vault = self._survey.vault
        node = self._node
        contents = workspace_contents(self._config, node, self._job)
        vault.require(self._task, *run_needs.essential(vault, node, self._executor, contents))
        wanted = run_needs.instructions(vault, self._executor, contents)
        wanted += run_needs.earlier_outputs(self._journal.ledger, self._job, contents)
        self.missed = vault.fetch(wanted)

        left_out = workspace.refresh(contents)
        if not left_out.evicted:
            return left_out
        context = read_context(
            self._config, self._survey.reader, node, self._job, self._journal.now()
        )
        mentioned = run_needs.mentioned(context, self._executor, left_out.evicted)
        missing = vault.fetch(mentioned)
        self.missed += [path for path in missing if path not in self.missed]
        return left_out if missing == mentioned else workspace.refresh(contents)

    def _check_input(self, workspace: Workspace) -> None:
        """The digest at which the job closes must be that of the very text that the run gets."""
        job = self._job
        if not job.has_input:
            return
        has_staged_work = bool(self._state.staged_run)
        location = workspace.locate(job.path)
        if not location.is_file():
            if has_staged_work:
                return  # that work is paid for, and is seen through
            raise JobChanged

        digest = file_digest(location, self._config.ignored_properties)
        if digest == job.digest:
            return
        trigger = triggers.of_subject(job.subject)
        marker_keys = set()
        if trigger.is_about_part_of_input:
            patterns = [self._node.trigger_content_pattern]
            known = self._journal.ledger.markers_of(job.file_id)
            marker_keys = set(known_in(job.path, read_if_there(location), patterns, known))
        edited = EditedInput(marker_keys=marker_keys, has_staged_work=has_staged_work)
        if not trigger.can_start_on(job, edited):
            raise JobChanged
        self._job = structs.replace(job, digest=digest)

    def _sample_input(self, workspace: Workspace) -> TextSample | None:
        """By this the merge tells whether the path still holds the note that the run was for."""
        path = self._job.path
        if not self._job.has_input or not is_text(path):
            return None
        return likeness.sample_of(path, read_if_there(workspace.locate(path)))

    def _inherit_earlier_work(self, workspace: Workspace) -> str:
        """Take over the node's state and the job's staged changes. Returns the diff of those."""
        journal = self._journal
        try:
            if self._executor.is_script:
                self._node_state = node_state.for_run(
                    self._survey.vault, journal.store, self._node.id, self._state
                )
            return self._inherit_staged_changes(workspace)
        except ChangesLost:
            reason = "its staged changes are lost"
            journal.record(
                Overlapped(journal.now(), *self._job.key, self._state.staged_run, reason)
            )
            raise JobChanged from None

    def _inherit_staged_changes(self, workspace: Workspace) -> str:
        """A review or a revision starts from the work so far. Returns its diff, for a review."""
        store = self._journal.store
        staged_run = self._state.staged_run
        if not staged_run or not self._state.has_changes or not workspace.is_copy:
            return ""
        changes = store.load(staged_run)
        # Deletions come first: on a Mac, to delete `a.md` would take a new `A.md` along.
        for change in sorted(changes.changes, key=lambda change: not change.is_deletion):
            path = file_ids.last_path(self._journal.ledger, change)
            renamed = structs.replace(change, path=path)
            workspace.inherit(renamed, store.blob(staged_run, change.after))
        if self._planned.role != "review":
            return ""
        return store.diff(staged_run, changes, LONGEST_REVIEWED_DIFF)

    def _context(self, workspace: Workspace, left_out: LeftOut) -> RunContext:
        # A reviewer is shown the task as it was given for the work.
        work_executor = self._executor
        if self._planned.role == "review" and self._state.last_work:
            work_executor = self._config.executor_of(self._node, self._state.last_work.executor)
        other_runs = [run.started.run for run in self._runs]
        arrangements = Arrangements(
            now=self._journal.now(),
            task=self._task,
            work_executor=work_executor,
            workspace_root=workspace.root,
            attachments_left_out=left_out.attachments,
            not_downloaded=list(dict.fromkeys([*self.missed, *left_out.evicted])),
            outputs_in_use=self._runs.runner.outputs_in_use(other_runs),
        )
        ledger = self._journal.ledger
        return context_for_run(self._survey, ledger, self._job, self._state, arrangements)

    def _note_output(self, context: RunContext) -> None:
        """Keep with the job what placeholders have decided, for the steps that follow this run."""
        node = self._node
        if node.output_template or "{" in node.output_naming or node.output_type == "daily_file":
            folder = context.output_folder
            self._job = structs.replace(self._job, output_folder=folder, output=context.output)
        else:
            self._job = structs.replace(self._job, output_folder="", output="")

    def _expected_changes(self, context: RunContext) -> ExpectedChanges:
        # If `output_naming` gives each run a name of its own, other runs may share the folder.
        has_own_name = bool(context.output) and "{" in self._node.output_naming
        return ExpectedChanges(
            folder="" if has_own_name else context.output_folder,
            files=[self._job.path, context.output],
            digests={self._job.path: self._job.digest},
        )

    def _folders(self, context: RunContext, workspace: Workspace) -> list[Path]:
        """The run's working directory, and then the other folders that it may edit."""
        worktree = worktree_of(context, self._survey.reader, self._journal.ledger)
        if worktree is None:
            return [workspace.root]
        check_workdir(context)
        # A commit in a worktree is written into the git folder of its repository.
        git_folder = worktree.ensure().resolve()
        return [worktree.path, workspace.root, git_folder]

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
        if self._planned.stands_in:
            line += f" {self._planned.stands_in}"
        if self._job.routed and state.attempts == 1:
            line += f" It was routed by {self._job.routed}."
        if self.missed:
            names = ", ".join(self.missed[:MOST_MISSED_NAMED])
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
        job = self._job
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
            input_sample=self._input_sample,
            node_state=self._node_state.base,
            quiet=self._is_quiet,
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
