"""What a run finds of its CLI's folder, and what it leaves there."""

import pytest

from tests.support.drivers import put
from tests.support.lab import executable
from tests.support.sandboxes import needs_bubblewrap

# As Copilot moves settings out of the file that has its login.
MIGRATE = 'cd "$COPILOT_HOME"; echo model > a; mv a settings.json; echo token > a; mv a config.json'


def run(lab, kind, body, **keys):
    program = executable(lab.home / "cli", f"#!/bin/sh\n{body}")
    node = {"name": "A", "prompt": "Do it.", "input_path": "In", "executor": kind}
    node |= {"output_type": "none", "max_retries": 0}
    lab.configure(node | keys, executors={kind: {"binary": str(program)}}, private=["Private"])
    lab.write("In/a.md", "text\n")
    lab.tick()


def link_into_vault(lab, in_home, in_vault):
    lab.write(in_vault, "{}\n" if in_home.endswith(".json") else "# mine\n")
    link = lab.home / "home" / in_home
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(lab.root / in_vault)


@pytest.mark.parametrize("has_settings", [False, True])
def test_settings_that_copilot_moves_out_of_its_login_file_are_kept(lab, has_settings):
    folder = lab.home / "home/.copilot"
    put(folder / "config.json", "model token\n")
    if has_settings:
        put(folder / "settings.json", "older\n")
    run(lab, "copilot_cli", MIGRATE, keep_transcript=False)
    assert (folder / "config.json").read_text() == "token\n"
    assert (folder / "settings.json").read_text() == "model\n"


def test_copilots_files_both_stay_if_the_user_has_saved_settings_meanwhile(lab):
    folder = lab.home / "home/.copilot"
    put(folder / "config.json", "model token\n")
    run(lab, "copilot_cli", f"{MIGRATE}; echo new > {folder}/settings.json", keep_transcript=False)
    assert (folder / "config.json").read_text() == "model token\n"
    assert (folder / "settings.json").read_text() == "new\n"


@needs_bubblewrap
@pytest.mark.parametrize(
    ("kind", "login", "in_vault"),
    [
        ("claude_code", ".claude/.credentials.json", ".dotfiles/login"),
        ("claude_code", ".claude.json", ".dotfiles/login"),
        ("codex_cli", ".codex/auth.json", "Private/login"),
        ("copilot_cli", ".copilot/config.json", ".dotfiles/login"),
        ("gemini_cli", ".gemini/oauth_creds.json", ".dotfiles/login"),
        ("opencode", ".local/share/opencode/auth.json", ".opencode/auth.json"),
    ],
)
def test_a_login_that_is_a_link_into_the_vault_is_renewed(lab, kind, login, in_vault):
    link_into_vault(lab, login, in_vault)
    run(lab, kind, f"echo renewed >> ~/{login}", sandbox="vault")
    assert lab.read(in_vault) == "{}\nrenewed\n"


@needs_bubblewrap
@pytest.mark.parametrize(("folder", "expected"), [(".dotfiles", "# mine\n"), ("Private", "")])
@pytest.mark.parametrize(
    ("kind", "setting"),
    [
        ("codex_cli", ".codex/config.toml"),
        ("gemini_cli", ".gemini/GEMINI.md"),
        ("opencode", ".config/opencode/AGENTS.md"),
    ],
)
def test_a_linked_setting_is_only_read_and_not_if_private(lab, kind, setting, folder, expected):
    link_into_vault(lab, setting, f"{folder}/setting")
    run(lab, kind, f'cat ~/{setting} > "$LAB/said"; echo more >> ~/{setting}', sandbox="vault")
    assert (lab.home / "said").read_text() == expected
    assert lab.read(f"{folder}/setting") == "# mine\n"


@needs_bubblewrap
@pytest.mark.parametrize("saves", [False, True])
@pytest.mark.parametrize(
    ("kind", "in_run", "of_user"),
    [
        ("claude_code", ".claude/projects/*", ".claude/projects"),
        ("codex_cli", ".codex/sessions", ".codex/sessions/reconcile"),
    ],
)
def test_a_strict_runs_folder_stays_only_with_a_session(lab, kind, in_run, of_user, saves):
    (lab.home / "home").mkdir(exist_ok=True)
    body = f"cd ~/{in_run} && mkdir inner" + (" && touch inner/session" if saves else "")
    run(lab, kind, body, sandbox="strict")
    assert len(list((lab.home / "home" / of_user).iterdir())) == int(saves)
