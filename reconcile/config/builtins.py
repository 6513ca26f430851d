"""The built-in executors, and which settings each can honour."""

from msgspec import Struct


class Builtin(Struct, frozen=True):
    """`honours` lists the node settings that reach the CLI: `web`, `shell`, `mcp_servers`, and
    `scripts` if it can run a skill's scripts without `allow: [shell]`.
    """

    binary: str
    honours: frozenset[str]
    login: str  # what a person does when its login has lapsed
    unconfined: str = ""  # what its permission mode cannot prevent


_ALL = frozenset({"web", "shell", "mcp_servers", "scripts"})

BUILTINS = {
    "claude_code": Builtin("claude", _ALL, "Run `claude` and log in with /login."),
    "gemini_cli": Builtin("gemini", _ALL, "Run `gemini` and sign in, or set GEMINI_API_KEY."),
    "codex_cli": Builtin(
        "codex",
        _ALL,
        "Run `codex login`.",
        "it always has a sandboxed shell, which can read files outside its workspace",
    ),
    "continue_cli": Builtin(
        "cn",
        frozenset({"web", "shell"}),
        "Run `cn login`, or check the model in its config.",
        "it can read and write outside its workspace, and use the MCP servers of its own config",
    ),
    "copilot_cli": Builtin("copilot", _ALL - {"scripts"}, "Run `copilot login`."),
    "opencode": Builtin(
        "opencode",
        _ALL,
        "Run `opencode auth login`.",
        "it runs the plugins in the vault's .opencode folder",
    ),
    "cursor_agent": Builtin(
        "cursor-agent",
        frozenset(),
        "Run `cursor-agent login`.",
        "its permission mode is unverified",
    ),
}
