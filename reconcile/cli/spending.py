"""`spend`, the command that adds up past runs. It takes no lock."""

import time
from collections import defaultdict
from enum import StrEnum
from typing import Annotated

import typer

from reconcile.cli import exit_codes
from reconcile.cli.arguments import SinceOption, UntilOption
from reconcile.cli.terminal import Terminal
from reconcile.cli.times import Span, parse_span
from reconcile.config.types import Config
from reconcile.manifest.file import Manifest
from reconcile.manifest.history import past_runs
from reconcile.model.records import Started
from reconcile.report.spending import Spending
from reconcile.survey import read_config

LONGEST_BAR = 16
_BAR_SIGN = "#"  # which any terminal can show


class By(StrEnum):
    """What the runs of one row have in common."""

    NODE = "node"
    EXECUTOR = "executor"
    DAY = "day"


ByOption = Annotated[By, typer.Option(metavar="WHAT", help="node (the default), executor or day.")]


def spend(
    terminal: Terminal, since: SinceOption = None, until: UntilOption = None, by: ByOption = By.NODE
) -> int:
    """Runs, tokens and cost, by node, executor or day."""
    config = read_config(terminal.vault)
    span = parse_span(config, since=since, until=until, now=time.time())
    runs = [
        past
        for past in past_runs(Manifest(terminal.vault.state))
        if past.started.at in span and not past.is_quiet and not past.started.job.retraction
    ]
    rows: dict[str, Spending] = defaultdict(Spending)
    for past in runs:
        rows[_name_of_row(config, past.started, by)].add(
            Spending.of_run(past.started, past.finished)
        )
    total = Spending.total(rows.values())

    measure, sizes = _sizes(rows)
    names = sorted(rows)
    if by is not By.DAY:
        names.sort(key=sizes.__getitem__, reverse=True)

    if runs:
        largest = max(sizes.values())
        cells = [(name, *_figures(rows[name]), _bar(sizes[name], largest)) for name in names]
        terminal.table((by.title(), "Runs", "Tokens", "Cost", f"By {measure}"), cells)
        first_start = min(past.started.at for past in runs)
        covered = Span(span.since or first_start, span.until)
        terminal.say(f"\nTotal {covered.words(config)}: {total.words()}")
    else:
        terminal.say(f"No runs {span.words(config) or 'yet'}.")
    terminal.result(
        by=by,
        **span.fields(config),
        rows=[{"name": name, **rows[name].fields()} for name in names],
        total=total.fields(),
    )
    return exit_codes.OK


def _name_of_row(config: Config, started: Started, by: By) -> str:
    match by:
        case By.NODE:
            return started.node
        case By.EXECUTOR:
            return started.executor
        case By.DAY:
            return config.local(started.at).date().isoformat()


def _sizes(rows: dict[str, Spending]) -> tuple[str, dict[str, float]]:
    """What the bars measure, and how much of it each row has. Local models have no cost."""
    if any(row.dollars for row in rows.values()):
        return "cost", {name: row.dollars for name, row in rows.items()}
    if any(row.tokens for row in rows.values()):
        return "tokens", {name: row.tokens or 0 for name, row in rows.items()}
    return "runs", {name: row.runs for name, row in rows.items()}


def _figures(row: Spending) -> tuple[str, str, str]:
    tokens = "-" if row.tokens is None else f"{row.tokens:,}"
    return f"{row.runs:,}", tokens, row.cost_cell()


def _bar(size: float, largest: float) -> str:
    if not size:
        return ""
    return _BAR_SIGN * max(1, round(LONGEST_BAR * size / largest))
