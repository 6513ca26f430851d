"""Starting a run: workspace, prompt, the `started` record, the task note, then the process."""

import os
import shutil
from itertools import count
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from reconcile.changes.store import ChangesLost
from reconcile.changes.workspaces import in_place
from reconcile.changes.workspaces.copy import Workspace
from reconcile.changes.workspaces.selection import Selection
from reconcile.changes.worktree import GitError
from reconcile.config.builtins import BUILTINS
from reconcile.config.types import Node
from reconcile.model.errors import FatalError
from reconcile.model.jobs import Job
from reconcile.model.plan import PlannedJob
from reconcile.model.records import Outcome, Overlapped, Started
from reconcile.model.runs import new_id
from reconcile.model.secrets import spellings
from reconcile.plan.job_state import JobState
from reconcile.plan.markers import key_of
from reconcile.plan.retries import format_1_key, retry_key
from reconcile.run import launch, prompt, transcript
from reconcile.run.context import RunContext
from reconcile.run.executors.base import Invocation, Launch
from reconcile.run.process import Orders, Process
from reconcile.tasks.write import Update
from reconcile.tick import briefing, notes
from reconcile.tick.desk import ActiveRun, Desk
from reconcile.vault import markers
from reconcile.vault.encoding import plain
from reconcile.vault.files import file_digest, is_disk_failure, read_if_there

PREPARED = "prepared.json"


class Prepared(Struct, kw_only=True):
    """What whoever collects the run needs to know, which may be a later tick."""

    kind: str
    prints: bool = False
    task: str = ""
    output: str = ""
    workspace: int | None = None
    inherited: dict[str, str] = {}
    folder: str = ""  # with isolation: none, these three say what to compare
    files: list[str] = []
    look: dict[str, int] = {}
    refusal: tuple[Outcome, str] | None = None  # no process was started


def prepared_in(scratch: Path) -> Prepared | None:
    """What a run's scratch folder says, unless the cache has lost it."""
    try:
        return msgspec.json.decode((scratch / PREPARED).read_bytes(), type=Prepared)
    except (OSError, msgspec.MsgspecError):
        return None


class Stale(Exception):
    """The vault has moved on since the plan was made."""


