"""Continue's `cn`. It prints only its answer, and its file tools know no boundary."""

from reconcile.run.executors import failures, homes, options, settings
from reconcile.run.executors.base import Invocation, Launch, Output, Report
from reconcile.run.executors.events import parse_events, text_at

_HOME_VARIABLE = "CONTINUE_GLOBAL_DIR"
_TRANSCRIPTS = ("sessions", "logs", "dev_data", "input_history.json")  # in its folder


def invoke(launch: Launch) -> Invocation:
    """`cn -p`. Left alone it has a shell and cannot write, so each tool is named."""
    argv = [
        launch.executor.binary,
        *options.flags(launch, "model", "config", "mcp", "rule", "format"),
        *options.switches(launch, "silent"),
        *_mode_flags(launch),
        "--allow=Write",
        "--allow=Edit",
        "--allow=MultiEdit",
        "--allow=Bash" if options.allows(launch, "shell") else "--exclude=Bash",
        "--allow=Fetch" if options.allows(launch, "web") else "--exclude=Fetch",
        *launch.executor.args,
        "-p",  # last, since a bare word after it makes cn ignore standard input
    ]
    if launch.keeps_transcript:
        return Invocation(argv=argv)

    user_home = settings.user_folder(launch, variable=_HOME_VARIABLE, in_home=".continue")
    run_home = launch.scratch / "continue"
    homes.mirror(user_home, run_home, but=_TRANSCRIPTS)
    env = {_HOME_VARIABLE: str(run_home)}
    return Invocation(argv=argv, env=env, logins=(run_home / "auth.json",))


def _mode_flags(launch: Launch) -> list[str]:
    """At most one mode, which replaces the permissions. Of two, the narrower wins."""
    if launch.params.get("readonly") is True:
        return ["--readonly"]
    if launch.params.get("auto") is True or options.allows_all(launch):
        return ["--auto"]
    return []


def read(output: Output) -> Report:
    """The answer is plain text, and errors are JSON on standard error."""
    errors = [event for event in parse_events(output.stderr) if event.get("status") == "error"]
    if errors and output.code != 0:
        return failures.with_error(Report(), text_at(errors[-1], "message"))
    # Nothing shows whether the agent had started, so no other text is trusted to be cn's own.
    report = Report(message=output.stdout.strip())
    return failures.with_exit_code(report, output, agent_started=True)
