"""Cursor's agent, as its documentation describes it. No test runs the real program."""

from reconcile.run.executors import events as ev
from reconcile.run.executors import options
from reconcile.run.executors.base import Invocation, Launch, Output, Report


def invoke(launch: Launch) -> Invocation:
    """`cursor-agent --print`. Its rules live in files of the user's, so only `all` has a flag."""
    argv = [launch.executor.binary, "--print", "--trust", "--output-format=json"]
    argv += [f"--workspace={launch.cwd}", *options.flags(launch, "model")]
    argv += options.switches(launch, "approve_mcps", "browser")
    argv += ["--force"] * ("all" in launch.allow)
    return Invocation(argv=[*argv, *launch.executor.args])


def read(output: Output) -> Report:
    """Success is one JSON object; a failure is text on standard error."""
    found = ev.events(output.stdout)
    result = found[-1] if found else {}
    if result.get("is_error"):
        return ev.failed(Report(), ev.text(result, "result"))
    message = ev.text(result, "result") if found else output.stdout.strip()
    return ev.ended(Report(message=message), output, started=bool(message))