class Starter:
    """Starts one run."""

    def __init__(self, desk: Desk, entry: PlannedJob, node: Node) -> None:
        self.desk, self.entry, self.node, self.job = desk, entry, node, entry.job
        self.state: JobState = desk.state(entry.job.key)
        self.run = new_id()
        self.scratch = desk.scratch(self.run)
        self.executor = desk.config.executor_of(node, entry.executor)
        self.prepared = Prepared(kind=self.executor.kind, prints=self.executor.prints_output)
        self.root = self.cwd = desk.vault.root
        self.prompt = ""

    def start(self, insist: bool) -> None:
        """Raises Stale if the input is not as planned, unless `insist` says it was so before."""
        desk, prepared = self.desk, self.prepared
        self.scratch.mkdir(parents=True)
        own_note = notes.path_of(desk, self.state) or self.job.task
        prepared.task = own_note or notes.new_path(desk, self.job)
        ready = None
        try:
            ready = self._prepare()
        except Stale:
            if not insist:
                shutil.rmtree(self.scratch)
                raise
            prepared.refusal = "failed", "its input cannot be copied as the scan saw it"
        except launch.NotFound as error:
            prepared.refusal = "trouble", str(error)
        except (GitError, FatalError) as error:
            prepared.refusal = "failed", str(error)
        except OSError as error:
            if is_disk_failure(error):
                raise
            prepared.refusal = "failed", f"{error.filename}: {error.strerror}"
        (self.scratch / PREPARED).write_bytes(msgspec.json.encode(prepared))
        self._launch(ready, prepared.task if own_note or self.node.task_create else "")

    def _prepare(self) -> tuple[Invocation, dict[str, str]]:
        desk, node, prepared = self.desk, self.node, self.prepared
        left_out = 0 if node.isolation == "none" else self._workspace()
        self._check_input()
        diff = self._inherit()
        flights = (prepared_in(flight.process.scratch) for flight in desk.flights.values())
        taken = {other.output for other in flights if other}
        brief = briefing.assemble(
            desk.view, desk.ledger, self.job, self.state, desk.clock.now(), taken
        )
        brief.left_out, brief.task, prepared.output = left_out, prepared.task, brief.output
        if node.output_path:
            self._locate(node.output_path).mkdir(parents=True, exist_ok=True)
        if node.isolation == "none":
            fixed = bool(node.output_naming and brief.output and "{" in node.output_naming)
            prepared.folder = "" if fixed else node.output_path
            prepared.files = [self.job.path, brief.output]
            prepared.look = in_place.look(desk.vault, prepared.folder, prepared.files)
        worker = (
            self.state.work.executor
            if self.state.work and self.entry.role == "review"
            else self.entry.executor
        )
        brief.prints = desk.config.executor_of(node, worker).prints_output
        more = self._worktree(brief)
        self.prompt = prompt.build(brief, self.executor.kind in BUILTINS, diff)
        (self.scratch / "prompt").write_bytes(self.prompt.encode(errors="replace"))
        reviews = node.review if self.entry.role == "review" else None
        settings = Launch(
            executor=self.executor,
            cwd=self.cwd,
            workspace=self.root,
            scratch=self.scratch,
            environment=launch.environment(brief, self.executor, self.run, self.root, self.scratch),
            more_folders=more,
            allow=frozenset(node.allow),
            scripts=tuple(script for skill in node.loaded_skills for script in skill.scripts),
            mcp=node.mcp,
            params=reviews.agent_params if reviews else node.agent_params,
            input=self.job.path,
        )
        settings.environment["RECONCILE_ROLE"] = self.entry.role
        return launch.invocation(brief, settings), settings.environment

    def _locate(self, path: str) -> Path:
        return self.desk.vault.locate(path) if self.node.isolation == "none" else self.root / path

    def _workspace(self) -> int:
        desk, job = self.desk, self.job
        uncollected = map(prepared_in, self.scratch.parent.iterdir())
        busy = {other.workspace for other in uncollected if other}
        workspace = Workspace(desk.vault, next(number for number in count() if number not in busy))
        inputs = [path for path in (job.path, *(item.path for item in job.inputs)) if path]
        limit = desk.config.settings.workspace_attachment_mb
        left_out = workspace.refresh(Selection(desk.config, self.node), inputs, limit)
        self.prepared.workspace = workspace.number
        self.root = self.cwd = workspace.root
        task = self.prepared.task
        workspace.put(task, notes.for_agent(desk, task, job, self.node))
        return left_out

    def _check_input(self) -> None:
        """The digest that is settled later must be of the very text that the run gets."""
        job = self.job
        if not job.path or job.event == "deleted":
            return
        location = self._locate(job.path)
        if not location.is_file():
            if self.state.staged:
                return
            raise Stale
        digest = file_digest(location, self.desk.config.ignored_properties)
        if digest != job.digest and job.kind == "file" and not self.state.staged:
            raise Stale
        if digest != job.digest and job.kind == "marker":
            found = markers.find(
                plain(read_if_there(location) or b""), self.node.trigger_content_pattern
            )
            if all(marker.key != key_of(job) for marker in found):
                raise Stale
        self.job = structs.replace(job, digest=digest)

    def _inherit(self) -> str | None:
        """Put the job's staged changes into the workspace. Returns their diff for a review."""
        desk, state, number = self.desk, self.state, self.prepared.workspace
        if not (state.staged and state.stored) or number is None:
            return "" if self.entry.role == "review" else None
        try:
            changes = desk.store.load(state.staged)
            for change in changes.changes:
                Workspace(desk.vault, number).put(
                    change.path, desk.store.blob(state.staged, change.after)
                )
                self.prepared.inherited[change.path] = change.before
        except ChangesLost:
            reason = "its staged changes are lost"
            desk.manifest.append(Overlapped(desk.clock.now(), *self.job.key, state.staged, reason))
            raise Stale from None
        return (
            desk.store.diff(state.staged, changes, 200_000) if self.entry.role == "review" else None
        )

    def _worktree(self, brief: RunContext) -> tuple[Path, ...]:
        if not (worktree := brief.worktree(self.desk.vault.root)):
            return ()
        git_folder = worktree.ensure().resolve()
        self.cwd, brief.workspace = worktree.path, self.root
        return self.root, git_folder

    def _record(self, job: Job, task: str, has_process: bool) -> Started:
        desk, node, now = self.desk, self.node, self.desk.clock.now()
        log_path = transcript.path_for(desk.config, node, self.run, desk.config.local(now))
        if desk.vault.exists(log_path):
            head, extension = os.path.splitext(log_path)
            log_path = f"{head}-{self.run}{extension}"
        return Started(
            now,
            *job.key,
            run=self.run,
            job=job,
            role=self.entry.role,
            executor=self.entry.executor,
            ai=self.executor.ai and has_process,
            host=os.uname().nodename,
            format_1_key=format_1_key(node, job),
            retry_key=retry_key(node, job),
            prompt=node.prompt_digest,
            upstream_serial=desk.ledger.serial if node.trigger_wait_for else 0,
            task=task,
            log=log_path if has_process else "",
        )

    def _launch(self, ready: tuple[Invocation, dict[str, str]] | None, task: str) -> None:
        desk, node, job = self.desk, self.node, self.job
        started = self._record(job, task, ready is not None)
        if ready:
            transcript.begin(desk.vault.locate(started.log), desk.config, started, self.prompt)
        desk.manifest.append(started)
        process, state = Process(self.run, self.scratch), desk.state(job.key)
        story = desk.ledger.open_jobs[job.key]
        desk.flights[job.key] = ActiveRun(started, node, process, self.entry.exclusion_keys, story)
        if ready is None:
            return
        status = "UNDER_REVIEW" if started.role == "review" else "IN_PROGRESS"
        routed = f" It was routed by {job.routed}." * bool(job.routed and state.attempts == 1)
        line = f"Run {self.run} started: {started.role} by {started.executor}.{routed}"
        notes.update(desk, task, state, status, Update(log=line))
        orders = Orders(
            cwd=self.cwd,
            environment=ready[1],
            log=desk.vault.locate(started.log),
            secrets=spellings(desk.config.secrets),
            timeout=node.timeout_minutes * 60,
            stall=node.stall_minutes * 60,
        )
        process.start(ready[0], orders)
        desk.report(state, status)
