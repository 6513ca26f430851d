"""The service skips a slow launcher, and survives whatever the launcher would survive."""

import subprocess

import pytest

from reconcile.timer import program
from reconcile.timer.systemd import SystemdTimer
from tests.support.lab import executable
from tests.support.machine import AWKWARD, causes
from tests.support.user_manager import LAUNCHER


def python_named(folder, name):
    """A stand-in that prints its name and its arguments."""
    return executable(folder / name, f'#!/bin/sh\nprintf "%s\\n" {name} "$@"\n')


def printed_by(command):
    return subprocess.check_output(command, text=True).splitlines()


@pytest.fixture
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("programs")


@pytest.mark.parametrize("options", [[], ["-E"]])
def test_the_launchers_python_is_started_with_the_same_arguments(folder, options):
    python = " ".join([str(python_named(folder, "old")), *options])
    launcher = executable(folder / "50% $bin/reconcile", LAUNCHER.format(python=python))
    command = program.with_shortcut([str(launcher), "--vault", AWKWARD])
    call = "from reconcile.__main__ import main; main()"
    assert printed_by(command) == ["old", *options, "-P", "-c", call, "--vault", AWKWARD]


def test_after_a_reinstall_elsewhere_the_new_launcher_is_started(folder):
    launcher = executable(folder / "reconcile", LAUNCHER.format(python=python_named(folder, "old")))
    command = program.with_shortcut([str(launcher), "--vault", AWKWARD])
    launcher.unlink()
    launcher.symlink_to(python_named(folder, "new"))
    assert printed_by(command) == ["new", "--vault", AWKWARD]


@pytest.mark.parametrize(
    "text",
    [
        LAUNCHER.format(python="/usr/bin/python3").replace("import re\n", ""),
        LAUNCHER.format(python="/usr/bin/python3").replace("import re", "import site; import re"),
        LAUNCHER.format(python="/usr/bin/env python3"),
        LAUNCHER.format(python="/opt/[a]/python"),
        "#!/bin/sh\n'''exec' '/a space/python' \"$0\" \"$@\"\n' '''\nimport re\n",
    ],
)
def test_any_other_launcher_is_started_as_it_is(folder, text):
    command = [str(executable(folder / "reconcile", text)), "--timer"]
    assert program.with_shortcut(command) == command


def test_doctor_looks_at_the_launcher_behind_the_shortcut(machine, folder):
    python = python_named(folder, "python")
    launcher = executable(machine.bin / "reconcile", LAUNCHER.format(python=python))
    timer = SystemdTimer(machine.home / AWKWARD)
    timer.install()
    assert 'ExecStart="/bin/sh"' in timer.service.read_text()
    assert not causes(timer)
    python.unlink()
    assert f"interpreter {python} is gone" in causes(timer)
    launcher.unlink()
    assert f"{launcher}, which is gone" in causes(timer)
