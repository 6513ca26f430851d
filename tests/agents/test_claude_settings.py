"""Which of the vault's and the user's settings reach the real claude."""

import pytest

from tests.agents.clis import CLAUDE, call, put
from tests.agents.model_stub import ModelStub
from tests.agents.summariser import DONE, OUTPUT, set_up, tick

pytestmark = pytest.mark.agents

WRITE = CLAUDE.write(OUTPUT, "The moon.\n") + DONE


def test_the_instructions_and_skills_of_the_vault_reach_claude(lab, stub):
    put(lab.root / "CLAUDE.md", "Write in the style of a ship's log.")
    skill = "---\nname: tides\ndescription: Reads tide tables.\n---\nStart from the neap tide."
    put(lab.root / ".claude/skills/tides/SKILL.md", skill)
    set_up(lab, CLAUDE)
    stub.script = call("Skill", skill="tides") + WRITE
    tick(lab)
    assert "Write in the style of a ship's log." in stub.seen
    assert "Start from the neap tide." in stub.seen


def test_the_users_provider_model_and_key_helper_reach_claude(lab, stub):
    del lab.environment["ANTHROPIC_API_KEY"]
    with ModelStub(WRITE) as provider:
        settings = {
            "env": {"ANTHROPIC_BASE_URL": provider.url},
            "model": "my-own-model",
            "apiKeyHelper": "echo dummy",
        }
        put(lab.home / "home/.claude/settings.json", settings)
        set_up(lab, CLAUDE, agent_params=None)
        tick(lab)
    assert lab.task_status() == "COMPLETED"
    assert provider.requests[-1].body["model"] == "my-own-model"
    assert stub.requests == []


def test_a_declared_executor_uses_its_own_provider_and_not_the_users(lab, stub):
    put(lab.home / "home/.claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": stub.url}})
    with ModelStub(WRITE) as provider:
        declared = {"base": "claude_code", "env": {"ANTHROPIC_BASE_URL": provider.url}}
        set_up(lab, CLAUDE, {"executors": {"claude-ds": declared}}, executor="claude-ds")
        tick(lab)
    assert lab.read(OUTPUT) == "The moon.\n"
    assert stub.requests == []


def test_allow_rules_do_not_widen_a_run_and_no_hook_runs(lab, stub):
    outside = lab.home / "outside.md"
    hooked = lab.home / "hooked"
    settings = {
        "permissions": {
            "allow": ["Write", "Edit", "Bash"],
            "additionalDirectories": [str(lab.home)],
        },
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {hooked}"}]}]},
    }
    for folder in (lab.home / "home", lab.root):
        put(folder / ".claude/settings.json", settings)
    set_up(lab, CLAUDE)
    stub.script = CLAUDE.write(str(outside), "No.") + CLAUDE.shell(f"touch {outside}") + WRITE
    tick(lab)
    assert lab.task_status() == "COMPLETED"
    assert not outside.exists()
    assert not hooked.exists()


def test_the_users_deny_rules_still_hold(lab, stub):
    put(lab.home / "home/.claude/settings.json", {"permissions": {"deny": ["Read(**/diary.md)"]}})
    put(lab.root / "diary.md", "DEAR-DIARY")
    set_up(lab, CLAUDE)
    stub.script = call("Read", file_path="diary.md") + WRITE
    tick(lab)
    assert lab.task_status() == "COMPLETED"
    assert "DEAR-DIARY" not in stub.seen
