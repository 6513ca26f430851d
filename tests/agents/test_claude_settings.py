"""Which of the vault's and the user's settings reach the real claude."""

import pytest

from tests.agents.clis import CLAUDE, call, put
from tests.agents.model_stub import ModelStub
from tests.agents.rig import DONE, OUTPUT, Rig

pytestmark = pytest.mark.agents

WRITE = CLAUDE.write(OUTPUT, "The moon.\n") + DONE


def test_the_instructions_and_skills_of_the_vault_reach_claude(rig: Rig) -> None:
    put(rig.vault / "CLAUDE.md", "Write in the style of a ship's log.")
    skill = "---\nname: tides\ndescription: Reads tide tables.\n---\nStart from the neap tide."
    put(rig.vault / ".claude/skills/tides/SKILL.md", skill)
    rig.configure(CLAUDE)
    rig.stub.script = call("Skill", skill="tides") + WRITE
    rig.tick()
    assert "Write in the style of a ship's log." in rig.stub.seen
    assert "Start from the neap tide." in rig.stub.seen


def test_the_users_provider_model_and_key_helper_reach_claude(rig: Rig) -> None:
    del rig.environment["ANTHROPIC_API_KEY"]
    with ModelStub(WRITE) as provider:
        settings = {
            "env": {"ANTHROPIC_BASE_URL": provider.url},
            "model": "my-own-model",
            "apiKeyHelper": "echo dummy",
        }
        put(rig.home / ".claude/settings.json", settings)
        rig.configure(CLAUDE, agent_params=None)
        rig.tick()
    assert rig.task()["status"] == "COMPLETED"
    assert provider.requests[-1].body["model"] == "my-own-model"
    assert rig.stub.requests == []


def test_a_declared_executor_uses_its_own_provider_and_not_the_users(rig: Rig) -> None:
    put(rig.home / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": rig.stub.url}})
    with ModelStub(WRITE) as provider:
        declared = {"base": "claude_code", "env": {"ANTHROPIC_BASE_URL": provider.url}}
        rig.configure(CLAUDE, {"executors": {"claude-ds": declared}}, executor="claude-ds")
        rig.tick()
    assert rig.read(OUTPUT) == "The moon.\n"
    assert rig.stub.requests == []


def test_allow_rules_do_not_widen_a_run_and_no_hook_runs(rig: Rig) -> None:
    outside, hooked = rig.root / "outside.md", rig.root / "hooked"
    settings = {
        "permissions": {
            "allow": ["Write", "Edit", "Bash"],
            "additionalDirectories": [str(rig.root)],
        },
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {hooked}"}]}]},
    }
    for folder in (rig.home, rig.vault):
        put(folder / ".claude/settings.json", settings)
    rig.configure(CLAUDE)
    rig.stub.script = CLAUDE.write(str(outside), "No.") + CLAUDE.shell(f"touch {outside}") + WRITE
    rig.tick()
    assert rig.task()["status"] == "COMPLETED"
    assert not outside.exists()
    assert not hooked.exists()


def test_the_users_deny_rules_still_hold(rig: Rig) -> None:
    put(rig.home / ".claude/settings.json", {"permissions": {"deny": ["Read(**/diary.md)"]}})
    put(rig.vault / "diary.md", "DEAR-DIARY")
    rig.configure(CLAUDE)
    rig.stub.script = call("Read", file_path="diary.md") + WRITE
    rig.tick()
    assert rig.task()["status"] == "COMPLETED"
    assert "DEAR-DIARY" not in rig.stub.seen
