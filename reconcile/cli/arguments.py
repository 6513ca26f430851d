"""The arguments that several commands take, and how what was typed for them is read."""

import os
import time
from datetime import datetime
from typing import Annotated

import typer

from reconcile.cli.terminal import Terminal
from reconcile.config.types import Config
from reconcile.model.errors import FatalError
from reconcile.survey import read_config
from reconcile.vault.encoding import printable
from reconcile.vault.files import Vault

# Arithmetic on times fails near the ends of the calendar, and a year out there is a slip anyway.
_LIKELY_YEARS = range(1971, 3000)


def complete_node(incomplete: str) -> list[str]:
    """The node ids that start so, for the shell's completion."""
    try:
        nodes = read_config(Terminal().vault).nodes
    except FatalError:
        return []
    return [node_id for node_id in nodes if node_id.lower().startswith(incomplete.lower())]


VaultOption = Annotated[
    str | None,
    typer.Option(
        "--vault", metavar="PATH", help="Default: $RECONCILE_VAULT, else the nearest vault."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
DebugOption = Annotated[
    bool, typer.Option("--debug", "-d", help="Log each step on standard error.")
]
NodeArgument = Annotated[str, typer.Argument(metavar="NODE", autocompletion=complete_node)]
RunArgument = Annotated[
    str, typer.Argument(metavar="RUN", help="A run's id, or its first characters.")
]


def vault_path(vault: Vault, typed: str) -> str:
    """A typed path, counted from the vault's root.

    If it leads from the current folder to something in the vault, that is meant, since the shell
    completes paths that way. Otherwise it is taken to start at the root already.
    """
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(typed)))
    # Only the folder is resolved: a note that is a link is known by the link's own name.
    location = os.path.join(os.path.realpath(folder), name)
    is_in_vault = os.path.commonpath([location, vault.root]) == str(vault.root)
    if is_in_vault and os.path.lexists(location):
        return printable(os.path.relpath(location, vault.root))
    return printable(typed)


def parse_time(config: Config, typed: str, *, option: str) -> float:
    """A typed date or time, in the vault's zone unless it names one. Raises FatalError."""
    text = typed.strip()
    is_time_of_day = ":" in text and len(text) <= len("07:30")
    if is_time_of_day:
        today = config.local(time.time())
        text = f"{today:%Y-%m-%d} {text.zfill(len('07:30'))}"

    try:
        when = datetime.fromisoformat(text)
    except ValueError:
        when = None
    if when is None or when.year not in _LIKELY_YEARS:
        remedy = "Write 2027-01-05, 2027-01-05T07:30 or 07:30."
        raise FatalError(option, f'"{typed}" is no date or time', remedy)

    if when.tzinfo is None:
        when = when.replace(tzinfo=config.zone)
    return when.timestamp()
