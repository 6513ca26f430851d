"""GitHub's Copilot CLI.

It remembers what the user has approved before. Its deny-rules win over that, so whatever a run must
not have is denied, and not merely left out.
"""

import json
import os
from pathlib import Path
from typing import Any

from reconcile.run.executors import (
    copilot_needs,
    failures,
    homes,
    known,
    options,
    sessions,
    settings,
)
from reconcile.run.executors.base import Closing, Invocation, Launch, Needs, Output, Report, Tokens
from reconcile.run.executors.events import (
    Event,
    count,
    distinct,
    last_of_type,
    named_at,
    of_type,
    parse_events,
    text_at,
    total_tokens,
    value_at,
)

# In the scratch folder. It has a folder of its own, which a sandboxed run can write.
_USAGE_FILE = "usage/usage.json"
_FIRST_RELEASE_USAGE_FILE = "usage.json"
# The event for a request that has failed in its second retry too.
_SECOND_RETRY_FAILED = r'^\{"type":"model\.call_failure".*"retryAttempt":2\b'
_CLOSING = Closing(success={"type": "result", "exitCode": 0})


def invoke(launch: Launch) -> Invocation:
    """`copilot`, which runs without a terminal when it is given a prompt on standard input."""
    # A saved session can hold extensions, which would run outside the sandbox when it is resumed.
    launch = sessions.unsaved_if_strict(launch)
    known.save(launch)
    usage_file = launch.scratch / _USAGE_FILE
    needs, env = copilot_needs.of_run(launch)
    needs += Needs(writable=(homes.make_folder(usage_file.parent),))
    argv = [
        launch.executor.binary,
        "--output-format=json",
        "--no-ask-user",
        f"--usage-output-file={usage_file}",  # the events count no tokens
        *options.flags(launch, "model", "reasoning_effort", "max_ai_credits"),
    ]
    argv += [f"--add-dir={folder}" for folder in launch.more_folders]
    if launch.mcp:
        # In a file, since `ps` would show the servers' keys on the command line.
        argv.append(f"--additional-mcp-config=@{_save_servers(launch)}")

    if options.allows_all(launch):
        argv.append("--allow-all-tools")
    else:
        argv += _tool_flags(launch)
        argv += _server_flags(launch)
        env["COPILOT_ALLOW_ALL"] = "false"  # the user's shell may have set it
    argv += launch.executor.args

    return Invocation(
        argv=argv,
        env=env,
        streams=True,
        give_up=_SECOND_RETRY_FAILED,
        closing=_CLOSING,
        needs=needs,
    )


def _save_servers(launch: Launch) -> Path:
    servers = {}
    for name, server in options.mcp_servers(launch).items():
        servers[name] = {"tools": ["*"], **server}  # Copilot's format lists each server's tools
    path = launch.scratch / "mcp.json"
    settings.save_json(path, {"mcpServers": servers})
    return path


def _tool_flags(launch: Launch) -> list[str]:
    flags = [
        "--allow-tool=write",
        "--disallow-temp-dir",  # it is writable by default
        "--disable-builtin-mcps",  # they act on GitHub with the user's login
    ]
    if options.allows(launch, "shell"):
        flags.append("--allow-tool=shell")
    else:
        flags.append("--deny-tool=shell")
    if options.allows(launch, "web"):
        flags.append("--allow-all-urls")
    else:
        flags += ["--deny-tool=url", "--excluded-tools=web_fetch,web_search"]
    return flags


def _server_flags(launch: Launch) -> list[str]:
    """Allow the node's MCP servers. No flag turns off all others, so each is looked up."""
    of_user = settings.load_json(copilot_needs.user_folder(launch) / "mcp-config.json")
    # In a workspace it is a copy, and the file to mend is the vault's.
    shown_as = ".mcp.json" if launch.cwd == launch.workspace else ""
    of_project = settings.load_json(launch.on_disk(launch.cwd / ".mcp.json"), shown_as=shown_as)

    flags = []
    for config in (of_user, of_project):
        known = settings.section(config, "mcpServers")
        flags += [f"--disable-mcp-server={name}" for name in known if name not in launch.mcp]
    flags += [f"--allow-tool={name}" for name in launch.mcp]
    return flags


def read(output: Output) -> Report:
    """Copilot bills in credits, so there is no cost in dollars."""
    events = parse_events(output.stdout)
    usages = _usage_by_model(output.scratch / _USAGE_FILE)
    usages = usages or _usage_by_model(output.scratch / _FIRST_RELEASE_USAGE_FILE)
    report = Report(
        message=text_at(last_of_type(events, "assistant.message"), "data", "content"),
        refused=_refused_tools(events),
        tokens=total_tokens(usages.values(), "inputTokens", "outputTokens"),
        tokens_by_model=tuple(_tokens_of(model, usage) for model, usage in usages.items()),
        is_subscription=_is_subscription(events),
        session=sessions.find(output, of_type(events, "result"), "sessionId"),
    )
    if output.gave_up:
        call = last_of_type(events, "model.call_failure").get("data")
        message = text_at(call, "errorMessage")
        return failures.with_endless_retries(report, message, value_at(call, "statusCode"))

    error = last_of_type(events, "session.error").get("data")
    if error and output.code != 0:
        return failures.with_error(report, text_at(error, "message"), value_at(error, "statusCode"))
    return failures.with_exit_code(report, output, agent_started=bool(events))


def _refused_tools(events: list[Event]) -> tuple[str, ...]:
    # Only the event that starts a call has the tool's name.
    tool_of_call = {
        text_at(start, "data", "toolCallId"): text_at(start, "data", "toolName")
        for start in of_type(events, "tool.execution_start")
    }
    tools = []
    for end in of_type(events, "tool.execution_complete"):
        if value_at(end, "data", "error", "code") == "denied":
            tools.append(tool_of_call.get(text_at(end, "data", "toolCallId"), ""))
    return distinct(tools)


def _is_subscription(events: list[Event]) -> bool:
    """Each call says whether it went to a provider with the user's own key, and not to GitHub."""
    calls = of_type(events, "model.call_final_result")
    return bool(calls) and all(value_at(call, "data", "isByok") is False for call in calls)


def _usage_by_model(usage_file: Path) -> dict[str, Any]:
    if os.path.islink(usage_file) or not os.path.isfile(usage_file):
        return {}  # the run could have put a pipe there, or a link to what it cannot read
    try:
        written = json.loads(usage_file.read_bytes())
    except (OSError, ValueError, RecursionError):  # Copilot was ended before it had written it
        return {}
    models = named_at(written, "modelMetrics")
    return {model: value_at(metrics, "usage") for model, metrics in models}


def _tokens_of(model: str, usage: Any) -> Tokens:
    return Tokens(
        model=model,
        read=count([usage], "inputTokens"),
        read_from_cache=count([usage], "cacheReadTokens"),
        written_to_cache=count([usage], "cacheWriteTokens"),
        written=count([usage], "outputTokens"),
    )
