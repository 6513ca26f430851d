"""OpenAI's Codex CLI.

It reads files through its shell, so the shell cannot be taken away. What confines it is Codex's own
sandbox, which limits where commands write and whether they have a network. The user's config.toml
is loaded as usual, and each `--config` flag overrides one of its keys.
"""

import os
from pathlib import Path
from typing import Any

import tomli_w
from msgspec.structs import replace

from reconcile.model.errors import FatalError
from reconcile.run.executors import (
    codex_needs,
    failures,
    known,
    limits,
    options,
    schemas,
    sessions,
    settings,
    trust,
)
from reconcile.run.executors.base import Closing, Invocation, Launch, Output, Report, Tokens
from reconcile.run.executors.events import (
    Event,
    count,
    distinct,
    last_of_type,
    of_type,
    parse_events,
    text_at,
    total_tokens,
)
from reconcile.run.executors.options import Server
from reconcile.run.executors.settings import Settings
from reconcile.run.sandbox import repository

_FEATURES_OUTSIDE_SANDBOX = (
    "apps",
    "plugins",
    "hooks",
    "browser_use",
    "computer_use",
    "image_generation",
)
_LOCAL_PROVIDERS = ("ollama", "lmstudio")
# The event with which Codex begins to wait for a network, for as long as that takes.
_WAITING_FOR_NETWORK = r'^\{"type":"error","message":"Reconnecting\.\.\. waiting for network'
_CLOSING = Closing(
    success={"type": "turn.completed"},
    going_on=({"type": "turn.started"}, {"type": "turn.failed"}),
)


def invoke(launch: Launch) -> Invocation:
    """`codex exec`, in a sandbox that can write to the run's folders."""
    if not launch.confinement.mounts:
        launch = sessions.unsaved_if_strict(launch)
    _save_known(launch)
    argv = [
        launch.executor.binary,
        "exec",
        "--json",
        "--skip-git-repo-check",  # else it refuses to start outside a repository
        "--sandbox=workspace-write",
        *options.flags(launch, "model", "profile"),
    ]
    argv += [f"--add-dir={folder}" for folder in _more_writable_folders(launch)]
    if not launch.keeps_transcript:
        argv.append("--ephemeral")
    if schema := schemas.for_codex(launch.answer_schema):
        schema_file = launch.scratch / "schema.json"
        settings.save_text(schema_file, schema)
        argv.append(f"--output-schema={schema_file}")

    overrides = _overrides(launch) | _sandbox_overrides(launch)
    servers: dict[str, Settings] = {}
    if not options.allows_all(launch):
        argv.append("--ignore-rules")  # the user's rules can let a command out of the sandbox
        overrides |= _confining_overrides(launch)
        servers = {name: {"enabled": False} for name in _users_server_names(launch)}

    env: dict[str, str] = {}
    for name, server in options.mcp_servers(launch).items():
        # Under a name that the user's config has too, Codex would mix the two entries.
        free_name = f"{name}_vault" if name in servers else name
        servers[free_name] = _convert_server(server, launch, env)
    if servers:
        overrides["mcp_servers"] = servers
    if launch.confinement.mounts:
        # A server outside the sandbox would run the agent's commands in the real vault.
        env["CODEX_EXEC_SERVER_URL"] = ""

    argv += [f"--config={key}={_toml(value)}" for key, value in overrides.items()]
    argv += launch.executor.args
    argv.append("-")  # the prompt is on standard input
    return Invocation(
        argv=argv,
        env=env,
        streams=True,
        give_up=_WAITING_FOR_NETWORK,
        closing=_CLOSING,
        needs=codex_needs.of_run(launch),
    )


def _save_known(launch: Launch) -> None:
    """Codex prints neither its model nor its kind of login. Where we are unsure, we say nothing."""
    config = _sure_config(launch)
    model = text_at(launch.params, "model") or text_at(config, "model")
    provider = config.get("model_provider", "openai")
    if provider in _LOCAL_PROVIDERS or "--oss" in launch.executor.args:
        model = ""  # a price list has it at what a host would charge
    is_subscription = provider == "openai" and config.get("forced_login_method") == "chatgpt"
    known.save(launch, model=model, is_subscription=is_subscription)


def _sure_config(launch: Launch) -> Settings:
    """The user's config.toml, or nothing if another layer might override it."""
    has_project_config = os.path.exists(launch.on_disk(launch.cwd / ".codex/config.toml"))
    if has_project_config or launch.executor.args or launch.params.get("profile"):
        return {}
    try:
        config = _users_config(launch)
    except FatalError:
        return {}  # a confined run is refused for that, and any other leaves it to Codex
    return {} if "profile" in config else config


def _users_config(launch: Launch) -> Settings:
    return settings.load_toml(codex_needs.user_folder(launch) / "config.toml")


def _overrides(launch: Launch) -> Settings:
    """The keys of config.toml that every run sets."""
    has_web = options.allows(launch, "web")
    overrides: Settings = {
        "approval_policy": "never",  # nobody is there to ask
        "web_search": "live" if has_web else "disabled",
        "features.unbounded_connection_retries": False,
    }
    if effort := launch.params.get("effort"):
        overrides["model_reasoning_effort"] = str(effort)
    # Commands always run, so `web` alone must not give them a network.
    has_network = has_web and options.allows(launch, "shell")
    overrides["sandbox_workspace_write.network_access"] = has_network
    return overrides


def _sandbox_overrides(launch: Launch) -> Settings:
    """For a run in a sandbox of ours."""
    overrides: Settings = {}
    if trust.is_at_stake(launch):
        # Else it would read the settings and instructions of a repository around the vault.
        overrides["project_root_markers"] = []
    if launch.confinement.is_strict:
        overrides["sqlite_home"] = str(codex_needs.database_folder(launch))
    return overrides


