"""A real systemd user manager, for tests and benchmarks.

It runs as a uid that owns only a temporary home, in namespaces of its own, with no network. The
caller stays outside, where it plays the person who saves files, and has commands run inside.
"""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import yaml

from reconcile import places
from tests.support.lab import CHECKOUT, executable, until

UNUSED_UID = 54321
SYSTEM_PYTHON = "/usr/bin/python3"
MANAGER = "/usr/lib/systemd/systemd"
LONGEST_SESSION = 600  # seconds

# As pip writes it.
LAUNCHER = """#!{python}
# -*- coding: utf-8 -*-
import re
import sys
from reconcile.__main__ import main
if __name__ == '__main__':
    sys.exit(main())
"""

# The cgroup tree is a stand-in, in which every service needs an entry.
_OPENING = """
set -e
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /sys/fs/cgroup
mkdir -p /run/systemd/system
for group in . init.scope app.slice app.slice/{unit}.service; do
  mkdir -p "/sys/fs/cgroup/systemd/$group"
  ln -s /dev/null "/sys/fs/cgroup/systemd/$group/cgroup.procs"
done
mkdir -m 700 /run/rt
export XDG_RUNTIME_DIR=/run/rt PATH="$HOME/bin:$PATH" RECONCILE_CACHE_DIR="$HOME/100% \\$cache"
env -u RECONCILE_CACHE_DIR PATH=/usr/bin:/bin {manager} --user </dev/null >"$HOME/log" 2>&1 &
set +e
"""
_END_OF_OUTPUT = "-- exit code "


class Unavailable(Exception):
    """This machine cannot run such a manager."""


class Guest:
    """The home, its one vault, and a shell beside the manager."""

    def __init__(self, home, vault_name):
        self.home = home
        self.vault = home / vault_name
        self.unit = f"reconcile-{places.vault_key(str(self.vault))}"
        self._shell = subprocess.Popen(
            _isolated(home, "sh"),
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def boot(self):
        self._shell.stdin.write(_OPENING.format(unit=self.unit, manager=MANAGER))
        until(lambda: self._call("systemctl", "--user", "show-environment")[0] == 0)

    def close(self):
        """All processes of the namespace end with its shell."""
        self._shell.communicate()

    def _call(self, *command):
        words = shlex.join(map(str, command))
        self._shell.stdin.write(f'{words} </dev/null; printf "\\n%s\\n" "{_END_OF_OUTPUT}$?"\n')
        self._shell.stdin.flush()
        printed = ""
        for line in self._shell.stdout:
            if line.startswith(_END_OF_OUTPUT):
                return int(line.removeprefix(_END_OF_OUTPUT)), printed.strip()
            printed += line
        raise AssertionError(f"the session has ended: {printed}")

    def run(self, *command):
        """Run a command inside, which must succeed, and return what it prints."""
        code, printed = self._call(*command)
        assert code == 0, printed
        return printed

    def reconcile(self, *arguments):
        return self.run("reconcile", "--vault", self.vault, *arguments)

    def show(self, kind, name):
        """A property of the vault's service, timer or path unit."""
        return self.run("systemctl", "--user", "show", "--value", "-p", name, f"{self.unit}.{kind}")

    def write(self, path, text):
        """Write a file from outside. Its folders are the guest's."""
        self.make_folder(path.parent)
        path.write_text(text)

    def make_folder(self, folder):
        if not folder.exists():
            self.run("mkdir", "-p", folder)

    def configure(self, *folders, **keys):
        """One node for new files, whose runs note their input and the time."""
        witness = 'printf "%s %s\\n" "$(date +%s.%N)" "$RECONCILE_INPUT" >> "$RUNS"'
        node = {
            "name": "Witness (WIT)",
            "command": ["sh", "-c", witness],
            "env": {"RUNS": str(self.home / "runs")},
            "input_path": list(folders),
            **keys,
        }
        self.write(self.vault / places.CONFIG_FILE, yaml.safe_dump({"nodes": [node]}))

    def runs(self):
        """When each input's run began."""
        witnessed = self.home / "runs"
        lines = witnessed.read_text().splitlines() if witnessed.exists() else []
        return {path: float(began) for began, path in (line.split(" ", 1) for line in lines)}

    def silence_timer(self):
        """Before `install`: the timer will be active, but never fire."""
        drop_in = self.home / f".config/systemd/user/{self.unit}.timer.d/never.conf"
        self.write(drop_in, "[Timer]\nOnCalendar=\nOnCalendar=2099-01-01\n")

    def until_at_rest(self):
        until(lambda: self.show("service", "ActiveState") in ("inactive", "failed"), seconds=90)

    def seconds_to_run(self, path):
        """Save a new note, and wait for its run to begin."""
        saved_at = time.time()
        self.write(self.vault / path, f"The note {path}.\n")
        until(lambda: path in self.runs(), seconds=90)
        return self.runs()[path] - saved_at


@contextlib.contextmanager
def opened_guest(vault_name):
    """A guest whose manager is running. Raises Unavailable."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        _check_machine(home)
        _install_program(home)
        with contextlib.closing(Guest(home, vault_name)) as guest:
            guest.boot()
            yield guest


def _isolated(home, *command):
    return [
        *("timeout", "-k", "2", str(LONGEST_SESSION)),
        *("setpriv", f"--reuid={UNUSED_UID}", f"--regid={UNUSED_UID}", "--clear-groups"),
        *("env", "-i", f"HOME={home}", "PATH=/usr/bin:/bin"),
        *("unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child"),
        *("--mount-proc", "--net", "--ipc", "--cgroup"),
        *command,
    ]


def _check_machine(home):
    if os.geteuid() != 0:
        raise Unavailable("only root can become an unused uid")
    for tool in (MANAGER, SYSTEM_PYTHON, "timeout", "setpriv", "unshare"):
        if not shutil.which(tool):
            raise Unavailable(f"{tool} is not installed")
    os.chown(home, UNUSED_UID, UNUSED_UID)
    tag = "import sys; print(sys.implementation.cache_tag)"
    command = _isolated(home, SYSTEM_PYTHON, "-c", tag)
    probe = subprocess.run(command, cwd=home, capture_output=True, text=True)
    if probe.returncode:
        raise Unavailable(f"no user namespaces here: {probe.stderr.strip()}")
    if probe.stdout.strip() != sys.implementation.cache_tag:
        raise Unavailable(f"{SYSTEM_PYTHON} is not the version that the packages are built for")


def _install_program(home):
    """A copy of its own, since the uid may not be able to read ours."""
    subprocess.run([SYSTEM_PYTHON, "-m", "venv", "--without-pip", home / "venv"], check=True)
    [packages] = home.glob("venv/lib/*/site-packages")
    unneeded = shutil.ignore_patterns("mypy", "mypyc", "pip", "reconcile", "*.pth")
    shutil.copytree(sysconfig.get_path("purelib"), packages, ignore=unneeded, dirs_exist_ok=True)
    for name in ("reconcile", "systemd"):
        shutil.copytree(CHECKOUT / name, packages / name)
    executable(home / "bin/reconcile", LAUNCHER.format(python=home / "venv/bin/python"))
    for path in home.rglob("*"):
        os.lchown(path, UNUSED_UID, UNUSED_UID)
