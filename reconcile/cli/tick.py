"""`reconcile` with no subcommand: one tick."""

import signal

from reconcile.cli import ci, exit_codes
from reconcile.cli.jobs import jobs_json, show_jobs
from reconcile.cli.progress import Progress
from reconcile.cli.terminal import Terminal
from reconcile.commands.targets import nodes_named
from reconcile.config.no_nodes import NO_NODES
from reconcile.config.types import Config
from reconcile.model.errors import FatalError, Refused
from reconcile.model.gates import Gate
from reconcile.model.statuses import TaskStatus
from reconcile.survey import read_config
from reconcile.tick.loop import TickSummary, tick
from reconcile.tick.options import Options


def plain_tick(terminal: Terminal, *, vault: str, timer: bool) -> int:
    """A tick with no other option, as a timer starts it."""
    terminal.given_vault = vault
    return one_tick(terminal, Options(timer=timer))


def one_tick(terminal: Terminal, options: Options) -> int:
    """Do what is owed, and print a line for each run."""
    vault = terminal.vault
    if options.only:
        # The tick would take a misspelt node for one that owes nothing.
        resolve_only(read_config(vault), options.only)

    with Progress(terminal) as progress:
        summary = tick(vault, options, tell=progress.tell)

    if options.ci and not summary.skipped:
        summary.warnings += ci.folders_ignored_by_git(vault, read_config(vault))
        ci.write_step_summary(summary)
    _report(terminal, summary, in_full=terminal.debug or options.ci, under_timer=options.timer)

    if summary.errors:
        return exit_codes.ERROR
    return exit_code_of(summary, trouble_fails=options.ci)


def resolve_only(config: Config, names: tuple[str, ...]) -> set[str]:
    """The ids of the nodes that `--only` names. Raises FatalError if one cannot run."""
    try:
        return {node.id for name in names for node in nodes_named(config, name)}
    except Refused as refusal:
        raise FatalError("--only", "this node cannot run", str(refusal)) from None


def exit_code_of(summary: TickSummary, *, trouble_fails: bool) -> int:
    """The exit code that a tick's runs call for.

    An executor's trouble is no failure under a timer, whose later ticks try again. It is one for
    a caller that waits for the result.
    """
    if summary.stopped == signal.SIGINT:
        return exit_codes.INTERRUPTED
    if any(run.status == TaskStatus.FAILED for run in summary.runs):
        return exit_codes.FAILED
    if trouble_fails and _met_trouble(summary):
        return exit_codes.FAILED
    return exit_codes.OK


def _met_trouble(summary: TickSummary) -> bool:
    # A job that a fallback has taken over is no longer owed, or has a later run.
    last_runs = {planned.run for planned in summary.jobs}
    if any(run.trouble and run.id in last_runs for run in summary.runs):
        return True
    return any(planned.gate in (Gate.BACKOFF, Gate.SANDBOX) for planned in summary.jobs)


def _report(terminal: Terminal, summary: TickSummary, *, in_full: bool, under_timer: bool) -> None:
    """Say what is left. A tick that did nothing is silent, or a timer would fill its log."""
    has_reader = in_full or terminal.is_interactive
    has_news = in_full or summary.worked

    if has_reader and summary.skipped:
        terminal.say(f"Nothing was done: {summary.skipped}.")
    elif has_reader and has_news and summary.jobs:
        terminal.say("Still owed:")
        show_jobs(terminal, summary.jobs)
    if has_news:
        terminal.remarks("warning", summary.warnings)
    elif not under_timer and NO_NODES in summary.warnings:
        terminal.remarks("warning", [NO_NODES])
    terminal.remarks("error", summary.errors)

    # A backlog can have 100,000 jobs, so their list is made only when it will be printed.
    if terminal.json:
        terminal.result(
            runs=summary.runs,
            jobs=jobs_json(summary.jobs),
            skipped=summary.skipped or None,
            warnings=summary.warnings,
            errors=summary.errors,
        )
