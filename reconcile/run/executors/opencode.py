"""OpenCode.

Left alone it may write anywhere and has a shell. Its permissions are configuration, which a
variable adds on top of the user's own. Of the rules that match a call the last one wins, and an
agent's rules come after the general ones. So a confined run is an agent of ours, whose rules first
deny everything and then allow what the run needs.
"""

import json
import os
import re
from pathlib import Path
from typing import Any

from reconcile.run.executors import failures, known, opencode_needs, options, sessions, settings
from reconcile.run.executors.base import Invocation, Launch, Output, Report
from reconcile.run.executors.events import (
    distinct,
    items_at,
    last_of_type,
    of_type,
    parse_events,
    text_at,
    total,
    total_tokens,
    value_at,
)
from reconcile.run.executors.options import Server
from reconcile.run.executors.settings import Settings

_CONFIG_VARIABLE = "OPENCODE_CONFIG_CONTENT"
_AGENT = "reconcile"
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")

# OpenCode turns a call of a tool that the agent lacks into a call of this one.
_STAND_IN_TOOL = "invalid"
_BASIC_TOOLS = ("read", "edit", "glob", "grep", "list", "skill", "todowrite", _STAND_IN_TOOL)
_DENIALS = ("The user rejected permission", "The user has specified a rule")

# The log line for a failed request to the main model (`small=false`), which OpenCode then retries.
# `[^"]*` keeps the match out of quoted values, where an agent's words could stand.
_FAILED_REQUEST = re.compile(
    r'^timestamp=[^"]* message="stream error" [^"]* small=false [^"]*"AI_APICallError: (.*)"'
)
_MOST_FAILED_REQUESTS = 4
# The log line for a model that no provider has.
_NO_MODEL = re.compile(r'^timestamp=[^"]*"ProviderModelNotFoundError: ([^"]*)', re.MULTILINE)


def invoke(launch: Launch) -> Invocation:
    """`opencode run`, with its configuration in the environment."""
    launch = sessions.unsaved_if_strict(launch)
    known.save(launch)
    argv = [
        launch.executor.binary,
        "run",
        "--format=json",
        "--title=reconcile",  # else it spends a request on making one up
        "--print-logs",  # only its log shows that it is retrying
        "--log-level=ERROR",
        f"--dir={launch.cwd}",
        *options.flags(launch, "model", "variant"),
    ]
    # The user may have put their provider into the same variable.
    inherited = launch.environment.get(_CONFIG_VARIABLE, "")
    config = settings.parse_json(inherited, place=_CONFIG_VARIABLE)
    servers = {name: _server(server) for name, server in options.mcp_servers(launch).items()}
    config["mcp"] = settings.section(config, "mcp") | servers

    needs, env = opencode_needs.of_run(launch)
    if options.allows_all(launch):
        argv.append("--auto")
    else:
        argv.append(f"--agent={_AGENT}")
        agent = {"mode": "primary", "permission": _permissions(launch)}
        config["agent"] = settings.section(config, "agent") | {_AGENT: agent}
        # The vault's config could start programs. Turning it off drops the vault's instruction
        # files as well, so those are named.
        env["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
        config["instructions"] = items_at(config, "instructions") + _instruction_files(launch)
    env[_CONFIG_VARIABLE] = json.dumps(config)
    argv += launch.executor.args

    return Invocation(
        argv=argv,
        env=env,
        streams=True,
        give_up=_FAILED_REQUEST.pattern,
        give_up_after=_MOST_FAILED_REQUESTS,
        needs=needs,
    )


def _instruction_files(launch: Launch) -> list[str]:
    folders = [launch.workspace]
    if launch.cwd != launch.workspace:
        folders.append(launch.cwd)
    paths = [folder / name for folder in folders for name in _INSTRUCTION_FILES]
    return [str(path) for path in paths if launch.on_disk(path).is_file()]


def _permissions(launch: Launch) -> Settings:
    rules: Settings = {"*": "deny"}
    for tool in _BASIC_TOOLS:
        rules[tool] = "allow"

    folders = (launch.cwd, *launch.more_folders)
    rules["external_directory"] = _only([f"{folder}/*" for folder in folders])
    repository = options.enclosing_repository(launch)
    if repository and repository != launch.cwd:
        # To OpenCode, nothing in a repository around the workspace is external. The file tools
        # then need rules of their own, whose paths start at the repository's top.
        tops = [repository]
        if launch.confinement.is_strict:
            tops.append(Path("/"))  # its top if the sandbox hides the repository
        patterns = [f"{os.path.relpath(folder, top)}/*" for top in tops for folder in folders]
        rules["read"] = _only(patterns)
        rules["edit"] = _only(patterns)

    if options.allows(launch, "web"):
        rules["webfetch"] = "allow"
        rules["websearch"] = "allow"
    if options.allows(launch, "shell"):
        rules["bash"] = "allow"
    elif launch.scripts:
        rules["bash"] = _only([f"{command} *" for command in options.script_commands(launch)])
    for server_name in launch.mcp:
        rules[f"{server_name}_*"] = "allow"
    return rules


def _only(patterns: list[str]) -> dict[str, str]:
    """Rules that allow these patterns and deny all else."""
    return {"*": "deny"} | dict.fromkeys(patterns, "allow")


def _server(server: Server) -> Settings:
    """An entry of .mcp.json in OpenCode's terms."""
    if "url" in server:
        return {"type": "remote", "url": server["url"], "headers": server.get("headers") or {}}
    arguments = server.get("args") or []
    return {
        "type": "local",
        "command": [server.get("command"), *arguments],
        "environment": server.get("env") or {},
    }


def read(output: Output) -> Report:
    """Each step reports its own tokens and cost."""
    events = parse_events(output.stdout)
    steps = [event.get("part") for event in of_type(events, "step_finish")]
    calls = [event.get("part") for event in of_type(events, "tool_use")]
    report = Report(
        message=text_at(last_of_type(events, "text"), "part", "text"),
        refused=distinct(_refused_tool(call) for call in calls),
        tokens=total_tokens([value_at(step, "tokens") for step in steps], "total"),
        cost=total(value_at(step, "cost") for step in steps),
        session=sessions.find(output, events, "sessionID"),
    )
    if output.gave_up:
        return failures.with_endless_retries(report, _last_request_error(output.stderr))

    error = last_of_type(events, "error").get("error")
    if not error:
        return failures.with_exit_code(report, output, agent_started=bool(events))

    no_model = _NO_MODEL.search(output.stderr)
    if no_model and not steps:
        # A provider without a login has no models.
        cause = f"{no_model[1].rstrip('.')}. If you are logged in, check the node's `model`"
        return failures.with_error(report, cause, failures.UNAUTHORIZED)

    error_name = text_at(error, "name")
    message = text_at(error, "data", "message") or error_name
    if error_name == "ProviderAuthError":
        return failures.with_error(report, message, failures.UNAUTHORIZED)
    return failures.with_error(report, message, value_at(error, "data", "statusCode"))


def _last_request_error(log: str) -> str:
    for line in reversed(log.split("\n")):
        if match := _FAILED_REQUEST.match(line):
            return match[1]
    return ""


def _refused_tool(call: Any) -> str:
    """The name of the tool if this call was refused, and else the empty one."""
    tool = text_at(call, "tool")
    if tool == _STAND_IN_TOOL:
        # A call with bad arguments lands here too, and that is no refusal.
        attempt = value_at(call, "state", "input")
        return text_at(attempt, "tool") if "unavailable tool" in text_at(attempt, "error") else ""
    if text_at(call, "state", "error").startswith(_DENIALS):
        return tool
    return ""
