"""Google's Gemini CLI.

It has no flag for settings, and reads them from `.gemini/` in its home folder. So each run gets a
home of its own, with links to the user's login and other files, and an amended copy of their
settings. A policy file takes the shell and the web away.
"""

import os
from pathlib import Path
from typing import Any

import tomli_w
from msgspec.structs import replace

from reconcile.run.executors import (
    failures,
    homes,
    known,
    limits,
    options,
    providers,
    sessions,
    settings,
    trust,
)
from reconcile.run.executors.base import Closing, Invocation, Launch, Needs, Output, Report, Tokens
from reconcile.run.executors.events import (
    Event,
    count,
    distinct,
    items_at,
    last_of_type,
    named_at,
    of_type,
    parse_events,
    text_at,
    total_tokens,
)
from reconcile.run.executors.options import Server
from reconcile.run.executors.settings import Settings

_SETTINGS_FILE = ".gemini/settings.json"
_LAYOUT = homes.Layout(
    settings=(
        *(".env", "*.md", "policies", "extensions", "skills", "agents", "commands"),
        *("acknowledgments", "trusted*.json", "mcp-server-enablement.json", "installation_id"),
        *homes.SCRIPTS,
    ),
    # A run has its own settings.json, and leaves no sessions among the user's.
    records=("settings.json", "tmp", "history", "projects.json"),
    logins=("google_accounts.json", "gemini-credentials.json", "*-oauth-tokens.json"),
    renamed_login="oauth_creds.json",
)
_VARIABLES = ("GEMINI_*", "GOOGLE_*", "CODE_ASSIST_*")
_GOOGLE_ACCOUNT = "oauth-personal"  # the kind of login that has a quota, and no bill by the token

_SHELL_TOOL = "run_shell_command"
_WEB_TOOLS = ["web_fetch", "google_web_search"]
# Of the rules that match a call, the highest wins, and 999 is the highest there is. Ours stand
# above the user's, and the one for scripts above our own rule against the shell.
_PRIORITY = 998
_SCRIPT_PRIORITY = 999

_REFUSAL_TYPES = ("policy_violation", "tool_not_registered", "path_not_in_workspace")
_CHATTER = ("Warning:", "Ripgrep ", failures.STACK_FRAME)  # lines of standard error start so
_EXIT_WITHOUT_LOGIN = 41
# After a failed request, the exit code is the HTTP status modulo 256.
_STATUS_OF_EXIT = {status % 256: status for status in (401, 403, 429, 500, 502, 503, 504)}
_CLOSING = Closing(success={"type": "result", "status": "success"})


def invoke(launch: Launch) -> Invocation:
    """`gemini`, which runs without a terminal when it is given a prompt on standard input."""
    user_home = settings.user_folder(launch, variable="GEMINI_CLI_HOME", in_home="")
    argv = [
        launch.executor.binary,
        "--output-format=stream-json",
        # It refuses a folder that it does not trust. Trusting it would run the vault's hooks.
        "--skip-trust",
        *options.flags(launch, "model"),
    ]
    if options.allows_all(launch):
        argv.append("--approval-mode=yolo")
    else:
        argv += _confine(launch, user_home)
    argv += launch.executor.args

    of_user = settings.load_json(user_home / _SETTINGS_FILE)
    login = text_at(of_user, "security", "auth", "selectedType")
    known.save(launch, is_subscription=login == _GOOGLE_ACCOUNT)

    run_home = homes.make_folder(launch.scratch / "gemini")
    needs = _fill_home(launch, user_home=user_home, run_home=run_home)
    settings.save_json(run_home / _SETTINGS_FILE, _run_settings(launch, of_user))
    env = {"GEMINI_CLI_HOME": str(run_home)} | _sandbox_variables(launch)
    if not launch.keeps_transcript:
        # After a failed request it leaves a report there, with the whole conversation.
        temporary_folder = homes.make_folder(launch.scratch / "tmp")
        env["TMPDIR"] = str(temporary_folder)
        needs += Needs(writable=(temporary_folder,))
    return Invocation(argv=argv, env=env, streams=True, closing=_CLOSING, needs=needs)


def _sandbox_variables(launch: Launch) -> dict[str, str]:
    """For a run in a sandbox of ours."""
    env = {}
    if launch.confinement.level != "off":
        # Docker would mount the real vault for that path, and Seatbelt does not nest.
        env["GEMINI_SANDBOX"] = "false"
    if trust.is_at_stake(launch):
        # In a trusted folder, the vault's settings would override the run's.
        env["GEMINI_CLI_TRUSTED_FOLDERS_PATH"] = str(launch.scratch / "no-trusted-folders.json")
    return env


def _confine(launch: Launch, user_home: Path) -> list[str]:
    """Write the run's policy, and return the flags that hold Gemini to it."""
    run_policy = launch.scratch / "policy.toml"
    settings.save_text(run_policy, tomli_w.dumps({"rule": _policy_rules(launch)}))

    flags = ["--approval-mode=auto_edit"]
    # `--policy` takes the place of the user's own policies, so those are named too.
    for policy in (user_home / ".gemini/policies", run_policy):
        if os.path.exists(policy):
            flags.append(f"--policy={_avoiding_commas(policy, cwd=launch.cwd)}")
    # Without any name, all of the user's servers would be allowed.
    server_names = list(launch.mcp) or ["no-server"]
    flags += [f"--allowed-mcp-server-names={name}" for name in server_names]
    return flags


def _avoiding_commas(path: Path, *, cwd: Path) -> str:
    """Gemini splits paths at commas. A relative path avoids those in shared parent folders."""
    if "," in str(path):
        return os.path.relpath(path, cwd)
    return str(path)


