"""OpenCode. Its permissions are given as configuration, on top of the user's own."""

import json
import os
import re
from typing import Any

from reconcile.run.executors import events as ev
from reconcile.run.executors import options
from reconcile.run.executors.base import Invocation, Launch, Output, Report

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_AGENT = "reconcile"
_RETRY = re.compile(
    r'^timestamp=[^"]* message="stream error" [^"]* small=false [^"]*"AI_APICallError: (.*)"'
)
# A provider without a login has no models.
_NO_MODEL = re.compile(r'^timestamp=[^"]*"ProviderModelNotFoundError: ([^"]*)', re.MULTILINE)
_FILES = ("read", "edit", "glob", "grep", "list", "skill", "todowrite", "invalid")


def invoke(launch: Launch) -> Invocation:
    """`opencode run`, as an agent of its own, whose rules come last and so win."""
    argv = [launch.executor.binary, "run", "--format=json", "--title=reconcile"]
    argv += ["--print-logs", "--log-level=ERROR", f"--dir={launch.cwd}"]
    argv += options.flags(launch, "model", "variant")
    config = options.parse(launch.environment.get(_CONFIG, ""))
    servers = {name: _server(entry) for name, entry in options.servers(launch).items()}
    config["mcp"] = options.table(config, "mcp") | servers
    env = {}
    if "all" in launch.allow:
        argv.append("--auto")
    else:
        argv.append(f"--agent={_AGENT}")
        agent = {"mode": "primary", "permission": _permissions(launch)}
        config["agent"] = options.table(config, "agent") | {_AGENT: agent}
        # The vault's config could start programs. Its instruction files go with it.
        env["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
        folders = dict.fromkeys((launch.workspace, launch.cwd))
        files = (folder / name for folder in folders for name in ("AGENTS.md", "CLAUDE.md"))
        instructions = [str(file) for file in files if file.is_file()]
        config["instructions"] = ev.items(config, "instructions") + instructions
    env[_CONFIG] = json.dumps(config)
    return Invocation(
        argv=[*argv, *launch.executor.args],
        env=env,
        streams=True,
        give_up=_RETRY.pattern,
        give_up_after=4,
    )


def _permissions(launch: Launch) -> dict[str, Any]:
    rules: dict[str, Any] = {"*": "deny"} | dict.fromkeys(_FILES, "allow")
    folders = (launch.cwd, *launch.more_folders)
    rules["external_directory"] = {"*": "deny"} | {f"{folder}/*": "allow" for folder in folders}
    # To OpenCode, nothing in a repository around the workspace is external.
    root = next((f for f in (launch.cwd, *launch.cwd.parents) if (f / ".git").exists()), launch.cwd)
    if root != launch.cwd:
        inside = {f"{os.path.relpath(folder, root)}/*": "allow" for folder in folders}
        rules["read"] = rules["edit"] = {"*": "deny"} | inside
    if options.allows(launch, "web"):
        rules |= {"webfetch": "allow", "websearch": "allow"}
    if options.allows(launch, "shell"):
        rules["bash"] = "allow"
    elif launch.scripts:
        commands = options.script_commands(launch)
        rules["bash"] = {"*": "deny"} | {f"{command} *": "allow" for command in commands}
    return rules | {f"{name}_*": "allow" for name in launch.mcp}


def _server(server: dict[str, Any]) -> dict[str, Any]:
    if "url" in server:
        return {"type": "remote", "url": server["url"], "headers": server.get("headers") or {}}
    command = [server.get("command"), *(server.get("args") or ())]
    return {"type": "local", "command": command, "environment": server.get("env") or {}}


def read(output: Output) -> Report:
    """Each step reports its own tokens and cost."""
    found = ev.events(output.stdout)
    steps = [event.get("part") for event in ev.of_type(found, "step_finish")]
    report = Report(
        message=ev.text(ev.last(found, "text"), "part", "text"),
        refused=ev.names(_refused(event.get("part")) for event in ev.of_type(found, "tool_use")),
        tokens=ev.count(ev.at(step, "tokens", "total") for step in steps),
        cost=ev.total(ev.at(step, "cost") for step in steps),
    )
    if output.gave_up:
        retries = [match[1] for line in output.stderr.split("\n") if (match := _RETRY.match(line))]
        return ev.gave_up(report, "".join(retries[-1:]))
    if error := ev.last(found, "error").get("error"):
        said = ev.text(error, "data", "message") or ev.text(error, "name")
        if not steps and (missing := _NO_MODEL.search(output.stderr)):
            return ev.failed(report, missing[1], 401)
        login = ev.text(error, "name") == "ProviderAuthError"
        return ev.failed(report, said, 401 if login else ev.at(error, "data", "statusCode"))
    return ev.ended(report, output, started=bool(found))


def _refused(call: Any) -> str:
    tool = ev.text(call, "tool")
    if tool == "invalid":
        missing = "unavailable tool" in ev.text(call, "state", "input", "error")
        return ev.text(call, "state", "input", "tool") if missing else ""
    denials = ("The user rejected permission", "The user has specified a rule")
    return tool if ev.text(call, "state", "error").startswith(denials) else ""
