"""The root command and its options."""

from typing import Annotated

import typer

from reconcile import __version__
from reconcile.cli import control, inspect, setup, status, tick
from reconcile.cli.registry import JsonOption, VaultOption, app, complete_node
from reconcile.cli.terminal import Terminal
from reconcile.model.errors import FatalError
from reconcile.tick.loop import Options

__all__ = ["app", "setup"]  # importing a module registers its commands


def _hidden(*names: str) -> object:
    return typer.Option(*names, hidden=True)


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    vault: VaultOption = None,
    as_json: JsonOption = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan; change nothing.")
    ] = False,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="With --dry-run: as of then.")
    ] = None,
    ci: Annotated[bool, typer.Option("--ci", help="Wait for the lock, and skip settling.")] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NODE", help="Start only this node's jobs.", autocompletion=complete_node
        ),
    ] = None,
    max_concurrent: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Runs at once.")
    ] = None,
    debug: Annotated[bool, typer.Option("--debug", "-d", help="Say more.")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    timer: Annotated[bool, _hidden("--timer")] = False,
    old_status: Annotated[bool, _hidden("--orchestrator-status", "--list-agents")] = False,
    old_config: Annotated[bool, _hidden("--show-config")] = False,
    old_trigger: Annotated[str | None, _hidden("-t", "--trigger-agent")] = None,
    old_folder: Annotated[str | None, _hidden("-w", "--working-dir")] = None,
    old_daemon: Annotated[bool, _hidden("-o", "--orchestrator")] = False,
) -> None:
    """Run AI agents on an Obsidian vault. With no command: one tick, which does what is owed."""
    terminal: Terminal = context.obj
    terminal.given_vault, terminal.json = vault or old_folder, as_json
    terminal.debug, terminal.dry_run = debug, dry_run
    options = Options(ci=ci, timer=timer, only=tuple(only or ()), max_concurrent=max_concurrent)
    if at and not dry_run:
        raise FatalError("--at", "a real tick happens now", "Add --dry-run.")
    if version:
        terminal.say(f"reconcile {__version__}")
        terminal.result(program=__version__)
        raise typer.Exit
    if context.invoked_subcommand:
        return
    if old_trigger:
        raise typer.Exit(control.run(terminal, old_trigger))
    if old_status or old_config:
        raise typer.Exit((status.status if old_status else inspect.config)(terminal))
    if old_daemon:
        terminal.problems(
            "note", ["This makes one tick. `reconcile install` starts one every minute."]
        )
    raise typer.Exit(
        tick.dry_run(terminal, options, at) if dry_run else tick.one_tick(terminal, options)
    )
