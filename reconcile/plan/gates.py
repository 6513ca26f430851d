"""The gates that each job passes in order. The first to stop it gives the reason."""

from collections import defaultdict

from msgspec import Struct

from reconcile.config.types import SCRIPT, Node
from reconcile.model.gates import Gate
from reconcile.model.jobs import Job
from reconcile.model.patterns import inside
from reconcile.model.plan import PlannedJob, State
from reconcile.model.records import HoldKind, Started
from reconcile.model.selector import unmet
from reconcile.model.snapshot import File
from reconcile.model.text import as_text, as_vars, link_targets, lookup, one_line
from reconcile.plan import chains
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.job_state import JobState, progress
from reconcile.plan.limits import Limits
from reconcile.plan.markers import key_of, markers_in
from reconcile.plan.requests import LONGEST_SETTLE
from reconcile.plan.retries import is_unchanged
from reconcile.plan.slots import slot_time

FUSE = 100
FIRST_RETRY = 60.0
LONGEST_RETRY = 3600.0

_NO_FILE = File(0, 0.0, 0.0)


class Stop(Struct, frozen=True):
    """Why a job does not start now."""

    state: State
    reason: str
    until: float | None = None
    ask: HoldKind | None = None


class Case(Struct):
    """A job before the gates."""

    node: Node
    job: Job
    state: JobState
    file: File
    entry: PlannedJob

    @property
    def is_forced(self) -> bool:
        """Whether a person has just typed `reconcile run`, and is waiting for it."""
        return self.job.by_hand and self.job.kind == "request" and not self.state.last


def executor_name(node: Node, name: str) -> str:
    """Each node's script rests by itself."""
    return f"{node.id}'s {SCRIPT}" if name == SCRIPT else name


