"""Workspaces of both kinds without a tick, so that a test can act between any two steps."""

import functools
import os
import subprocess
import tempfile
from pathlib import Path
from stat import S_ISDIR

import msgspec
import pytest
from msgspec import structs

from reconcile.changes import workspaces
from reconcile.changes.workspaces import copying, inventory
from reconcile.changes.workspaces.base import Baseline, ExpectedChanges
from reconcile.lifecycle.context import workspace_contents
from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.observe import recent, scan
from tests.support.sandboxes import BWRAP

KINDS = ["copy", "overlay"]
SANDBOX_FOR = {"copy": "off", "overlay": "vault"}

# Every entry, with a link's target and a file's text.
_SHOW = r"""
find . -mindepth 1 | while IFS= read -r path; do
    if [ -L "$path" ]; then says="-> $(readlink "$path")"
    elif [ -d "$path" ]; then says=/
    else says=$(cat "$path"); fi
    printf '%s\0%s\0' "${path#./}" "$says"
done
"""


def _on_overlay(lower, upper, work, place):
    sources = [word for folder in lower for word in ("--overlay-src", folder)]
    mounts = ["--dev-bind", "/", "/", *sources, "--overlay", upper, work, place]
    return [BWRAP, "--unshare-user", *mounts, "--chdir", place]


@functools.cache
def _can_overlay(device, folder):
    with tempfile.TemporaryDirectory(dir=folder) as name:
        lower, upper, work = (Path(name, each) for each in ("lower", "upper", "work"))
        for each in (lower / "folder", upper, work):
            each.mkdir(parents=True)
        trial = [
            *_on_overlay([lower], upper, work, lower),
            "sh",
            "-c",
            "rmdir folder; mkdir folder",
        ]
        return subprocess.run(trial, capture_output=True).returncode == 0


def skip_without_overlay(lab):
    """Asked of bwrap itself, so that a fault in the product's probe cannot make the tests skip."""
    if not BWRAP or not _can_overlay(lab.home.stat().st_dev, lab.home.parent):
        pytest.skip("bubblewrap cannot mount an overlay here")


class Run:
    """One run, from the refresh of its workspace to its change set."""

    def __init__(self, runs, node, inputs):
        self._runs = runs
        self._vault = runs.lab.vault
        config = runs.survey.config
        node = config.nodes[node]
        job = Job(node.id, subjects.of_request("r"), "manual")
        contents = structs.replace(workspace_contents(runs.survey, node, job), inputs=inputs)
        self.workspace = workspaces.choose(
            self._vault,
            node,
            config.default_executor(node),
            runs.in_use,
            can_overlay=runs.kind == "overlay",
        )
        self.left_out = self.workspace.refresh(contents)
        self._baseline = None

    def start(self):
        """From here on the workspace is as a later tick would have it."""
        baseline = self.workspace.baseline(ExpectedChanges(folder="", files=[], digests={}))
        self._baseline = msgspec.json.decode(msgspec.json.encode(baseline), type=Baseline)
        self._runs.in_use.append(self._baseline)
        self.workspace = workspaces.reopen(self._vault, self._baseline)
        return self

    def do(self, script):
        """Run a shell script on the workspace, and return what it prints."""
        sandbox = []
        if layers := self.workspace.layers:
            place = self._runs.lab.home / "mounted"
            place.mkdir(exist_ok=True)
            sandbox = _on_overlay(layers.lower, layers.upper, layers.work, place)
        command = [*sandbox, "sh", "-ec", script]
        return os.fsdecode(subprocess.check_output(command, cwd=self.workspace.root))

    def sees(self):
        """By path: a file's text, `/` for a folder, or `-> ` and a link's target."""
        words = self.do(_SHOW).split("\0")[:-1]
        seen = dict(zip(words[::2], words[1::2], strict=True))
        seen.pop("orchestrator.yaml", None)
        return seen

    def collect(self):
        """The change set and its blobs, or None. The workspace is then free for another run."""
        collected = self.workspace.changes(frozenset())
        assert self.workspace.changes(frozenset()) == collected
        self._runs.in_use.remove(self._baseline)
        return collected

    def texts(self):
        """Collect it. By path, the texts before and after; None where there is no file."""
        changes, blobs = self.collect()
        self.dropped = changes.dropped

        def text(name):
            return blobs[name].decode() if name else None

        return {each.path: (text(each.before), text(each.after)) for each in changes.changes}


class Runs:
    """The runs of one vault, all on one kind of workspace."""

    def __init__(self, lab, kind):
        self.lab = lab
        self.kind = kind
        self.in_use = []
        self.survey = None

    def new_pass(self):
        self.survey = self.lab.survey()

    def prepare(self, *inputs, node="A"):
        if self.survey is None:
            self.new_pass()
        return Run(self, node, list(inputs))

    def start(self, *inputs, node="A"):
        return self.prepare(*inputs, node=node).start()

    def look(self, *inputs, node="A"):
        """What a run sees that does nothing."""
        run = self.start(*inputs, node=node)
        seen = run.sees()
        assert run.texts() == {}
        return seen


def trust_fresh_files(monkeypatch):
    """As if every file were old. Else each would be copied anew, and no index be tested."""
    for module in (copying, inventory, recent, scan):
        monkeypatch.setattr(module, "RACY_SECONDS", 0)


def stop_the_times_of_folders(lab, monkeypatch):
    """As on a file system that keeps none."""

    def timeless(real_stat):
        def stat(path, **options):
            status = real_stat(path, **options)
            if not S_ISDIR(status.st_mode) or not str(path).startswith(str(lab.root)):
                return status
            times = {f"st_{kind}time{unit}": 0 for kind in "amc" for unit in ("", "_ns")}
            return os.stat_result((*status[:6], 0, 0, 0, 0), times)

        return stat

    monkeypatch.setattr(os, "stat", timeless(os.stat))
    monkeypatch.setattr(os, "lstat", timeless(os.lstat))
