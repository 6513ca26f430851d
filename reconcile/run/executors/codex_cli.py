"""OpenAI's Codex CLI. It reads files through its shell, so that stays on, in an OS sandbox."""

import json
import tomllib
from pathlib import Path
from typing import Any

from reconcile.run.executors import events as ev
from reconcile.run.executors import options
from reconcile.run.executors.base import Invocation, Launch, Output, Report

_UNWANTED = ("apps", "plugins", "hooks", "browser_use", "computer_use", "image_generation")


def invoke(launch: Launch) -> Invocation:
    """`codex exec`. The sandbox has a network only if both `web` and `shell` are allowed."""
    web = options.allows(launch, "web")
    config: dict[str, Any] = {
        "approval_policy": "never",
        "web_search": "live" if web else "disabled",
        "features.unbounded_connection_retries": False,
    }
    argv = [launch.executor.binary, "exec", "--json", "--skip-git-repo-check"]
    argv += ["--sandbox=workspace-write", *options.flags(launch, "model", "profile")]
    argv += [f"--add-dir={folder}" for folder in launch.more_folders]
    if effort := launch.params.get("effort"):
        config["model_reasoning_effort"] = str(effort)
    shell = options.allows(launch, "shell")
    config["sandbox_workspace_write.network_access"] = web and shell
    if shell and launch.more_folders:
        argv += [f"--add-dir={folder}" for folder in _worktree_state(launch)]
    servers: dict[str, Any] = {}
    if "all" not in launch.allow:
        argv.append("--ignore-rules")
        config |= {f"features.{feature}": False for feature in _UNWANTED}
        config["sandbox_workspace_write.writable_roots"] = []
        config["sandbox_workspace_write.exclude_slash_tmp"] = not shell
        config["sandbox_workspace_write.exclude_tmpdir_env_var"] = not shell
        servers = {name: {"enabled": False} for name in _own_servers(launch)}
    env: dict[str, str] = {}
    for name, server in options.servers(launch).items():
        # Under a name that the user's config has too, Codex would mix the two entries.
        servers[f"{name}_vault" if name in servers else name] = _server(server, launch, env)
    if servers:
        config["mcp_servers"] = servers
    argv += [f"--config={key}={_toml(value)}" for key, value in config.items()]
    return Invocation(
        argv=[*argv, *launch.executor.args, "-"],
        env=env,
        streams=True,
        give_up=r'^\{"type":"error","message":"Reconnecting\.\.\. waiting for network',
    )


def _worktree_state(launch: Launch) -> list[Path]:
    """The folder of the worktree's index. Codex keeps it read-only unless it is named itself."""
    try:
        pointer = (launch.cwd / ".git").read_text(encoding="utf-8")
    except (OSError, ValueError):
        return []
    folder = (launch.cwd / pointer.removeprefix("gitdir:").strip()).resolve()
    return [folder] if any(folder.is_relative_to(f.resolve()) for f in launch.more_folders) else []


def _own_servers(launch: Launch) -> list[str]:
    path = options.user_folder(launch, "CODEX_HOME", ".codex") / "config.toml"
    try:
        servers = tomllib.loads(path.read_text(encoding="utf-8")).get("mcp_servers")
    except (OSError, ValueError):
        return []
    return list(servers) if isinstance(servers, dict) else []


def _server(server: dict[str, Any], launch: Launch, env: dict[str, str]) -> dict[str, Any]:
    """An entry of .mcp.json in Codex's terms. Keys go into `env`, where `ps` does not show them."""
    entry: dict[str, Any] = {
        key: server[key] for key in ("command", "args", "url") if key in server
    }
    for header, value in (server.get("headers") or {}).items():
        variable = f"RECONCILE_MCP_TOKEN_{len(env)}"
        env[variable] = str(value)
        entry.setdefault("env_http_headers", {})[header] = variable
    for variable, value in (server.get("env") or {}).items():
        if (launch.environment | env).get(variable, str(value)) == str(value):
            env[variable] = str(value)
            entry.setdefault("env_vars", []).append(variable)
        else:
            entry.setdefault("env", {})[variable] = str(value)
    return entry | {"default_tools_approval_mode": "approve"}


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def read(output: Output) -> Report:
    """A refused patch shows only on standard error."""
    found = ev.events(output.stdout)
    done = [event.get("item") for event in ev.of_type(found, "item.completed")]
    refused = ["apply_patch"] * ("error=patch rejected" in output.stderr)
    refused += [
        f"mcp__{ev.text(call, 'server')}__{ev.text(call, 'tool')}"
        for call in ev.of_type(done, "mcp_tool_call")
        if "requires approval" in ev.text(call, "error", "message")
    ]
    turns = ev.of_type(found, "turn.completed")
    report = Report(
        message=ev.text(ev.last(done, "agent_message"), "text"),
        refused=ev.names(refused),
        tokens=ev.count(
            ev.at(turn, "usage", key) for turn in turns for key in ("input_tokens", "output_tokens")
        ),
    )
    if failure := ev.last(found, "turn.failed"):
        return ev.failed(report, ev.text(failure, "error", "message"))
    if output.gave_up:
        return ev.gave_up(report, ev.text(ev.last(found, "error"), "message"))
    return ev.ended(report, output, started=bool(found))
