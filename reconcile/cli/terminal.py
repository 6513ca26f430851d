"""Where a command's words go. Text from notes is shown, never obeyed by the terminal."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from reconcile import places
from reconcile.model.errors import FatalError, Problem
from reconcile.vault.files import Vault

JSON_VERSION = 1

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """The text with its control characters spelled out."""
    return _CONTROL.sub(lambda mark: mark[0].encode("unicode_escape").decode(), text)


class Terminal:
    """One invocation's options and output. With `--json`, only `result` reaches standard output."""

    def __init__(self) -> None:
        self.json = self.debug = self.dry_run = self.answered = False
        self.given_vault: str | None = None

    @property
    def is_interactive(self) -> bool:
        """Whether a person is watching."""
        return sys.stdout.isatty() and not self.json

    def vault(self) -> Vault:
        """The vault to work on. Raises FatalError."""
        misnamed = "." if os.path.exists("orchestrator.yml") else None  # loading will say so
        root = places.find_vault(self.given_vault) or misnamed
        if root is None:
            remedy = "Give --vault, run `reconcile init` to make one, or try `reconcile demo`."
            raise FatalError(
                ".", f"there is no {places.CONFIG_FILE} in or above this folder", remedy
            )
        if not os.path.isdir(root):
            raise FatalError(root, "there is no such folder", "Check --vault and RECONCILE_VAULT.")
        return Vault(root)

    def say(self, text: str = "") -> None:
        """A line for a person."""
        if not self.json:
            print(harmless(text), flush=True)

    def problems(self, label: str, problems: Iterable[Problem | str]) -> None:
        """Warnings or errors, on standard error."""
        for problem in () if self.json else problems:
            print(f"{label}: {harmless(str(problem))}", file=sys.stderr)

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """Columns that wrap to the terminal, or to 80 characters in a pipe."""
        if self.json:
            return
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        table = Table(box=None, pad_edge=False, header_style="bold")
        cells = [[harmless(cell) for cell in row] for row in rows]
        for number, heading in enumerate(headings):
            short = all(len(row[number]) <= 16 for row in cells)
            table.add_column(heading, overflow="fold", no_wrap=short)
        for row in cells:
            table.add_row(*(Text(cell, _STYLES.get(cell.lower(), "")) for cell in row))
        console = Console(width=None if self.is_interactive else 80, highlight=False)
        with console.capture() as captured:
            console.print(table)
        print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)

    def result(self, **fields: Any) -> None:
        """The one JSON object, if that was asked for."""
        if self.json:
            self.answered = True
            for name in ("warnings", "errors"):
                fields[name] = [str(problem) for problem in fields.get(name, ())]
            print(json.dumps(msgspec.to_builtins({"version": JSON_VERSION, **fields}), indent=1))

    def confirm(self, question: str) -> bool:
        """Ask, if there is anyone to ask."""
        if not (self.is_interactive and os.isatty(0)):
            return False
        try:
            return input(f"{harmless(question)} [y/N] ").strip().lower() in ("y", "yes")
        except EOFError:
            return False


_STYLES = {"failed": "red", "held": "yellow", "needs_input": "yellow", "waiting": "cyan"}
_STYLES |= dict.fromkeys(("ready", "running", "done", "completed"), "green")
