"""Which sandbox a node gets, what happens where it cannot have it, and how a person is told."""

import os
import sys

import pytest
import yaml

from reconcile.run.sandbox import bubblewrap, choice, seatbelt
from tests.support.lab import COPY, copier, executable
from tests.support.sandboxes import BWRAP, break_bubblewrap, needs_bubblewrap, put_first_on_path

LOOK = 'cat "$VAULT/Private/diary.md" > "$RECONCILE_OUTPUT" 2>&1; true'
DECOY = "the decoy's text\n"


def agent(lab, name="A", **keys):
    """A node of a built-in executor, whose CLI is a script that looks for a private note."""
    for binary in ("claude", "codex"):
        put_first_on_path(lab, binary, f"#!/bin/sh\n{LOOK}\n")
    return {"name": name, "prompt": "Do it.", "input_path": "In", "output_path": "Out", **keys}


def set_up(lab, *nodes, **more):
    lab.configure(*nodes, private=["Private"], **more)
    lab.write("Private/diary.md", DECOY)
    lab.write("In/a.md", "text\n")


def sandbox_of(lab):
    [node] = lab.json("status")["nodes"]
    return node["sandbox"]


def reason_of_hold(lab):
    assert lab.tick() == []
    assert lab.names("Out") == []
    [planned] = lab.owed()
    assert planned.state == "held"
    return planned.reason


@needs_bubblewrap
@pytest.mark.parametrize(
    ("keys", "level"),
    [
        ({}, "vault"),
        ({"allow": ["shell", "web"]}, "vault"),
        ({"allow": ["all"]}, "off"),
        ({"allow": ["all"], "sandbox": "vault"}, "vault"),
        ({"isolation": "none"}, "off"),
        ({"sandbox": "off"}, "off"),
        ({"sandbox": False}, "off"),  # as YAML reads a bare `off`
        ({"executor": "fake", "env": {"DO": LOOK}}, "off"),
        ({"executor": "fake", "env": {"DO": LOOK}, "sandbox": "vault"}, "vault"),
        ({"command": ["sh", "-c", LOOK]}, "off"),
    ],
)
def test_unset_it_is_vault_for_an_agent_cli_only(lab, keys, level):
    set_up(lab, agent(lab, **keys))
    assert sandbox_of(lab) == level
    lab.tick()
    assert (lab.read("Out/a - A.md") == DECOY) == (level == "off")
    assert (f"Its sandbox is {level}." in lab.read(lab.task())) == (level != "off")


def test_unset_it_is_off_where_the_probe_fails_and_doctor_says_why(lab):
    break_bubblewrap(lab)
    set_up(lab, agent(lab))
    lab.tick()
    assert lab.task_status() == "COMPLETED"
    assert "Sandbox off for A: " in lab.cli("doctor")
    assert ("It has no sandbox: " in lab.read(lab.task())) == (sys.platform == "linux")


@needs_bubblewrap
@pytest.mark.skipif(os.getuid() != 0, reason="only root can enter another user's folder")
@pytest.mark.usefixtures("linux_lab")  # the stand-in for a Mac's disk checks no permissions
def test_root_runs_as_before_in_a_folder_that_only_its_privileges_open(lab):
    set_up(lab, agent(lab))
    os.chown(lab.home, 54321, 54321)
    lab.home.chmod(0o750)
    lab.tick()
    assert lab.task_status() == "COMPLETED"
    assert "Run reconcile as the user who owns" in lab.cli("doctor")


@needs_bubblewrap
@pytest.mark.parametrize("level", [None, "strict"])
def test_a_user_without_a_home_has_a_sandbox(lab, level, monkeypatch):
    set_up(lab, agent(lab, sandbox=level, env={"CLAUDE_CONFIG_DIR": str(lab.home / "claude")}))
    monkeypatch.delenv("HOME")
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    lab.tick()
    assert "Its sandbox is " in lab.read(lab.task())
    assert lab.task_status() == "COMPLETED"


