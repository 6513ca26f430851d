"""What Claude Code needs in a sandbox."""

import os
import re
from pathlib import Path

from reconcile.run.executors import homes, providers, sessions, settings
from reconcile.run.executors.base import Launch, Needs
from reconcile.run.executors.events import text_at

_FOLDER_VARIABLE = "CLAUDE_CONFIG_DIR"
_STATE_FILE = ".claude.json"  # with the account, trusted folders and MCP servers
_LAYOUT = homes.Layout(
    settings=(
        *("settings.json", "settings.local.json", _STATE_FILE, ".config.json", "CLAUDE.md"),
        *("plugins", "skills", "agents", "commands", "rules", "output-styles", "workflows"),
        *("agent-memory", "local", *homes.SCRIPTS),
        "remote-settings*.json",  # an organisation's, which it fetches itself
    ),
    records=(
        *("projects", "history.jsonl", "file-history", "paste-cache", "image-cache", "uploads"),
        *("plans", "todos", "tasks", "teams", "jobs", "debug", "backups", "telemetry", "feedback"),
        *("usage-data", "shell-snapshots", "session-env", "sessions", "ide", "daemon*"),
    ),
    logins=(".credentials.json", _STATE_FILE),
    self_made=(
        *("plugins", "skills", "projects", "backups"),
        *("shell-snapshots", "session-env", "sessions"),
        *("ide", "daemon"),  # a session that starts during the run would put its address there
    ),
)
_VARIABLES = (
    *("CLAUDE_*", "ANTHROPIC_*", "DISABLE_*", "MCP_*", "MAX_*_TOKENS"),
    *("API_TIMEOUT_MS", "BASH_*_MS", "BASH_MAX_OUTPUT_LENGTH", "USE_BUILTIN_RIPGREP"),
    *("CLOUD_ML_REGION", "VERTEX_REGION_*"),
)
_LONGEST_PLAIN_NAME = 200  # of a folder of sessions. Claude ends a longer one with a hash.
_HELPERS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")


def user_folder(launch: Launch) -> Path:
    """Where Claude keeps the user's login and settings."""
    return settings.user_folder(launch, variable=_FOLDER_VARIABLE, in_home=".claude")


def can_save_session(launch: Launch) -> bool:
    """Whether a `strict` run can have a folder of its own among the user's sessions."""
    return launch.confinement.mounts and len(_project_name(launch)) <= _LONGEST_PLAIN_NAME


def of_run(launch: Launch) -> Needs:
    """Under `strict`, this makes what Claude would make in the user's folder."""
    folder = user_folder(launch)
    needs = homes.real(launch, folder, _LAYOUT)
    if not launch.confinement.is_strict:
        in_home = settings.home_of(launch) / _STATE_FILE
        return needs + Needs(writable=(in_home,))  # it may be a link into the vault

    of_user = settings.load_json(folder / "settings.json")
    needs += Needs(variables=_VARIABLES, obeyed=(_state_file(launch),))
    needs += providers.helpers(launch, [of_user.get(name) for name in _HELPERS])
    needs += _of_cloud(launch, of_user)
    if launch.keeps_transcript:
        needs += _for_session(launch)
    return needs


def _state_file(launch: Launch) -> Path:
    if not launch.environment.get(_FOLDER_VARIABLE):
        return settings.home_of(launch) / _STATE_FILE

    # In the writable folder, one that a first run made would count as planted.
    path = user_folder(launch) / _STATE_FILE
    if not os.path.lexists(path):
        settings.save_json(path, {})
    return path


def _of_cloud(launch: Launch, of_user: settings.Settings) -> Needs:
    """A cloud's keys open much more than a model, so Claude gets them only if it runs there."""
    of_settings = settings.section(of_user, "env")
    environment = launch.environment | {name: text_at(of_settings, name) for name in of_settings}
    clouds = {
        "CLAUDE_CODE_USE_BEDROCK": providers.AWS,
        "CLAUDE_CODE_USE_FOUNDRY": providers.AZURE,
        "CLAUDE_CODE_USE_VERTEX": providers.google_cloud(environment),
    }
    return sum((needs for switch, needs in clouds.items() if switch in environment), Needs())


def _for_session(launch: Launch) -> Needs:
    """Claude files a session by its working folder, where the user's own sessions are too.

    The run finds a new folder in that place. `--resume` looks for an id in all of them.
    """
    projects = user_folder(launch) / "projects"
    own = sessions.make_own_folder(launch, projects / f"reconcile-{launch.scratch.name}")
    return Needs(shown_as={projects / _project_name(launch): own})


def _project_name(launch: Launch) -> str:
    """As JavaScript does, this takes an emoji for two characters."""
    wide_as_two = re.sub(r"[\U00010000-\U0010ffff]", "--", str(launch.cwd))
    return re.sub(r"[^A-Za-z0-9]", "-", wide_as_two)
