"""The nodes and jobs that a command stands for. Nothing is changed, so dry runs use this too."""

from msgspec import structs

from reconcile.commands.mailbox import Command
from reconcile.config import variants
from reconcile.config.replies import use_of_reply
from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.errors import Refused, suggest
from reconcile.model.jobs import BatchInput, Job
from reconcile.model.text import count, one_line
from reconcile.observe.inputs import find_by_id, find_input
from reconcile.plan import backfill, stale
from reconcile.plan.file_dates import date_of
from reconcile.plan.routing import Route, route
from reconcile.run.context import read_input
from reconcile.survey import Survey


def nodes_named(config: Config, name: str) -> list[Node]:
    """The node, or its workers. Raises Refused."""
    if nodes := config.named(name):
        return nodes
    for other, cause in config.set_aside.items():
        if other.casefold() == name.casefold():
            raise Refused(f"{other} is set aside: {cause}.")
    raise Refused(f'There is no node "{name}". {suggest(name, config.nodes)}')


def requested_jobs(survey: Survey, command: Command) -> list[Job]:
    """The jobs that `run` or `ask` makes. Raises Refused."""
    chosen = _route(survey.config, command)
    for node in chosen.nodes:
        check_needs_no_marker(survey.config, node, executor_asked_for(survey.config, node, command))
    path = input_named(survey, command.paths[0]) if command.paths else ""
    # Workers differ in nothing that finds an input.
    path = path or _input_by_variable(survey, chosen.nodes[0], command)
    return [
        Job(
            node.id,
            subjects.of_request(command.id),
            "manual",
            path=path,
            inputs=() if path else _batch(survey, node, command),
            question=command.text,
            vars=command.vars or None,
            routed=chosen.rule,
            by_hand=True,
            executor=executor_asked_for(survey.config, node, command),
        )
        for node in chosen.nodes
    ]


def executor_asked_for(config: Config, node: Node, command: Command) -> str:
    """Empty if the node's own is to do the work. Raises Refused."""
    if not command.executors:
        return ""
    return variants.checked_executor(config, node, command.executors[0])


def check_needs_no_marker(config: Config, node: Node, chosen: str) -> None:
    """Raises Refused if a run without a marker would have no place for its reply."""
    executor = config.executor_of(node, chosen) if chosen else config.default_executor(node)
    if use_of_reply(node, executor) == "marker":
        cause = f"{node.id} is not run by hand, as the reply of {executor.name} replaces a marker"
        raise Refused(f"{cause}. Type one into a note: a tick runs it.")


def _batch(survey: Survey, node: Node, command: Command) -> tuple[BatchInput, ...]:
    now = survey.moment.now
    inputs = backfill.batch_for_run(survey.config, survey.snapshot, survey.plan, node, now)
    # A question is work in itself.
    if node.window_days and not inputs and not command.text:
        days = count(node.window_days, "day")
        raise Refused(f"{node.id} has nothing to run on: no file is dated within the last {days}.")
    return inputs


def _route(config: Config, command: Command) -> Route:
    if command.target:
        return Route(nodes_named(config, command.target), rule="")
    chosen = route(config, command.text)
    if not chosen.nodes:
        raise Refused(f"Not routed: {chosen.rule}. Use `reconcile run NODE --question TEXT`.")
    return chosen


def input_named(survey: Survey, written: str) -> str:
    """The path of the file that `--input` names. Raises Refused."""
    path = find_input(survey.config, survey.reader, written)
    if not path:
        raise Refused(f'The input "{written}" is no file in the vault, or is private.')
    return path


def _input_by_variable(survey: Survey, node: Node, command: Command) -> str:
    """Raises Refused unless it names one note, or the node does without."""
    wanted = (command.vars or {}).get(node.input_var, "").strip() if node.input_var else ""
    if not wanted:
        return ""
    paths = find_by_id(survey.config, survey.reader, node.input_path, wanted)
    if len(paths) == 1:
        return paths[0]
    if not node.input_var_required:
        return ""
    given = f'{node.input_var}="{one_line(wanted)}"'
    if paths:
        raise Refused(f"{given} is ambiguous: {', '.join(paths)}. Give one with --input.")
    raise Refused(f"{given} is not the id or name of a note in {', '.join(node.input_path)}.")


def skipped_jobs(survey: Survey, command: Command) -> list[Job]:
    """The jobs that `skip` closes. Raises Refused."""
    paths = tuple(map(survey.reader.path, command.paths))
    jobs = []
    for node in nodes_named(survey.config, command.target):
        if command.everything:
            found = backfill.all_skippable(survey.snapshot, survey.plan, node)
        else:
            found = backfill.skippable(survey.plan, node, paths)
        jobs += [backfill.at_present_version(survey.plan, node, job) for job in found]
    if jobs:
        return jobs

    if command.everything:
        raise Refused(f"{command.target} owes nothing that is not running.")
    problem = "owes nothing there" if paths else "has no held backlog"
    raise Refused(f"{command.target} {problem}.")


def backfill_jobs(survey: Survey, command: Command) -> list[Job]:
    """The jobs that `backfill` releases. Raises Refused."""
    jobs = []
    for node in nodes_named(survey.config, command.target):
        if command.stale:
            found = stale.of_node(survey.snapshot, survey.plan, node).jobs
            # One that is begun has a run going, or awaits an answer or a `retry`.
            found = [job for job in found if job.key not in survey.plan.ledger.open_jobs]
        else:
            found = backfill.held(survey.plan, node)
        if command.since is not None:
            found = _since(survey, node, found, command.since)
        jobs += found[: command.limit]
    return jobs


def _since(survey: Survey, node: Node, jobs: list[Job], since: float) -> list[Job]:
    """Those of the jobs whose file is dated that recently, and the slots that were missed since."""
    files = survey.snapshot.files
    recent = [job for job in jobs if job.path not in files or _date_of(survey, job) >= since]
    # A second earlier, so that a slot at that very time counts.
    start = since - 1
    end = survey.moment.now
    return recent + backfill.skipped_slots(survey.config, survey.plan, node, start=start, end=end)


def _date_of(survey: Survey, job: Job) -> float:
    """The input is read again, since the scan keeps the properties with dates only for batches."""
    file = survey.snapshot.files[job.path]
    if not file.not_ready:
        file = structs.replace(file, properties=read_input(survey.vault, job).properties)
    return date_of(survey.config, survey.plan.ledger, job.path, file).time
