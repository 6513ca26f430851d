"""How a function becomes a subcommand that also takes `--vault` and `--json`."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from reconcile.cli.terminal import Terminal
from reconcile.model.errors import FatalError
from reconcile.survey import read_config

VaultOption = Annotated[
    str | None,
    typer.Option(
        "--vault", metavar="PATH", help="Default: $RECONCILE_VAULT, else the nearest vault."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Command = Callable[..., int]

app = typer.Typer(
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def complete_node(incomplete: str) -> list[str]:
    """Node ids, for the shell."""
    try:
        nodes = read_config(Terminal().vault()).nodes
    except FatalError:
        return []
    return [name for name in nodes if name.lower().startswith(incomplete.lower())]


def command(function: Command) -> Command:
    """Register `function(terminal, ...)`, which returns the exit code."""

    def run(context: typer.Context, vault: str | None, as_json: bool, **arguments: Any) -> None:
        terminal: Terminal = context.obj
        terminal.given_vault = vault or terminal.given_vault
        terminal.json |= as_json
        if terminal.dry_run and "dry_run" not in arguments:
            cause = f"`{function.__name__}` has no dry run"
            raise FatalError("--dry-run", cause, "Use it alone, or with run or ask.")
        raise typer.Exit(function(terminal, **arguments))

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = list(inspect.signature(function).parameters.values())[1:]
    parameters = [
        inspect.Parameter("context", keyword, annotation=typer.Context),
        *(parameter.replace(kind=keyword) for parameter in own),
        inspect.Parameter("vault", keyword, default=None, annotation=VaultOption),
        inspect.Parameter("as_json", keyword, default=False, annotation=JsonOption),
    ]
    run.__dict__["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(function.__name__, help=function.__doc__)(run)
    return function
