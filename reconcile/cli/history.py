"""`log`, the command that lists past runs. It takes no lock."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

import typer

from reconcile.cli import exit_codes
from reconcile.cli.arguments import NodeArgument, SinceOption, UntilOption
from reconcile.cli.jobs import describe_input
from reconcile.cli.run_facts import facts_of
from reconcile.cli.terminal import Terminal
from reconcile.cli.times import Span, parse_span
from reconcile.commands.targets import nodes_named
from reconcile.config.types import Config
from reconcile.manifest.file import Manifest
from reconcile.manifest.history import PastRun, complete, past_runs
from reconcile.report.effects import PRIVATE, Effect, effects_of
from reconcile.report.spending import Spending
from reconcile.survey import read_config

USUAL_LIMIT = 20

LimitOption = Annotated[
    int | None,
    typer.Option(
        "--limit", "-n", min=1, metavar="N", help=f"Default: {USUAL_LIMIT}, or all of a span."
    ),
]
ChangesOption = Annotated[
    bool, typer.Option("--changes", help="List the files that each run changed.")
]


def log(
    terminal: Terminal,
    node: NodeArgument = "",
    since: SinceOption = None,
    until: UntilOption = None,
    changes: ChangesOption = False,
    limit: LimitOption = None,
) -> int:
    """Past runs and their cost, the newest first."""
    config = read_config(terminal.vault)
    span = parse_span(config, since=since, until=until, now=time.time())
    if limit is None and not span.is_given:
        limit = USUAL_LIMIT

    manifest = Manifest(terminal.vault.state)
    wanted = _wanted_runs(manifest, config, node, span)
    runs = list(islice(wanted, limit))
    has_more = next(wanted, None) is not None
    if node and not runs and not any(_wanted_runs(manifest, config, node, Span())):
        # This refuses a misspelt name. It comes last, since a removed node still has its runs.
        nodes_named(config, node)

    works = complete(manifest, runs)
    rows: list[tuple[str, ...]] = []
    facts = []
    for past in runs:
        work = works[past.started.run]
        is_first = past.started.run == work.runs[0]
        effects = effects_of(config, work.records) if is_first else []
        rows.append(_row(config, past))
        if changes:
            rows += [_row_of_effect(effect, undone=past.undone) for effect in effects]
        facts.append(facts_of(config, past) | {"changes": list(map(_facts_of_effect, effects))})

    total = Spending.total(Spending.of_run(past.started, past.finished) for past in runs)
    if runs:
        terminal.table(("Run", "Started", "Node", "Status", "Cost", "Input"), rows)
        terminal.say(f"\n{_describe_total(config, span, total, has_more=has_more)}")
    else:
        terminal.say(f"No runs {span.words(config) or 'yet'}.")
    terminal.result(runs=facts, total=total.fields(), more=has_more, **span.fields(config))
    return exit_codes.OK


def _wanted_runs(manifest: Manifest, config: Config, node: str, span: Span) -> Iterator[PastRun]:
    # An old run does not end the search, since a wrong clock may have dated it.
    history = (past for past in past_runs(manifest) if past.started.at in span)
    if node:
        return _of_node(history, config, node)
    return (past for past in history if not past.is_quiet)  # they would crowd out all else


def _of_node(history: Iterator[PastRun], config: Config, name: str) -> Iterator[PastRun]:
    """The runs of the node or of its workers, whether or not the config still has it."""
    wanted = config.ids_in_records(name)
    return (past for past in history if past.started.node.casefold() in wanted)


def _row(config: Config, past: PastRun) -> tuple[str, ...]:
    started = past.started
    when = f"{config.local(started.at):%m-%d %H:%M}"
    node = f"{started.node} review" if started.role == "review" else started.node
    cost = Spending.of_run(started, past.finished).cost_cell()
    is_private = started.job.path and config.is_private(started.job.path)
    about = PRIVATE if is_private else describe_input(started.job)
    return started.run, when, node, past.status_word, cost, about


def _row_of_effect(effect: Effect, *, undone: bool) -> tuple[str, ...]:
    text = effect.path
    if effect.kind == "moved":
        text += f" -> {effect.moved_to or PRIVATE}"
    if undone:
        text += " (undone)"
    return "", "", "", f"  {effect.kind}", "", text


def _facts_of_effect(effect: Effect) -> dict[str, Any]:
    return {"kind": effect.kind, "path": effect.path, "moved_to": effect.moved_to or None}


def _describe_total(config: Config, span: Span, total: Spending, *, has_more: bool) -> str:
    if has_more:
        return f"Total of these: {total.words()} There are older runs: see --limit and --since."
    label = f"Total {span.words(config)}".rstrip()
    return f"{label}: {total.words()}"
