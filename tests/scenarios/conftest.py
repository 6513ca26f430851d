"""Fixtures that several scenario modules use."""

import os
import sys

import pytest

from reconcile.timer import launchd
from tests.support.lab import copier, node
from tests.support.machine import Machine


@pytest.fixture
def used(lab):
    """A vault after a tick: A has done an oddly named note, B has failed, D awaits a slot."""
    nightly = node("D", "true", cron="0 1 * * *", trigger_wait_for="A")
    lab.configure(copier("A"), nightly, copier("B", "exit 1"))
    lab.write("In/메모 [b] \x1b[31m.md", "text\n")
    lab.tick()
    return lab


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """This process, as if it were `reconcile` on a machine with fake service managers."""
    machine = Machine(tmp_path.resolve())
    for name in [name for name in os.environ if not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(machine.home))
    monkeypatch.setenv("PATH", str(machine.bin))
    monkeypatch.setenv("RECONCILE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "argv", [str(machine.bin / "reconcile")])
    monkeypatch.setattr(launchd, "_PAUSE_SECONDS", 0)
    return machine
