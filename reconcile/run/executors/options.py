"""What a node asks of its executor: parameters, permissions, MCP servers and skills' scripts."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from reconcile.model.text import as_list
from reconcile.run.executors.base import Launch

Server = dict[str, Any]  # an entry of .mcp.json's `mcpServers`

_VARIABLE = re.compile(r"\$\{(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")  # ${A} or ${A:-default}
_INTERPRETERS = {
    ".py": ("python3", "python", "uv run"),
    ".sh": ("bash", "sh"),
    ".js": ("node",),
}


def flags(launch: Launch, *names: str) -> list[str]:
    """Those of these `agent_params` that are set, as flags. A list repeats its flag."""
    arguments = []
    for name in names:
        setting = launch.params.get(name)
        if setting is False:
            continue
        # Joined by `=`, a value that starts with a dash is not taken for another option.
        arguments += [f"{_flag(name)}={value}" for value in as_list(setting)]
    return arguments


def switches(launch: Launch, *names: str) -> list[str]:
    """Those of these `agent_params` that are true, as flags without a value."""
    return [_flag(name) for name in names if launch.params.get(name) is True]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def allows(launch: Launch, permission: Literal["web", "shell"]) -> bool:
    """Whether the node gives this permission, by name or through `all`."""
    return permission in launch.allow or allows_all(launch)


def allows_all(launch: Launch) -> bool:
    """Whether the agent gets every tool, with the user's own hooks and MCP servers."""
    return "all" in launch.allow


def enclosing_repository(launch: Launch) -> Path | None:
    """The top of the git repository that the run starts in. A workspace lacks the vault's own."""
    for candidate in (launch.cwd, *launch.cwd.parents):
        if launch.on_disk(candidate / ".git").exists():
            return candidate
    return None


def mcp_servers(launch: Launch) -> dict[str, Server]:
    """The run's MCP servers by name, with their variables filled in.

    .mcp.json is in Claude's format. Claude fills in the variables itself, and for the other CLIs
    we do as it does.
    """
    return {name: _filled(server, launch.environment) for name, server in launch.mcp.items()}


def variables_of_servers(launch: Launch) -> tuple[str, ...]:
    """The names of those that the servers' entries ask for."""
    return tuple(variable["name"] for variable in _VARIABLE.finditer(str(launch.mcp)))


def _filled(value: Any, environment: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, environment) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, environment) for item in value]
    if isinstance(value, str):
        return _VARIABLE.sub(lambda variable: _value_of(variable, environment), value)
    return value


def _value_of(variable: re.Match[str], environment: Mapping[str, str]) -> str:
    if variable["name"] in environment:
        return environment[variable["name"]]
    if variable["default"] is not None:
        return variable["default"]
    return variable[0]


def script_commands(launch: Launch) -> list[str]:
    """The ways in which an agent may begin a command that runs one of its skills' scripts.

    The CLIs permit a command by how its text begins, so every likely spelling needs a rule.
    """
    commands = []
    for script in launch.scripts:
        interpreters = _INTERPRETERS.get(Path(script).suffix, ())
        for spelling in _spellings(launch, script):
            commands.append(spelling)
            commands += [f"{interpreter} {spelling}" for interpreter in interpreters]
    return commands


def interpreters_of(script: str) -> list[str]:
    """The programs by which an agent may run a skill's script."""
    return [command.split()[0] for command in _INTERPRETERS.get(Path(script).suffix, ())]


def _spellings(launch: Launch, script: str) -> list[str]:
    paths = [str(launch.workspace / script)]
    # In a git worktree, a relative path would name another file.
    if launch.cwd == launch.workspace:
        paths += [script, f"./{script}"]

    spellings = []
    for path in paths:
        spellings += [shlex.quote(path), f'"{path}"']
    return spellings
