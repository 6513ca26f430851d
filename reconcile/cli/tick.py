"""The bare command: one tick, or its plan."""

import os
import signal
import subprocess
import time

from reconcile.cli import views
from reconcile.cli.terminal import Terminal
from reconcile.commands.handlers import nodes_named
from reconcile.config.graph import feeds
from reconcile.config.types import Config
from reconcile.model.errors import FatalError, Problem, Refused
from reconcile.model.snapshot import Moment
from reconcile.model.text import count, one_line
from reconcile.plan.planner import plan
from reconcile.survey import read_config, why_not_this_host
from reconcile.tick.loop import Options, TickSummary, tick
from reconcile.vault.files import STATE_FOLDER, Vault


def _only(config: Config, names: tuple[str, ...]) -> set[str]:
    try:
        return {node.id for name in names for node in nodes_named(config, name)}
    except Refused as refusal:
        raise FatalError("--only", "this node cannot run", str(refusal)) from None


def _downstream(config: Config, starting: set[str]) -> dict[str, list[str]]:
    """The nodes that would follow, each with those that lead to it."""
    following: dict[str, list[str]] = {}
    for _ in config.nodes:
        for node in config.nodes.values():
            sources = [other.id for other in feeds(config, node) if node.file_trigger != "batch"]
            sources += node.trigger_wait_for if not node.cron and not node.selector else ()
            if active := [name for name in sources if name in starting or name in following]:
                following[node.id] = active
    return following


def dry_run(terminal: Terminal, options: Options, at: str | None) -> int:
    """Show the plan. Nothing is started, and nothing is written in the vault."""
    view = views.survey(terminal.vault(), ci=options.ci)
    config, planned = view.config, view.plan
    if at:
        moment = Moment(views.parse_time(config, "--at", at), ci=options.ci)
        planned = plan(config, view.snapshot, planned.ledger, moment)
    only = _only(config, options.only)
    entries = [entry for entry in planned.jobs if not only or entry.job.node in only]
    soon = [
        e.job
        for e in entries
        if e.state == "ready" or e.gate in ("settling", "fan_in", "slot_order")
    ]
    cost, words = views.likely_cost(config, planned.ledger, soon)
    following = _downstream(config, {job.node for job in soon})
    if paid := [name for name in following if config.default_executor(config.nodes[name]).ai]:
        words = f"{words if cost != 0 else 'No AI run yet.'} More follow: {', '.join(paid)}."
    if reason := why_not_this_host(config, options.ci):
        terminal.say(f"Ticks here do nothing: {reason}.")
    if entries:
        views.show_jobs(terminal, entries)
        for name, sources in following.items():
            terminal.say(f"Then {name} follows {' and '.join(sources)}.")
    terminal.say(words if soon else "Nothing can start." if entries else "Nothing is owed.")
    if not config.nodes and not config.set_aside:
        terminal.say("The config has no nodes.")
    terminal.problems("warning", [*view.warnings, *views.missing_inputs(view)])
    terminal.problems("error", config.errors)
    terminal.result(
        runs=[],
        jobs=views.jobs_json(entries),
        downstream=following,
        likely_cost_usd=cost,
        warnings=view.warnings,
        errors=config.errors,
    )
    return 2 if config.errors else 0


def _ignored_by_git(vault: Vault, config: Config) -> list[Problem]:
    """In CI, what git ignores is lost with the runner."""
    folders = {node.output_path for node in config.nodes.values()} - {"", "."}
    paths = [
        f"{folder}/a.md"
        for folder in sorted(folders | {config.settings.tasks_dir})
        if folder[0] not in "/."
    ]
    command = ["git", "-C", str(vault.root), "check-ignore", "-z", "--stdin"]
    listed = "\0".join([*paths, f"{STATE_FOLDER}/manifest.jsonl"]).encode()
    try:
        found = subprocess.run(command, input=listed, capture_output=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    remedy = "What is written there is lost after this job. Take it out of .gitignore."
    return [
        Problem(os.path.dirname(p), "git ignores it", remedy)
        for p in os.fsdecode(found).split("\0")
        if p
    ]


def _step_summary(path: str, summary: TickSummary) -> None:
    def cell(text: str) -> str:
        return "`" + one_line(text).replace("`", "'").replace("|", "\\|") + "`" if text else ""

    lines = [
        f"## reconcile: {count(len(summary.runs), 'run')}, {len(summary.jobs)} still owed",
        "",
    ]
    rows = [(run.node, run.input or "", run.status, run.message) for run in summary.runs]
    rows += [(e.job.node, e.job.path, e.state, e.reason) for e in summary.jobs[:100]]
    lines += ["| Node | Input | Status | Reason |", "|---|---|---|---|"] * bool(rows)
    lines += [f"| {' | '.join(map(cell, row))} |" for row in rows]
    lines += ["", *(f"- {cell(str(problem))}" for problem in (*summary.errors, *summary.warnings))]
    with open(path, "a", encoding="utf-8") as file:
        file.write("\n".join(lines) + "\n")


def exit_code(summary: TickSummary, strict: bool) -> int:
    """With `strict`, an executor's trouble is a failure too."""
    resting = any(run.trouble for run in summary.runs) or any(
        e.gate == "backoff" for e in summary.jobs
    )
    if summary.stopped == signal.SIGINT:
        return 130
    return int(any(run.status == "FAILED" for run in summary.runs) or (strict and resting))


def one_tick(terminal: Terminal, options: Options) -> int:
    """Do what is owed. Under a timer: a line for each run, and silence when idle."""
    vault, began = terminal.vault(), time.monotonic()
    if options.only:
        _only(read_config(vault), options.only)
    with views.progress(terminal) as tell:
        summary = tick(vault, options, tell=tell)
    if options.ci and not summary.skipped:
        summary.warnings += _ignored_by_git(vault, read_config(vault))
        if path := os.environ.get("GITHUB_STEP_SUMMARY"):
            _step_summary(path, summary)
    watched = terminal.is_interactive or terminal.debug or options.ci
    if watched and summary.skipped:
        terminal.say(f"Nothing was done: {summary.skipped}.")
    elif watched and summary.jobs and (summary.worked or terminal.debug or options.ci):
        terminal.say("Still owed:")
        views.show_jobs(terminal, summary.jobs)
    if terminal.debug:
        terminal.problems(
            "debug", [f"{vault.root}, cache {vault.cache}, {time.monotonic() - began:.2f} s"]
        )
    terminal.problems(
        "warning", summary.warnings if summary.worked or terminal.debug or options.ci else ()
    )
    terminal.problems("error", summary.errors)
    terminal.result(
        runs=summary.runs,
        jobs=views.jobs_json(summary.jobs if terminal.json else ()),
        skipped=summary.skipped or None,
        warnings=summary.warnings,
        errors=summary.errors,
    )
    return 2 if summary.errors else exit_code(summary, options.ci)


def plain_tick(terminal: Terminal, vault: str, timer: bool) -> int:
    """A tick with no other option, as a timer starts it."""
    terminal.given_vault = vault
    return one_tick(terminal, Options(timer=timer))
