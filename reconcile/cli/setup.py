"""The commands that set things up: a starter vault, the demo, and the timer."""

import os
import re
import shlex
import shutil
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from reconcile import timer
from reconcile.cli import doctor, tick
from reconcile.cli.registry import command
from reconcile.cli.terminal import Terminal
from reconcile.config.builtins import BUILTINS
from reconcile.model.errors import FatalError, Refused
from reconcile.model.text import count
from reconcile.places import CONFIG_FILE
from reconcile.survey import read_config, why_not_this_host
from reconcile.tick.loop import Options
from reconcile.vault.encoding import decode
from reconcile.vault.files import Vault, read_if_there, replace

TEMPLATES = Path(__file__).resolve().parents[1] / "templates"
_AI_LINE = "use an AI agent"


class Template(StrEnum):
    """What `init` can make."""

    pkm = "pkm"
    projects = "projects"


def _copy(
    template: str, folder: Path, executor: str = "claude_code"
) -> tuple[list[str], list[str]]:
    """Copy a template, never overwriting. Returns the files made, and those that were there."""
    made, kept = [], []
    for source in sorted((TEMPLATES / template).rglob("*")):
        path = source.relative_to(TEMPLATES / template)
        if source.is_dir() or "__pycache__" in path.parts:
            continue
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        data = source.read_bytes()
        if path.name == CONFIG_FILE:
            data = data.replace(b"  executor: claude_code", f"  executor: {executor}".encode(), 1)
        if os.path.lexists(folder / path):
            kept.append(str(path))
        elif path.name != ".keep":
            replace(folder / path, data)
            made.append(str(path))
    return made, kept


@command
def init(
    terminal: Terminal,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="Default: this folder.")] = "",
    template: Annotated[
        Template, typer.Option(metavar="NAME", help="pkm (the default) or projects.")
    ] = Template.pkm,
) -> int:
    """Add a starter configuration to a vault. No file is overwritten."""
    root = Path(
        folder or terminal.given_vault or os.environ.get("RECONCILE_VAULT") or "."
    ).expanduser()
    found = next((name for name, cli in BUILTINS.items() if shutil.which(cli.binary)), None)
    made, kept = _copy(template.value, root, found or "claude_code")
    terminal.say(
        f"Made {count(len(made), 'file')} in {root.resolve()}."
        + f" Kept {len(kept)} of yours." * bool(kept)
    )
    if CONFIG_FILE in kept:
        source = TEMPLATES / template.value / CONFIG_FILE
        terminal.say(f"Your {CONFIG_FILE} is unchanged. To add the nodes, copy them from {source}")
    elif found:
        terminal.say(f"The nodes use {found}, which is installed here.")
    else:
        binaries = ", ".join(cli.binary for cli in BUILTINS.values())
        terminal.say(
            f"No agent CLI is on PATH ({binaries}). Install one, and name it as the executor."
        )
    terminal.say(
        "Next, in that folder: `reconcile doctor`, `reconcile --dry-run`, `reconcile install`."
    )
    terminal.result(vault=str(root.resolve()), created=made, kept=kept, executor=found)
    return 0


@command
def demo(terminal: Terminal, folder: Annotated[str, typer.Argument(metavar="DIR")] = "") -> int:
    """Make a small vault and reconcile it. No AI account is needed."""
    root = Path(folder or terminal.given_vault or "reconcile-demo").expanduser()
    config = (TEMPLATES / "demo" / CONFIG_FILE).read_bytes()
    if root.is_dir() and any(root.iterdir()) and read_if_there(root / CONFIG_FILE) != config:
        raise Refused(f"{root} is neither empty nor an unchanged demo. Name a new folder.")
    _copy("demo", root)
    terminal.given_vault = str(root)
    if not terminal.json:
        terminal.say(f"The demo vault is {root}.\n\n1. The plan (reconcile --dry-run)\n")
        tick.dry_run(terminal, Options(), None)
    terminal.say("\n2. One tick (reconcile)\n")
    code = tick.one_tick(terminal, Options())
    if not terminal.json:
        terminal.say("\n3. What a second tick would find (reconcile --dry-run)\n")
        tick.dry_run(terminal, Options(), None)
    line = next(n for n, text in enumerate(config.decode().splitlines(), 1) if _AI_LINE in text)
    terminal.say(
        f"\nThe results are in {root / 'AI'}. Drop a note into its Ingest/Clippings, and run:\n"
        f"  reconcile --vault {shlex.quote(str(root))}\n"
        f"To {_AI_LINE} for the digests, delete line {line} of {root / CONFIG_FILE}."
    )
    return code


def _claim(vault: Vault, host: str) -> None:
    """Add `runs_on` to the config, and leave every other byte as it is."""
    before = vault.read(CONFIG_FILE) or b""
    saved = decode(before)
    text, newline = saved.text, saved.newline
    if block := re.search(
        r"(?m)^orchestrator:[ \t]*(?:#.*)?\r?\n(?=(?:\s*#.*\n|\s*\n)*([ \t]*))", text
    ):
        text = (
            f"{text[: block.end()]}{block[1] or '  '}runs_on: {host}{newline}{text[block.end() :]}"
        )
    else:
        text = f"{text.rstrip()}{newline * 2}orchestrator:{newline}  runs_on: {host}{newline}"
    replace(vault.locate(CONFIG_FILE), saved.encode(text), temporary=".install.tmp")
    try:
        read_config(vault)
    except FatalError:
        replace(vault.locate(CONFIG_FILE), before, temporary=".install.tmp")
        remedy = f"The timer is installed. Add `runs_on: {host}` under `orchestrator:` by hand."
        raise FatalError(CONFIG_FILE, "runs_on could not be added", remedy) from None


@command
def install(
    terminal: Terminal,
    only_print: Annotated[bool, typer.Option("--print", help="Only show the files.")] = False,
    runs_on: Annotated[
        bool, typer.Option("--runs-on", help="Also set runs_on to this host.")
    ] = False,
) -> int:
    """Start a tick every minute, with a systemd user timer or a launchd agent."""
    vault = terminal.vault()
    config, scheduler = read_config(vault), timer.current(vault.root)
    files = {str(path): text for path, text in scheduler.files().items()}
    if only_print:
        terminal.say("\n".join(f"# {path}\n{text}" for path, text in files.items()))
        terminal.result(files=files)
        return 0
    lines, host = scheduler.install(), os.uname().nodename.partition(".")[0]
    terminal.say("\n".join(lines))
    if not config.settings.runs_on:
        if runs_on or terminal.confirm(
            f"Should only this machine ({host}) run this vault's nodes?"
        ):
            _claim(vault, host)
            terminal.say(f"Set runs_on: {host} in {CONFIG_FILE}.")
        else:
            terminal.say(
                "If the vault syncs to another computer, run `reconcile install --runs-on`."
            )
    warnings = [*doctor.permissions(config), *config.errors]
    warnings_text = [
        *map(str, warnings),
        *([f"Ticks here do nothing: {why}."] if (why := why_not_this_host(config, False)) else []),
    ]
    terminal.problems("warning", warnings_text)
    terminal.result(files=list(files), messages=lines, warnings=warnings_text)
    return 0


@command
def uninstall(terminal: Terminal) -> int:
    """Remove this vault's timer. The vault is not touched, and need not exist any more."""
    given = terminal.given_vault
    lines = timer.current(Path(given).expanduser() if given else terminal.vault().root).uninstall()
    terminal.say("\n".join(lines))
    terminal.result(messages=lines)
    return 0
