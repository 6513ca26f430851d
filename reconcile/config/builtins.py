"""The built-in executors, and which settings each can honour."""

from msgspec import Struct


class Builtin(Struct, frozen=True):
    """`honours` lists the node settings that reach the CLI: `web`, `shell`, `mcp_servers`."""

    binary: str
    honours: frozenset[str]
    login: str  # what a person does when its login has lapsed
    unconfined: str = ""  # what its permission mode cannot prevent


_ALL = frozenset({"web", "shell", "mcp_servers"})

BUILTINS = {
    "claude_code": Builtin("claude", _ALL, "Run `claude` and log in with /login."),
    "gemini_cli": Builtin("gemini", _ALL, "Run `gemini` and sign in, or set GEMINI_API_KEY."),
    "codex_cli": Builtin("codex", _ALL, "Run `codex login`."),
    "continue_cli": Builtin(
        "cn",
        frozenset({"web", "shell"}),
        "Run `cn login`, or check the model in its config.",
        "it can write outside its workspace",
    ),
    "copilot_cli": Builtin("copilot", _ALL, "Run `copilot login`."),
    "opencode": Builtin("opencode", _ALL, "Run `opencode auth login`."),
    "cursor_agent": Builtin(
        "cursor-agent",
        frozenset(),
        "Run `cursor-agent login`.",
        "its permission mode is unverified",
    ),
}
