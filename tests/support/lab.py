"""A real temporary vault, with a clock that tests can move and shell scripts as agents."""

import json
import os
import subprocess
import sysconfig
import time
from datetime import datetime
from pathlib import Path

import yaml

from reconcile.commands.mailbox import Command
from reconcile.model.runs import new_id
from reconcile.model.snapshot import Moment
from reconcile.survey import Clock, Surveyor
from reconcile.tick.client import submit
from reconcile.tick.loop import Options, tick
from reconcile.vault.files import Vault

SCRIPTS = Path(sysconfig.get_path("scripts"))
COPY = 'cat "$RECONCILE_INPUT" > "$RECONCILE_OUTPUT"'
BLOCK = 'touch "$LAB/began"; while [ ! -e "$LAB/go" ]; do sleep 0.05; done; '
# Every test agent first notes, outside the vault, that it was started and what it was told.
_WITNESS = (
    'echo "$RECONCILE_NODE:${RECONCILE_INPUT:-$RECONCILE_DATE}" >> "$LAB/runs"; '
    'cat > "$LAB/prompt-$RECONCILE_NODE"; '
)


def script(body):
    return ["sh", "-c", _WITNESS + body]


def node(name, body=COPY, ai=False, **keys):
    """A node whose agent is a shell script. With `ai`, it counts as a paid run."""
    if ai:
        return {"name": name, "executor": "fake", "prompt": "Do it.", "env": {"DO": body}, **keys}
    return {"name": name, "command": script(body), **keys}


def copier(name="A", body=COPY, **keys):
    return node(name, body, **{"input_path": "In", "output_path": "Out", **keys})


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


class MovableClock(Clock):
    def __init__(self):
        self.offset = self.slept = 0.0

    def now(self):
        return time.time() + self.offset

    def awake(self):
        return time.monotonic() + self.offset - self.slept

    def rest(self, seconds):
        self.offset += seconds
        return 0


class Lab:
    def __init__(self, home):
        self.home, self.root, self.clock = home, home / "vault", MovableClock()
        self.root.mkdir(parents=True, exist_ok=True)
        self._counted = 0
        self.environment = {
            "HOME": str(home / "home"),
            "PATH": f"{SCRIPTS}:{os.defpath}",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "RECONCILE_CACHE_DIR": str(home / "cache"),
            "LAB": str(home),
            "VAULT": str(self.root),
        }

    @property
    def vault(self):
        return Vault(self.root)

    def configure(self, *nodes, defaults=None, executors=None, **settings):
        config = {
            "orchestrator": {"timezone": "UTC", **settings},
            "defaults": {"settle_seconds": 0, "min_interval_minutes": 0, **(defaults or {})},
            "executors": {"fake": {"command": script('eval "$DO"')}, **(executors or {})},
            "nodes": list(nodes),
        }
        self.write("orchestrator.yaml", yaml.safe_dump(config, sort_keys=False))

    def write(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def edit(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new, 1))

    def move(self, path, target):
        (self.root / target).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).rename(self.root / target)

    def names(self, folder):
        return sorted(file.name for file in (self.root / folder).glob("*") if file.is_file())

    def everything(self):
        files = (file for file in self.root.rglob("*") if file.is_file())
        return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in files}

    def tasks(self):
        return [f"_Settings_/Tasks/{name}" for name in self.names("_Settings_/Tasks")]

    def task(self, part=""):
        [path] = [path for path in self.tasks() if part in path]
        return path

    def properties(self, path):
        return yaml.safe_load(self.read(path).split("---\n")[1])

    def prompt(self, name="A"):
        return (self.home / f"prompt-{name}").read_text()

    def all_runs(self):
        return (
            (self.home / "runs").read_text().splitlines() if (self.home / "runs").exists() else []
        )

    def new_runs(self):
        runs = self.all_runs()
        fresh, self._counted = runs[self._counted :], len(runs)
        return fresh

    def at(self, iso):
        self.clock.offset = datetime.fromisoformat(iso).timestamp() - time.time()

    def wait(self, seconds, asleep=False):
        self.clock.offset += seconds
        self.clock.slept += seconds * asleep

    def tick(self, **options):
        """One tick in this process. Returns the agents that it started, as `NODE:input`."""
        self.summary = tick(self.vault, Options(**options), self.clock)
        return self.new_runs()

    def command(self, name, target="", **fields):
        request = Command(id=new_id(), name=name, target=target, **fields)
        reply, self.summary = submit(self.vault, request, lambda _: None, self.clock)
        return reply

    def view(self):
        return Surveyor(self.vault).take(Moment(self.clock.now()))

    def owed(self):
        return self.view().plan.jobs

    def start(self, *arguments, **environment):
        return subprocess.Popen(
            [SCRIPTS / "reconcile", *arguments],
            cwd=self.root,
            env=self.environment | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def cli(self, *arguments, code=0, **environment):
        """The installed command. Returns all that it printed."""
        process = self.start(*arguments, **environment)
        self.stdout, stderr = process.communicate(timeout=120)
        assert "Traceback" not in stderr and process.returncode == code, self.stdout + stderr
        return self.stdout + stderr

    def json(self, *arguments, code=0):
        self.cli(*arguments, "--json", code=code)
        return json.loads(self.stdout)
