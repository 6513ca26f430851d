"""The examples of docs/architecture.md work as they stand, on a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

from reconcile import idle
from tests.support.lab import CHECKOUT, copier, executable, node

MANUAL = (CHECKOUT / "docs/architecture.md").read_text()


def section(heading):
    return re.split(r"\n##+ ", MANUAL.partition(f"\n### {heading}\n")[2])[0]


def add_lines(root, diff):
    """Each `+` line goes below the line above it, in the file that the last `#` line names."""
    for line in diff.splitlines():
        if line.startswith("# "):
            file = root / line.removeprefix("# ")
        elif line.startswith(" "):
            above = f"\n{line[1:]}\n"
        else:
            text = file.read_text()
            assert text.count(above) == 1, f"{file.name} has changed: {above}"
            file.write_text(text.replace(above, f"{above}{line[1:]}\n"))


@pytest.fixture
def extend(lab):
    """Apply one example. Returns a function that runs the extended command, and its output."""
    root = lab.home / "extended"
    shutil.copytree(CHECKOUT / "reconcile", root / "reconcile", ignore=lambda *_: ["templates"])

    def reconcile(*arguments):
        environment = os.environ | {"PYTHONPATH": str(root)}
        command = [sys.executable, "-m", "reconcile", *arguments]
        return subprocess.check_output(command, cwd=lab.root, env=environment, encoding="utf-8")

    def apply(heading):
        [source] = re.findall(r"```python\n(.*?)```", section(heading), re.DOTALL)
        [diff] = re.findall(r"```diff\n(.*?)```", section(heading), re.DOTALL)
        (root / source.splitlines()[0].removeprefix("# ")).write_text(source)
        add_lines(root, diff)
        return reconcile

    return apply


def test_a_trigger(lab, extend):
    reconcile = extend("A trigger")
    lab.configure(node("W", "true", on_wake=True))
    reconcile()
    assert lab.new_runs() == []
    assert "on wake" in reconcile("status")
    assert "its trigger is: on wake" in reconcile("why", "W", "--json")

    # The last tick seems an hour ago by the wall clock, and just now by the time awake.
    idle.beat(str(lab.vault.cache), time.time() - 3600, time.monotonic())
    reconcile()
    assert len(lab.new_runs()) == 1
    assert lab.task_status() == "COMPLETED"
    reconcile()
    assert lab.new_runs() == []


def test_a_gate(lab, extend):
    reconcile = extend("A gate")
    lab.configure(copier(weekdays_only=True))
    lab.write("In/a.md", "text\n")
    today = datetime.now(UTC).date()
    monday = today + timedelta(days=7 - today.weekday())
    assert "it is the weekend" in reconcile("--dry-run", "--at", str(monday + timedelta(days=5)))
    assert "the file is new" in reconcile("--dry-run", "--at", str(monday + timedelta(days=1)))


def test_an_executor(lab, extend):
    reconcile = extend("An executor")
    program = executable(lab.home / "quill", '#!/bin/sh\necho "$@" > "$RECONCILE_OUTPUT"\n')
    keys = {"input_path": "In", "output_path": "Out", "agent_params": {"model": "small"}}
    writer = {"name": "Q", "executor": "quill", "prompt": "Do it.", **keys}
    lab.configure(writer, executors={"quill": {"binary": str(program)}})
    lab.write("In/a.md", "text\n")
    reconcile()
    assert lab.read("Out/a - Q.md") == "--model=small\n"


def test_a_finishing_edit(lab, extend):
    reconcile = extend("A finishing edit")
    lab.configure(copier(append_line="Seen by {{agent}}."))
    lab.write("In/a.md", "text\r\n")
    run = reconcile().split()[0]
    assert lab.read("In/a.md") == "text\r\nSeen by A.\r\n"
    reconcile("undo", run)
    assert lab.read("In/a.md") == "text\r\n"
