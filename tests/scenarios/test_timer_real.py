"""The timer under a real systemd user manager."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from reconcile.timer.systemd import SystemdTimer
from tests.support.lab import CHECKOUT, executable
from tests.support.machine import AWKWARD

UNUSED_UID = 54321
SYSTEM_PYTHON = "/usr/bin/python3"
MANAGER = "/usr/lib/systemd/systemd"

CONFIG = """
nodes:
  - name: Copy (CPY)
    command: [cat, "{input}"]
    output_from: stdout
    input_path: In
    output_path: Out
    settle_seconds: 0
"""

# The cgroup tree is a stand-in, in which every service needs an planned.
SESSION = """
set -eu
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /sys/fs/cgroup
mkdir -p /run/systemd/system
for group in . init.scope app.slice "app.slice/$2"; do
  mkdir -p "/sys/fs/cgroup/systemd/$group"
  ln -s /dev/null "/sys/fs/cgroup/systemd/$group/cgroup.procs"
done
mkdir -m 700 /run/rt
export XDG_RUNTIME_DIR=/run/rt PATH="$HOME/bin:$PATH" RECONCILE_CACHE_DIR="$HOME/100% \\$cache"
env -u RECONCILE_CACHE_DIR PATH=/usr/bin:/bin "$3" --user &
within() {
  seconds=$1; shift
  until "$@" >/dev/null 2>&1; do [ $((seconds -= 1)) -gt 0 ] || return 1; sleep 1; done
}
within 20 systemctl --user show-environment

reconcile --vault "$1" install
echo "Dropped in." > "$1/In/note.md"
within 90 grep -r "Dropped in." "$1/Out" || systemctl --user status "$2" || true
reconcile --vault "$1" uninstall
systemctl --user list-units --all --no-legend 'reconcile*' > "$HOME/units"
"""


def isolated(home, *command, seconds):
    """Run as a uid that owns only `home`, in namespaces of its own, with no network."""
    wrapper = [
        *("timeout", "-k", "2", str(seconds)),
        *("setpriv", f"--reuid={UNUSED_UID}", f"--regid={UNUSED_UID}", "--clear-groups"),
        *("env", "-i", f"HOME={home}", "PATH=/usr/bin:/bin"),
        *("unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child"),
        *("--mount-proc", "--net", "--ipc", "--cgroup"),
    ]
    return subprocess.run(
        [*wrapper, *command], cwd=home, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


@pytest.fixture
def guest_home():
    """A home with its own copy of the program, since the uid may not be able to read ours."""
    if os.geteuid() != 0:
        pytest.skip("only root can become an unused uid")
    for tool in (MANAGER, SYSTEM_PYTHON, "timeout", "setpriv", "unshare"):
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        os.chown(home, UNUSED_UID, UNUSED_UID)
        tag = "import sys; print(sys.implementation.cache_tag)"
        probe = isolated(home, SYSTEM_PYTHON, "-c", tag, seconds=20)
        if probe.returncode:
            pytest.skip(f"no user namespaces here: {probe.stderr.strip()}")
        if probe.stdout.strip() != sys.implementation.cache_tag:
            pytest.skip(f"{SYSTEM_PYTHON} is not the version that the packages are built for")
        unneeded = shutil.ignore_patterns("mypy", "mypyc", "pip", "reconcile")
        shutil.copytree(sysconfig.get_path("purelib"), home / "lib", ignore=unneeded)
        for name in ("reconcile", "systemd"):
            shutil.copytree(CHECKOUT / name, home / "lib" / name)
        executable(
            home / "bin/reconcile",
            f"#!{SYSTEM_PYTHON} -IS\nimport sys\nsys.path.append({str(home / 'lib')!r})\n"
            "from reconcile.__main__ import main\nmain()\n",
        )
        yield home


@pytest.mark.systemd
def test_a_real_timer_processes_a_note_and_uninstall_leaves_nothing(guest_home):
    vault = guest_home / AWKWARD
    (vault / "In").mkdir(parents=True)
    (vault / "orchestrator.yaml").write_text(CONFIG)
    for path in guest_home.rglob("*"):
        os.lchown(path, UNUSED_UID, UNUSED_UID)
    service = SystemdTimer(vault).service.name

    done = isolated(
        guest_home, "sh", "-c", SESSION, "sh", str(vault), service, MANAGER, seconds=150
    )

    said = done.stdout + done.stderr
    assert done.returncode == 0, said
    assert ["Dropped in." in note.read_text() for note in vault.glob("Out/*")] == [True], said
    assert list(guest_home.glob("100% $cache/*/last-tick"))
    assert (guest_home / "units").read_text() == ""
    assert not [*guest_home.glob(".config/**/*reconcile*"), *guest_home.glob(".local/**/*.timer")]
