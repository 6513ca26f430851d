"""Stand-ins that lie beside a login, since the cache is on another file system."""

import os
import shutil
import socket
import time

import pytest

from reconcile.run import logins
from tests.support.drivers import put
from tests.support.lab import DAY


@pytest.fixture
def login(tmp_path, monkeypatch):
    monkeypatch.setattr(logins, "_is_far", lambda *_: True)
    put(tmp_path / "user/auth.json", "old")
    return tmp_path / "user/auth.json"


def lend(login, run):
    """Returns the run's scratch folder."""
    scratch = login.parent.with_name(run)
    scratch.mkdir()
    logins.lend(login, stand_in=scratch / "home", scratch=scratch)
    return scratch


def renew_and_lose_the_cache(login):
    scratch = lend(login, "lost")
    put(scratch / "home/auth.json", "renewed")
    shutil.rmtree(scratch)


def test_the_next_run_takes_back_the_login_of_a_lost_one_and_clears_up(login):
    renew_and_lose_the_cache(login)
    scratch = lend(login, "next")
    assert login.read_text() == "renewed"

    put(scratch / "home/auth.json", "renewed again")
    logins.take_back(scratch)
    assert login.read_text() == "renewed again"
    assert list(login.parent.iterdir()) == [login]


def test_a_login_made_since_wins_over_that_of_a_lost_run(login):
    renew_and_lose_the_cache(login)
    put(login, "another account")
    logins.take_back(lend(login, "next"))
    assert login.read_text() == "another account"
    assert list(login.parent.iterdir()) == [login]


def test_that_of_a_run_which_is_going_stays(login):
    going = lend(login, "going")
    logins.take_back(lend(login, "next"))
    assert (going / "home").is_dir()


@pytest.mark.parametrize(("days", "expected"), [(1, "old"), (8, "renewed")])
def test_that_of_another_machine_is_left_for_a_week(login, monkeypatch, days, expected):
    renew_and_lose_the_cache(login)
    for entry in login.parent.glob(f"{logins.STAND_IN_PREFIX}*"):
        os.utime(entry, (0, time.time() - days * DAY))
    monkeypatch.setattr(socket, "gethostname", lambda: "another")
    lend(login, "next")
    assert login.read_text() == expected
