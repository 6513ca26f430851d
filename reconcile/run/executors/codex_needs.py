"""What Codex needs in a sandbox."""

from pathlib import Path

from reconcile.run.executors import homes, providers, sessions, settings, trust
from reconcile.run.executors.base import Launch, Needs
from reconcile.run.executors.events import items_at, text_at
from reconcile.run.executors.settings import Settings

_LAYOUT = homes.Layout(
    settings=(
        *("config.toml", "*.toml", "environments.toml", ".env", "hooks.json"),
        *("AGENTS.md", "AGENTS.override.md", "rules", "skills", "agents", "prompts"),
        *("plugins", "automations", "packages", *homes.SCRIPTS),
    ),
    records=(
        *("sessions", "archived_sessions", "history.jsonl", "session_index.jsonl", "log"),
        *("*.sqlite", "*.sqlite-wal", "sqlite", "memories", "shell_snapshots", "worktrees"),
        *("attachments", "generated_images", ".codex-global-state.json*"),
        *("tmp", ".tmp", "app-server-*", "ipc"),  # programs and sockets of sessions that are going
    ),
    logins=("auth.json", ".credentials.json"),
    self_made=(
        *("skills", "plugins", "sessions", "memories", "shell_snapshots", "tmp", ".tmp"),
        "app-server-control",  # a server that starts during the run would put its socket there
    ),
)
_READ_IF_TRUSTED = ("config.toml", "hooks.json", "rules", "agents")
_VARIABLES = ("CODEX_*", "OPENAI_*")


def user_folder(launch: Launch) -> Path:
    """Where Codex keeps the user's login and settings."""
    return settings.user_folder(launch, variable="CODEX_HOME", in_home=".codex")


def database_folder(launch: Launch) -> Path:
    """For a `strict` run. The user's databases hold their old conversations."""
    return homes.make_folder(launch.scratch / "databases")


def of_run(launch: Launch) -> Needs:
    """Under `strict`, this makes what Codex would make in the user's folder."""
    folder = user_folder(launch)
    needs = homes.real(launch, folder, _LAYOUT)
    # To call the folder untrusted would cost the run its AGENTS.md.
    of_vault = launch.cwd / ".codex"
    if trust.is_at_stake(launch) and of_vault != folder:
        needs += trust.emptied(launch, [of_vault / name for name in _READ_IF_TRUSTED])
    if launch.confinement.mounts:
        # It names servers that run Codex's commands. Outside, they would find the real vault.
        needs += trust.emptied(launch, [folder / "environments.toml"])
    if not launch.confinement.is_strict:
        return needs

    needs += Needs(
        readable=(settings.home_of(launch) / ".agents",),
        writable=(database_folder(launch),),
        variables=_VARIABLES,
    )
    configs = [settings.load_toml(folder / "config.toml")]
    if profile := launch.params.get("profile"):
        configs.append(settings.load_toml(folder / f"{profile}.config.toml"))
    for config in configs:
        needs += _of_config(launch, config)

    if launch.keeps_transcript:
        # The run sees only its own part of the folder. `resume` searches all of it.
        of_user = folder / "sessions"
        own = sessions.make_own_folder(launch, of_user / "reconcile" / launch.scratch.name)
        needs += Needs(shown_as={of_user: own})
    return needs


def _of_config(launch: Launch, config: Settings) -> Needs:
    """Of all its providers, since `args` may choose any."""
    variables = []
    commands = [items_at(config, "notify")]
    for provider in settings.section(config, "model_providers").values():
        variables.append(text_at(provider, "env_key"))
        variables += map(str, items_at(provider, "env_http_headers"))
        if program := text_at(provider, "auth", "command"):
            commands.append([program, *items_at(provider, "auth", "args")])

    needs = Needs(variables=tuple(variables)) + providers.of_commands(launch, commands)
    if config.get("model_provider") == "amazon-bedrock":
        needs += providers.AWS
    return needs
