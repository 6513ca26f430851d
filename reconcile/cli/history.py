"""`log` and `show`, the commands that tell of past runs. They take no lock."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

import typer

from reconcile.changes.store import ChangesLost, ChangeStore
from reconcile.cli import exit_codes
from reconcile.cli.arguments import NodeArgument, RunArgument
from reconcile.cli.jobs import describe_input
from reconcile.cli.resuming import how_to_resume
from reconcile.cli.terminal import Terminal
from reconcile.commands.targets import nodes_named
from reconcile.config.types import Config
from reconcile.manifest.file import Manifest
from reconcile.manifest.history import PastRun, find_run, past_runs
from reconcile.model import costs
from reconcile.model.changes import ChangeSet
from reconcile.model.records import Started
from reconcile.model.secrets import hide
from reconcile.run import transcript
from reconcile.survey import read_config
from reconcile.vault.files import Vault

LONGEST_DIFF = 64 * 2**20

LimitOption = Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="Default: 20.")]


def log(terminal: Terminal, node: NodeArgument = "", limit: LimitOption = 20) -> int:
    """Past runs, the newest first."""
    config = read_config(terminal.vault)
    history = past_runs(Manifest(terminal.vault.state))
    if node:
        history = _of_node(history, config, node)
    else:
        history = (past for past in history if not past.is_quiet)  # they would crowd out all else
    runs = list(islice(history, limit))
    if node and not runs:
        # This refuses a misspelt name. It comes last, since a removed node still has its runs.
        nodes_named(config, node)

    if runs:
        rows = [_row(config, past) for past in runs]
        terminal.table(("Run", "Started", "Node", "Status", "Input"), rows)
    else:
        terminal.say("No runs yet.")
    terminal.result(runs=[_facts(config, past) for past in runs])
    return exit_codes.OK


def show(terminal: Terminal, run: RunArgument) -> int:
    """One run's prompt, output, verdict and diff."""
    vault = terminal.vault
    config = read_config(vault)
    past = find_run(Manifest(vault.state), run)
    started = past.started
    facts = _facts(config, past)
    resume = how_to_resume(config, past)

    prompt, output = transcript.read(_read_log(vault, started))
    # What a review has to say is stored as its message.
    verdict = facts["message"] if started.role == "review" else None
    store = ChangeStore(vault.state)
    changes = _stored_changes(store, started.run)
    diff = hide(store.diff(started.run, changes, limit=LONGEST_DIFF), config.secrets)
    texts = {"prompt": prompt, "output": output, "verdict": verdict, "diff": diff}

    for name, value in _for_people(facts, past).items():
        is_shown_below = name == "message" and verdict
        if value and not is_shown_below:
            _say_fact(terminal, name, value)
    if resume:
        _say_fact(terminal, "resume", resume["command"])
        _say_fact(terminal, "folder", f"{resume['folder']} on {resume['host']}")
    for path in changes.dropped:
        _say_fact(terminal, "dropped", path)
    for name, text in texts.items():
        if text and text.strip():
            terminal.say(f"\n--- {name} ---\n{text.strip()}")
    terminal.result(**facts, **texts, dropped=changes.dropped, resume=resume)
    return exit_codes.OK


def _of_node(history: Iterator[PastRun], config: Config, name: str) -> Iterator[PastRun]:
    """The runs of the node or of its workers, whether or not the config still has it."""
    wanted = {name.casefold()}
    wanted.update(node.id.casefold() for node in config.named(name))
    return (past for past in history if past.started.node.casefold() in wanted)


def _row(config: Config, past: PastRun) -> tuple[str, ...]:
    started = past.started
    when = f"{config.local(started.at):%m-%d %H:%M}"
    node = f"{started.node} review" if started.role == "review" else started.node
    status = "UNDONE" if past.undone else past.status
    return started.run, when, node, status, describe_input(started.job)


def _facts(config: Config, past: PastRun) -> dict[str, Any]:
    """What is known of a run, under the names of the JSON."""
    started = past.started
    finished = past.finished
    return {
        "id": started.run,
        "node": started.node,
        "input": started.job.path or None,
        "slot": started.job.slot or None,
        "status": past.status,
        "changed": past.changed,
        "role": started.role,
        "executor": started.executor,
        "started": config.local(started.at).isoformat(timespec="seconds"),
        "seconds": round(finished.at - started.at, 1) if finished else None,
        **costs.fields(costs.cost_of(finished)),
        "tokens": finished.tokens if finished else None,
        "message": finished.message if finished else None,
        "undone": past.undone,
        "task": past.task or None,
        "log": past.log or None,
        "session": (finished and finished.session) or None,
    }


def _for_people(facts: dict[str, Any], past: PastRun) -> dict[str, Any]:
    """The facts, with words beside the cost in place of its parts."""
    cost = costs.cost_of(past.finished)
    if cost is None or not cost.marks:
        return facts
    marked = f"{facts['cost_usd']} {cost.marks}"
    return facts | {"cost_usd": marked, "estimated_usd": None, "notional_usd": None}


def _say_fact(terminal: Terminal, name: str, value: object) -> None:
    if isinstance(value, tuple | list):
        value = ", ".join(value)
    label = f"{name}:"
    terminal.say(f"{label:<10}{value}")


def _read_log(vault: Vault, started: Started) -> bytes:
    """The run's log. It is empty if no process was started, or if the log has been pruned."""
    if not started.log:
        return b""
    return vault.read(started.log) or b""


def _stored_changes(store: ChangeStore, run: str) -> ChangeSet:
    try:
        return store.load(run)
    except ChangesLost:
        # The run changed nothing, or is older than `keep_days`.
        return ChangeSet()
