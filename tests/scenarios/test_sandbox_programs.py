"""A sandboxed program finds what it needs to start, and nothing private comes with that."""

import json
import os
import sys

import pytest

from reconcile.run.sandbox import ssh
from tests.support.lab import COPY, DAY, executable
from tests.support.model_server import ModelServer
from tests.support.repositories import make_repository
from tests.support.sandboxes import (
    CLAUDE_NODE,
    DECOY,
    LEVELS,
    confined,
    needs_bubblewrap,
    printed_by,
    put,
    put_first_on_path,
)
from tests.support.servers import item, rss

pytestmark = needs_bubblewrap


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


@pytest.mark.parametrize(
    ("folder", "library", "keys"),
    [
        ("Tools/node_modules", ".pnpm/library", {}),
        ("Tools", "library", {"reads": ["In/"]}),
        (".tools", ".venv/library", {"reads": ["*", ".tools/"]}),
    ],
)
def test_a_server_in_the_vault_has_the_files_that_its_workspace_lacks(lab, folder, library, keys):
    lab.write(f"{folder}/{library}", "library\n")
    lab.write(f"{folder}/package.json", "{}")
    server = executable(lab.root / folder / "server", f'#!/bin/sh\ncat "${{0%/*}}/{library}"\n')
    lab.write(".mcp.json", json.dumps({"mcpServers": {"own": {"command": str(server)}}}))
    put_first_on_path(lab, "claude", f'#!/bin/sh\n"{server}" > "$RECONCILE_OUTPUT"\n')
    lab.configure(CLAUDE_NODE | {"mcp_servers": ["own"], **keys})
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.read("Out/a - A.md") == "library\n"


def test_a_script_writes_its_output_into_its_own_dot_folder(lab):
    executable(lab.root / ".tools/run", '#!/bin/sh\necho out > "$RECONCILE_OUTPUT"\n')
    node = confined(lab, "vault", "", output_path=".tools/out")
    lab.configure(node | {"command": [".tools/run"]})
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.read(".tools/out/a - A.md") == "out\n"


@pytest.mark.parametrize(
    ("beside", "argument", "is_shown"),
    [
        ("pyproject.toml", ".dot", True),
        ("main.js", ".dot/main.js", True),
        # A plugin's index has the text of private notes.
        ("index.json", ".dot", False),
        ("index.json", ".dot/index.json", False),
    ],
)
def test_a_dot_folder_comes_with_an_argument_only_if_it_holds_code(lab, beside, argument, is_shown):
    lab.write(".dot/file", DECOY)
    lab.write(f".dot/{beside}", "")
    command = ["sh", "-c", "cat .dot/file; echo done", str(lab.root / argument)]
    assert (DECOY in run_command(lab, "vault", command)) == is_shown


def test_a_script_can_write_beside_itself_and_finds_no_copy_of_a_private_note(lab):
    body = "echo more >> .tools/seen && cat .tools/.cache/* .tools/.obsidian/*; echo done"
    executable(lab.root / ".tools/run", f"#!/bin/sh\n{body}\n")
    lab.write(".tools/seen", "")
    lab.write(".tools/.cache/a", "cached\n")
    lab.write(".tools/.cache/token 2.key", DECOY)
    lab.write(".tools/.obsidian/workspace.json", DECOY)
    assert run_command(lab, "strict", [".tools/run"]) == "cached\ndone\n"


def test_a_repository_that_is_linked_into_the_vault_keeps_its_git_folder(lab):
    (lab.root / "Code").symlink_to(make_repository(lab.home / "home/code"))
    body = "git -C Code log --format=%s"
    assert printed_by(lab, "vault", body, sandbox_read=["Code"]) == "Begin\n"


