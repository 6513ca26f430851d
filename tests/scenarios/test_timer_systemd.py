"""The systemd units, against a fake service manager."""

import shutil
import subprocess

import pytest

from reconcile.timer import unit_syntax
from reconcile.timer.systemd import SystemdTimer
from tests.support.lab import CHECKOUT, executable
from tests.support.machine import NAMES, causes

ANALYZE = shutil.which("systemd-analyze")


def verify(units, machine):
    if not ANALYZE:
        pytest.skip("systemd-analyze is not installed")
    runtime = machine.home / "run"
    runtime.mkdir(mode=0o700)
    done = subprocess.run(
        [ANALYZE, "--user", "--man=no", "verify", *units],
        env={"HOME": str(machine.home), "XDG_RUNTIME_DIR": str(runtime)},
        capture_output=True,
        text=True,
    )
    return done.returncode, "".join(s for s in done.stderr.splitlines() if "reconcile" in s)


def test_the_units_are_valid_as_shipped(machine):
    executable(machine.home / ".local/bin/reconcile", "#!/bin/sh\n")
    assert verify(sorted((CHECKOUT / "systemd").iterdir()), machine) == (0, "")


@pytest.mark.parametrize("name", NAMES)
def test_any_vault_name_stays_one_argument_of_a_valid_unit(machine, name):
    subject = SystemdTimer(machine.home / name)
    subject.install()
    unit = subject.service.read_text()
    [command] = unit_syntax.values(unit, "ExecStart")
    arguments = [word.replace("$$", "$") for word in unit_syntax.words(command)[1:]]
    assert arguments == ["--vault", str(machine.home / name), "--timer"]
    assert not unit_syntax.values(unit, "ExecStartPost")
    assert verify(list(subject.files()), machine) == (0, "")


def test_the_path_unit_is_valid_whatever_its_folders_are_called(machine):
    names = ["100% %z $x", 'a "b" \\', "it's <노트> & ; # "]
    subject = SystemdTimer(machine.home, [machine.home / name for name in names])
    subject.install()
    assert subject.path_unit in subject.files()
    assert verify(list(subject.files()), machine) == (0, "")


def test_linger_is_advised_only_when_it_is_off(machine):
    subject = SystemdTimer(machine.home)
    assert "linger" not in "".join(subject.install())
    machine.set(linger="no")
    assert "loginctl enable-linger" in "".join(subject.install())
    assert "linger is off" in causes(subject)


def test_uninstall_stops_the_timer_and_then_its_tick(machine):
    subject = SystemdTimer(machine.home)
    subject.install()
    subject.uninstall()
    stops = [call for call in machine.get("calls") if call.startswith("stop")]
    assert stops == [f"stop {subject.timer.name}", f"stop {subject.service.name}"]


def test_ticks_get_the_variables_of_the_manager_and_the_env_file(machine):
    subject = SystemdTimer(machine.home)
    subject.install()
    keys = machine.home / ".config/reconcile/env"
    executable(keys, '# A=0\nA=one two \nB="x\\"y"\nC=\'$z\'\nexport D=1\nPATH=/opt\n')
    state = subject.state()
    found = [state.environment.get(name) for name in ("A", "B", "C", "D", "GREETING")]
    assert found == ["one two", 'x"y', "$z", None, "it's me"]
    assert state.path == "/opt"
    assert "`export`" in causes(subject)
    assert "other users can read" in causes(subject)
