"""A login that a CLI renews in a run's own home folder reaches the user's file."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.drivers import put
from tests.support.lab import BLOCK, RECONCILE, executable
from tests.support.sandboxes import BWRAP, needs_bubblewrap

# As Gemini saves it.
RENEW = 'cd "$GEMINI_CLI_HOME/.gemini"; echo renewed > draft; mv draft oauth_creds.json; '
LEVELS = ["off", *(pytest.param(level, marks=needs_bubblewrap) for level in ("vault", "strict"))]


@pytest.fixture
def login(lab):
    path = lab.home / "user/.gemini/oauth_creds.json"
    put(path, "old\n")
    return path


def set_up(lab, body, **keys):
    program = executable(lab.home / "gemini", f"#!/bin/sh\n{body}")
    executor = {"binary": str(program), "env": {"GEMINI_CLI_HOME": str(lab.home / "user")}}
    node = {"name": "A", "prompt": "Do it.", "input_path": "In", "executor": "gemini_cli"}
    lab.configure(node | {"output_type": "none"} | keys, executors={"gemini_cli": executor})
    lab.write("In/a.md", "text\n")


def run(lab, body, **keys):
    set_up(lab, body, **keys)
    lab.tick()


@pytest.mark.parametrize("ending", ["exit 0", "sleep 60"])
@pytest.mark.parametrize("level", LEVELS)
def test_it_arrives_however_the_run_ends(lab, login, ending, level):
    run(lab, RENEW + ending, sandbox=level, timeout_minutes=1 / 60, max_retries=0)
    assert login.read_text() == "renewed\n"
    assert login.stat().st_mode & 0o077 == 0
    assert list(login.parent.iterdir()) == [login]


@pytest.mark.usefixtures("linux_lab")  # the stand-in for a Mac's disk has no hard links
def test_it_is_moved_and_not_copied(lab, login):
    run(lab, f'{RENEW} ln oauth_creds.json "$LAB/same-file"', sandbox="off")
    assert login.samefile(lab.home / "same-file")


def test_it_outlives_a_killed_wrapper_and_a_killed_tick(lab, login):
    set_up(
        lab,
        f'[ -e "$LAB/go" ] && exit; {RENEW} echo $PPID > "$LAB/wrapper"; {BLOCK}',
        sandbox="off",
    )
    with lab.start() as tick:
        lab.until_blocked()
        tick.kill()
    os.kill(int((lab.home / "wrapper").read_text()), signal.SIGKILL)
    lab.unblock()
    lab.tick()
    assert login.read_text() == "renewed\n"


@pytest.mark.parametrize("level", LEVELS)
def test_it_arrives_from_a_cache_on_another_file_system(lab, login, level, monkeypatch):
    here = login.stat().st_dev
    usable = [path for path in ("/var/tmp", "/dev/shm") if os.access(path, os.W_OK)]
    others = [path for path in usable if os.stat(path).st_dev != here]
    if not others:
        pytest.skip("there is no second file system")
    with tempfile.TemporaryDirectory(dir=others[0]) as cache:
        monkeypatch.setenv("RECONCILE_CACHE_DIR", cache)
        run(lab, RENEW, sandbox=level)
        assert list(Path(cache).iterdir())
    assert login.read_text() == "renewed\n"
    assert list(login.parent.iterdir()) == [login]


def test_a_file_that_the_run_only_links_to_is_left_where_it_is(lab, login):
    other = lab.home / "other/oauth_creds.json"
    put(other, "another's\n")
    run(lab, f"cd $GEMINI_CLI_HOME; mv .gemini old; ln -s {other.parent} .gemini", sandbox="off")
    assert login.read_text() == "old\n"
    assert other.exists()


def test_a_link_of_the_users_stays_a_link(lab, login):
    in_dotfiles = login.rename(lab.home / "login.json")
    login.symlink_to(in_dotfiles)
    run(lab, RENEW)
    assert login.is_symlink()
    assert in_dotfiles.read_text() == "renewed\n"


def test_a_login_made_meanwhile_wins(lab, login):
    run(lab, f"{RENEW} echo another account > '{login}'")
    assert login.read_text() == "another account\n"


def test_a_logout_made_meanwhile_stands(lab, login):
    run(lab, f"{RENEW} rm '{login}'")
    assert not login.exists()


@needs_bubblewrap
@pytest.mark.parametrize("level", ["vault", "strict"])
def test_a_folder_in_the_vault_is_still_the_clis_real_one(lab, level):
    lab.write(".codex/auth.json", "old\n")
    renew = 'cd "$CODEX_HOME"; echo renewed > draft; mv draft auth.json'
    program = executable(lab.home / "codex", f"#!/bin/sh\n{renew}")
    executor = {"binary": str(program), "env": {"CODEX_HOME": str(lab.root / ".codex")}}
    node = {"name": "A", "prompt": "Do it.", "input_path": "In", "executor": "codex_cli"}
    lab.configure(
        node | {"output_type": "none", "sandbox": level}, executors={"codex_cli": executor}
    )
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.read(".codex/auth.json") == "renewed\n"
    assert lab.task_status() == "COMPLETED"


def tick_with_mount_at(lab, place):
    """A bind mount has the same device as what is around it, but no rename crosses it."""
    argv = [BWRAP, "--dev-bind", "/", "/", "--bind", place, place, RECONCILE, "--debug"]
    return subprocess.run(argv, cwd=lab.root, env=lab.environment, capture_output=True, text=True)


@needs_bubblewrap
def test_it_arrives_across_a_bind_mount(lab, login):
    set_up(lab, RENEW, sandbox="off")
    tick_with_mount_at(lab, login.parent)
    assert login.read_text() == "renewed\n"
    assert list(login.parent.iterdir()) == [login]


@needs_bubblewrap
def test_one_that_cannot_be_moved_back_is_logged(lab, login):
    set_up(lab, RENEW, sandbox="off")
    done = tick_with_mount_at(lab, login)
    assert f"could not be moved back to {login}" in done.stderr
    assert login.read_text() == "old\n"
