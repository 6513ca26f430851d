"""Continue's `cn`. It prints only its answer, and its file tools know no boundary."""

from reconcile.run.executors import events as ev
from reconcile.run.executors import options
from reconcile.run.executors.base import Invocation, Launch, Output, Report


def invoke(launch: Launch) -> Invocation:
    """`cn -p`. That flag comes last, since a bare word after it makes cn ignore its input."""
    argv = [launch.executor.binary]
    argv += options.flags(launch, "model", "config", "mcp", "rule", "format")
    modes = options.switches(launch, "readonly", "auto")[:1]
    argv += options.switches(launch, "silent") + (modes or ["--auto"] * ("all" in launch.allow))
    argv += ["--allow=Write", "--allow=Edit", "--allow=MultiEdit"]
    for tool, setting in (("Bash", "shell"), ("Fetch", "web")):
        argv.append(f"--{'allow' if options.allows(launch, setting) else 'exclude'}={tool}")
    return Invocation(argv=[*argv, *launch.executor.args, "-p"])


def read(output: Output) -> Report:
    """Its errors are JSON on standard error."""
    errors = [event for event in ev.events(output.stderr) if event.get("status") == "error"]
    if errors and output.code:
        return ev.failed(Report(), ev.text(errors[-1], "message"))
    return ev.ended(Report(message=output.stdout.strip()), output, started=True)