@needs_bubblewrap
@pytest.mark.parametrize("level", ["vault", "strict"])
def test_a_level_that_cannot_be_had_holds_the_job_until_it_can(lab, level):
    stand_in = break_bubblewrap(lab)
    set_up(lab, copier(), defaults={"sandbox": level})
    reason = reason_of_hold(lab)
    assert f"`sandbox: {level}` cannot be honoured" in reason
    assert "uid map: Permission denied" in reason
    assert reason in lab.cli("doctor", code=2)
    assert reason in lab.read("_Settings_/Reconcile.md").replace("\\", "")
    assert sandbox_of(lab) == "unavailable"
    assert "cannot be honoured" in lab.cli("--ci", code=1)
    assert "would be held" in lab.cli("run", "A", "--input", "In/a.md", "--dry-run", code=1)

    stand_in.unlink()
    lab.tick()
    assert lab.read("Out/a - A.md") == "text\n"


def test_no_idle_stamp_sleeps_through_the_remedy(lab, monkeypatch):
    monkeypatch.setattr("reconcile.vault.watch.RACY_SECONDS", -60)
    break_bubblewrap(lab)
    set_up(lab, copier(sandbox="vault"))
    stamp = lab.vault.cache / "idle-stamp"
    for _ in range(3):
        lab.tick()
    assert not stamp.exists()

    (lab.root / "In/a.md").unlink()
    for _ in range(3):
        lab.tick()
    assert stamp.exists()


@pytest.fixture
def on_linux(monkeypatch):
    monkeypatch.setattr(choice, "_tool_of_this_system", lambda: "bubblewrap")


def test_a_missing_bwrap_names_its_package(lab, on_linux, monkeypatch):
    monkeypatch.setattr(bubblewrap, "PROGRAM", "no-such-bwrap")
    set_up(lab, copier(sandbox="vault"))
    assert "Install the package bubblewrap" in reason_of_hold(lab)


def test_on_ubuntu_the_remedy_is_apparmors(lab, on_linux, monkeypatch):
    (lab.home / "switch").write_text("1\n")
    monkeypatch.setattr(bubblewrap, "_APPARMOR_SWITCH", lab.home / "switch")
    break_bubblewrap(lab)
    set_up(lab, copier(sandbox="vault"))
    assert "sysctl kernel.apparmor_restrict_unprivileged_userns=0" in reason_of_hold(lab)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "let a hidden file be read"),
        ("exit 0", "ran nothing"),
    ],
)
def test_a_tool_that_confines_nothing_does_not_pass_the_probe(lab, on_linux, text, complaint):
    put_first_on_path(lab, "bwrap", f"#!/bin/sh\n{text}\n")
    set_up(lab, copier(sandbox="vault"))
    assert complaint in reason_of_hold(lab)


def forbid_nesting(lab):
    refuse_inner = 'case "$*" in "--unshare-user --unshare-net"*) echo denied >&2; exit 1;; esac'
    put_first_on_path(lab, "bwrap", f'#!/bin/sh\n{refuse_inner}\nexec {BWRAP} "$@"\n')


@needs_bubblewrap
def test_a_fallback_that_cannot_have_the_sandbox_is_passed_over(lab):
    forbid_nesting(lab)
    executors = {
        "down": {"command": ["sh", "-c", "exit 69"], "trouble_exit_codes": [69]},
        "spare": {"command": ["sh", "-c", COPY]},
    }
    keys = {"executor": "down", "fallback_executors": ["codex_cli", "spare"], "sandbox": "vault"}
    set_up(lab, agent(lab, **keys), executors=executors)
    lab.tick()
    assert lab.read("Out/a - A.md") == "text\n"


