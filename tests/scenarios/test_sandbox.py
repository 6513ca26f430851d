"""What a sandboxed run can see and change. Each decoy is also shown to be readable without one."""

import os
import sys

import pytest

from reconcile.run.sandbox import ssh
from tests.support.lab import BLOCK, COPY, DAY, executable, git, script, until
from tests.support.model_server import ModelServer
from tests.support.repositories import make_repository, subjects
from tests.support.sandboxes import confined, needs_bubblewrap, printed_by, put_first_on_path
from tests.support.servers import item, rss

pytestmark = needs_bubblewrap

LEVELS = ("vault", "strict")
DECOY = "the decoy's text"


def put(path, text=DECOY):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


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


# Programs.


def run_command(lab, level, command, **keys):
    keys |= {"command": command, "output_from": "stdout"}
    lab.configure({**confined(lab, level, ""), **keys}, private=["Private", "*.key"])
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.task_status() == "COMPLETED", lab.read(lab.task())
    return lab.read("Out/a - A.md")


def test_under_strict_a_program_in_the_home_comes_with_its_interpreter_and_no_more(lab):
    home = lab.home / "home"
    put(home / ".local/share/keys")
    put(home / ".runtime/v1/lib/words", "library\n")
    executable(home / ".runtime/v1/bin/lang", '#!/bin/sh\ncat "${0%/*}/../lib/words"; . "$1"\n')
    put(home / ".local/lib/node_modules/other/words", "package\n")
    script = "cat ~/.local/lib/node_modules/other/words; ls ~/.local"
    executable(home / ".local/lib/node_modules/tool/cli", f"#!/usr/bin/env lang\n{script}\n")
    (home / ".local/bin").mkdir()
    (home / ".local/bin/tool").symlink_to("../lib/node_modules/tool/cli")
    path = f"{home}/.local/bin:{home}/.runtime/v1/bin:/usr/bin:/bin"
    printed = run_command(lab, "strict", ["tool"], env={"PATH": path})
    assert printed.split() == ["library", "package", "bin", "lib"]


def test_under_strict_a_venv_works_with_its_packages(lab):
    command = [sys.executable, "-c", "import yaml; print(yaml.safe_load('42'))"]
    assert run_command(lab, "strict", command) == "42\n"


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("place", ["Scripts/tool", ".obsidian/plugins/server/tool"])
def test_a_program_in_the_vault_starts_by_its_whole_path(lab, level, place):
    executable(lab.root / place, '#!/bin/sh\ncat "$VAULT/In/a.md"\n')
    assert run_command(lab, level, [str(lab.root / place)]) == "text\n"


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("folder", [".mcp", ".obsidian/plugins/server"])
def test_a_program_in_a_dot_folder_has_the_files_beside_it_but_no_private_one(lab, level, folder):
    tool = executable(lab.root / folder / "tool", '#!/bin/sh\ncat "${0%/*}"/*.* "${0%/*}"/*/*; :\n')
    lab.write(f"{folder}/data.json", "data\n")
    lab.write(f"{folder}/token.key", DECOY)
    lab.write(f"{folder}/Private/diary.md", DECOY)
    assert run_command(lab, level, [str(tool)]) == "data\n"


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    ("link", "target"), [("env/bin/tool", "home/real/bin/tool"), ("env", "home/real")]
)
def test_a_program_starts_through_a_link_that_leads_out_of_the_vault(lab, level, link, target):
    executable(lab.home / "home/real/bin/tool", "#!/bin/sh\necho started\n")
    (lab.root / link).parent.mkdir(parents=True, exist_ok=True)
    (lab.root / link).symlink_to(lab.home / target)
    assert run_command(lab, level, [str(lab.root / "env/bin/tool")]) == "started\n"
    assert "Dropped" not in lab.read(lab.task())


