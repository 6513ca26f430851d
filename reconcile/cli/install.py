"""`install` and `uninstall`, the commands that set up and remove a vault's timer."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from reconcile import system, timer
from reconcile.cli import exit_codes
from reconcile.cli.executor_checks import missing_permissions
from reconcile.cli.host_checks import has_passing_name, watched_here
from reconcile.cli.terminal import Terminal
from reconcile.config.reader import Reader
from reconcile.model.errors import FatalError
from reconcile.places import CONFIG_FILE
from reconcile.survey import read_config, why_not_this_host
from reconcile.timer.watched import Watched
from reconcile.vault import edit
from reconcile.vault.encoding import decode
from reconcile.vault.files import Vault
from reconcile.vault.watch import Watch
from reconcile.vault.writing import replace

_TEMPORARY_FILE = ".install.tmp"

# The line that opens the `orchestrator` section, and the indentation of the section's first key.
_SECTION_OPENING = re.compile(
    r"""
    ^orchestrator: [ \t]* (?:\#.*)? \r?\n
    (?=
        (?: \s*\#.*\n | \s*\n )*    # comments and blank lines, which may be indented anyhow
        (?P<indent> [ \t]* )
    )
    """,
    re.MULTILINE | re.VERBOSE,
)
# What follows a key, if anything does, up to a comment.
_VALUE = r"(?:[ \t]+[^\s#]+)?"

PrintOption = Annotated[bool, typer.Option("--print", help="Only show the files.")]
RunsOnOption = Annotated[bool, typer.Option("--runs-on", help="Also set runs_on to this host.")]


def install(
    terminal: Terminal,
    only_print: PrintOption = False,
    runs_on: RunsOnOption = False,
) -> int:
    """Start a tick every minute and when a new file is saved, with systemd or launchd."""
    config = read_config(terminal.vault)
    watched = watched_here(config, Reader(terminal.vault, Watch()))
    vault_timer = timer.current(terminal.vault.root, watched.locations.values())
    files = {str(path): text for path, text in vault_timer.files().items()}
    if only_print:
        terminal.say("\n".join(f"# {path}\n{text}" for path, text in files.items()))
        terminal.result(files=files, watched=list(watched.locations))
        return exit_codes.OK

    messages = vault_timer.install() + _lines_about(watched)
    terminal.say("\n".join(messages))
    if not config.settings.runs_on:
        _offer_runs_on(terminal, agreed=runs_on)
    elif runs_on and has_passing_name(config):
        _set_runs_on(terminal)

    # From now on nobody watches the ticks, so this is the moment to say what would hinder them.
    warnings = [str(problem) for problem in (*missing_permissions(config), *config.errors)]
    if reason := why_not_this_host(config, ci=False):
        warnings.append(f"Ticks here do nothing: {reason}.")
    terminal.remarks("warning", warnings)
    terminal.result(
        files=list(files), watched=list(watched.locations), messages=messages, warnings=warnings
    )
    return exit_codes.OK


def uninstall(terminal: Terminal) -> int:
    """Remove this vault's timer. The vault is not touched, and need not exist any more."""
    given = terminal.given_vault
    # `terminal.vault` would refuse a given folder that is gone.
    root = Path(given).expanduser() if given else terminal.vault.root
    messages = timer.current(root).uninstall()
    terminal.say("\n".join(messages))
    terminal.result(messages=messages)
    return exit_codes.OK


def _lines_about(watched: Watched) -> list[str]:
    lines = []
    if watched.locations:
        lines.append(f"A save starts a tick at once in: {', '.join(watched.locations)}.")
    by_reason = defaultdict(list)
    for folder, reason in watched.left_out.items():
        by_reason[reason].append(folder or "/")
    for reason, folders in by_reason.items():
        lines.append(f"Left to the timer, as {reason}: {', '.join(folders)}.")
    return lines


def _offer_runs_on(terminal: Terminal, *, agreed: bool) -> None:
    """Offer to make this the one machine that ticks, since a lock does not cross a sync service."""
    question = f"Should only this machine ({system.host_name()}) run this vault's nodes?"
    if agreed or terminal.confirm(question):
        _set_runs_on(terminal)
    else:
        terminal.say("If the vault syncs to another computer, run `reconcile install --runs-on`.")


def _set_runs_on(terminal: Terminal) -> None:
    """Name this machine in the config, and leave every other byte as it is. Raises FatalError."""
    vault = terminal.vault
    host = system.host_name()
    setting = edit.render("runs_on", host).strip()
    location = vault.locate(CONFIG_FILE)
    original = vault.read(CONFIG_FILE) or b""
    saved = decode(original)
    edited = _with_setting(saved.text, setting=setting, newline=saved.newline)
    replace(location, saved.encode(edited), temporary=_TEMPORARY_FILE)
    if _configured_host(vault) != host:
        # The config is written in a way that takes no such line, as `orchestrator: {...}` is.
        replace(location, original, temporary=_TEMPORARY_FILE)
        remedy = f"The timer is installed. Add `{setting}` under `orchestrator:` by hand."
        raise FatalError(CONFIG_FILE, "runs_on could not be added", remedy)
    terminal.say(f"Set {setting} in {CONFIG_FILE}.")


def _configured_host(vault: Vault) -> str | None:
    """None if the config cannot be read."""
    try:
        return read_config(vault).settings.runs_on
    except FatalError:
        return None


def _with_setting(config_text: str, *, setting: str, newline: str) -> str:
    """The config with this in place of its `runs_on`, or else at the top of `orchestrator`."""
    opening = _SECTION_OPENING.search(config_text)
    if opening is None:
        return newline.join([config_text.rstrip(), "", "orchestrator:", f"  {setting}", ""])
    indent = opening["indent"] or "  "  # an empty section has none to follow
    before = config_text[: opening.end()]
    after = config_text[opening.end() :]
    if present := re.search(rf"^{indent}runs_on:{_VALUE}", after, re.MULTILINE):
        return f"{before}{after[: present.start()]}{indent}{setting}{after[present.end() :]}"
    return f"{before}{indent}{setting}{newline}{after}"