def _policy_rules(launch: Launch) -> list[Settings]:
    has_shell = options.allows(launch, "shell")
    rules = [
        _rule(allow=options.allows(launch, "web"), toolName=_WEB_TOOLS),
        # Without allowRedirection, a command with `>` in it would still need a person's yes.
        _rule(allow=has_shell, toolName=_SHELL_TOOL, allowRedirection=True),
        _rule(allow=True, toolName="activate_skill"),
    ]
    rules += [_rule(allow=True, toolName="*", mcpName=name) for name in launch.mcp]
    if launch.scripts and not has_shell:
        prefixes = options.script_commands(launch)
        rules.append(
            _rule(
                allow=True, priority=_SCRIPT_PRIORITY, toolName=_SHELL_TOOL, commandPrefix=prefixes
            )
        )
    return rules


def _rule(*, allow: bool, priority: int = _PRIORITY, **conditions: Any) -> Settings:
    return {**conditions, "decision": "allow" if allow else "deny", "priority": priority}


def _fill_home(launch: Launch, *, user_home: Path, run_home: Path) -> Needs:
    needs = homes.stand_in(
        launch, of_user=user_home / ".gemini", of_run=run_home / ".gemini", layout=_LAYOUT
    )
    for name in (".env", ".agents"):
        homes.link(user_home / name, run_home / name)
    # Not ~/.env, which has the keys of other programs too.
    needs += Needs(readable=(user_home / ".agents",), writable=(run_home,), variables=_VARIABLES)
    return needs + providers.google_cloud(launch.environment)


def _run_settings(launch: Launch, of_user: Settings) -> Settings:
    of_run = dict(of_user)
    # Left alone, Gemini retries a failing provider for minutes.
    of_run["general"] = {"maxAttempts": 3} | settings.section(of_user, "general")

    if launch.confinement.mounts:
        # An editor that has the vault open would pass on its notes, and be given the run's edits.
        of_run["ide"] = {"enabled": False}

    servers = {name: _server(server) for name, server in options.mcp_servers(launch).items()}
    of_run["mcpServers"] = settings.section(of_user, "mcpServers") | servers

    # The folders go here, since `--include-directories` splits paths at commas.
    context = settings.section(of_user, "context")
    folders = [str(folder) for folder in launch.more_folders]
    if options.allows_all(launch):
        folders += items_at(context, "includeDirectories")
    else:
        of_run["hooksConfig"] = {"enabled": False}
    of_run["context"] = context | {"includeDirectories": folders}
    return of_run


def _server(server: Server) -> Settings:
    """An entry of .mcp.json in Gemini's terms."""
    known_keys = ("command", "args", "env", "url", "headers")
    entry = {key: server[key] for key in known_keys if key in server}
    if "url" in server:
        entry["type"] = server.get("type", "http")
    return entry


def read(output: Output) -> Report:
    """The closing `result` event has the tokens and any error. No cost is given."""
    events = parse_events(output.stdout)
    result = last_of_type(events, "result")
    report = Report(
        message=_last_words(events),
        refused=_refused_tools(events),
        tokens=total_tokens([result.get("stats")], "total_tokens"),
        tokens_by_model=_tokens_by_model(result),
        is_subscription=known.load(output).is_subscription,
        session=sessions.find(output, events, "session_id"),
    )

    error = text_at(result, "error", "message")
    if output.code == _EXIT_WITHOUT_LOGIN:
        # It may have stopped before its first event.
        lines = [line for line in output.stderr.splitlines() if not line.startswith(_CHATTER)]
        return failures.with_error(report, error or " ".join(lines[-4:]), failures.UNAUTHORIZED)
    if result.get("status") == "error":
        error = error or text_at(last_of_type(events, "error"), "message")
        report = replace(report, limits=limits.of_gemini(error, output))
        return failures.with_error(report, error, _STATUS_OF_EXIT.get(output.code))
    return failures.with_exit_code(report, output, agent_started=bool(events))


def _tokens_by_model(result: Event) -> tuple[Tokens, ...]:
    used = []
    for model, stats in named_at(result, "stats", "models"):
        read = count([stats], "input_tokens")
        # `output_tokens` leaves out the thoughts, which are billed as output too.
        written = max(count([stats], "total_tokens") - read, 0)
        cached = count([stats], "cached")
        if read or written:
            used.append(Tokens(model=model, read=read, read_from_cache=cached, written=written))
    return tuple(used)


def _last_words(events: list[Event]) -> str:
    """What the agent said after its last tool call. It arrives in pieces."""
    pieces: list[str] = []
    for event in events:
        if event.get("type") == "tool_use":
            pieces.clear()
        elif event.get("type") == "message" and event.get("role") == "assistant":
            pieces.append(text_at(event, "content"))
    return "".join(pieces)


def _refused_tools(events: list[Event]) -> tuple[str, ...]:
    # Only the call has the tool's name, and only its result tells of the refusal.
    tool_of_call = {
        text_at(call, "tool_id"): text_at(call, "tool_name") for call in of_type(events, "tool_use")
    }
    refusals = [result for result in of_type(events, "tool_result") if _is_refusal(result)]
    return distinct(tool_of_call.get(text_at(refusal, "tool_id"), "") for refusal in refusals)


def _is_refusal(tool_result: Event) -> bool:
    if text_at(tool_result, "error", "type") in _REFUSAL_TYPES:
        return True
    return text_at(tool_result, "error", "message").startswith("Path not in workspace")