@needs_bubblewrap
def test_where_sandboxes_do_not_nest_only_codex_goes_without(lab):
    forbid_nesting(lab)
    set_up(lab, agent(lab, review={"executor": "codex_cli"}))
    assert "vault (off with codex_cli)" in lab.cli("status")
    set_up(lab, agent(lab, executor="codex_cli", sandbox="strict"))
    assert "codex's own sandbox cannot start inside ours (denied)" in reason_of_hold(lab)


@needs_bubblewrap
def test_a_snap_runs_as_before(lab):
    set_up(lab, agent(lab))
    snap = executable(lab.home / "usr/snap", f"#!/bin/sh\n{LOOK}\n")
    (lab.home / "programs/claude").unlink()
    (lab.home / "programs/claude").symlink_to(snap)
    assert "claude is a snap" in lab.cli("doctor")
    assert sandbox_of(lab) == "off"


@needs_bubblewrap
def test_a_vault_that_holds_the_home_runs_as_before(lab):
    set_up(lab, agent(lab))
    lab.environment["HOME"] = str(lab.root)
    assert sandbox_of(lab) == "off"


@needs_bubblewrap
@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"isolation": "none"}, "works in the real vault"),
        ({"sandbox_read": "."}, "is a folder of notes"),
        ({"sandbox_read": "In"}, "is a folder of notes"),
        ({"sandbox_read": "Private"}, "no run may see"),
        ({"sandbox_read": "Private/diary.md"}, "no run may see"),
        ({"sandbox_read": "../shortcut"}, "no run may see"),
        ({"sandbox_read": "Linked/Private"}, "no run may see"),
        ({"sandbox_read": "secrets.yaml"}, "no run may see"),
        ({"sandbox_read": ".reconcile"}, "no run may see"),
        ({"sandbox_read": ".git"}, "no run may see"),
        ({"sandbox_read": "$HOME/Papers"}, "Begin it with ~/"),
        ({"sandbox_write": "~no-such-user/Papers"}, "Begin it with ~/"),
        ({"sandbox_write": "Out"}, "only the merge may change"),
        ({"sandbox_write": "../shortcut"}, "only the merge may change"),
        ({"sandbox_write": "~/typo"}, "does not exist"),
    ],
)
def test_a_key_that_would_undo_the_sandbox_holds_the_job(lab, keys, complaint):
    set_up(lab, copier(sandbox="vault", **keys))
    lab.write("secrets.yaml", "")
    (lab.home / "shortcut").symlink_to(lab.root / "Private")
    (lab.root / "Linked").mkdir()
    (lab.root / "Linked/Private").symlink_to(lab.home)
    assert complaint in reason_of_hold(lab)


@needs_bubblewrap
def test_doctor_and_status_tell_what_confines_each_node_and_what_does_not(lab):
    strict = copier("S", sandbox="strict", sandbox_read="~/typo")
    set_up(lab, agent(lab), strict, copier("C", COPY))
    said = lab.cli("doctor")
    assert "Sandbox vault, by bubblewrap, for A." in said
    assert "Sandbox strict, by bubblewrap, for S." in said
    assert "Sandbox off for C: only an agent CLI gets one unasked." in said
    assert "sandbox_read: ~/typo does not exist" in said
    for command in ("doctor", "status"):
        assert "No sandbox confines the network." in lab.cli(command)
        assert "`vault` stops mistakes, not a determined attacker." in lab.cli(command)
        levels = {each["node"]: each["sandbox"] for each in lab.json(command)["sandboxes"]}
        assert levels == {"A": "vault", "S": "strict", "C": "off"}


@needs_bubblewrap
def test_a_change_of_the_level_gives_a_failed_job_another_try(lab):
    body = "ls ~/tool && " + COPY
    executable(lab.home / "home/tool")
    set_up(lab, copier(body=body, sandbox="strict", max_retries=0))
    lab.tick()
    assert lab.task_status() == "FAILED"
    set_up(lab, copier(body=body, sandbox="strict", max_retries=0, sandbox_read="~/tool"))
    lab.tick()
    assert lab.read("Out/a - A.md") == "text\n"


