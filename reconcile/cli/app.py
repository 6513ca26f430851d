"""The command line: its subcommands, and what `reconcile` does without one."""

from typing import Annotated

import typer

from reconcile import __version__
from reconcile.cli import (
    blame,
    config,
    control,
    deciding,
    doctor,
    history,
    inspect,
    install,
    retracting,
    running,
    setup,
    show,
    spending,
    status,
    tick,
    trying,
    undoing,
)
from reconcile.cli.arguments import DebugOption, JsonOption, VaultOption, complete_node
from reconcile.cli.dry_run import show_plan
from reconcile.cli.registry import ByPurpose, Named, Subcommand, log_command, register
from reconcile.cli.terminal import Terminal
from reconcile.model.errors import FatalError
from reconcile.tick.options import Options

# By purpose, in the order of `--help` and of the manual.
SUBCOMMANDS: dict[str, list[Subcommand | Named]] = {
    "Set up": [
        setup.init,
        setup.demo,
        doctor.doctor,
        config.config,
        install.install,
        install.uninstall,
    ],
    "Run something now": [
        running.run,
        running.ask,
        Named("try", trying.try_node),
    ],
    "See how things stand": [
        status.status,
        inspect.why,
        inspect.graph,
    ],
    "Answer a run": [
        deciding.approve,
        deciding.revise,
        deciding.reject,
        deciding.retry,
    ],
    "Look back, and take back": [
        history.log,
        show.show,
        spending.spend,
        blame.blame,
        undoing.undo,
        retracting.retract,
    ],
    "Choose what runs": [
        control.backfill,
        control.skip,
        control.pause,
        control.resume,
    ],
}

app = typer.Typer(
    cls=ByPurpose,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
register(app, SUBCOMMANDS)

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the plan; change nothing.")]
AtOption = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="With --dry-run: as of then, such as 22:00 or 3d."),
]
CiOption = Annotated[bool, typer.Option("--ci", help="Wait for the lock, and skip settling.")]
OnlyOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NODE", help="Start only this node's jobs.", autocompletion=complete_node),
]
ConcurrencyOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Runs at once.")]
VersionOption = Annotated[bool, typer.Option("--version", help="Print the version.")]


def _hidden(*names: str) -> object:
    return typer.Option(*names, hidden=True)


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    vault: VaultOption = None,
    as_json: JsonOption = False,
    dry_run: DryRunOption = False,
    at: AtOption = None,
    ci: CiOption = False,
    only: OnlyOption = None,
    max_concurrent: ConcurrencyOption = None,
    debug: DebugOption = False,
    version: VersionOption = False,
    timer: Annotated[bool, _hidden("--timer")] = False,
    # The flags of AI4PKM, so that a command line written for it still does what was meant.
    ai4pkm_status: Annotated[bool, _hidden("--orchestrator-status", "--list-agents")] = False,
    ai4pkm_config: Annotated[bool, _hidden("--show-config")] = False,
    ai4pkm_node: Annotated[str | None, _hidden("-t", "--trigger-agent")] = None,
    ai4pkm_vault: Annotated[str | None, _hidden("-w", "--working-dir")] = None,
    ai4pkm_daemon: Annotated[bool, _hidden("-o", "--orchestrator")] = False,
) -> None:
    """Run AI agents on an Obsidian vault. With no command: one tick, which does what is owed."""
    terminal: Terminal = context.obj
    terminal.given_vault = vault or ai4pkm_vault
    terminal.json = as_json
    terminal.dry_run = dry_run
    if debug:
        terminal.start_debugging()

    if at and not dry_run:
        raise FatalError("--at", "a real tick happens now", "Add --dry-run.")
    if version:
        terminal.say(f"reconcile {__version__}")
        terminal.result(program=__version__)
        raise typer.Exit
    if context.invoked_subcommand:
        return  # typer calls the subcommand next

    if ai4pkm_node:
        log_command("run")
        raise typer.Exit(running.run(terminal, ai4pkm_node, dry_run=dry_run))
    if ai4pkm_status:
        log_command("status")
        raise typer.Exit(status.status(terminal))
    if ai4pkm_config:
        log_command("config")
        raise typer.Exit(config.config(terminal))
    if ai4pkm_daemon:
        note = "This makes one tick. `reconcile install` starts one every minute."
        terminal.remarks("note", [note])

    options = Options(ci=ci, timer=timer, only=tuple(only or ()), max_concurrent=max_concurrent)
    if dry_run:
        log_command("dry run")
        raise typer.Exit(show_plan(terminal, options, at))
    log_command("tick")
    raise typer.Exit(tick.one_tick(terminal, options))
