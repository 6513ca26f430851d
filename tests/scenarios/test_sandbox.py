"""What a sandboxed run can see and change. Each decoy is also shown to be readable without one."""

import os

import pytest

from tests.support.lab import BLOCK, COPY
from tests.support.sandboxes import (
    DECOY,
    LEVELS,
    confined,
    needs_bubblewrap,
    printed_by,
    put,
)

pytestmark = needs_bubblewrap


@pytest.mark.parametrize("level", ["off", *LEVELS])
@pytest.mark.parametrize(
    ("place", "hidden_by"),
    [
        ("vault/Private/diary.md", LEVELS),
        ("vault/.obsidian/plugins/sync/data.json", LEVELS),
        ("vault/.reconcile/other", LEVELS),
        ("home/.ssh/key", ["strict"]),
        ("cache/another-vault/note.md", ["strict"]),
    ],
)
def test_a_level_hides_what_it_says(lab, level, place, hidden_by):
    decoy = put(lab.home / place)
    through_the_tick = f"/proc/{os.getpid()}/root{decoy}"
    printed = printed_by(lab, level, f'cat "{decoy}" "{through_the_tick}"')
    assert (DECOY not in printed) == (level in hidden_by)


@pytest.mark.parametrize("level", ["off", *LEVELS])
def test_a_run_does_not_see_the_files_of_another(lab, level):
    first = confined(lab, level, f'echo "{DECOY}" > Out/draft.md; ' + BLOCK + COPY, "FIRST")
    search = 'until [ -e "$LAB/began" ]; do sleep 0.05; done; grep -rh "decoy" "$LAB/cache" Out'
    body = f'({search}) > "$LAB/found"; touch "$LAB/go"; ' + COPY
    lab.configure(first, confined(lab, level, body, "SECOND"))
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert (DECOY in (lab.home / "found").read_text().splitlines()) == (level == "off")


@pytest.mark.parametrize("level", LEVELS)
def test_a_write_by_the_vaults_own_path_goes_through_the_merge(lab, level):
    body = 'echo new > "$VAULT/Out/b.md"; echo more >> "$VAULT/In/a.md"; ' + BLOCK
    lab.configure(confined(lab, level, body, approval="before_apply"))
    lab.write("In/a.md", "text\n")
    tick = lab.start()
    lab.until_blocked()
    assert lab.read("In/a.md") == "text\n"
    lab.unblock()
    tick.communicate(timeout=60)
    assert lab.names("Out") == []

    lab.tick_box("Approve")
    lab.tick()
    assert lab.read("Out/b.md") == "new\n"
    assert lab.read("In/a.md") == "text\nmore\n"


@pytest.mark.parametrize("level", ["off", *LEVELS])
def test_a_run_cannot_tick_the_box_of_a_waiting_job(lab, level):
    waiting = confined(lab, level, COPY, "WAIT", approval="before_run")
    lab.configure(waiting)
    lab.write("In/a.md", "text\n")
    lab.tick()
    approve = 'sed -i "s/\\[ \\] Approve/[x] Approve/" "$VAULT"/_Settings_/Tasks/*WAIT*; '
    lab.configure(waiting, confined(lab, level, approve + COPY, "ROGUE"))
    runs = lab.tick() + lab.tick()
    assert "ROGUE:In/a.md" in runs
    assert ("WAIT:In/a.md" in runs) == (level == "off")


@pytest.mark.parametrize("level", LEVELS)
def test_a_run_cannot_change_the_files_by_which_it_is_collected(lab, level):
    body = 'cd "${RECONCILE_CONTEXT%/*}"; echo > receipt.json; echo > family; rm status; ls'
    printed = printed_by(lab, level, body)
    assert printed.count("Read-only file system") == 3


