"""What holds for both timers, against fake service managers."""

import sys

import pytest

from reconcile import timer
from reconcile.model.errors import FatalError
from reconcile.timer.launchd import LaunchdTimer
from reconcile.timer.systemd import SystemdTimer
from tests.support.lab import executable
from tests.support.machine import AWKWARD, causes


@pytest.fixture(params=[SystemdTimer, LaunchdTimer])
def either(request, machine):
    """A timer of each kind in turn."""
    return request.param(machine.home / AWKWARD)


def test_the_platform_picks_the_timer(machine, monkeypatch):
    for platform, kind in (("darwin", LaunchdTimer), ("linux", SystemdTimer)):
        monkeypatch.setattr(sys, "platform", platform)
        assert isinstance(timer.current(machine.home), kind)


def test_install_writes_what_print_shows_and_starts_it(either, machine):
    shown = either.files()
    assert not machine.files()
    assert not either.state().installed
    either.install()
    assert {path: path.read_text() for path in shown} == shown
    state = either.state()
    assert state.installed is True
    assert state.active is True
    assert state.findings == []
    assert state.path == str(machine.bin)


def test_uninstall_leaves_nothing(either, machine):
    either.install()
    either.uninstall()
    assert not machine.files()
    assert not machine.get("running")
    assert "No timer" in either.uninstall()[0]


def test_vaults_of_the_same_name_have_their_own_timers(either, machine):
    other = type(either)(machine.home / "work" / AWKWARD)
    either.install()
    other.install()
    either.uninstall()
    assert other.state().active
    assert not either.state().installed


def test_a_key_stays_out_of_the_unit_and_the_user_is_told(either, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hush-hush")
    said = "\n".join(either.install())
    assert "ANTHROPIC_API_KEY" in said
    assert "secrets.yaml" in said
    assert "hush-hush" not in said + "".join(either.files().values())


def test_ticks_get_the_path_and_cache_of_the_shell_that_installed(either, machine, monkeypatch):
    monkeypatch.chdir(machine.home)
    monkeypatch.setenv("PATH", f'{machine.bin}:.::{machine.bin}:/opt/a "b" %h\\c')
    monkeypatch.setenv("RECONCILE_CACHE_DIR", "relative")
    monkeypatch.setenv("XDG_CACHE_HOME", "~/100% $cache")
    either.install()
    monkeypatch.setenv("PATH", str(machine.bin))
    state = either.state()
    assert state.path == f'{machine.bin}:/opt/a "b" %h\\c'
    assert state.environment["RECONCILE_CACHE_DIR"] == str(machine.home / "relative")
    assert state.environment["XDG_CACHE_HOME"] == str(machine.home / "100% $cache")


def test_a_failed_install_leaves_nothing(either, machine):
    machine.set(fail=["enable", *["bootstrap"] * 3])
    with pytest.raises(FatalError, match="went wrong"):
        either.install()
    assert not machine.files()
    assert not machine.get("running")


def test_a_failed_reinstall_keeps_the_timer_that_worked(either, machine, monkeypatch):
    either.install()
    before = machine.files()
    monkeypatch.setenv("PATH", f"{machine.bin}:/opt/new")
    machine.set(fail=["enable", *["bootstrap"] * 3])
    with pytest.raises(FatalError):
        either.install()
    assert machine.files() == before
    assert either.state().active


def test_installing_again_does_not_stop_a_running_tick(either, machine):
    either.install()
    either.install()
    assert not [call for call in machine.get("calls") if call.startswith(("stop", "bootout"))]


def test_a_missing_service_manager_is_named(either, machine):
    (machine.bin / "systemctl").unlink()
    (machine.bin / "launchctl").unlink()
    with pytest.raises(FatalError, match="ctl is not on PATH"):
        either.install()
    assert not machine.files()


def test_a_folder_that_cannot_be_made_is_named(either, machine):
    (machine.home / ".config").touch()
    (machine.home / "Library").touch()
    with pytest.raises(FatalError, match="cannot be written"):
        either.install()


def test_a_lost_program_or_interpreter_is_found(either, machine):
    either.install()
    executable(machine.bin / "reconcile", f"#!{machine.home}/old/python\n")
    assert "old/python is gone" in causes(either)
    (machine.bin / "reconcile").unlink()
    assert f"{machine.bin}/reconcile, which is gone" in causes(either)


def test_a_stopped_timer_and_a_failed_tick_are_found(either, machine):
    either.install()
    machine.set(exit=2)
    assert "exited with 2" in causes(either)
    machine.set(running=[])
    assert not either.state().active
    assert "installed but" in causes(either)


def test_a_damaged_unit_is_found_and_install_mends_it(either):
    either.install()
    next(iter(either.files())).write_bytes(b"<?xml \xff")
    assert "starts nothing" in causes(either)
    either.install()
    assert not causes(either)
