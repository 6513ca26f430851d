"""What a run is told, put together from the ledger and the plan."""

from reconcile.config.types import Config, Node
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.plan.job_state import JobState
from reconcile.plan.slots import news_for
from reconcile.run.context import RunContext, Upstream, brief_for
from reconcile.survey import Survey
from reconcile.vault.files import file_digest
from reconcile.vault.names import alternatives


def owner_of(job: Job) -> str:
    """Whose a job's outputs are. Jobs with no input and no question may replace each other's."""
    if job.kind == "marker" or job.inputs:
        return f"{job.node}/{job.subject}"
    return f"{job.node}/{job.file_id or job.path or (job.task or job.subject) * bool(job.question)}"


def _output(view: Survey, ledger: Ledger, brief: RunContext, taken: set[str]) -> str:
    """A name under which nothing stands but this job's own output, as runs left it."""
    if not brief.node.output_path or brief.node.output_type == "update_file":
        return ""
    owner, vault = owner_of(brief.job), view.reader.vault

    def is_free(path: str) -> bool:
        if path in taken or not vault.exists(path):
            return path not in taken
        wrote, location = ledger.provenance.get(path), vault.locate(path)
        if wrote is None or not location.is_file():
            return False
        return wrote.is_own(owner, file_digest(location, view.config.ignored_properties))

    return next(filter(is_free, alternatives(brief.default_output())))


def _upstream(view: Survey, config: Config, ledger: Ledger, node: Node) -> dict[str, Upstream]:
    news = {}
    for name in node.trigger_wait_for:
        outputs = (path for done in news_for(ledger, node, name) for path in done.outputs)
        missing = [
            f"{entry.job.path or entry.job.slot or 'a job'} is {entry.state}: {entry.reason}"
            for entry in view.plan.jobs
            if entry.job.node == name and entry.gate != "backlog"
        ]
        if name in config.set_aside:
            missing.append(f"{name} did not run: {config.set_aside[name]}")
        news[name] = Upstream(list(dict.fromkeys(outputs)), missing)
    return news


def assemble(
    view: Survey, ledger: Ledger, job: Job, state: JobState, now: float, taken: set[str]
) -> RunContext:
    """The brief for a job's next run. `taken` holds the outputs of runs in flight."""
    config, node = view.config, view.config.nodes[job.node]
    brief = brief_for(config, view.reader, node, job, now)
    brief.output = _output(view, ledger, brief, taken)
    brief.upstream = _upstream(view, config, ledger, node)
    brief.feedback, brief.continues = state.feedback, bool(state.staged)
    if state.last and state.last.role == "work" and (run := ledger.runs.get(state.last.run)):
        failed = run.finished and run.finished.outcome in ("failed", "hopeless")
        brief.error = run.finished.message if run.finished and failed else ""
    return brief
