"""`reconcile doctor`: everything that can keep a vault from running, each with its remedy."""

import os
import re
import time
from collections.abc import Iterator
from typing import Annotated

import typer

from reconcile import idle, timer
from reconcile.changes.workspaces.selection import tree
from reconcile.cli import views
from reconcile.cli.registry import command
from reconcile.cli.terminal import Terminal
from reconcile.config.builtins import BUILTINS
from reconcile.config.types import SECRETS_FILE, Config
from reconcile.manifest import compaction
from reconcile.manifest.file import NAME
from reconcile.model.errors import Problem, Refused
from reconcile.model.patterns import gitignore
from reconcile.model.text import count
from reconcile.places import CONFIG_FILE
from reconcile.report import notify
from reconcile.run import launch
from reconcile.survey import Survey, why_not_this_host
from reconcile.tick.lock import Lock
from reconcile.vault.encoding import plain
from reconcile.vault.files import Vault

OVERDUE = 300.0
RECENT = 7 * 86400.0

_NEEDS = {
    "shell": r"```(?:sh|bash|zsh|shell)\b|\b(?:curl|ffmpeg|yt-dlp|git commit)\b"
    r"|\b(?:run|execute)\b[^.\n]{0,40}(?:\.py\b|\.sh\b|\bscript\b|\bcommand\b)",
    "web": r"\bweb ?(?:search|fetch)|\b(?:search|browse) the (?:web|internet)|\bsearch online"
    r"|\bfetch\b[^.\n]{0,30}\b(?:url|page|link)",
    "mcp": r"\bMCP\b|\bmcp__",
}


def permissions(config: Config) -> Iterator[Problem]:
    """Prompts that seem to need more than their node allows."""
    for node in config.nodes.values():
        if (
            node.command
            or config.executors[node.executor].kind not in BUILTINS
            or "all" in node.allow
        ):
            continue
        granted = {*node.allow, *(["mcp"] if node.mcp_servers else [])}
        granted |= {"shell"} if any(skill.scripts for skill in node.loaded_skills) else set()
        for need, signs in _NEEDS.items():
            if need not in granted and (sign := re.search(signs, node.body, re.IGNORECASE)):
                line = (
                    "mcp_servers: [NAME]"
                    if need == "mcp"
                    else f"allow: [{', '.join([*node.allow, need])}]"
                )
                cause = f'its prompt says "{sign[0]}", so it may need {need}'
                yield Problem(node.file, cause, f"If so, add `{line}` to it.", node.line, node.id)


def _programs(vault: Vault, config: Config, path: str | None, whose: str) -> Iterator[Problem]:
    seen = set()
    for node in config.nodes.values():
        for name in (
            node.executor,
            *([node.review.executor] if node.review else []),
        ):
            executor = config.executor_of(node, name)
            program = executor.binary or executor.command[0]
            search = executor.env.get("PATH", path)
            if (program, search) not in seen and "{" not in program:
                seen.add((program, search))
                try:
                    launch.find_program(program, executor.kind, vault.root, search)
                except launch.NotFound as error:
                    yield Problem(
                        node.file,
                        f"it cannot start with {whose} PATH",
                        str(error),
                        node.line,
                        node.id,
                    )


def _confinement(config: Config) -> Iterator[Problem]:
    for name in sorted({node.executor for node in config.nodes.values() if not node.command}):
        builtin = BUILTINS.get(config.executors[name].kind)
        if builtin and builtin.unconfined:
            remedy = "Give it only notes that you trust, or use another executor."
            yield Problem(name, f"it is not fully confined: {builtin.unconfined}", remedy)


def _unused_private(vault: Vault, config: Config) -> Iterator[Problem]:
    """A `private` list that hides nothing probably has a typo."""
    private = gitignore(config.settings.private)
    listed = tree(vault.root, lambda folder: not folder.startswith("."))
    if config.settings.private and not any(
        path in private or f"{path}/" in private for path, _, _ in listed
    ):
        yield Problem(CONFIG_FILE, "private matches nothing in the vault", "Check its spelling.")