@pytest.mark.parametrize("level", LEVELS)
def test_sandbox_read_shows_a_folder_that_is_linked_into_the_vault(lab, level):
    put(lab.home / "home/papers/one", "paper\n")
    (lab.root / "Papers").symlink_to(lab.home / "home/papers")
    assert printed_by(lab, level, "cat Papers/one", sandbox_read=["Papers"]) == "paper\n"


def test_a_file_that_a_command_names_is_shown_unless_it_is_private(lab):
    named = [put(lab.home / "home/tool.conf", "settings\n"), put(lab.root / "Private/diary.md")]
    (lab.root / "Linked").mkdir()
    (lab.root / "Linked/Private").symlink_to(put(lab.home / "home/diary/day.md").parent)
    named.append(lab.root / "Linked/Private/day.md")
    command = ["sh", "-c", 'cat "$@" 2>&-; true', "sh", *map(str, named)]
    assert run_command(lab, "strict", command) == "settings\n"


def test_a_source_and_a_models_server_work_under_strict(lab, site):
    feed = {"type": "feed", "urls": [site.serve("/feed", rss(item(1)))]}
    source = {"name": "SRC", "source": feed, "output_path": "In"}
    model = {"name": "A", "prompt": "Sum it up.", "input_path": "In", "output_path": "Out"}
    with ModelServer() as server:
        defaults = {"sandbox": "strict", "executor": "local"}
        lab.configure(source, model, defaults=defaults, executors={"local": server.executor})
        server.says("A summary.")
        lab.tick()
        lab.wait(DAY)
        lab.tick()
    assert lab.read("Out/Post 1 - A.md") == "A summary.\n"
    assert "Its sandbox is strict." in lab.read(lab.task("A - Post"))
    assert {node["sandbox"] for node in lab.json("status")["nodes"]} == {"strict"}


def test_a_program_that_does_not_start_in_its_sandbox_says_so_and_stays_owed(lab):
    put_first_on_path(lab, "tool", "#!/no/such/interpreter\n")
    lab.configure({**confined(lab, "strict", ""), "command": ["tool"]})
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.task_status() == "QUEUED"
    assert "cannot be started in its sandbox (bwrap: " in lab.properties(lab.task())["error"]


@pytest.mark.parametrize("level", ["off", "vault"])
def test_a_death_by_a_signal_is_named(lab, level):
    lab.configure(confined(lab, level, "kill -9 $$", max_retries=0))
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert "signal 9" in lab.properties(lab.task())["error"]


def test_a_programs_own_exit_code_of_one_is_its_failure(lab):
    lab.configure(confined(lab, "vault", "echo 'bwrap: not really' >&2; exit 1", max_retries=0))
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.task_status() == "FAILED"


def test_the_files_that_ssh_includes_are_the_runs_own(lab, monkeypatch):
    included = put(lab.home / "ssh_config.d/system.conf", "Compression yes\n")
    if os.getuid() == 0:
        os.chown(included, 54321, 54321)  # as root's files are to any other user
    monkeypatch.setattr(ssh, "_INCLUDED", [f"{included.parent}/*.conf"])
    printed = printed_by(lab, "vault", f'stat -c "%u %a" "{included}"; cat "{included}"')
    assert printed == f"{os.getuid()} 600\nCompression yes\n"


# A `workdir`.


def in_worktree(lab, level, body, repository, **keys):
    keys |= {"workdir": str(repository), "output_type": "none", "remove_worktree": False}
    lab.configure(confined(lab, level, f'({body}) > "$LAB/printed" 2>&1; true', **keys))
    lab.write("In/a.md", "text\n")
    lab.tick()
    return (lab.home / "printed").read_text()


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("place", ["home/code", "vault/.code/shop", "vault/Code/shop"])
def test_each_run_commits_in_its_worktree(lab, level, place):
    repository = make_repository(lab.home / place)
    body = "echo a >> a; git add a; git stash -q; git stash apply -q; git commit -qam Work"
    in_worktree(lab, level, body, repository, branch="work")
    lab.write("In/b.md", "more\n")
    lab.tick()
    assert subjects(repository, "work") == ["Work", "Work"]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("place", [".", ".."])
