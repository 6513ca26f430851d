"""A login that a CLI renews in a run's own home folder reaches the user's file."""

import pytest

from tests.support.drivers import put
from tests.support.lab import executable

# As Gemini saves it.
RENEW = 'cd "$GEMINI_CLI_HOME/.gemini"; echo renewed > draft; mv draft oauth_creds.json; '


@pytest.fixture
def login(lab):
    path = lab.home / "user/.gemini/oauth_creds.json"
    put(path, "old\n")
    return path


def run(lab, body, **keys):
    program = executable(lab.home / "gemini", f"#!/bin/sh\n{body}")
    executor = {"binary": str(program), "env": {"GEMINI_CLI_HOME": str(lab.home / "user")}}
    node = {"name": "A", "prompt": "Do it.", "input_path": "In", "executor": "gemini_cli"}
    lab.configure(node | {"output_type": "none"} | keys, executors={"gemini_cli": executor})
    lab.write("In/a.md", "text\n")
    lab.tick()


@pytest.mark.parametrize("ending", ["exit 0", "sleep 60"])
def test_it_arrives_however_the_run_ends(lab, login, ending):
    run(lab, RENEW + ending, timeout_minutes=1 / 60, max_retries=0)
    assert login.read_text() == "renewed\n"
    assert login.stat().st_mode & 0o077 == 0
    assert list(login.parent.iterdir()) == [login]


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
