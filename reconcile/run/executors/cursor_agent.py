"""Cursor's agent, as its documentation describes it. No test runs the real program."""

from reconcile.run.executors import failures, homes, known, options, sessions, settings, trust
from reconcile.run.executors.base import Closing, Invocation, Launch, Needs, Output, Report
from reconcile.run.executors.events import parse_events, text_at

_CLOSING = Closing(success={"type": "result", "is_error": False})
_STATE_FILE = "cli-config.json"  # with its permissions. It makes this itself.
_LAYOUT = homes.Layout(
    settings=(
        *("mcp.json", "hooks.json", "sandbox.json", "rules", "commands", "skills", "agents"),
        *("plugins", "extensions", *homes.SCRIPTS),
    ),
    records=("chats", "projects", "plans", "worktrees", "prompt_history.json"),
    logins=("auth.json",),
    self_made=("chats", "projects", "plugins"),
)


def invoke(launch: Launch) -> Invocation:
    """`cursor-agent --print`. Its rules live in files of the user's, so only `all` has a flag."""
    launch = sessions.unsaved_if_strict(launch)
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
    return Invocation(argv=argv, closing=_CLOSING, needs=_needs(launch))


def _needs(launch: Launch) -> Needs:
    home = settings.home_of(launch)
    folder = settings.user_folder(launch, variable="CURSOR_CONFIG_DIR", in_home=".cursor")
    configs = settings.user_folder(launch, variable="XDG_CONFIG_HOME", in_home=".config")
    needs = Needs(readable=(home / ".local/share/cursor-agent",), variables=("CURSOR_*",))

    # On Linux the second has its login, and can have its settings.
    for own in (folder, configs / "cursor"):
        if own.is_dir():
            needs += homes.real(launch, own, _LAYOUT)
        if (own / _STATE_FILE).exists():
            needs += Needs(obeyed=(own / _STATE_FILE,))

    if trust.is_at_stake(launch):
        # It keeps trust and approved servers there, by path, and `--trust` would add the vault.
        projects = homes.make_folder(folder / "projects")
        needs += Needs(shown_as={projects: homes.make_folder(launch.scratch / "projects")})
    return needs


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
