"""What a gate is given, and what it answers."""

from functools import cached_property
from typing import Any

from msgspec import Struct

from reconcile.config.types import SCRIPT, SOURCE, Node
from reconcile.model.gates import Gate
from reconcile.model.jobs import Job, JobKey
from reconcile.model.plan import PlannedJob, State
from reconcile.model.records import HoldKind, Role
from reconcile.model.references import Targets
from reconcile.model.snapshot import File, Snapshot
from reconcile.plan.backoffs import Backoffs
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.job_state import JobState
from reconcile.plan.usage import Usage


class GateContext:
    """What is worked out once for all the jobs of a plan."""

    def __init__(self, builder: PlanBuilder, states: dict[JobKey, JobState]) -> None:
        self.builder = builder
        self.states = states  # of the begun jobs
        self.usage = Usage(builder)
        self.backoffs = Backoffs(builder)
        self.running = [s.last_run for s in states.values() if s.is_running and s.last_run]
        # By node: a run whose RECONCILE_STATE is staged, and so is neither kept nor dropped yet.
        self.staged_node_states = {
            node_id: state.staged_run
            for (node_id, _), state in states.items()
            if state.staged_run and state.changes_node_state
        }
        # By node, filled in when first needed: the notes that `wait_for_links` can mean.
        self.link_targets: dict[str, Targets] = {}
        # By path: the linked notes that the jobs of that file wait for.
        self.awaited_notes: dict[str, set[str]] = {}

    @cached_property
    def last_run_ended(self) -> dict[JobKey, float]:
        """When the newest run of each job did, as far as the ledger keeps it."""
        runs = self.builder.ledger.runs.values()
        return {run.started.key: run.finished.at for run in runs if run.finished}


class Candidate(Struct, gc=False):
    """A job that needs a run, or a person, as it comes before the gates."""

    node: Node
    job: Job
    state: JobState
    file: File | None  # its input
    properties: dict[str, Any]  # those of its input that the config asks about
    role: Role  # what its next run is for
    executor: str  # who makes that run; empty if the input picks an executor that it may not
    stands_in: str = ""  # as in `PlannedJob`

    @property
    def is_forced(self) -> bool:
        """Whether a person has just typed `reconcile run`, and is waiting for its first run.

        They wait for all the runs of a trial.
        """
        if self.job.trial:
            return True
        return self.job.is_run_command and self.state.last_run is None


def candidate_for(snapshot: Snapshot, node: Node, job: Job, state: JobState) -> Candidate:
    """The job with what several gates need to know of its next run."""
    file = snapshot.files.get(job.path)
    properties = (file and file.properties) or {}
    role: Role = "review" if state.step == "review" and node.review else "work"
    executor = own_executor(snapshot, node, job, role)
    return Candidate(node, job, state, file, properties, role, executor)


def own_executor(snapshot: Snapshot, node: Node, job: Job, role: Role) -> str:
    """Who makes such a run of the job, unless a fallback stands in."""
    if role == "review" and node.review:
        return node.review.executor
    if job.executor:
        return job.executor
    file = snapshot.files.get(job.path)
    of_workflow = snapshot.executors.get((node.id, node.prompt_folder_for(job.path)), "")
    return work_executor(node, (file and file.properties) or {}, of_workflow)


def work_executor(node: Node, properties: dict[str, Any], of_workflow: str) -> str:
    """The name of the executor for an input; empty if it picks one that it may not."""
    name = node.executor_for(properties, of_workflow) or ""
    # Scripts are told apart by node, or one missing program would make them all back off.
    if name == SCRIPT:
        return f"{node.id}'s {SOURCE if node.source else SCRIPT}"
    return name


class Stop(Struct, frozen=True, gc=False):
    """Why a job does not start now."""

    state: State
    reason: str
    until: float | None = None  # from `PlanBuilder.wait`, if time alone ends the stop
    ask: HoldKind | None = None  # set to have the tick put `reason` to a person


def stop_at(gate: Gate, planned: PlannedJob, stop: Stop) -> None:
    """Note in the plan that a gate has stopped a job."""
    planned.gate = gate
    planned.state = stop.state
    planned.reason = stop.reason
    planned.not_before = stop.until
    planned.ask = stop.ask
