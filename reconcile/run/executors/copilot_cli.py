"""GitHub's Copilot CLI."""

from reconcile.run.executors import events as ev
from reconcile.run.executors import options
from reconcile.run.executors.base import Invocation, Launch, Output, Report

_USAGE = "usage.json"


def invoke(launch: Launch) -> Invocation:
    """`copilot`. Its deny-rules win over whatever the user has approved before."""
    argv = [launch.executor.binary, "--output-format=json", "--no-ask-user"]
    argv += [f"--usage-output-file={launch.scratch / _USAGE}"]
    argv += options.flags(launch, "model", "reasoning_effort", "max_ai_credits")
    argv += [f"--add-dir={folder}" for folder in launch.more_folders]
    if launch.mcp:
        servers = {name: {"tools": ["*"], **s} for name, s in options.servers(launch).items()}
        path = options.save(launch, "mcp.json", {"mcpServers": servers})
        argv.append(f"--additional-mcp-config=@{path}")
    if "all" in launch.allow:
        return _invocation([*argv, "--allow-all-tools"], launch, {})
    argv += ["--allow-tool=write", "--disallow-temp-dir", "--disable-builtin-mcps"]
    argv.append(f"--{'allow' if options.allows(launch, 'shell') else 'deny'}-tool=shell")
    if options.allows(launch, "web"):
        argv.append("--allow-all-urls")
    else:
        argv += ["--deny-tool=url", "--excluded-tools=web_fetch,web_search"]
    files = (
        options.user_folder(launch, "COPILOT_HOME", ".copilot") / "mcp-config.json",
        launch.cwd / ".mcp.json",
    )
    for file in files:
        known = options.table(options.load(file), "mcpServers")
        argv += [f"--disable-mcp-server={name}" for name in known if name not in launch.mcp]
    argv += [f"--allow-tool={name}" for name in launch.mcp]
    return _invocation(argv, launch, {"COPILOT_ALLOW_ALL": "false"})


def _invocation(argv: list[str], launch: Launch, env: dict[str, str]) -> Invocation:
    return Invocation(
        argv=[*argv, *launch.executor.args],
        env=env,
        streams=True,
        give_up=r'^\{"type":"model\.call_failure".*"retryAttempt":2\b',
    )


def read(output: Output) -> Report:
    """Tokens are in the usage file. It bills in credits, so there is no cost in dollars."""
    found = ev.events(output.stdout)
    tools = {
        ev.text(event, "data", "toolCallId"): ev.text(event, "data", "toolName")
        for event in ev.of_type(found, "tool.execution_start")
    }
    usage = ev.items(options.load(output.scratch / _USAGE), "modelMetrics")
    report = Report(
        message=ev.text(ev.last(found, "assistant.message"), "data", "content"),
        refused=ev.names(
            tools.get(ev.text(event, "data", "toolCallId"), "")
            for event in ev.of_type(found, "tool.execution_complete")
            if ev.at(event, "data", "error", "code") == "denied"
        ),
        tokens=ev.count(
            ev.at(model, "usage", key) for model in usage for key in ("inputTokens", "outputTokens")
        ),
    )
    if output.gave_up:
        call = ev.last(found, "model.call_failure").get("data")
        return ev.gave_up(report, ev.text(call, "errorMessage"), ev.at(call, "statusCode"))
    if output.code and (error := ev.last(found, "session.error").get("data")):
        return ev.failed(report, ev.text(error, "message"), ev.at(error, "statusCode"))
    return ev.ended(report, output, started=bool(found))
