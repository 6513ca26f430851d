"""Which word on the command line does what."""

from __future__ import annotations

import sys
from collections.abc import Callable

from . import closing, commands, creating, family, flow, github, logbook, upkeep
from .this_run import Refusal, Run

# What a person asks for, with the plugin's name for it.
COMMANDS: dict[str, tuple[str, Callable[[Run], logbook.Result]]] = {
    "project": ("op-scaffold", creating.new_project),
    "issue": ("op-new", creating.new_issue),
    "work": ("op-work", commands.work),
    "resolve": ("op-resolve", commands.resolve),
    "commit": ("op-append-commit", commands.add_commit),
    "pr": ("op-set-pr", commands.set_pull_request),
    "section": ("op-set-section", commands.set_section),
}
# What a tick starts by itself.
CHORES: dict[str, Callable[[Run], None]] = {
    "take": flow.take,
    "next": flow.choose_next,
    "close": closing.close,
    "reopen": closing.reopen,
    "deleted": family.forget_deleted,
    "github": github.close_issue,
    "upkeep": upkeep.keep_up,
}


def carry_out(word: str, run: Run) -> None:
    """Do a command, and leave its response whether it succeeds or not."""
    name, command = COMMANDS[word]
    try:
        result = command(run)
    except (Refusal, OSError) as refusal:
        logbook.record_refusal(run, name, str(refusal))
        raise
    logbook.record_result(run, name, result)
    print(result.message)


def main() -> None:
    """Do what the command line says. A refusal fails the run, and becomes its error."""
    word = " ".join(sys.argv[1:])
    try:
        if word in COMMANDS:
            carry_out(word, Run())
        elif word in CHORES:
            CHORES[word](Run())
        else:
            sys.exit(f'There is no command "{word}". Use: {", ".join([*COMMANDS, *CHORES])}.')
    except (Refusal, OSError) as error:
        sys.exit(str(error))
