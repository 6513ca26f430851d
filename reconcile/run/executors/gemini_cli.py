"""Google's Gemini CLI. A policy file takes the shell and the web away."""

import json
import os
from pathlib import Path
from typing import Any

from reconcile.run.executors import events as ev
from reconcile.run.executors import options
from reconcile.run.executors.base import Invocation, Launch, Output, Report

_REFUSALS = ("policy_violation", "tool_not_registered", "path_not_in_workspace")
_NOT_SHARED = ("settings.json", "tmp", "history", "projects.json")
_CHATTER = ("Warning:", "Ripgrep ", "    at ")
_NO_LOGIN = 41


def invoke(launch: Launch) -> Invocation:
    """`gemini`, with a home folder of the run's own, since it has no flag for settings."""
    argv = [launch.executor.binary, "--output-format=stream-json", "--skip-trust"]
    argv += options.flags(launch, "model")
    own = options.user_folder(launch, "GEMINI_CLI_HOME", "")
    if "all" in launch.allow:
        argv.append("--approval-mode=yolo")
    else:
        policies = [
            str(own / ".gemini/policies"),
            options.save(launch, "policy.toml", _policy(launch)),
        ]
        argv.append("--approval-mode=auto_edit")
        argv += [f"--policy={_no_comma(launch, p)}" for p in policies if os.path.exists(p)]
        argv += [f"--allowed-mcp-server-names={name}" for name in launch.mcp or ["no-server"]]
    env = {"GEMINI_CLI_HOME": str(_home(launch, own))}
    return Invocation(argv=[*argv, *launch.executor.args], env=env, streams=True)


def _home(launch: Launch, own: Path) -> Path:
    """Links to the user's login and other files, beside an amended copy of their settings."""
    home = launch.scratch / "gemini"
    (home / ".gemini").mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in (own / ".env", own / ".agents", *own.glob(".gemini/*")):
        link = home / path.relative_to(own)
        if path.name not in _NOT_SHARED and path.exists() and not link.is_symlink():
            link.symlink_to(path)
    settings = options.load(own / ".gemini/settings.json")
    servers = {name: _server(entry) for name, entry in options.servers(launch).items()}
    settings["general"] = {"maxAttempts": 3} | options.table(settings, "general")
    settings["mcpServers"] = options.table(settings, "mcpServers") | servers
    context = options.table(settings, "context")
    folders = [str(folder) for folder in launch.more_folders]
    if "all" in launch.allow:
        folders += ev.items(context, "includeDirectories")
    else:
        settings["hooksConfig"] = {"enabled": False}
    settings["context"] = context | {"includeDirectories": folders}
    options.save(launch, "gemini/.gemini/settings.json", settings)
    return home


def _no_comma(launch: Launch, path: str) -> str:
    """Gemini splits paths at commas. A relative path avoids those in shared parent folders."""
    return os.path.relpath(path, launch.cwd) if "," in path else path


def _server(server: dict[str, Any]) -> dict[str, Any]:
    keys = ("command", "args", "env", "url", "headers")
    entry = {key: server[key] for key in keys if key in server}
    return entry | ({"type": server.get("type", "http")} if "url" in server else {})


def _policy(launch: Launch) -> str:
    def rule(allowed: bool, priority: int = 998, **match: Any) -> str:
        keys = {**match, "decision": "allow" if allowed else "deny", "priority": priority}
        lines = (
            f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items()
        )
        return "[[rule]]\n" + "".join(lines)

    shell = "run_shell_command"
    rules = [
        rule(options.allows(launch, "web"), toolName=["web_fetch", "google_web_search"]),
        rule(options.allows(launch, "shell"), toolName=shell, allowRedirection=True),
        rule(True, toolName="activate_skill"),
        *(rule(True, toolName="*", mcpName=name) for name in launch.mcp),
    ]
    if launch.scripts and not options.allows(launch, "shell"):
        rules.append(rule(True, 999, toolName=shell, commandPrefix=options.script_commands(launch)))
    return "\n".join(rules)


def read(output: Output) -> Report:
    """The last words are the pieces of text that follow the last tool call."""
    found = ev.events(output.stdout)
    tools = {ev.text(e, "tool_id"): ev.text(e, "tool_name") for e in ev.of_type(found, "tool_use")}
    words: list[str] = []
    for event in found:
        if event.get("type") == "tool_use":
            words = []
        elif event.get("type") == "message" and event.get("role") == "assistant":
            words.append(ev.text(event, "content"))
    result = ev.last(found, "result")
    report = Report(
        message="".join(words),
        refused=ev.names(
            tools.get(ev.text(event, "tool_id"), "")
            for event in ev.of_type(found, "tool_result")
            if ev.text(event, "error", "type") in _REFUSALS
            or ev.text(event, "error", "message").startswith("Path not in workspace")
        ),
        tokens=ev.count([ev.at(result, "stats", "total_tokens")]),
    )
    if output.code == _NO_LOGIN:
        lines = [line for line in output.stderr.splitlines() if not line.startswith(_CHATTER)]
        said = ev.text(result, "error", "message") or " ".join(lines[-4:])
        return ev.failed(report, said, 401)
    if result.get("status") == "error":
        said = ev.text(result, "error", "message") or ev.text(ev.last(found, "error"), "message")
        # The exit code is the HTTP status modulo 256.
        status = next(
            (s for s in (401, 403, 429, 500, 502, 503, 504) if s % 256 == output.code), None
        )
        return ev.failed(report, said, status)
    return ev.ended(report, output, started=bool(found))
