"""The launchd job, against a fake service manager."""

import plistlib

import pytest

from reconcile.timer.launchd import LaunchdTimer
from tests.support.machine import NAMES, causes


@pytest.mark.parametrize("name", NAMES)
def test_the_plist_holds_literal_paths(machine, name):
    [(path, text)] = LaunchdTimer(machine.home / name).files().items()
    job = plistlib.loads(text.encode())
    program = str(machine.bin / "reconcile")
    vault = str(machine.home / name)
    assert job["ProgramArguments"] == [program, "--vault", vault, "--timer"]
    assert path == machine.home / "Library/LaunchAgents" / f"{job['Label']}.plist"
    assert job["StartInterval"] == 60
    assert job["ExitTimeOut"] > 5
    assert "/Users/YOU" not in text


def test_a_changed_plist_is_reloaded_even_if_launchd_refuses_at_first(machine, monkeypatch):
    subject = LaunchdTimer(machine.home / "Vault")
    subject.install()
    monkeypatch.setenv("PATH", f"{machine.bin}:/opt/new")
    machine.set(calls=[], fail=["bootstrap"])
    subject.install()
    verbs = [call.split()[0] for call in machine.get("calls") if not call.startswith("print")]
    assert verbs == ["bootout", "enable", "bootstrap", "bootstrap"]


def test_a_protected_folder_is_a_finding_until_a_tick_has_got_in(machine):
    subject = LaunchdTimer(machine.home / "Documents/Vault")
    assert "Full Disk Access" in "".join(subject.install())
    assert "Documents" in causes(subject)
    machine.set(exit=0)
    assert not causes(subject)


def test_a_vault_in_icloud_gets_advice_on_evicted_notes(machine):
    vault = machine.home / "Library/Mobile Documents/iCloud~md~obsidian/Documents/Vault"
    assert "Keep Downloaded" in "".join(LaunchdTimer(vault).install())
