"""`retract`, the command that takes back all that a source has caused."""

import time
from typing import Annotated, Any

import typer
from msgspec import structs

from reconcile.cli import exit_codes
from reconcile.cli.arguments import vault_path
from reconcile.cli.sending import new_command
from reconcile.cli.terminal import Terminal
from reconcile.commands.retraction import work_out
from reconcile.commands.retraction_outcome import RetractionOutcome
from reconcile.commands.retraction_report import outcome_of
from reconcile.commands.tracing import Tracer
from reconcile.config.reader import Reader, is_outside
from reconcile.model.errors import Refused
from reconcile.model.snapshot import Moment
from reconcile.model.text import count
from reconcile.observe.inputs import find_input
from reconcile.survey import read_config
from reconcile.tick.client import submit
from reconcile.vault.files import Vault
from reconcile.vault.watch import Watch

PathArgument = Annotated[
    str, typer.Argument(metavar="PATH", help="The source, also if it is deleted by now.")
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]


def retract(
    terminal: Terminal, path: PathArgument, yes: YesOption = False, dry_run: DryRunOption = False
) -> int:
    """Take back all that a source has caused, keeping later edits."""
    source, present = _source_path(terminal.vault, path)
    command = structs.replace(new_command("retract", target=source), paths=present)

    if dry_run or not yes:
        tracer = Tracer(terminal.vault, Moment(time.time()), present)
        foretold = outcome_of(tracer.survey, work_out(tracer, source, warns_of_links=False))
        tracer.save_scan()
        _show(terminal, foretold)
        if not _does_anything(foretold):
            return _finish(terminal, foretold, _describe_nothing(foretold), dry_run=dry_run)
        offer = f"Would retract {_tally(foretold)}."
        if dry_run:
            return _finish(terminal, foretold, offer, dry_run=True)
        terminal.say(offer)
        if not terminal.confirm("Retract it?"):
            refusal = "Nothing was retracted. Answer y, or add --yes."
            terminal.remarks("error", [refusal])
            _give_result(terminal, foretold, offer, dry_run=True, errors=[refusal])
            return exit_codes.FAILED
        command = structs.replace(command, runs=foretold.runs)

    reply, _ = submit(terminal.vault, command, lambda _: None)
    if not reply.ok:
        raise Refused(reply.message)
    outcome = reply.retracted
    if outcome is None:
        # The tick that made it has died before it could reply.
        terminal.say(f"{reply.message} `reconcile log --changes` tells what it has changed.")
        terminal.result(message=reply.message, dry_run=False)
        return exit_codes.OK
    if yes:
        _show(terminal, outcome)
    errors = [reply.message] if reply.message else []
    return _finish(terminal, outcome, _describe_made(outcome), dry_run=False, errors=errors)


def _source_path(vault: Vault, typed: str) -> tuple[str, tuple[str, ...]]:
    """Its path from the vault's root, and that again if a file stands there."""
    reader = Reader(vault, Watch())
    written = vault_path(vault, typed)
    if path := find_input(read_config(vault), reader, written):
        return path, (path,)
    path = reader.path(written) if "\0" not in written else ""
    if not path or is_outside(path):
        raise Refused(f'"{typed}" is not in the vault. Give the source\'s path from its root.')
    if vault.locate(path).is_dir():
        raise Refused(f"{path} is a folder. Retract its sources one at a time.")
    return path, ()


def _show(terminal: Terminal, outcome: RetractionOutcome) -> None:
    if outcome.diff:
        terminal.say(f"{outcome.diff}\n")
    for left in outcome.left:
        terminal.say(f"Left: {left.path}: {left.reason}.")


def _does_anything(outcome: RetractionOutcome) -> bool:
    return bool(outcome.runs or outcome.changes or outcome.owed)


def _tally(outcome: RetractionOutcome) -> str:
    parts = [f"{count(len(outcome.runs), 'run')} in {count(len(outcome.changes), 'file')}"]
    if outcome.owed:
        parts.append(f"{count(outcome.owed, 'job')} that it owed")
    return f"{outcome.source}: {', and '.join(parts)}"


def _describe_nothing(outcome: RetractionOutcome) -> str:
    return f"Nothing to retract: {outcome.source} has caused nothing that can still be taken back."


def _describe_made(outcome: RetractionOutcome) -> str:
    if not _does_anything(outcome):
        return _describe_nothing(outcome)
    message = f"Retracted {_tally(outcome)}."
    if outcome.id:
        message += f" `reconcile undo {outcome.id}` takes that back."
    return message


def _finish(
    terminal: Terminal,
    outcome: RetractionOutcome,
    message: str,
    *,
    dry_run: bool,
    errors: list[str] | None = None,
) -> int:
    terminal.remarks("warning", outcome.warnings)
    terminal.say(message)
    terminal.remarks("error", errors or [])
    _give_result(terminal, outcome, message, dry_run=dry_run, errors=errors or [])
    return exit_codes.FAILED if errors else exit_codes.OK


def _give_result(terminal: Terminal, outcome: RetractionOutcome, message: str, **more: Any) -> None:
    fields: dict[str, Any] = structs.asdict(outcome) | {"id": outcome.id or None}
    terminal.result(message=message, **fields, **more)
