"""What a CLI needs under `strict` to be let in by its provider: variables, files and helpers."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from reconcile.run.executors.base import Launch, Needs
from reconcile.run.executors.settings import home_of

AWS = Needs(variables=("AWS_*",))
AZURE = Needs(variables=("AZURE_*",))

_HOME = re.compile(r"^(~|\$HOME|\$\{HOME\})(?=/)")
_VARIABLE = re.compile(r"\$\{?(\w+)")
_SHELL_PUNCTUATION = set("();|&")


def google_cloud(environment: Mapping[str, str]) -> Needs:
    """With the key file that a variable names."""
    key_file = environment.get("GOOGLE_APPLICATION_CREDENTIALS", "")
    return Needs(
        variables=("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_PROJECT"),
        readable=(Path(key_file),) if os.path.isabs(key_file) else (),
    )


def helpers(launch: Launch, lines: Iterable[object]) -> Needs:
    """For settings that are each a line for the shell, such as one that prints a key."""
    texts = [line for line in lines if isinstance(line, str)]
    commands = [command for text in texts for command in _commands_in(text)]
    names = [name for text in texts for name in _VARIABLE.findall(text)]
    return of_commands(launch, commands) + Needs(variables=tuple(names))


def of_commands(launch: Launch, commands: Iterable[Iterable[object]]) -> Needs:
    """For commands that a CLI's settings name. Later sessions run them too."""
    filled = [tuple(in_home(launch, str(word)) for word in command) for command in commands]
    filled = [command for command in filled if command]
    # One may lie in the CLI's own folder, which is writable.
    named = [word for command in filled for word in command if os.path.isabs(word)]
    files = [Path(word) for word in named if os.path.isfile(word)]
    return Needs(commands=tuple(filled), obeyed=tuple(files))


def in_home(launch: Launch, word: str) -> str:
    """A path, with the run's home folder in place of a `~` or `$HOME` at its start."""
    return _HOME.sub(lambda _: str(home_of(launch)), word)


def _commands_in(line: str) -> list[list[str]]:
    reader = shlex.shlex(line, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    commands: list[list[str]] = [[]]
    try:
        for word in reader:
            if set(word) <= _SHELL_PUNCTUATION:
                commands.append([])
            else:
                commands[-1].append(word)
    except ValueError:
        return []  # a quote is left open, of which the shell will complain
    return commands