@pytest.mark.parametrize(
    "slip",
    [
        {"defaults": {"sandbx": "strict"}},
        {"defaults": {"sand_box": "strict"}},
        {"sandbox": "strict"},  # under `orchestrator`
        {"executors": {"claude_code": {"sandbox": "strict"}}},
    ],
)
def test_a_misspelt_or_misplaced_level_runs_nothing(lab, slip):
    set_up(lab, agent(lab, allow=["all"]), **slip)
    assert "unknown key" in lab.cli(code=2)
    assert lab.names("Out") == []


# `init`


def levels_after_init(lab, template):
    agent(lab)
    said = lab.cli("init", "--template", template)
    assert yaml.safe_load(lab.read("orchestrator.yaml"))
    config = lab.config()
    levels = {(config.default_executor(node).ai, node.sandbox) for node in config.nodes.values()}
    return levels, said


@needs_bubblewrap
@pytest.mark.parametrize(
    ("template", "expected"),
    [("pkm", {(True, "strict")}), ("projects", {(True, "strict"), (False, None)})],
)
def test_init_writes_strict_for_agents_where_the_probe_passes(lab, template, expected):
    levels, said = levels_after_init(lab, template)
    assert levels == expected
    assert "The network is not confined" in said


@pytest.mark.parametrize("template", ["pkm", "projects"])
def test_init_leaves_it_unset_elsewhere(lab, template):
    break_bubblewrap(lab)
    levels, said = levels_after_init(lab, template)
    assert {level for _, level in levels} == {None}
    assert "`sandbox: strict` is left as a comment: " in said


# macOS, with a stand-in for its program.


@pytest.fixture
def sandbox_exec(lab, monkeypatch):
    monkeypatch.setattr(choice, "_tool_of_this_system", lambda: "seatbelt")
    program = lab.home / "sandbox-exec"
    monkeypatch.setattr(seatbelt, "PROGRAM", str(program))
    return program


_RUNS_THE_COMMAND = 'while [ "$1" != -p ]; do shift; done; shift 2; exec "$@"'


def test_seatbelt_is_not_used_unasked(lab, sandbox_exec):
    executable(sandbox_exec, '#!/bin/sh\ntouch "$LAB/asked"\n')
    set_up(lab, agent(lab))
    lab.tick()
    assert lab.task_status() == "COMPLETED"
    assert not (lab.home / "asked").exists()


def test_seatbelt_is_not_used_unless_it_hides_the_decoy(lab, sandbox_exec):
    executable(sandbox_exec, f"#!/bin/sh\n{_RUNS_THE_COMMAND}\n")
    set_up(lab, copier(sandbox="vault"))
    assert "it let a hidden file be read" in reason_of_hold(lab)


def test_under_seatbelt_a_run_works_at_its_workspaces_own_path(lab, sandbox_exec):
    passes_probe = 'case "$*" in *reconcile-probe*) echo shown; exit;; esac'
    tells = f'printf "%s\\n" "$@" > "{lab.home}/words"'
    executable(sandbox_exec, f"#!/bin/sh\n{passes_probe}\n{tells}\n{_RUNS_THE_COMMAND}\n")
    body = 'echo "$RECONCILE_WORKSPACE $TMPDIR" > "$RECONCILE_OUTPUT"'
    set_up(lab, copier(body=body, sandbox="strict", env={"LAB": str(lab.home)}))
    lab.tick()

    words = (lab.home / "words").read_text().splitlines()
    keys = {word.partition("=")[2]: word.partition("=")[0] for word in words}
    assert f'(deny file-read* file-write* (subpath (param "{keys[str(lab.root)]}")))' in words
    for folder in lab.read("Out/a - A.md").split():
        assert folder.startswith(str(lab.vault.cache))
        assert f'(allow file-read* file-write* (subpath (param "{keys[folder]}")))' in words
