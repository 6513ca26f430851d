"""The timers, against fake service managers and, under the `systemd` marker, a real one."""

import json
import os
import plistlib
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from reconcile import timer
from reconcile.model.errors import FatalError
from reconcile.timer import Timer, launchd, unit_syntax
from reconcile.timer.launchd import LaunchdTimer
from reconcile.timer.systemd import SystemdTimer

CHECKOUT = Path(__file__).resolve().parents[2]
AWKWARD = "100% my $vault"
NAMES = [AWKWARD, 'a "b" \\ ${HOME} %h %z', "it's <노트> & ; #", "x\nExecStartPost=y\\"]
ANALYZE = shutil.which("systemd-analyze")

# Stands in for systemctl, loginctl and launchctl. `fail` lists commands that each fail once.
FAKE = """
import json, os, sys
from pathlib import Path

file = Path(__file__).with_name("state.json")
state = json.loads(file.read_text())
verb, *rest = [word for word in sys.argv[1:] if not word.startswith("--")]
name = rest[-1].rpartition("/")[2].removesuffix(".plist") if rest else ""
running, code = state["running"], 0
state["calls"].append(f"{verb} {name}".strip())
if verb == "enable" and name.endswith(".timer"):
    link = Path.home() / ".config/systemd/user/timers.target.wants" / name
    link.parent.mkdir(exist_ok=True)
    if not link.is_symlink():
        link.symlink_to(f"../{name}")
if verb in state["fail"]:
    state["fail"].remove(verb)
    code = f"{verb} went wrong"
elif verb == "bootstrap" and name in running:
    code = "Bootstrap failed: 5: Input/output error"
elif verb == "bootstrap" or (verb == "enable" and name.endswith(".timer")):
    running.append(name)
elif verb in ("stop", "bootout"):
    state["running"] = [other for other in running if other != name]
elif verb == "print":
    print("last exit code =", state["exit"] if state["exit"] is not None else "(never exited)")
    code = 0 if name in running else 113
elif verb == "show":
    print(f"ActiveState={'active' if name in running else 'inactive'}")
    print(f"ExecMainStatus={state['exit'] or 0}")
elif verb == "show-environment":
    print("PATH=/usr/bin", r"GREETING=$'it\\'s me'", sep="\\n")
elif verb == "show-user":
    print(f"Linger={state['linger']}")
file.write_text(json.dumps(state))
sys.exit(code)
"""


@dataclass
class Machine:
    """A home folder, and a PATH that has only `reconcile` and the fakes."""

    home: Path
    bin: Path

    def set(self, **changes):
        file = self.bin / "state.json"
        state = json.loads(file.read_text()) if file.exists() else {}
        file.write_text(json.dumps(state | changes))

    def get(self, name):
        return list(json.loads((self.bin / "state.json").read_text())[name])

    def files(self):
        paths = (path for path in self.home.rglob("*") if not path.is_dir())
        return {path: None if path.is_symlink() else path.read_bytes() for path in paths}


def executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(0o755)
    return path


def causes(subject):
    return "\n".join(cause for cause, _ in subject.state().findings)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path.resolve() / "home", tmp_path.resolve() / "50% $bin")
    machine.home.mkdir()
    for tool in ("systemctl", "loginctl", "launchctl"):
        executable(machine.bin / tool, f"#!{os.path.realpath(sys.executable)} -IS\n{FAKE}")
    machine.set(running=[], calls=[], fail=[], exit=None, linger="yes")
    for name in [name for name in os.environ if not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(machine.home))
    monkeypatch.setenv("PATH", str(machine.bin))
    monkeypatch.setenv("RECONCILE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "argv", [str(executable(machine.bin / "reconcile", "#!/bin/sh\n"))])
    monkeypatch.setattr(launchd, "_PAUSE_SECONDS", 0)
    return machine


@pytest.fixture(params=[SystemdTimer, LaunchdTimer])
def either(request, machine):
    subject: Timer = request.param(machine.home / AWKWARD)
    return subject


def test_the_platform_picks_the_timer(machine, monkeypatch):
    for platform, kind in (("darwin", LaunchdTimer), ("linux", SystemdTimer)):
        monkeypatch.setattr(sys, "platform", platform)
        assert isinstance(timer.current(machine.home), kind)


def test_install_writes_what_print_shows_and_starts_it(either, machine):
    shown = either.files()
    assert not machine.files() and not either.state().installed
    either.install()
    assert {path: path.read_text() for path in shown} == shown
    state = either.state()
    assert (state.installed, state.active, state.findings) == (True, True, [])
    assert state.path == str(machine.bin)


def test_uninstall_leaves_nothing(either, machine):
    either.install()
    either.uninstall()
    assert not machine.files() and not machine.get("running")
    assert "No timer" in either.uninstall()[0]


def test_vaults_of_the_same_name_have_their_own_timers(either, machine):
    other = type(either)(machine.home / "work" / AWKWARD)
    either.install()
    other.install()
    either.uninstall()
    assert other.state().active and not either.state().installed


def test_a_key_stays_out_of_the_unit_and_the_user_is_told(either, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hush-hush")
    said = "\n".join(either.install())
    assert "ANTHROPIC_API_KEY" in said and "secrets.yaml" in said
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
    assert not machine.files() and not machine.get("running")


def test_a_failed_reinstall_keeps_the_timer_that_worked(either, machine, monkeypatch):
    either.install()
    before = machine.files()
    monkeypatch.setenv("PATH", f"{machine.bin}:/opt/new")
    machine.set(fail=["enable", *["bootstrap"] * 3])
    with pytest.raises(FatalError):
        either.install()
    assert machine.files() == before and either.state().active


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
    assert not either.state().active and "installed but" in causes(either)


def test_a_damaged_unit_is_found_and_install_mends_it(either):
    either.install()
    next(iter(either.files())).write_bytes(b"<?xml \xff")
    assert "starts nothing" in causes(either)
    either.install()
    assert not causes(either)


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
    assert "`export`" in causes(subject) and "other users can read" in causes(subject)


@pytest.mark.parametrize("name", NAMES)
def test_the_plist_holds_literal_paths(machine, name):
    [(path, text)] = LaunchdTimer(machine.home / name).files().items()
    job = plistlib.loads(text.encode())
    program, vault = str(machine.bin / "reconcile"), str(machine.home / name)
    assert job["ProgramArguments"] == [program, "--vault", vault, "--timer"]
    assert path == machine.home / "Library/LaunchAgents" / f"{job['Label']}.plist"
    assert job["StartInterval"] == 60 and job["ExitTimeOut"] > 5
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

# The cgroup tree is a stand-in, in which every service needs an entry.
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
