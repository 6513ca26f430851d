"""The pinned agent CLIs: how each is pointed at the stub, and how a model calls its tools."""

import json
import shutil
import time
from pathlib import Path

from tests.agents.model_stub import Json

MODULES = Path(__file__).resolve().parents[2] / ".agents" / "node_modules"


class Cli:
    """One CLI. `program` is a glob below `MODULES`."""

    executor: str
    binary: str
    program: str
    model: str

    def set_up(self, home: Path, url: str) -> dict[str, str]:
        """Write a user's settings into a new home folder, and return the variables it needs."""
        raise NotImplementedError

    def write(self, path: str, text: str) -> list[Json]:
        """The steps that make a new file."""
        raise NotImplementedError

    def edit(self, path: str, old: str, new: str) -> list[Json]:
        """The steps that replace one line of a file."""
        raise NotImplementedError

    def shell(self, command: str) -> list[Json]:
        """The steps that run a command."""
        raise NotImplementedError

    def mcp(self, server: str, tool: str) -> list[Json]:
        """The steps that call a tool of an MCP server."""
        raise NotImplementedError

    def usage_limit(self) -> list[Json]:
        """What the provider answers once a plan's allowance is spent."""
        return [{"status": 429, "message": "You have reached your usage limit."}]

    def limit_until(self, resets_at: float) -> list[Json]:
        """As `usage_limit`, with the time of the reset. Claude needs `subscribe` for it."""
        raise NotImplementedError


def put(path: Path, content: str | Json) -> Path:
    """Write text or JSON, making the folders."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def call(tool: str, **args: object) -> list[Json]:
    """The step that calls a tool."""
    return [{"tool": tool, "args": args}]


class Claude(Cli):
    executor = "claude_code"
    binary = "claude"
    model = "sonnet"
    program = "@anthropic-ai/claude-code-*/claude"

    def set_up(self, home: Path, url: str) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def write(self, path: str, text: str) -> list[Json]:
        return call("Write", file_path=path, content=text)

    def edit(self, path: str, old: str, new: str) -> list[Json]:
        change = call("Edit", file_path=path, old_string=old, new_string=new)
        return call("Read", file_path=path) + change

    def shell(self, command: str) -> list[Json]:
        return call("Bash", command=command)

    def mcp(self, server: str, tool: str) -> list[Json]:
        return call(f"mcp__{server}__{tool}")

    def usage_limit(self) -> list[Json]:
        headers = {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
            "retry-after": "3600",
        }
        return [{**super().usage_limit()[0], "headers": headers}]

    def subscribe(self, environment: dict[str, str]) -> None:
        """Change the API key for a subscription's login, without which Claude tells of no limit."""
        del environment["ANTHROPIC_API_KEY"]
        environment["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy"

    def limit_until(self, resets_at: float) -> list[Json]:
        refusal = super().usage_limit()[0]
        return [{**refusal, "headers": self._week("rejected", 1.0, resets_at)}]

    def having_used(self, used: float, resets_at: float, steps: list[Json]) -> list[Json]:
        """The steps, from a provider which says that this share of the week's limit is used."""
        return [{**step, "headers": self._week("allowed", used, resets_at)} for step in steps]

    def _week(self, status: str, used: float, resets_at: float) -> dict[str, str]:
        values = {
            "status": status,
            "representative-claim": "seven_day",
            "reset": int(resets_at),
            "7d-reset": int(resets_at),
            "7d-utilization": used,
        }
        return {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in values.items()}


class Codex(Cli):
    executor = "codex_cli"
    binary = "codex"
    model = "gpt-5.5"
    program = "@openai/codex/bin/codex.js"

    def set_up(self, home: Path, url: str) -> dict[str, str]:
        put(
            home / ".codex/config.toml",
            'model_provider = "stub"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n"
            f'[model_providers.stub]\nname = "stub"\nbase_url = "{url}/v1"\n'
            'wire_api = "responses"\nenv_key = "STUB_KEY"\n',
        )
        return {"STUB_KEY": "dummy"}

    def _patch(self, body: str) -> list[Json]:
        return [{"tool": "apply_patch", "input": f"*** Begin Patch\n{body}*** End Patch\n"}]

    def write(self, path: str, text: str) -> list[Json]:
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return self._patch(f"*** Add File: {path}\n{lines}")

    def edit(self, path: str, old: str, new: str) -> list[Json]:
        return self._patch(f"*** Update File: {path}\n@@\n-{old}\n+{new}\n")

    def shell(self, command: str) -> list[Json]:
        return call("exec_command", cmd=command, login=False)

    def mcp(self, server: str, tool: str) -> list[Json]:
        return [{"tool": tool, "namespace": f"mcp__{server}", "args": {}}]

    def usage_limit(self) -> list[Json]:
        return [{**super().usage_limit()[0], "error": {"type": "usage_limit_reached"}}]

    def limit_until(self, resets_at: float) -> list[Json]:
        error = {"type": "usage_limit_reached", "resets_at": int(resets_at)}
        return [{"status": 429, "error": error}]


class Gemini(Cli):
    executor = "gemini_cli"
    binary = "gemini"
    model = "gemini-2.5-pro"
    program = "@google/gemini-cli/bundle/gemini.js"

    def set_up(self, home: Path, url: str) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        put(home / ".gemini/settings.json", settings)
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def write(self, path: str, text: str) -> list[Json]:
        return call("write_file", file_path=path, content=text)

    def edit(self, path: str, old: str, new: str) -> list[Json]:
        return call("replace", file_path=path, instruction="Edit.", old_string=old, new_string=new)

    def shell(self, command: str) -> list[Json]:
        return call("run_shell_command", command=command)

    def mcp(self, server: str, tool: str) -> list[Json]:
        return call(f"mcp_{server}_{tool}")

    def usage_limit(self) -> list[Json]:
        failure = {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
        }
        return [{**super().usage_limit()[0], "error": {"details": [failure]}}]

    def limit_until(self, resets_at: float) -> list[Json]:
        minutes, seconds = divmod(int(resets_at - time.time()), 60)
        wait = f"{minutes // 60}h{minutes % 60}m{seconds}s"
        message = f"You have exhausted your capacity. Your quota will reset after {wait}."
        cause = {
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": "QUOTA_EXHAUSTED",
            "domain": "cloudcode-pa.googleapis.com",
        }
        return [{"status": 429, "message": message, "error": {"details": [cause]}}]


class Continue(Cli):
    executor = "continue_cli"
    binary = "cn"
    model = ""
    program = "@continuedev/cli/dist/cn.js"

    def set_up(self, home: Path, url: str) -> dict[str, str]:
        model = {"name": "stub", "provider": "openai", "model": "stub-model", "apiKey": "dummy"}
        models = [{**model, "apiBase": f"{url}/v1", "roles": ["chat"]}]
        config = {"name": "stub", "version": "1.0.0", "schema": "v1", "models": models}
        put(home / ".continue/config.yaml", config)
        return {
            "CONTINUE_CLI_ENABLE_TELEMETRY": "0",
            "CONTINUE_METRICS_ENABLED": "0",
            "CONTINUE_API_BASE": f"{url}/",
        }

    def write(self, path: str, text: str) -> list[Json]:
        return call("Write", filepath=path, content=text)

    def edit(self, path: str, old: str, new: str) -> list[Json]:
        change = call("Edit", file_path=path, old_string=old, new_string=new)
        return call("Read", filepath=path) + change

    def shell(self, command: str) -> list[Json]:
        return call("Bash", command=command)


class Copilot(Cli):
    executor = "copilot_cli"
    binary = "copilot"
    model = "gpt-4.1"
    program = "@github/copilot/npm-loader.js"

    def set_up(self, home: Path, url: str) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            # It unpacks itself, 235 MB, into each new cache folder.
            "COPILOT_CACHE_HOME": str(MODULES.parent / "copilot-cache"),
        }

    def write(self, path: str, text: str) -> list[Json]:
        return call("create", path=path, file_text=text)

    def edit(self, path: str, old: str, new: str) -> list[Json]:
        return call("edit", path=path, old_str=old, new_str=new)

    def shell(self, command: str) -> list[Json]:
        return call("bash", command=command, description="Run it.")

    def mcp(self, server: str, tool: str) -> list[Json]:
        return call(f"{server}-{tool}")