@pytest.mark.parametrize("has_workdir", [True, False])
def test_a_commit_in_the_workspace_does_not_reach_the_vaults_own_branch(
    lab, level, place, has_workdir
):
    lab.root = lab.home / "outer/vault"
    lab.write("Other/note.md", "Deleted in the workspace.\n")
    repository = (lab.root / place).resolve()
    git(repository, "init", "-q", "-b", "main")
    git(repository, "add", ".")
    git(repository, "commit", "-qm", "Begin")
    commit = "git -c user.name=a -c user.email=a@example.invalid commit -am Tidy"
    body = f'cd "$VAULT"; rm Other/note.md; {commit}'
    # With `reads` the workspace is a copy. Git would not look past the edge of an overlay anyway.
    in_worktree(lab, level, body, repository if has_workdir else "", reads=["*"])
    assert git(repository, "log", "--format=%s", "main") == "Begin"


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    "place",
    [
        "code/.git/hooks/post-checkout",
        "code/.git/config",
        "code/.git/info/attributes",
        "code/.git/worktrees/worktree-a/commondir",
        "code/.git/worktrees/worktree-a/config.worktree",
        "code.worktrees/worktree-a/.git",
    ],
)
def test_under_strict_a_run_cannot_change_what_git_would_obey(lab, level, place):
    repository = make_repository(lab.home / "home/code")
    target = lab.home / "home" / place
    in_worktree(lab, level, f'echo "# planted" >> "{target}"', repository)
    is_planted = target.exists() and "planted" in target.read_text()
    assert is_planted == (level == "vault")


def test_a_repositorys_config_stays_read_only_when_it_is_replaced_during_the_run(lab):
    repository = make_repository(lab.home / "home/code")
    body = BLOCK + f'echo "# planted" >> "{repository}/.git/config"; true'
    lab.configure(confined(lab, "strict", body, workdir=str(repository), output_type="none"))
    lab.write("In/a.md", "text\n")
    tick = lab.start()
    lab.until_blocked()
    git(repository, "config", "some.key", "value")
    lab.unblock()
    until(lambda: tick.poll() is not None)
    assert "planted" not in (repository / ".git/config").read_text()


# A setting that is added where none was. A worktree's own config is one that a script can add.

PLANT = 'echo "# planted" > "$(git rev-parse --git-dir)/config.worktree"; '
WORK = 'echo work > "$RECONCILE_WORKSPACE/$RECONCILE_OUTPUT"; '


@pytest.mark.parametrize(
    ("work", "review"),
    [
        (PLANT + WORK, None),
        (PLANT + "exit 1", None),
        (PLANT, None),
        (PLANT + WORK, "echo VERDICT: pass"),
        (WORK, PLANT + "echo VERDICT: pass"),
        (WORK, PLANT + "echo VERDICT: revise"),
        (WORK, PLANT + "exit 1"),
    ],
)
def test_a_run_that_adds_a_setting_is_held_with_its_name_however_it_ends(lab, work, review):
    repository = make_repository(lab.home / "home/code")
    keys = {"review": {"executor": "critic"}} if review else {}
    node = confined(lab, "strict", work, workdir=str(repository), **keys)
    lab.configure(node, executors={"critic": {"command": script(review or "")}})
    lab.write("In/a.md", "text\n")
    lab.tick()
    [planned] = lab.owed()
    setting = repository / ".git/worktrees/worktree-a/config.worktree"
    assert (planned.state, lab.names("Out")) == ("held", [])
    assert str(setting) in planned.reason
    assert not setting.exists()


def test_the_work_of_such_a_run_is_not_paid_for_again(lab):
    repository = make_repository(lab.home / "home/code")
    lab.configure(confined(lab, "strict", PLANT + WORK, workdir=str(repository)))
    lab.write("In/a.md", "text\n")
    lab.tick()
    lab.tick_box("Approve")
    assert lab.tick() == []
    assert lab.read("Out/a - A.md") == "work\n"
