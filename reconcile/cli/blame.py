"""`blame`, the command that tells who wrote each line of a note. It takes no lock."""

import time
from typing import Annotated

import typer

from reconcile.changes.merge import is_mergeable
from reconcile.cli import exit_codes
from reconcile.cli.arguments import vault_path
from reconcile.cli.terminal import Terminal
from reconcile.commands import blame as blaming
from reconcile.commands.blame import BlamedLine
from reconcile.commands.tracing import Tracer
from reconcile.config.reader import Reader
from reconcile.model.errors import Refused
from reconcile.model.snapshot import Moment
from reconcile.model.text import count
from reconcile.observe.inputs import find_input
from reconcile.survey import read_config
from reconcile.vault.names import stem
from reconcile.vault.watch import Watch

_WIDEST_SOURCE = 30  # characters

NoteArgument = Annotated[str, typer.Argument(metavar="NOTE", help="A note's path, or its name.")]


def blame(terminal: Terminal, note: NoteArgument) -> int:
    """The node, run and source that wrote each line of a note."""
    vault = terminal.vault
    path = find_input(read_config(vault), Reader(vault, Watch()), vault_path(vault, note))
    data = vault.read(path) if path else None
    if data is None:
        raise Refused(f'"{note}" is no file in the vault, or is private. Give a note\'s path.')
    if not is_mergeable(path, data):
        raise Refused(f"{path} is no text, or too large. `reconcile log --changes` tells of it.")

    tracer = Tracer(vault, Moment(time.time()), [path])
    lines = blaming.blame(tracer, path, data)
    tracer.save_scan()

    if not terminal.json:
        terminal.say("\n".join([*_listing(lines), "", _summary(path, lines)]).lstrip("\n"))
    terminal.result(path=path, lines=lines)
    return exit_codes.OK


def _listing(lines: list[BlamedLine]) -> list[str]:
    """No table, which would fold long lines and be slow for thousands."""
    rows = [
        (line.run or "-", line.node or "", _source_cell(line), str(number))
        for number, line in enumerate(lines, start=1)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        f"{run:{widths[0]}}  {node:{widths[1]}}  {source:{widths[2]}}  {number:>{widths[3]}}  "
        + line.text
        for (run, node, source, number), line in zip(rows, lines, strict=True)
    ]


def _source_cell(line: BlamedLine) -> str:
    if line.source is None:
        return f"({count(len(line.sources), 'source')})" if line.sources else ""
    name = stem(line.source)
    return name if len(name) <= _WIDEST_SOURCE else name[: _WIDEST_SOURCE - 1] + "…"


def _summary(path: str, lines: list[BlamedLine]) -> str:
    by_runs = [line.run for line in lines if line.run]
    if not by_runs:
        return f"{path}: no run is known to have written any of it."
    runs = count(len(set(by_runs)), "run")
    summary = f"{path}: {runs} wrote {len(by_runs)} of {count(len(lines), 'line')}."
    return summary if len(by_runs) == len(lines) else f"{summary} No run wrote those marked -."
