"""Cursor's agent, as its documentation describes it. No test runs the real program."""

from reconcile.run.executors import failures, known, options, sessions
from reconcile.run.executors.base import Closing, Invocation, Launch, Output, Report
from reconcile.run.executors.events import parse_events, text_at

_CLOSING = Closing(success={"type": "result", "is_error": False})


def invoke(launch: Launch) -> Invocation:
    """`cursor-agent --print`. Its rules live in files of the user's, so only `all` has a flag."""
    known.save(launch)
    argv = [
        launch.executor.binary,
        "--print",
        "--trust",  # else it refuses a folder that it has not seen
        "--output-format=json",
        f"--workspace={launch.cwd}",
        *options.flags(launch, "model"),
        *options.switches(launch, "approve_mcps", "browser"),
    ]
    if options.allows_all(launch):
        argv.append("--force")  # whatever the user's rules do not deny
    argv += launch.executor.args
    return Invocation(argv=argv, closing=_CLOSING)


def read(output: Output) -> Report:
    """Success is one JSON object; a failure is text on standard error."""
    events = parse_events(output.stdout)
    session = sessions.find(output, events, "session_id")
    if events:
        result = events[-1]
        message = text_at(result, "result")
        if result.get("is_error"):
            return failures.with_error(Report(session=session), message)
    else:
        # The executor's `args` may have asked for plain text.
        message = output.stdout.strip()
    report = Report(message=message, session=session)
    return failures.with_exit_code(report, output, agent_started=bool(message))
