"""What the drivers share in building a command line."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from reconcile.model.text import as_list
from reconcile.run.executors.base import Launch

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_INTERPRETERS = {".py": ("python3", "python", "uv run"), ".sh": ("bash", "sh"), ".js": ("node",)}


def flags(launch: Launch, *names: str) -> list[str]:
    """These `agent_params` as `--name=value`, a form in which no value is taken for an option."""
    return [
        f"--{name.replace('_', '-')}={value}"
        for name in names
        if launch.params.get(name) is not False
        for value in as_list(launch.params.get(name))
    ]


def switches(launch: Launch, *names: str) -> list[str]:
    """Those of these `agent_params` that are true, as `--name`."""
    return [f"--{name.replace('_', '-')}" for name in names if launch.params.get(name) is True]


def allows(launch: Launch, what: str) -> bool:
    """Whether the node allows `web` or `shell`."""
    return bool({what, "all"} & launch.allow)


def user_folder(launch: Launch, variable: str, name: str) -> Path:
    """Where a CLI keeps the user's settings: the variable's value, else `name` in their home."""
    home = launch.environment.get("HOME") or os.path.expanduser("~")
    return Path(launch.environment.get(variable) or os.path.join(home, name))


def load(path: Path) -> dict[str, Any]:
    """The object in a JSON file, which may have comments. Empty if there is none."""
    try:
        return parse(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}


def parse(text: str) -> dict[str, Any]:
    """As `load`, from text."""
    try:
        value = json.loads(_STRING_OR_COMMENT.sub(lambda match: match[1] or "", text))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def table(settings: dict[str, Any], key: str) -> dict[str, Any]:
    """The object under a key. Empty if there is none."""
    value = settings.get(key)
    return value if isinstance(value, dict) else {}


def save(launch: Launch, name: str, content: str | dict[str, Any]) -> str:
    """Write a file of the run and return its path. It may hold keys, so only its owner reads it."""
    path = launch.scratch / name
    path.touch(mode=0o600)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return str(path)


def servers(launch: Launch) -> dict[str, dict[str, Any]]:
    """The run's MCP servers, with `${NAME}` and `${NAME:-default}` filled in as Claude does."""

    def variable(match: re.Match[str]) -> str:
        return launch.environment.get(match[1], match[0] if match[2] is None else match[2])

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [filled(item) for item in value]
        return _VARIABLE.sub(variable, value) if isinstance(value, str) else value

    return {name: filled(server) for name, server in launch.mcp.items()}


def script_commands(launch: Launch) -> list[str]:
    """The ways in which an agent may begin a command that runs one of its skills' scripts."""
    commands = []
    for script in launch.scripts:
        paths = [str(launch.workspace / script)]
        if launch.cwd == launch.workspace:
            paths += [script, f"./{script}"]
        for path in paths:
            for word in (shlex.quote(path), f'"{path}"'):
                programs = _INTERPRETERS.get(Path(script).suffix, ())
                commands += [word, *(f"{program} {word}" for program in programs)]
    return commands