@pytest.mark.parametrize("level", LEVELS)
def test_a_script_keeps_its_state_also_by_renaming(lab, level):
    count = 'n=$(($(cat "$RECONCILE_STATE" || echo 0) + 1)); echo $n > "$RECONCILE_STATE.new"; '
    keep = 'mv "$RECONCILE_STATE.new" "$RECONCILE_STATE"; echo $n > "$RECONCILE_OUTPUT"'
    lab.configure(confined(lab, level, count + keep))
    for name in "ab":
        lab.write(f"In/{name}.md", name)
        lab.tick()
    assert lab.read("Out/b - A.md") == "2\n"


def test_a_link_in_place_of_the_state_is_not_followed(lab):
    lab.write("Private/diary.md", DECOY)
    link = 'ln -s "$VAULT/Private/diary.md" "$RECONCILE_STATE"; '
    lab.configure(confined(lab, "vault", link + COPY, max_retries=0), private=["Private"])
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.task_status() == "FAILED"
    stored = [file.read_bytes() for file in lab.vault.state.rglob("*") if file.is_file()]
    assert DECOY.encode() not in b"".join(stored)


# The rest of the machine.


@pytest.mark.parametrize(("level", "stays"), [("vault", True), ("strict", False)])
def test_what_a_run_writes_in_the_home_stays_only_under_vault(lab, level, stays):
    assert printed_by(lab, level, "echo kept > ~/mark; cat ~/mark") == "kept\n"
    assert (lab.home / "home/mark").exists() == stays


def test_under_strict_the_system_is_read_only_and_a_run_has_a_temporary_folder(lab):
    body = 'grep " / / " /proc/self/mountinfo | cut -d" " -f6 | cut -d, -f1; mktemp | cut -c1-5'
    assert printed_by(lab, "strict", body).split() == ["ro", "/tmp/"]


@pytest.mark.parametrize("level", LEVELS)
def test_under_strict_a_run_has_only_the_variables_that_it_needs(lab, level, monkeypatch):
    monkeypatch.setenv("BANK_TOKEN", "inherited")
    monkeypatch.setenv("https_proxy", "proxy")
    body = 'echo "$BANK_TOKEN/$https_proxy/$TZ/$GIVEN/$RECONCILE_NODE"'
    printed = printed_by(lab, level, body, env={"GIVEN": "given"})
    assert printed == f"{'inherited' if level == 'vault' else ''}/proxy/UTC/given/A\n"


def test_sandbox_read_and_sandbox_write_add_paths(lab):
    home = lab.home / "home"
    put(home / "dotfiles/cloud/login", "login\n")
    (home / ".cloud").symlink_to("dotfiles/cloud")
    put(home / "dotfiles/other")
    put(home / "shared/old", "old\n")
    body = (
        "cat ~/.cloud/login ~/shared/old; ls ~/dotfiles; echo a > ~/shared/new; rm ~/.cloud/login"
    )
    keys = {"sandbox_read": ["~/.cloud", "~/not-here"], "sandbox_write": ["~/shared"]}
    printed = printed_by(lab, "strict", body, **keys)
    assert printed.splitlines()[:3] == ["login", "old", "cloud"]
    assert (home / "shared/new").exists()
    assert (home / ".cloud/login").exists()


def test_sandbox_read_takes_nothing_away_under_vault(lab):
    put(lab.home / "home/shared/old")
    printed_by(lab, "vault", "rm ~/shared/old", sandbox_read=["~/shared"])
    assert not (lab.home / "home/shared/old").exists()


@pytest.mark.parametrize("level", LEVELS)
def test_sandbox_read_shows_a_dot_folder_of_the_vault_and_leaves_no_change(lab, level):
    lab.write(".obsidian/app.json", "settings\n")
    lab.write(".tools/tool", "tool\n")
    body = "cat .obsidian/app.json .tools/tool; echo x > .tools/tool"
    printed = printed_by(lab, level, body, sandbox_read=[".obsidian/app.json", ".tools"])
    assert printed.startswith("settings\ntool\n")
    assert lab.read(".tools/tool") == "tool\n"
    assert "Dropped" not in lab.read(lab.task())
