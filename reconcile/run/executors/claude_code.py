"""Claude Code.

`--restricted` would drop the vault's CLAUDE.md and skills, and loading the user's settings would
bring in their allow-rules. So only the project's settings are loaded, and the user's are passed
as a copy without whatever widens a run.
"""

import os
import re
from typing import Any

from reconcile.run.executors import events as ev
from reconcile.run.executors import options
from reconcile.run.executors.base import Invocation, Launch, Output, Report

_EDIT = ["Read", "Write", "Edit", "Glob", "Grep", "Skill"]
_WEB = ["WebFetch", "WebSearch"]
_WIDENING = {"permissions", "hooks", "enabledPlugins", "sandbox"}
_NO_TOOL = re.compile(r"<tool_use_error>Error: No such tool available: ([\w-]+)")
_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def invoke(launch: Launch) -> Invocation:
    """`claude --print`, with edits accepted inside its folders and nowhere else."""
    argv = [launch.executor.binary, "--print", "--output-format=stream-json", "--verbose"]
    argv += options.flags(
        launch, "model", "fallback_model", "effort", "max_turns", "max_budget_usd"
    )
    argv += [f"--add-dir={folder}" for folder in launch.more_folders]
    if launch.mcp:
        argv.append(f"--mcp-config={options.save(launch, 'mcp.json', {'mcpServers': launch.mcp})}")
    granted = ["Bash"] * options.allows(launch, "shell") + _WEB * options.allows(launch, "web")
    rules = [*granted, "Skill", *(f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', n)}" for n in launch.mcp)]
    if "all" not in launch.allow:
        tools = dict.fromkeys(_EDIT + granted + ["Bash"] * bool(launch.scripts))
        settings = options.save(launch, "settings.json", _settings(launch, rules))
        argv += ["--permission-mode=acceptEdits", f"--tools={','.join(tools)}"]
        argv += ["--strict-mcp-config", "--setting-sources=project", f"--settings={settings}"]
    elif os.geteuid():
        argv.append("--permission-mode=bypassPermissions")
    else:  # Claude refuses that mode to root, so the tools are allowed by name.
        argv += ["--permission-mode=acceptEdits", f"--allowedTools={','.join(_EDIT + rules)}"]
    env = {"CLAUDE_CODE_MAX_RETRIES": launch.environment.get("CLAUDE_CODE_MAX_RETRIES", "3")}
    if launch.more_folders:
        env["CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"] = "1"
    return Invocation(argv=[*argv, *launch.executor.args], env=env, streams=True)


def _settings(launch: Launch, rules: list[str]) -> dict[str, Any]:
    own = options.load(
        options.user_folder(launch, "CLAUDE_CONFIG_DIR", ".claude") / "settings.json"
    )
    settings = {key: value for key, value in own.items() if key not in _WIDENING}
    if isinstance(own.get("env"), dict):  # a declared executor's provider wins over the user's
        settings["env"] = {k: v for k, v in own["env"].items() if k not in launch.executor.env}
    allow = rules + [f"Bash({command}:*)" for command in options.script_commands(launch)]
    deny = list(ev.items(own, "permissions", "deny"))
    if "Bash" not in rules:  # rewriting a script, or what it imports, would be as good as a shell
        folders = {str((launch.workspace / script).parent) for script in launch.scripts}
        deny += [f"Edit(/{_literal(folder)}/**)" for folder in sorted(folders)]
    permissions = {"allow": allow, "deny": deny}
    return settings | {
        "permissions": permissions,
        "disableAllHooks": True,
        "autoMemoryEnabled": False,
    }


def _literal(path: str) -> str:
    return re.sub(r"([\[\]*?])", r"\\\1", path)


def read(output: Output) -> Report:
    """The closing `result` event has nearly everything."""
    found = ev.events(output.stdout)
    result = ev.last(found, "result")
    refused = [ev.text(denial, "tool_name") for denial in ev.items(result, "permission_denials")]
    refused += [
        match[1]
        for event in ev.of_type(found, "user")
        for block in ev.items(event, "message", "content")
        if ev.at(block, "is_error") and (match := _NO_TOOL.match(ev.text(block, "content")))
    ]
    usage = ev.items(result, "modelUsage")
    report = Report(
        message="" if result.get("is_error") else ev.text(result, "result"),
        refused=ev.names(refused),
        tokens=ev.count(ev.at(model, key) for model in usage for key in _TOKENS),
        cost=ev.total([result.get("total_cost_usd")]),
    )
    if result.get("is_error"):
        said = ev.text(result, "result") or " ".join(map(ev.text, ev.items(result, "errors")))
        return ev.failed(report, said, result.get("api_error_status"))
    return ev.ended(report, output, started=bool(found))
