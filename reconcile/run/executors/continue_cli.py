"""Continue's `cn`. It prints only its answer, and its file tools know no boundary."""

import re
from pathlib import Path

from reconcile.run.executors import failures, homes, options, providers, sessions, settings
from reconcile.run.executors.base import Invocation, Launch, Needs, Output, Report
from reconcile.run.executors.events import parse_events, text_at

_HOME_VARIABLE = "CONTINUE_GLOBAL_DIR"
_CONFIG_FILE = "config.yaml"
_LAYOUT = homes.Layout(
    settings=(
        *("*.yaml", "settings.json", ".env", ".onboarding_complete"),
        *("rules", "skills", "prompts", "agents", "models", "mcpServers", *homes.SCRIPTS),
    ),
    records=("sessions", "logs", "dev_data", "input_history.json"),
    renamed_login="auth.json",
)
_SECRET_IN_CONFIG = re.compile(r"\$\{\{\s*secrets\.(\w+)")  # it may come from a variable


def invoke(launch: Launch) -> Invocation:
    """`cn -p`. Left alone it has a shell and cannot write, so each tool is named."""
    launch = sessions.unsaved_if_strict(launch)
    user_home = settings.user_folder(launch, variable=_HOME_VARIABLE, in_home=".continue")
    argv = [
        launch.executor.binary,
        *_config_flags(launch, user_home),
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
        return Invocation(argv=argv, needs=homes.real(launch, user_home, _LAYOUT))

    run_home = launch.scratch / "continue"
    needs = homes.stand_in(launch, of_user=user_home, of_run=run_home, layout=_LAYOUT)
    if launch.confinement.is_strict:
        needs += _needs_of_config(launch, user_home)
    return Invocation(argv=argv, env={_HOME_VARIABLE: str(run_home)}, needs=needs)


def _config_flags(launch: Launch, user_home: Path) -> list[str]:
    """Unless it is named a config, cn writes $ANTHROPIC_API_KEY into its own, or fails."""
    config = user_home / _CONFIG_FILE
    if launch.confinement.is_strict and not launch.params.get("config") and config.exists():
        return [f"--config={config}"]
    return []


def _needs_of_config(launch: Launch, user_home: Path) -> Needs:
    needs = Needs(variables=("CONTINUE_*",))
    if "CONTINUE_USE_BEDROCK" in launch.environment:
        needs += providers.AWS

    config = user_home / _CONFIG_FILE
    if named := text_at(launch.params, "config"):
        config = launch.cwd / providers.in_home(launch, named)
        if not config.is_relative_to(launch.workspace):
            needs += Needs(readable=(config,))

    text = settings.read_text(launch.on_disk(config))
    # Without a config, it makes one for this key.
    keys = _SECRET_IN_CONFIG.findall(text) if text else ["ANTHROPIC_API_KEY"]
    return needs + Needs(variables=tuple(keys))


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