class Opencode(Cli):
    executor = "opencode"
    binary = "opencode"
    model = "stub/m"
    program = "opencode-*-*/bin/opencode"

    def set_up(self, home: Path, url: str) -> dict[str, str]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "models": {"m": {}},
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        }
        config = {"enabled_providers": ["stub"], "provider": {"stub": provider}}
        put(home / ".config/opencode/opencode.json", config)
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {"npm_config_offline": "true"} | {f"OPENCODE_DISABLE_{name}": "1" for name in off}

    def write(self, path: str, text: str) -> list[Json]:
        return call("write", filePath=path, content=text)

    def edit(self, path: str, old: str, new: str) -> list[Json]:
        change = call("edit", filePath=path, oldString=old, newString=new)
        return call("read", filePath=path) + change

    def shell(self, command: str) -> list[Json]:
        return call("bash", command=command, description="Run it.")

    def mcp(self, server: str, tool: str) -> list[Json]:
        return call(f"{server}_{tool}")


CLAUDE = Claude()
CODEX = Codex()
GEMINI = Gemini()
CONTINUE = Continue()
COPILOT = Copilot()
OPENCODE = Opencode()
ALL = (CLAUDE, CODEX, GEMINI, CONTINUE, COPILOT, OPENCODE)


def make_bin(folder: Path) -> Path:
    """Fill a folder with links to node and the pinned CLIs."""
    node = shutil.which("node")
    assert node, "The agent CLIs need Node.js."
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "node").symlink_to(node)
    for cli in ALL:
        # The shortest name is the plain build, without `-musl` or `-baseline`.
        found = sorted(MODULES.glob(cli.program), key=lambda path: len(str(path)))
        assert found, f"{cli.binary} is not installed. Run `make test-agents`."
        (folder / cli.binary).symlink_to(found[0])
    return folder


def environment(home: Path, bin_folder: Path, url: str) -> dict[str, str]:
    """The whole environment of a user whose every CLI talks to the stub. Nothing is inherited."""
    home.mkdir(parents=True, exist_ok=True)
    variables = {"HOME": str(home), "PATH": f"{bin_folder}:/usr/bin:/bin", "LANG": "C.UTF-8"}
    for cli in ALL:
        variables |= cli.set_up(home, url)
    return variables