def _confining_overrides(launch: Launch) -> Settings:
    overrides: Settings = {f"features.{name}": False for name in _FEATURES_OUTSIDE_SANDBOX}
    overrides["sandbox_workspace_write.writable_roots"] = []  # the user may have added some
    # Temporary folders are writable by default. Only builds and tests need that.
    has_shell = options.allows(launch, "shell")
    overrides["sandbox_workspace_write.exclude_slash_tmp"] = not has_shell
    overrides["sandbox_workspace_write.exclude_tmpdir_env_var"] = not has_shell
    return overrides


def _more_writable_folders(launch: Launch) -> list[Path]:
    given = launch.more_folders
    folders = list(given)
    if launch.has_read_only_repository:
        # Codex's sandbox makes mount points in each, and so fails on the read-only git folder.
        git_folder = folders.pop()
        folders += repository.shared_work(git_folder)
    if not given or not options.allows(launch, "shell"):
        return folders

    # A commit writes to the worktree's index, which Codex keeps read-only unless its very folder
    # is named. An earlier run could have rewritten the pointer, so it counts only if it leads
    # into a folder that the run has anyway.
    index_folder = _worktree_index_folder(launch.cwd)
    if index_folder and any(index_folder.is_relative_to(folder.resolve()) for folder in given):
        folders.append(index_folder)
    return folders


def _worktree_index_folder(worktree: Path) -> Path | None:
    """Where a worktree's `.git` file points, if it has one."""
    try:
        pointer = (worktree / ".git").read_text(encoding="utf-8")
    except (OSError, ValueError):
        return None
    return (worktree / pointer.removeprefix("gitdir:").strip()).resolve()


def _users_server_names(launch: Launch) -> list[str]:
    return list(settings.section(_users_config(launch), "mcp_servers"))


def _convert_server(server: Server, launch: Launch, env: dict[str, str]) -> Settings:
    """Return an entry of .mcp.json in Codex's terms, and add its secret values to `env`.

    The entry goes on the command line, which `ps` shows to every user. So it only names the
    variables in which Codex finds the headers and the server's environment.
    """
    entry: Settings = {key: server[key] for key in ("command", "args", "url") if key in server}

    for header, value in (server.get("headers") or {}).items():
        variable = f"RECONCILE_MCP_TOKEN_{len(env)}"
        env[variable] = str(value)
        entry.setdefault("env_http_headers", {})[header] = variable

    for variable, value in (server.get("env") or {}).items():
        wanted = str(value)
        present = env.get(variable, launch.environment.get(variable))
        if present in (None, wanted):
            env[variable] = wanted
            entry.setdefault("env_vars", []).append(variable)
        else:
            # Codex or another server needs another value under this name, as with PATH.
            entry.setdefault("env", {})[variable] = wanted

    entry["default_tools_approval_mode"] = "approve"  # else every call is denied
    return entry


def _toml(value: Any) -> str:
    """A value as it stands after the `=` in TOML, which is what `--config` takes."""
    if isinstance(value, dict):
        # tomli-w would write a [section]. Dotted keys will not do either: Codex cuts a flag's key
        # at every dot, also inside the name of a server.
        pairs = [f"{_toml(key)} = {_toml(item)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    try:
        document = tomli_w.dumps({"value": value})
    except TypeError:
        # TOML has all of JSON's types but one, and only a server's entry comes from JSON.
        cause = "a server's command, args or url has a null, which Codex cannot be given"
        raise FatalError(".mcp.json", cause, "Remove the null.") from None
    return document.removeprefix("value = ").removesuffix("\n")


def read(output: Output) -> Report:
    """Messages and tool calls are the items of `item.completed` events. No cost is given."""
    events = parse_events(output.stdout)
    items = [event.get("item") for event in of_type(events, "item.completed")]
    usages = [turn.get("usage") for turn in of_type(events, "turn.completed")]
    of_launch = known.load(output)
    report = Report(
        message=text_at(last_of_type(items, "agent_message"), "text"),
        refused=_refused_tools(of_type(items, "mcp_tool_call"), output.stderr),
        tokens=total_tokens(usages, "input_tokens", "output_tokens"),
        tokens_by_model=_tokens_of(of_launch.model, usages),
        is_subscription=of_launch.is_subscription,
        session=sessions.find(output, of_type(events, "thread.started"), "thread_id"),
    )
    # A plain `error` event proves nothing: Codex also announces its retries with those.
    if failed_turn := last_of_type(events, "turn.failed"):
        error = text_at(failed_turn, "error", "message")
        return failures.with_error(replace(report, limits=limits.of_codex(error, output)), error)
    if output.gave_up:
        last_retry = last_of_type(events, "error")
        return failures.with_endless_retries(report, text_at(last_retry, "message"))
    return failures.with_exit_code(report, output, agent_started=bool(events))


def _tokens_of(model: str, usages: list[Any]) -> tuple[Tokens, ...]:
    tokens = Tokens(
        model=model,
        read=count(usages, "input_tokens"),
        read_from_cache=count(usages, "cached_input_tokens"),
        written_to_cache=count(usages, "cache_write_input_tokens"),
        written=count(usages, "output_tokens"),
    )
    return (tokens,) if tokens.read or tokens.written else ()


def _refused_tools(mcp_calls: list[Event], stderr: str) -> tuple[str, ...]:
    tools = []
    if "error=patch rejected" in stderr:  # no event tells of a refused edit
        tools.append("apply_patch")
    for call in mcp_calls:
        if "requires approval" in text_at(call, "error", "message"):
            tools.append(f"mcp__{text_at(call, 'server')}__{text_at(call, 'tool')}")
    return distinct(tools)
