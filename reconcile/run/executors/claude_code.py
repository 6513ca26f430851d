"""Claude Code.

A run should have the user's provider and deny-rules and the vault's CLAUDE.md and skills, but no
hooks and none of the user's allow-rules. No flag gives that: `--restricted` drops the vault's
instructions, and loading the user's settings brings in their allow-rules. So only the project's
settings are loaded, and the user's are passed as a copy without whatever widens a run.
"""

import json
import re

from reconcile import system
from reconcile.run.executors import (
    claude_needs,
    failures,
    known,
    limits,
    options,
    schemas,
    sessions,
    settings,
    trust,
)
from reconcile.run.executors.base import Closing, Invocation, Launch, Output, Report
from reconcile.run.executors.events import (
    Event,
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
from reconcile.run.executors.settings import Settings

_BASIC_TOOLS = ("Read", "Write", "Edit", "Glob", "Grep", "Skill")
_WEB_TOOLS = ("WebFetch", "WebSearch")
_SHELL_TOOL = "Bash"
_WIDENING_SETTINGS = ("permissions", "hooks", "enabledPlugins", "sandbox")
_TOKEN_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")

# Claude turns these characters of a server's name into `_` when it names the server's tools.
_NOT_IN_TOOL_NAMES = re.compile(r"[^A-Za-z0-9_-]")
# In the path of a rule, these match other characters unless they are escaped.
_WILDCARD = re.compile(r"[\[\]*?]")
# Claude's answer to a call of a tool that `--tools` left out.
_NO_SUCH_TOOL = re.compile(r"<tool_use_error>Error: No such tool available: (?P<tool>[\w-]+)")

_CLOSING = Closing(
    success={"type": "result", "is_error": False},
    going_on=(
        {"type": "system", "subtype": "init"},  # each turn begins so
        {"type": "assistant"},
        {"type": "result"},
    ),
    tasks_changed={"type": "system", "subtype": "background_tasks_changed"},
    no_tasks={"tasks": []},
)


def invoke(launch: Launch) -> Invocation:
    """`claude --print`, with edits accepted inside its folders and nowhere else."""
    if not claude_needs.can_save_session(launch):
        launch = sessions.unsaved_if_strict(launch)
    known.save(launch)
    argv = [
        launch.executor.binary,
        "--print",
        "--output-format=stream-json",
        "--verbose",  # stream-json demands it
        *options.flags(launch, "model", "fallback_model", "effort", "max_turns", "max_budget_usd"),
    ]
    argv += [f"--add-dir={folder}" for folder in launch.more_folders]
    if launch.mcp:
        # In a file, since `ps` would show the servers' keys on the command line.
        servers_file = launch.scratch / "mcp.json"
        settings.save_json(servers_file, {"mcpServers": launch.mcp})
        argv.append(f"--mcp-config={servers_file}")
    if schema := schemas.for_claude(launch.answer_schema):
        argv.append(f"--json-schema={schema}")
    if not launch.keeps_transcript:
        argv.append("--no-session-persistence")
    if options.allows_all(launch):
        argv += _unconfined_flags(launch)
    else:
        argv += _confine(launch)
    argv += launch.executor.args

    # Left alone, Claude retries even a refused login for minutes.
    env = {"CLAUDE_CODE_MAX_RETRIES": launch.environment.get("CLAUDE_CODE_MAX_RETRIES", "3")}
    if launch.more_folders:
        # In a git worktree the vault is only an added folder, whose CLAUDE.md would be skipped.
        env["CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"] = "1"
    if trust.is_at_stake(launch):
        # In a trusted folder, the vault's allow-rules and added folders would count.
        env["CLAUDE_CODE_IGNORE_PERSISTED_TRUST"] = "1"
    needs = claude_needs.of_run(launch)
    return Invocation(argv=argv, env=env, streams=True, closing=_CLOSING, needs=needs)


def _unconfined_flags(launch: Launch) -> list[str]:
    if not system.is_root():
        return ["--permission-mode=bypassPermissions"]
    # Claude refuses that mode to root, so the tools are allowed by name.
    allowed = [*_BASIC_TOOLS, *_allow_rules(launch)]
    return ["--permission-mode=acceptEdits", f"--allowedTools={','.join(allowed)}"]


def _confine(launch: Launch) -> list[str]:
    """Write the run's settings, and return the flags that hold Claude to them."""
    settings_file = launch.scratch / "settings.json"
    settings.save_json(settings_file, _run_settings(launch))

    tools = [*_BASIC_TOOLS, *_granted_tools(launch)]
    if launch.scripts and _SHELL_TOOL not in tools:
        tools.append(_SHELL_TOOL)  # the allow-rules name the scripts that it may run
    return [
        "--permission-mode=acceptEdits",
        # That mode also lets `rm` and `touch` through, unless the shell tool is left out here.
        f"--tools={','.join(tools)}",
        "--strict-mcp-config",  # no servers but those of --mcp-config
        "--setting-sources=project",
        f"--settings={settings_file}",
    ]


def _granted_tools(launch: Launch) -> list[str]:
    """The tools that the node's `allow` adds."""
    tools = []
    if options.allows(launch, "shell"):
        tools.append(_SHELL_TOOL)
    if options.allows(launch, "web"):
        tools += _WEB_TOOLS
    return tools


def _allow_rules(launch: Launch) -> list[str]:
    """What Claude would ask about in spite of `acceptEdits`. With nobody to ask, it refuses."""
    servers = [f"mcp__{_NOT_IN_TOOL_NAMES.sub('_', name)}" for name in launch.mcp]
    return [*_granted_tools(launch), "Skill", *servers]


def _run_settings(launch: Launch) -> Settings:
    of_user = settings.load_json(claude_needs.user_folder(launch) / "settings.json")
    of_run = {key: value for key, value in of_user.items() if key not in _WIDENING_SETTINGS}

    if isinstance(of_user.get("env"), dict):
        # Claude puts these above its environment, but a declared executor's provider must win.
        of_run["env"] = {
            name: value for name, value in of_user["env"].items() if name not in launch.executor.env
        }

    script_rules = [f"{_SHELL_TOOL}({command}:*)" for command in options.script_commands(launch)]
    of_run["permissions"] = {
        "allow": _allow_rules(launch) + script_rules,
        "deny": items_at(of_user, "permissions", "deny") + _script_protections(launch),
    }
    of_run["disableAllHooks"] = True  # the vault's own settings may have hooks too
    of_run["autoMemoryEnabled"] = False  # it would carry text to later runs, past every guard
    return of_run


def _script_protections(launch: Launch) -> list[str]:
    """Deny-rules for the scripts' folders: to rewrite a script or its imports is to get a shell."""
    if options.allows(launch, "shell"):
        return []
    folders = {str((launch.workspace / script).parent) for script in launch.scripts}
    rules = []
    for folder in sorted(folders):
        literal = _WILDCARD.sub(r"\\\g<0>", folder)
        # An absolute path starts with two slashes here. A rule for Edit covers Write too.
        rules.append(f"Edit(/{literal}/**)")
    return rules


def read(output: Output) -> Report:
    """The closing `result` event has nearly everything."""
    events = parse_events(output.stdout)
    result = last_of_type(events, "result")
    has_failed = result.get("is_error")  # its `subtype` can say "success" even then
    denied = [text_at(denial, "tool_name") for denial in items_at(result, "permission_denials")]
    report = Report(
        message="" if has_failed else _last_words(result),
        refused=distinct(denied + _missing_tools(events)),
        tokens=total_tokens(items_at(result, "modelUsage"), *_TOKEN_COUNTS),
        cost=total([result.get("total_cost_usd")]),
        is_subscription=_is_subscription(events),
        limits=limits.of_claude(last_of_type(events, "rate_limit_event")),
        session=sessions.find(output, events, "session_id"),
    )
    if text_at(result, "subtype") == "error_max_structured_output_retries":
        # This error quotes the agent's answer and the vault's choices, so it is not judged.
        return failures.with_failure(report, _error_message(result))
    if has_failed:
        return failures.with_error(report, _error_message(result), result.get("api_error_status"))
    return failures.with_exit_code(report, output, agent_started=bool(events))


def _last_words(result: Event) -> str:
    answer = result.get("structured_output")
    if answer is None:
        return text_at(result, "result")
    return text_at(json.dumps(answer, ensure_ascii=False))


def _is_subscription(events: list[Event]) -> bool:
    """Only a subscription's login gets these events. Extra usage, past its limit, is paid for."""
    infos = [event.get("rate_limit_info") for event in of_type(events, "rate_limit_event")]
    return bool(infos) and not any(value_at(info, "isUsingOverage") for info in infos)


def _missing_tools(events: list[Event]) -> list[str]:
    """The tools that the agent called and did not have. Claude does not count those as denied."""
    tools = []
    for event in of_type(events, "user"):  # a tool's result is a message of the user's
        for block in items_at(event, "message", "content"):
            match = _NO_SUCH_TOOL.match(text_at(block, "content"))
            if match and value_at(block, "is_error"):
                tools.append(match["tool"])
    return tools


def _error_message(result: Event) -> str:
    if message := text_at(result, "result"):
        return message
    # A cap on turns or on the budget is reported in a list.
    return " ".join(text_at(error) for error in items_at(result, "errors"))
