"""The built-in executors, as far as the config must know them. `run/executors/` starts them."""

from typing import Literal

from msgspec import Struct

from reconcile.config.keys import SandboxLevel

# What a node can ask for that not every CLI can be told:
Ability = Literal[
    "web",  # `allow: [web]`
    "shell",  # `allow: [shell]`
    "mcp_servers",  # only the servers that the node names
    "scripts",  # to run a skill's scripts without `allow: [shell]`
]


class Builtin(Struct, frozen=True, kw_only=True):
    """One agent CLI."""

    binary: str
    honours: frozenset[Ability]  # a node that asks for anything else gets a warning
    login: str  # what a person does when its login has lapsed
    resume: str = ""  # the word before a session's id; empty if no run's session can be resumed
    # By the level of `sandbox`: what neither that nor the CLI's own permission mode can prevent.
    unconfined: dict[SandboxLevel, str] = {}
    has_own_sandbox: bool = False  # which must be able to start inside ours
    always_keeps_transcript: bool = False  # in spite of `keep_transcript: false`, unless `strict`
    # What it reads in a vault without being asked to. A run may change none of it without a yes.
    folders: tuple[str, ...] = ()  # dot-folders of settings and skills; every workspace has them
    instruction_files: tuple[str, ...] = ()  # names that count in any folder
    folder_variables: tuple[str, ...] = ()  # these move its login; a timer is given them
    key_variables: tuple[str, ...] = ()  # these hold its API keys; a timer is not given them


_EVERYTHING: frozenset[Ability] = frozenset({"web", "shell", "mcp_servers", "scripts"})
_LEVELS: tuple[SandboxLevel, ...] = ("off", "vault", "strict")
_OWN_SERVERS = "use the MCP servers of its own config"

BUILTINS = {
    "claude_code": Builtin(
        binary="claude",
        honours=_EVERYTHING,
        login="Run `claude` and log in with /login.",
        resume="--resume",
        folders=(".claude",),
        instruction_files=("CLAUDE.md", "CLAUDE.local.md"),
        folder_variables=("CLAUDE_CONFIG_DIR",),
        key_variables=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    ),
    "gemini_cli": Builtin(
        binary="gemini",
        honours=_EVERYTHING,
        login="Run `gemini` and sign in, or set GEMINI_API_KEY.",
        folders=(".gemini",),
        instruction_files=("GEMINI.md",),
        folder_variables=("GEMINI_CLI_HOME",),
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "codex_cli": Builtin(
        binary="codex",
        honours=_EVERYTHING,
        login="Run `codex login`.",
        resume="resume",
        unconfined={
            "off": "it always has a sandboxed shell, which can read files outside its workspace",
            "vault": "it always has a sandboxed shell, which can read your files outside the vault",
        },
        has_own_sandbox=True,
        folders=(".codex", ".agents"),
        instruction_files=("AGENTS.md", "AGENTS.override.md"),
        folder_variables=("CODEX_HOME",),
        key_variables=("CODEX_API_KEY", "OPENAI_API_KEY"),
    ),
    "continue_cli": Builtin(
        binary="cn",
        honours=frozenset({"web", "shell"}),
        login="Run `cn login`, or check the model in its config.",
        unconfined={
            "off": f"it can read and write outside its workspace, and {_OWN_SERVERS}",
            "vault": f"it can read and write your files outside the vault, and {_OWN_SERVERS}",
            "strict": f"it can read its own keys, and {_OWN_SERVERS}",
        },
        folders=(".continue",),
        key_variables=("CONTINUE_API_KEY",),
    ),
    "copilot_cli": Builtin(
        binary="copilot",
        honours=frozenset({"web", "shell", "mcp_servers"}),
        login="Run `copilot login`.",
        resume="--resume",
        folders=(".github",),
        folder_variables=("COPILOT_HOME",),
        key_variables=("COPILOT_GITHUB_TOKEN",),
    ),
    "opencode": Builtin(
        binary="opencode",
        honours=_EVERYTHING,
        login="Run `opencode auth login`.",
        resume="--session",
        unconfined=dict.fromkeys(_LEVELS, "it runs the plugins in the vault's .opencode folder"),
        always_keeps_transcript=True,  # its sessions share a database with logins
        folders=(".opencode",),
        instruction_files=("opencode.json", "opencode.jsonc"),
    ),
    "cursor_agent": Builtin(
        binary="cursor-agent",
        honours=frozenset(),
        login="Run `cursor-agent login`.",
        resume="--resume",
        unconfined=dict.fromkeys(_LEVELS, "its permission mode is unverified"),
        always_keeps_transcript=True,
        folders=(".cursor",),
        key_variables=("CURSOR_API_KEY",),
    ),
}


# The CLIs read files of these names unasked, also each other's. AI4PKM's agents read WORKER.md.
INSTRUCTION_FILES = (
    *(name for builtin in BUILTINS.values() for name in builtin.instruction_files),
    "WORKER.md",
)