class Gates:
    """Judges jobs one by one. Fan-in and budgets, which look at all jobs, come afterwards."""

    def __init__(self, world: PlanBuilder, limits: Limits, running: list[Started]) -> None:
        self.world, self.limits = world, limits
        nodes = world.config.nodes
        self._in_place = [
            (nodes[run.node], run.job.path)
            for run in running
            if run.node in nodes and nodes[run.node].isolation == "none"
        ]
        self._linked: dict[str, dict[str, list[str]]] = {}
        any_run = [self.pause, self.retry, self.approval, self.rest]
        work = [self.unready, self.settling, self.interval, self.twin, self.links, self.prompt]
        self._order = {"work": work + any_run, "review": any_run}

    def judge(self, node: Node, job: Job, state: JobState, reason: str) -> PlannedJob:
        """The entry for a job that needs a run."""
        file = self.world.snapshot.files.get(job.path, _NO_FILE)
        entry = PlannedJob(job, "ready", reason, since=state.noticed or file.since)
        entry.since = slot_time(job) if job.kind == "slot" else entry.since
        if state.step == "review" and node.review:
            entry.role, entry.reason = "review", "its work awaits review"
            entry.executor = node.review.executor
        else:
            entry.executor = executor_name(node, node.executor_for(file.properties or {}) or "")
        case = Case(node, job, state, file, entry)
        for gate in self._order[entry.role]:
            if stop := gate(case):
                entry.state, entry.reason, entry.gate = (
                    stop.state,
                    stop.reason,
                    Gate(
                        {"unready": "not_ready", "twin": "duplicate_marker", "rest": "backoff"}.get(
                            gate.__name__, gate.__name__
                        )
                    ),
                )
                entry.not_before, entry.ask = stop.until, stop.ask
                break
        if self.limits.is_doubtful(entry.executor):
            entry.exclusion_keys = (f"executor:{entry.executor}",)
        return entry

    def unready(self, case: Case) -> Stop | None:
        """Empty, evicted or unreadable files."""
        if case.file.not_ready and case.job.kind != "request":
            return Stop("waiting", case.file.not_ready)
        known = self.world.ledger.nodes.get(case.node.id)
        if case.job.kind in ("file", "marker") and known and known.selector != case.node.selector:
            return Stop("waiting", "one of the node's folders cannot be listed")
        return None

    def settling(self, case: Case) -> Stop | None:
        """Someone may still be writing."""
        world, node, job = self.world, case.node, case.job
        for writer, path in self._in_place if job.kind in ("file", "marker") else ():
            folder = writer.output_path
            own_input = writer is node and any(inside(f, folder) for f in node.input_path)
            if path == job.path or (folder and inside(job.path, folder) and not own_input):
                return Stop("waiting", f"{writer.id} is writing there, with isolation: none")
        since, seconds, wrote = case.file.since, node.settle, world.ledger.provenance.get(job.path)
        if job.kind == "gone":
            since = world.ledger.files[job.file_id].at
        elif job.kind == "marker":
            since = next((m.since for m in markers_in(node, case.file) if m.key == key_of(job)), 0)
        elif job.task in world.snapshot.tasks and not case.state.job:
            since, seconds = world.snapshot.tasks[job.task].since, min(seconds, LONGEST_SETTLE)
        elif job.kind != "file":
            return None
        own = wrote and wrote.edits[-1].digest == job.digest and job.chain
        if world.moment.ci or own or (job.task and job.chain):
            return None
        until = world.until(since, seconds)
        return (
            Stop("waiting", f"settling: it must be still for {seconds:g} s", until)
            if until
            else None
        )

    def interval(self, case: Case) -> Stop | None:
        """`min_interval_minutes`."""
        done = self.world.ledger.closed_by(case.node.id).get(case.job.subject)
        if case.job.event != "modified" or not done or not done.run:
            return None
        until = self.world.until(done.at, case.node.min_interval)
        reason = "min_interval_minutes spaces its runs; the next is at"
        return Stop("waiting", f"{reason} {self.world.clock(until)}", until) if until else None

    def twin(self, case: Case) -> Stop | None:
        """Removing a marker renumbers those with the same text, so they go one by one."""
        if case.job.kind != "marker":
            return None
        stem = case.job.subject.rpartition(".")[0]
        earlier = (f"{stem}.{n}" for n in range(int(case.job.subject.rpartition(".")[2])))
        if any(self._is_coming(case.node, subject) for subject in earlier):
            return Stop("waiting", "a marker with the same text comes first")
        return None

    def _is_coming(self, node: Node, subject: str) -> bool:
        """Whether a marker is still to be answered, and is neither held as backlog nor failed."""
        ledger = self.world.ledger
        done = ledger.closed_by(node.id).get(subject)
        held = progress(ledger.open_jobs.get((node.id, subject), ()), node).held
        bulk = ledger.backlog.get(node.id, {}).get(subject, ("", "released"))[1]
        stuck = bulk != "released" or (held is not None and held.kind == "failed")
        return (done is None or done.marker_removed) and not stuck

    def _names(self, node: Node) -> dict[str, list[str]]:
        if node.id not in self._linked:
            names = self._linked[node.id] = defaultdict(list)
            for path in self.world.selected(node.link_paths) if node.link_paths else ():
                given = as_text(lookup(self.world.snapshot.files[path].properties, "id"))
                bare = path.removesuffix(".md")
                for name in {given, bare, bare.rpartition("/")[2]}:
                    names[name.strip().casefold()].append(path)
        return self._linked[node.id]

    def links(self, case: Case) -> Stop | None:
        """`wait_for_links`. Ids are matched whole."""
        links, files = case.node.wait_for_links, self.world.snapshot.files
        if not links or case.is_forced:
            return None
        for target in link_targets(lookup(case.file.properties, links.property)):
            paths = self._names(case.node).get(target.removesuffix(".md").casefold())
            if not paths:
                return Stop("held", f"{links.property} names {target}, and there is no such note")
            for path in paths:
                if lacks := unmet(links.until, files[path].properties or {}):
                    return Stop("waiting", f"waits for {target}: its {lacks}")
        return None

    def prompt(self, case: Case) -> Stop | None:
        """A prompt with a hole in it would be paid for in vain."""
        node, snapshot, properties = case.node, self.world.snapshot, case.file.properties or {}
        if not case.entry.executor:
            wanted = as_text(lookup(properties, node.executor_property))
            choices = ", ".join(dict.fromkeys((node.executor, *node.executor_choices)))
            return Stop("held", f'{node.executor_property} is "{wanted}"; use one of: {choices}')
        home = node.id, node.home_of(case.job.path)
        if home in snapshot.prompt_errors:
            return Stop("held", snapshot.prompt_errors[home])
        if home not in snapshot.unset_vars:
            return None
        given = {*(case.job.vars or ()), *as_vars(lookup(properties, node.vars_property))}
        names = ", ".join(f"vars.{name}" for name in sorted(snapshot.unset_vars[home] - given))
        where = f"in {node.vars_from}, or under vars" if node.vars_from else "under vars"
        return Stop("held", f"{names} has no value; set it {where}") if names else None

    def pause(self, case: Case) -> Stop | None:
        """`reconcile pause`."""
        paused = self.world.ledger.paused & {"", case.node.id}
        if not paused or case.is_forced:
            return None
        return Stop("held", f"paused; `{f'reconcile resume {min(paused)}'.strip()}` ends that")

    def retry(self, case: Case) -> Stop | None:
        """One minute, five, then longer, unless something has changed."""
        state = case.state
        if not state.failed_at or not state.work:
            return None
        if case.entry.role == "work" and not is_unchanged(
            self.world.ledger, case.node, case.job, since=state.work
        ):
            return None
        seconds = min(FIRST_RETRY * 5 ** min(state.failures - 1, 5), LONGEST_RETRY)
        if not (until := self.world.until(state.failed_at, seconds)):
            return None
        reason = f"awaits a retry at {self.world.clock(until)}: {one_line(state.message, 200)}"
        return Stop("waiting", reason, until)

    def approval(self, case: Case) -> Stop | None:
        """What a person has to allow before anything is spent."""
        node, job, config = case.node, case.job, self.world.config
        if case.state.may_start or case.entry.role == "review" or case.is_forced:
            return None
        if chains.is_spent(node, job.chain):
            path = " > ".join(job.chain)
            return Stop(
                "held", f"it has used its max_visits ({node.max_visits}): {path}", ask="loop"
            )
        if self.limits.on_file[node.id, job.file_id] >= FUSE:
            return Stop("held", f"it has run {FUSE} times on this file today", ask="loop")
        if job.kind == "request" and job.chain:
            asker = config.nodes.get(job.chain[-1])
            routes = job.chain[-1] in config.ids([config.settings.router])
            if not routes and node.id not in config.ids(asker.may_request if asker else ()):
                reason = f"{job.chain[-1]} asks for this run; its may_request lacks {node.id}"
                return Stop("held", reason, ask="start")
        if node.approval == "before_run" and not unmet(
            node.approval_when, case.file.properties or {}
        ):
            return Stop("held", "the node asks before it runs", ask="start")
        return None

    def rest(self, case: Case) -> Stop | None:
        """An executor in trouble is left alone for a while."""
        rest = self.limits.rests.get(case.entry.executor)
        if rest is None or case.is_forced:
            return None
        reason = f"{case.entry.executor} rests until {self.world.clock(rest.until)}: {rest.reason}"
        return Stop("waiting", reason, rest.until)
