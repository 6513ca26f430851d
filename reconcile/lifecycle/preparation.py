"""All that comes before a run is recorded: its workspace, its context and its prompt."""

import posixpath
from pathlib import Path

from msgspec import structs

from reconcile.changes.store import ChangesLost
from reconcile.changes.workspaces.base import Contents, ExpectedChanges, LeftOut, Workspace
from reconcile.changes.workspaces.selection import Selection
from reconcile.config.replies import INTO_THE_INPUT, use_of_reply
from reconcile.config.types import API
from reconcile.lifecycle import briefs, file_ids, node_state, refreshing, run_needs, task_notes
from reconcile.lifecycle.active_runs import ActiveRuns
from reconcile.lifecycle.context import Arrangements, context_for_run, workspace_contents
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.strayed_outputs import follow_strayed
from reconcile.lifecycle.workdir import check_workdir, worktree_of
from reconcile.model.plan import PlannedJob
from reconcile.model.records import Overlapped, TextSample
from reconcile.plan import triggers
from reconcile.plan.job_state import state_of
from reconcile.plan.triggers.base import EditedInput
from reconcile.run.context import RunContext, read_context
from reconcile.run.prompt import UnfitInput
from reconcile.run.sandbox.confinement import Confinement
from reconcile.run.spec import RunSpec, make_spec
from reconcile.survey import Survey
from reconcile.vault import likeness
from reconcile.vault.encoding import is_text
from reconcile.vault.files import file_digest, read_if_there
from reconcile.vault.markers import known_in
from reconcile.vault.note import read_note

LONGEST_SHOWN_DIFF = 200_000  # characters


class JobChanged(Exception):
    """The job is no longer as the plan saw it, and must be planned again."""


