"""What Copilot needs in a sandbox, and what it must not find there."""

import sys
from pathlib import Path

from msgspec.structs import replace

from reconcile.run.executors import homes, options, providers, settings, trust
from reconcile.run.executors.base import Launch, Needs

_HOME_VARIABLE = "COPILOT_HOME"
_CACHE_VARIABLES = ("COPILOT_PKG_CACHE_HOME", "COPILOT_CACHE_HOME")  # the first that is set counts
_STATE_FILE = "config.json"  # with the login, if no keyring has it, but also the trusted folders
_LAYOUT = homes.Layout(
    settings=(
        _STATE_FILE,
        *("settings.json", "mcp-config.json", "lsp-config.json", "copilot-instructions.md"),
        *("instructions", "agents", "skills", "extensions", "installed-plugins", *homes.SCRIPTS),
    ),
    records=("session-*", "logs", "command-history*"),
    logins=("mcp-oauth-config",),
)
_VARIABLES = ("COPILOT_*", "GITHUB_COPILOT_*", "GH_TOKEN", "GITHUB_TOKEN", "GH_HOST")

# What it runs or obeys in a folder that the user has trusted.
_READ_IF_TRUSTED = (
    *(".github/hooks", ".github/extensions", ".github/mcp.json", ".github/lsp.json"),
    *(".github/copilot/settings.json", ".github/copilot/settings.local.json"),
    *(".claude/settings.json", ".claude/settings.local.json"),
)
_ASKS_FOR_THOSE = "GITHUB_COPILOT_PROMPT_MODE_"  # so begin the variables that load them anywhere
_APPROVALS_FILE = "permissions-config.json"


def user_folder(launch: Launch) -> Path:
    """Where Copilot keeps the user's login and settings."""
    return settings.user_folder(launch, variable=_HOME_VARIABLE, in_home=".copilot")


def of_run(launch: Launch) -> tuple[Needs, dict[str, str]]:
    """With the variables that go with it. Unless it keeps a transcript, it gets a stand-in."""
    env = {}
    layout = _LAYOUT
    if not launch.confinement.is_strict:  # there, it would let the run add trusted folders
        layout = replace(layout, renamed_login=_STATE_FILE, split_off="settings.json")
    if launch.keeps_transcript:
        needs = homes.real(launch, user_folder(launch), layout)
    else:
        run_home = launch.scratch / "copilot"
        needs = homes.stand_in(launch, of_user=user_folder(launch), of_run=run_home, layout=layout)
        env[_HOME_VARIABLE] = str(run_home)

    if launch.confinement.mounts:
        env["USE_TGREP"] = "false"  # it would share the search server of a session in the vault
    if trust.is_at_stake(launch):
        needs += _without_trust(launch)

    if launch.confinement.is_strict:
        run_cache = homes.make_folder(launch.scratch / "copilot-cache")
        env[_CACHE_VARIABLES[0]] = str(run_cache)
        env["COPILOT_AUTO_UPDATE"] = "false"  # the download would go with the run
        key_command = launch.environment.get("COPILOT_PROVIDER_API_KEY_COMMAND")
        needs += _unpacked_program(launch, run_cache)
        needs += providers.helpers(launch, [key_command])
        needs += Needs(variables=_VARIABLES)
    return needs, env


def _without_trust(launch: Launch) -> Needs:
    """No option takes trust away, and it is recorded beside the login, which we never parse."""
    places = []
    if not any(name.startswith(_ASKS_FOR_THOSE) for name in launch.environment):
        projects = {launch.cwd, options.enclosing_repository(launch) or launch.cwd}
        places += [project / name for project in projects for name in _READ_IF_TRUSTED]
    if not launch.confinement.is_strict:  # else it is not among those shown
        places.append(user_folder(launch) / _APPROVALS_FILE)
    return trust.emptied(launch, places)


def _unpacked_program(launch: Launch, run_cache: Path) -> Needs:
    """The versions that it has unpacked are read-only. Any other it unpacks for this run."""
    needs = Needs(writable=(run_cache,))
    for platform in _user_cache(launch).glob("pkg/*"):
        of_run = run_cache / "pkg" / platform.name
        versions = homes.Layout(settings=("[0-9]*",))
        needs += homes.stand_in(launch, of_user=platform, of_run=of_run, layout=versions)
    return needs


def _user_cache(launch: Launch) -> Path:
    for variable in _CACHE_VARIABLES:
        if chosen := launch.environment.get(variable):
            return launch.cwd / chosen
    if sys.platform == "darwin":
        return settings.home_of(launch) / "Library/Caches/copilot"
    return settings.user_folder(launch, variable="XDG_CACHE_HOME", in_home=".cache") / "copilot"
