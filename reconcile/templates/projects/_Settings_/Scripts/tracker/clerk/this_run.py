"""What reconcile tells a run: its input, its variables and the time."""

from __future__ import annotations

import json
import os
import re
from datetime import datetime
from pathlib import Path
from typing import Any

YES = ("true", "yes", "on", "1")
NO = ("false", "no", "off", "0", "")
LONGEST_VALUE_SHOWN = 80


class Refusal(Exception):
    """Fails the run. Its text becomes the run's error, and no issue is changed."""


class Run:
    """The run that this process is."""

    def __init__(self) -> None:
        context = json.loads(Path(os.environ["RECONCILE_CONTEXT"]).read_text(encoding="utf-8"))
        self.node = os.environ["RECONCILE_NODE"]
        self.input = os.environ["RECONCILE_INPUT"]
        self.inputs: list[str] = context["inputs"]
        self.date = os.environ["RECONCILE_DATE"]
        self.state_file = Path(os.environ["RECONCILE_STATE"])
        self.tasks_folder = Path(os.environ["RECONCILE_TASK"]).parent
        self.now = datetime.fromisoformat(context["now"]).timestamp()
        self.question: str = context["question"] or ""
        self.vars: dict[str, str] = context["vars"]
        self.given: dict[str, str] = context["given_vars"]  # on the command line
        self.changed_by: list[dict[str, Any]] = context["changed_by"]

    def accept_only(self, *known: str) -> None:
        """A misspelt variable would else be passed over, and the command do something else."""
        for name in self.given:
            if name not in known:
                takes = ", ".join(known)
                raise Refusal(f"{self.node} has no variable {shown(name)}. It takes: {takes}.")

    def variable(self, name: str, *, pattern: str, expected: str, default: str = "") -> str:
        """A variable. It has to match the pattern, which `expected` puts into words."""
        value = self.vars.get(name, default).strip()
        if re.fullmatch(pattern, value):
            return value
        if not value:
            raise Refusal(f"The variable {name} must be {expected}.")
        raise Refusal(f"The variable {name} must be {expected}, not {shown(value)}.")

    def is_on(self, name: str) -> bool:
        """A variable that is true or false, and false unless it is set."""
        words = "|".join(YES + NO)
        return self.variable(name, pattern=f"(?i){words}", expected="true or false").lower() in YES


def shown(value: str) -> str:
    """Someone's value, for a message of one line."""
    return '"' + " ".join(value.split())[:LONGEST_VALUE_SHOWN] + '"'