class Preparation:
    """The public attributes say what has been found so far, also if `make_spec` raises."""

    def __init__(
        self, survey: Survey, journal: Journal, runs: ActiveRuns, planned: PlannedJob, task: str
    ) -> None:
        self._survey = survey
        self._config = survey.config
        self._journal = journal
        self._runs = runs
        self._task = task
        self._role = planned.role
        self._node = self._config.nodes[planned.job.node]
        self._state = state_of(self._config, journal.ledger, planned.job.key)
        self._executor = self._config.executor_of(self._node, planned.executor)

        self.job = planned.job  # as the run gets it
        self.confinement = Confinement()
        self.input_sample: TextSample | None = None
        self.node_state = node_state.Given()
        self.work_stands = False  # as in `Started`
        self.missed: list[str] = []  # files that the run should have, and that stay evicted

    def make_spec(self, run: str) -> RunSpec:
        """Raises JobChanged, Evicted, or an error that says why the run cannot start."""
        sandboxes = self._survey.sandboxes
        self.confinement = sandboxes.choose(self._config, self._node, self._executor)
        workspace = self._runs.runner.choose_workspace(
            self._node, self._executor, can_overlay=sandboxes.can_overlay(self.confinement)
        )
        contents = workspace_contents(self._survey, self._node, self.job)
        if self._node.refresh:
            contents = self._with_earlier_outputs(contents)
        left_out = self._fill(workspace, contents)
        if workspace.is_copy:
            note = task_notes.for_agent(self._survey, self._task, self.job, self._journal.now())
            workspace.put(self._task, note)
        self._check_input(workspace, contents.selection)
        input_data = self._read_input(workspace)
        self.input_sample = self._sample(input_data)
        staged_diff = self._inherit_earlier_work(workspace)
        if self._role == "work":
            refreshing.keep_input(self._config, self._survey.vault, self.job, input_data)

        context = self._context(workspace, left_out)
        self._show_input_as_checked(context, input_data)
        self._note_output(context)
        self.work_stands = context.work_stands and not context.prints_output
        if context.output:
            workspace.add(context.output, contents)
        if context.output_folder:
            # `output_naming` may make more folders below that.
            deepest = posixpath.dirname(context.output) or context.output_folder
            workspace.make_folder(deepest)
            workspace.make_folder(context.output_folder)  # an earlier output may have left it
        baseline = workspace.baseline(self._expected_changes(context))
        working_folder, *more_folders = self._folders(context, workspace)

        if self._role == "review":
            brief = briefs.for_review(context, self._executor, staged_diff)
        else:
            brief = briefs.for_work(context, self._executor, input_data, staged_diff)
        return make_spec(
            context,
            run=run,
            role=self._role,
            executor=self._executor,
            brief=brief,
            state=self.node_state.data,
            workspace=baseline,
            working_folder=str(working_folder),
            more_folders=tuple(map(str, more_folders)),
            confinement=self.confinement,
        )

    def _with_earlier_outputs(self, contents: Contents) -> Contents:
        """A refresh needs them as it needs its input, wherever a person has put them."""
        survey = self._survey
        ledger = self._journal.ledger
        follow_strayed(survey, self._journal, refreshing.own_outputs(ledger, self.job))
        standing = refreshing.standing_outputs(self._config, survey.vault, ledger, self.job)
        paths = [provenance.path for provenance in standing]
        return structs.replace(contents, inputs=[*contents.inputs, *paths])

    def _fill(self, workspace: Workspace, contents: Contents) -> LeftOut:
        """Download what the run needs, and bring its workspace up to date."""
        vault = self._survey.vault
        node = self._node
        vault.require(self._task, *run_needs.essential(vault, node, self._executor, contents))
        wanted = run_needs.instructions(vault, self._executor, contents)
        wanted += run_needs.earlier_outputs(self._journal.ledger, self.job, contents)
        self.missed = vault.fetch(wanted)

        left_out = workspace.refresh(contents)
        if not left_out.evicted:
            return left_out
        context = read_context(
            self._config, self._survey.reader, node, self.job, self._journal.now()
        )
        mentioned = run_needs.mentioned(context, self._executor, left_out.evicted)
        missing = vault.fetch(mentioned)
        self.missed += [path for path in missing if path not in self.missed]
        return left_out if missing == mentioned else workspace.refresh(contents)

    def _check_input(self, workspace: Workspace, selection: Selection) -> None:
        """The digest at which the job closes must be that of the very text that the run gets."""
        job = self.job
        if not job.has_input:
            return
        if workspace.is_copy and not selection.takes_as_input(self._survey.vault, job.path):
            raise UnfitInput(f"{job.path} leads to a private note, which no run is given")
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
        self.job = structs.replace(job, digest=digest)

    def _read_input(self, workspace: Workspace) -> bytes | None:
        """None unless it is text."""
        if not self.job.has_input or not is_text(self.job.path):
            return None
        return read_if_there(workspace.locate(self.job.path))

    def _sample(self, input_data: bytes | None) -> TextSample | None:
        """By this the merge tells whether the path still holds the note that the run was for."""
        if not self.job.has_input or not is_text(self.job.path):
            return None
        return likeness.sample_of(self.job.path, input_data)

    def _show_input_as_checked(self, context: RunContext, input_data: bytes | None) -> None:
        """A reply is merged against the workspace's text, and the vault's may be newer by now."""
        path = self.job.path
        if input_data is not None and context.whole_texts.get(path) is not None:
            context.note = read_note(path, input_data)
            context.whole_texts[path] = context.note.text

    def _inherit_earlier_work(self, workspace: Workspace) -> str:
        """Take over the node's state and the job's staged changes. Returns the diff of those."""
        journal = self._journal
        try:
            if self._executor.is_script:
                self.node_state = node_state.for_run(
                    self._survey.vault, journal.store, self._node.id, self._state
                )
            return self._inherit_staged_changes(workspace)
        except ChangesLost:
            reason = "its staged changes are lost"
            journal.record(Overlapped(journal.now(), *self.job.key, self._state.staged_run, reason))
            raise JobChanged from None

    def _inherit_staged_changes(self, workspace: Workspace) -> str:
        """A review or a revision starts from the work so far. Returns its diff."""
        store = self._journal.store
        staged_run = self._state.staged_run
        if not staged_run or not self._state.has_changes or not workspace.is_copy:
            return ""
        changes = store.load(staged_run)
        inherited = () if self._starts_afresh else changes.changes
        # Deletions come first: on a Mac, to delete `a.md` would take a new `A.md` along.
        for change in sorted(inherited, key=lambda change: not change.is_deletion):
            path = file_ids.last_path(self._journal.ledger, change)
            renamed = structs.replace(change, path=path)
            workspace.inherit(renamed, store.blob(staged_run, change.after))
        return store.diff(staged_run, changes, LONGEST_SHOWN_DIFF)

    @property
    def _starts_afresh(self) -> bool:
        """A new reply replaces the earlier work, and goes into the input as that is today."""
        use = use_of_reply(self._node, self._executor)
        return self._role == "work" and (self._executor.kind == API or use in INTO_THE_INPUT)

    def _context(self, workspace: Workspace, left_out: LeftOut) -> RunContext:
        # A reviewer is shown the task as it was given for the work.
        work_executor = self._executor
        if self._role == "review" and self._state.last_work:
            work_executor = self._config.executor_of(self._node, self._state.last_work.executor)
        # A trial writes nothing, so it neither takes a name nor has to leave one to others.
        other_runs = [run.started.run for run in self._runs if not run.started.job.trial]
        if self.job.trial:
            other_runs = []
        arrangements = Arrangements(
            now=self._journal.now(),
            task=self._task,
            work_executor=work_executor,
            executor=self._executor,
            workspace_root=self._place_of(workspace),
            attachments_left_out=left_out.attachments,
            not_downloaded=list(dict.fromkeys([*self.missed, *left_out.evicted])),
            outputs_in_use=self._runs.runner.outputs_in_use(other_runs),
        )
        ledger = self._journal.ledger
        return context_for_run(self._survey, ledger, self.job, self._state, arrangements)

    def _note_output(self, context: RunContext) -> None:
        """Keep with the job what the config alone does not tell, for the steps after this run."""
        node = self._node
        has_placeholders = bool(node.output_template) or "{" in node.output_naming
        # The merge must tell the output that the run was given from a page that runs share.
        shares_pages = bool(node.output_path) and node.output_type == "none"
        if has_placeholders or shares_pages or node.output_type == "daily_file" or node.refresh:
            folder = context.output_folder
            self.job = structs.replace(self.job, output_folder=folder, output=context.output)
        else:
            self.job = structs.replace(self.job, output_folder="", output="")

    def _expected_changes(self, context: RunContext) -> ExpectedChanges:
        # If `output_naming` gives each run a name of its own, other runs may share the folder.
        has_own_name = bool(context.output) and "{" in self._node.output_naming
        return ExpectedChanges(
            folder="" if has_own_name else context.output_folder,
            files=[self.job.path, context.output],
            digests={self.job.path: self.job.digest},
        )

    def _folders(self, context: RunContext, workspace: Workspace) -> list[Path]:
        """The run's working directory, and then the other folders that it may edit."""
        worktree = worktree_of(context, self._survey.reader, self._journal.ledger)
        if worktree is None:
            return [self._place_of(workspace)]
        check_workdir(context)
        # A commit in a worktree is written into the git folder of its repository.
        git_folder = worktree.ensure().resolve()
        return [worktree.path, self._place_of(workspace), git_folder]

    def _place_of(self, workspace: Workspace) -> Path:
        return self.confinement.place_of(workspace.root, vault=self._survey.vault.root)