def _folders(vault: Vault, view: Survey) -> Iterator[Problem]:
    config = view.config
    yield from views.missing_inputs(view)
    yield from _unused_private(vault, config)
    outputs = {node.output_path for node in config.nodes.values() if node.output_path}
    for location in (
        vault.state,
        vault.cache,
        *map(vault.locate, sorted({config.settings.tasks_dir, *outputs})),
    ):
        existing = next(folder for folder in (location, *location.parents) if folder.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
            yield Problem(str(existing), "reconcile cannot write here", "Check its permissions.")
    ignored = gitignore(tuple(plain(vault.read(".gitignore") or b"").splitlines()))
    if vault.exists(SECRETS_FILE) and vault.exists(".git") and SECRETS_FILE not in ignored:
        yield Problem(SECRETS_FILE, "git may commit it", "Add it to .gitignore.")


def _hosts(view: Survey) -> Iterator[Problem]:
    runs = view.plan.ledger.runs.values()
    hosts = sorted({run.started.host for run in runs if run.started.at > view.moment.now - RECENT})
    if len(hosts) > 1 and not view.config.settings.runs_on:
        cause = f"{' and '.join(hosts[:4])} both write it, and a lock does not cross a sync service"
        yield Problem(NAME, cause, "Set runs_on to one of them, under orchestrator.")
    if (why := why_not_this_host(view.config, ci=False)) and view.config.settings.runs_on != "ci":
        yield Problem(
            CONFIG_FILE, f"ticks here do nothing: {why}", "Change runs_on if they should."
        )


def _timer(vault: Vault, view: Survey, state: timer.TimerState) -> Iterator[Problem]:
    yield from (Problem("timer", cause, remedy) for cause, remedy in state.findings)
    last = idle.read_heartbeat(str(vault.cache))[0]
    if why_not_this_host(view.config, ci=False):
        return
    if not state.installed:
        yield Problem("timer", "none is installed for this vault", "Run `reconcile install`.")
    elif state.active and time.time() - last > OVERDUE:
        when = view.config.clock(last, time.time()) if last else "never"
        yield Problem(
            "timer", f"the last tick was: {when}", "Wait a minute; then see the timer's log."
        )


def _repair(terminal: Terminal, vault: Vault) -> str:
    with Lock(vault) as lock:
        if not lock.held:
            raise Refused("A tick is running. Try again when it has ended.")
        dropped, backup = compaction.repair(vault.state, time.time())
    words = "The manifest needed no repair."
    if backup:
        words = f"Repaired the manifest: dropped {count(dropped, 'line')}. The backup is {backup}."
    terminal.say(words)
    return words


@command
def doctor(
    terminal: Terminal,
    repair: Annotated[
        bool, typer.Option("--repair", help="First mend a damaged manifest.")
    ] = False,
) -> int:
    """Check the config, the prompts, the CLIs, the timer and the folders."""
    vault = terminal.vault()
    repaired = _repair(terminal, vault) if repair else None
    view, state = views.survey(vault), timer.current(vault.root).state()
    config = view.config
    path, whose = (state.path, "the timer's") if state.installed else (None, "this shell's")
    errors = [*config.errors, *_programs(vault, config, path, whose)]
    warnings = [*view.warnings, *permissions(config), *_confinement(config), *_folders(vault, view)]
    warnings += [*_hosts(view), *_timer(vault, view, state)]
    warnings += [
        Problem(name, "it is resting", rest.reason) for name, rest in view.plan.backoffs.items()
    ]
    if config.settings.notify and (problem := notify.check(config.settings.notify)):
        warnings.append(problem)
    for label, problems in (("error", errors), ("warning", warnings)):
        for problem in problems:
            terminal.say(f"{label}: {problem}")
    found = f"{count(len(errors), 'error')}, {count(len(warnings), 'warning')}"
    running = "running" if state.active else "not running"
    terminal.say(f"{count(len(config.nodes), 'node')} checked, the timer is {running}: {found}.")
    timer_json = {"installed": state.installed, "active": state.active}
    terminal.result(repaired=repaired, timer=timer_json, warnings=warnings, errors=errors)
    return 2 if errors else 0