def test_a_folder_of_notes_stays_the_workspaces_though_a_setting_links_to_it(lab):
    lab.write("Agents/one.md", DECOY)
    (lab.home / "home/.claude").mkdir(parents=True)
    (lab.home / "home/.claude/agents").symlink_to(lab.root / "Agents")
    body = 'mkdir -p Agents; echo new > Agents/two.md; cat Agents/* > "$RECONCILE_OUTPUT"'
    put_first_on_path(lab, "claude", f"#!/bin/sh\n{body}\n")
    lab.configure(CLAUDE_NODE | {"reads": ["In/"]})
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.read("Out/a - A.md") == "new\n"


def test_a_run_does_not_replace_a_file_of_the_vault_that_a_setting_links_to(lab):
    lab.write("Private/copilot.json", "{}")
    folder = put(lab.home / "home/.copilot/config.json", "{}").parent
    (folder / "settings.json").symlink_to(lab.root / "Private/copilot.json")
    save = 'cd "$COPILOT_HOME"; echo run > new; mv new settings.json'
    put_first_on_path(lab, "copilot", f"#!/bin/sh\n{COPY}; {save}\n")
    node = CLAUDE_NODE | {"executor": "copilot_cli", "keep_transcript": False}
    lab.configure(node, private=["Private"])
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.task_status() == "COMPLETED"
    assert lab.read("Private/copilot.json") == "{}"


def test_a_program_starts_through_a_link_to_a_dot_folder(lab):
    (lab.root / "tool").symlink_to(executable(lab.root / ".tools/tool", "#!/bin/sh\necho ok\n"))
    assert run_command(lab, "vault", ["sh", "-c", '"$0"', str(lab.root / "tool")]) == "ok\n"


@pytest.mark.parametrize("level", LEVELS)
def test_a_private_note_behind_a_link_that_is_shown_stays_hidden(lab, level):
    put(lab.home / "home/papers/Secret/diary.md")
    put(lab.home / "home/papers/open.md", "open\n")
    (lab.root / "Papers").symlink_to(lab.home / "home/papers")
    body = "cat Papers/open.md Papers/Secret/diary.md 2>&-"
    assert printed_by(lab, level, body, ["Papers/Secret"], sandbox_read=["Papers"]) == "open\n"


def test_a_private_note_in_a_clis_folder_stays_hidden(lab):
    put(lab.root / "Claude/Private/diary.md")
    put(lab.root / "Claude/login", "login\n")
    (lab.home / "home").mkdir()
    (lab.home / "home/.claude").symlink_to(lab.root / "Claude")
    look = 'cat ~/.claude/login ~/.claude/Private/diary.md > "$RECONCILE_OUTPUT"; true'
    put_first_on_path(lab, "claude", f"#!/bin/sh\n{look}\n")
    lab.configure(CLAUDE_NODE, private=["Private"])
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.read("Out/a - A.md") == "login\n"


def test_a_script_that_fails_under_strict_points_to_the_sandbox(lab):
    put(lab.home / "home/library")
    lab.configure(confined(lab, "strict", "cat ~/library", max_retries=0))
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert "`sandbox_read`" in lab.properties(lab.task())["error"]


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


@pytest.mark.parametrize("folder", [".dotfiles", "Notes", "Private"])
def test_a_clis_setting_that_is_a_link_into_the_vault_is_shown_unless_private(lab, folder):
    put(lab.root / folder / "skills/one.md")
    (lab.home / "home/.gemini").mkdir(parents=True)
    (lab.home / "home/.gemini/skills").symlink_to(lab.root / folder / "skills")
    look = 'cat "$GEMINI_CLI_HOME/.gemini/skills/one.md" > "$RECONCILE_OUTPUT" 2>&1; true'
    put_first_on_path(lab, "gemini", f"#!/bin/sh\n{look}\n")
    node = CLAUDE_NODE | {"executor": "gemini_cli", "sandbox": "strict"}
    lab.configure(node, private=["Private"])
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert (DECOY in lab.read("Out/a - A.md")) == (folder != "Private")
