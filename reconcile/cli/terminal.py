"""One invocation's shared options, and where its words go."""

import json
import logging
import os
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import msgspec

from reconcile import places
from reconcile.cli.debug_log import DebugLog
from reconcile.cli.escapes import harmless
from reconcile.config.no_nodes import OTHER_CONFIG_FILES
from reconcile.model.errors import FatalError, Problem
from reconcile.vault.files import Vault

JSON_VERSION = 1

_STDIN_DESCRIPTOR = 0

_log = logging.getLogger(__name__)


class Terminal:
    """Prints words for a person or, with `--json`, nothing but the one `result`."""

    def __init__(self) -> None:
        self.given_vault: str | None = None
        self.json = False
        self.debug = False
        self.dry_run = False  # given before any subcommand
        self.has_printed_result = False
        self._debug_log = DebugLog()

    @property
    def is_interactive(self) -> bool:
        """Whether a person is watching."""
        return sys.stdout.isatty() and not self.json

    @cached_property
    def vault(self) -> Vault:
        """The vault to work on. Raises FatalError if there is none."""
        vault = Vault(_find_root(self.given_vault))
        self._debug_log.hide_secrets_of(vault)
        _log.debug("vault %s, cache %s", vault.root, vault.cache)
        return vault

    def start_debugging(self) -> None:
        """Act on `--debug`, which may be given both before and after a subcommand."""
        if not self.debug:
            self.debug = True
            self._debug_log.start()

    def say(self, text: str = "") -> None:
        """Print a line for a person."""
        if not self.json:
            print(harmless(text), flush=True)

    def remarks(self, label: str, remarks: Iterable[Problem | str]) -> None:
        """Print lines such as `warning: ...` on standard error."""
        if self.json:
            return
        for remark in remarks:
            print(f"{label}: {harmless(str(remark))}", file=sys.stderr)

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """Print columns for a person."""
        if self.json:
            return
        from reconcile.cli import tables  # it loads rich, which most ticks have no use for

        print(tables.render(headings, rows, fit_terminal=self.is_interactive), flush=True)

    def result(self, **fields: Any) -> None:
        """Print the JSON object, if that was asked for. It always has `warnings` and `errors`."""
        if not self.json:
            return
        self.has_printed_result = True
        for name in ("warnings", "errors"):
            fields[name] = [str(problem) for problem in fields.get(name, ())]
        result = msgspec.to_builtins({"version": JSON_VERSION, **fields})
        print(json.dumps(result, indent=1))

    def confirm(self, question: str) -> bool:
        """Ask for a yes. If nobody is there to ask, the answer is no."""
        if not self.is_interactive or not os.isatty(_STDIN_DESCRIPTOR):
            return False
        try:
            answer = input(f"{harmless(question)} [y/N] ")
        except EOFError:
            return False
        return answer.strip().lower() in ("y", "yes")


def _find_root(given: str | None) -> str:
    root = places.find_vault(given)
    if root is None and any(map(os.path.exists, OTHER_CONFIG_FILES)):
        # This folder is meant. Loading its config will fail with the advice for that file.
        return "."
    if root is None:
        cause = f"there is no {places.CONFIG_FILE} in or above this folder"
        remedy = "Give --vault, run `reconcile init` to make one, or try `reconcile demo`."
        raise FatalError(".", cause, remedy)
    if not os.path.isdir(root):
        raise FatalError(root, "there is no such folder", "Check --vault and RECONCILE_VAULT.")
    return root
