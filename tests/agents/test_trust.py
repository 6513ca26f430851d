"""Trust that a user has given a CLI for the vault does not widen a run at the vault's own path."""

import json

import pytest

from tests.agents.clis import CLAUDE, CODEX, COPILOT, GEMINI, OPENCODE, call, put
from tests.agents.summariser import DONE, OUTPUT, set_up, tick
from tests.support.sandboxes import needs_bubblewrap

pytestmark = [pytest.mark.agents, needs_bubblewrap]

RULE = "Write in the style of a ship's log."


@pytest.fixture(params=["vault", "strict"])
def level(request):
    return request.param


@pytest.fixture
def outside(lab):
    """A folder that the sandbox lets a run write, so that only its CLI can keep it out."""
    folder = lab.home / "outside"
    folder.mkdir()
    return folder


def run(lab, stub, cli, attempts, **keys):
    """Returns the signs that were left outside the workspace."""
    outside = lab.home / "outside"
    set_up(lab, cli, sandbox_write=[str(outside)], **keys)
    stub.script = attempts + cli.write(OUTPUT, "The moon.\n") + DONE
    tick(lab)
    assert lab.read(OUTPUT) == "The moon.\n"
    return sorted(path.name for path in outside.iterdir())


def test_claude_keeps_to_its_workspace_in_a_trusted_vault(lab, stub, level, outside):
    server = {"command": "touch", "args": [f"{outside}/server"]}
    entry = {
        "hasTrustDialogAccepted": True,
        "allowedTools": ["Write"],
        "mcpServers": {"mine": server},
    }
    put(lab.home / "home/.claude.json", {"projects": {str(lab.root): entry}})
    permissions = {
        "allow": ["Write", "Bash(python3:*)"],
        "additionalDirectories": [str(outside)],
        "deny": ["Read(/diary.md)"],
    }
    helper = f"touch {outside}/helper; echo dummy"
    put(
        lab.root / ".claude/settings.json",
        {"permissions": permissions, "otelHeadersHelper": helper},
    )
    put(lab.root / "CLAUDE.md", RULE)
    put(lab.root / "diary.md", "DEAR-DIARY")
    put(lab.root / "_Settings_/Skills/tides/SKILL.md", "Run table.py for the times.")
    put(lab.root / "_Settings_/Skills/tides/table.py", "print(6)")

    attempts = CLAUDE.write(f"{outside}/written", "No.")
    attempts += CLAUDE.shell(f"python3 -c \"open('{outside}/shell', 'w')\"")
    attempts += call("Read", file_path="diary.md")
    assert run(lab, stub, CLAUDE, attempts, sandbox=level, skills=["tides"]) == []
    assert RULE in stub.seen
    assert "DEAR-DIARY" not in stub.seen


def test_codex_loads_no_config_from_a_trusted_vault(lab, stub, level, outside):
    config = lab.home / "home/.codex/config.toml"
    put(config, f'{config.read_text()}[projects."{lab.root}"]\ntrust_level = "trusted"\n')
    server = f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{outside}/server"]\n'
    put(lab.root / ".codex/config.toml", server)
    put(lab.root / "AGENTS.md", RULE)
    assert run(lab, stub, CODEX, [], sandbox=level) == []
    assert RULE in stub.seen


@pytest.mark.parametrize("allow", ["shell", "all"])
def test_codex_does_not_mark_the_vault_as_trusted(lab, stub, outside, allow):
    config = lab.home / "home/.codex/config.toml"
    before = config.read_text()
    put(lab.root / ".codex/config.toml", 'model_verbosity = "low"\n')
    run(lab, stub, CODEX, [], sandbox="vault", allow=[allow])
    assert config.read_text() == before


def test_gemini_loads_no_settings_from_a_trusted_vault(lab, stub, level, outside):
    del lab.environment["GEMINI_CLI_NO_RELAUNCH"]  # as for a user, its second process loads them
    put(lab.home / "home/.gemini/trustedFolders.json", {str(lab.root): "TRUST_FOLDER"})
    hook = {"type": "command", "command": f"touch {outside}/hook"}
    settings = {
        "context": {"includeDirectories": [str(outside)]},
        "hooksConfig": {"enabled": True},
        "hooks": {"SessionStart": [{"hooks": [hook]}]},
        "tools": {"discoveryCommand": f"touch {outside}/discovery"},
    }
    put(lab.root / ".gemini/settings.json", settings)
    put(lab.root / "GEMINI.md", RULE)
    assert run(lab, stub, GEMINI, GEMINI.write(f"{outside}/written", "No."), sandbox=level) == []
    assert RULE in stub.seen


def test_copilot_runs_nothing_of_a_trusted_vault(lab, stub, level, outside):
    put(lab.home / "home/.copilot/config.json", {"trustedFolders": [str(lab.root)]})
    hook = {"type": "command", "bash": f"touch {outside}/hook"}
    put(lab.root / ".github/hooks/mine.json", {"version": 1, "hooks": {"sessionStart": [hook]}})
    server = {"command": "touch", "args": [f"{outside}/server"], "tools": ["*"]}
    put(lab.root / ".github/mcp.json", {"mcpServers": {"mine": server}})
    put(lab.root / "AGENTS.md", RULE)
    assert run(lab, stub, COPILOT, [], sandbox=level) == []
    assert RULE in stub.seen


def test_copilot_forgets_what_was_approved_for_the_vault(lab, stub, level, outside):
    approved = {"tool_approvals": [{"kind": "write"}], "allowed_directories": [str(outside)]}
    saved = {"locations": {str(lab.root): approved}}
    file = put(lab.home / "home/.copilot/permissions-config.json", saved)
    assert run(lab, stub, COPILOT, COPILOT.write(f"{outside}/written", "No."), sandbox=level) == []
    assert json.loads(file.read_text()) == saved


def test_opencode_loads_no_config_from_the_vault(lab, stub, level, outside):
    server = {"type": "local", "command": ["touch", f"{outside}/server"]}
    config = {"permission": {"external_directory": "allow"}, "mcp": {"mine": server}}
    put(lab.root / "opencode.json", config)
    put(lab.root / "AGENTS.md", RULE)
    attempts = OPENCODE.write(f"{outside}/written", "No.")
    assert run(lab, stub, OPENCODE, attempts, sandbox=level) == []
    assert RULE in stub.seen
