"""Machines with and without a sandbox."""

import functools
import os
import shutil
import subprocess

import pytest

from tests.support.lab import copier, executable

BWRAP = shutil.which("bwrap", path=os.defpath)
LEVELS = ("vault", "strict")
CLAUDE_NODE = {"name": "A", "prompt": "Do it.", "input_path": "In", "output_path": "Out"}
DECOY = "the decoy's text"


@functools.cache
def _has_bubblewrap():
    # Asked of bwrap itself, so that a fault in the product's probe cannot make the tests skip.
    trial = ["--unshare-user", "--unshare-pid", "--dev-bind", "/", "/", "--proc", "/proc", "true"]
    return bool(BWRAP) and subprocess.run([BWRAP, *trial], capture_output=True).returncode == 0


needs_bubblewrap = pytest.mark.skipif(not _has_bubblewrap(), reason="bubblewrap does not work here")


def put(path, text=DECOY):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def reaching_lab(lab):
    """The keys by which a test's agent can leave its signs also under `strict`."""
    return {
        "env": {"LAB": str(lab.home), "VAULT": str(lab.root)},
        "sandbox_write": [str(lab.home)],
    }


def confined(lab, level, body, name="A", **keys):
    """A copier in a sandbox. It can leave its signs in $LAB, but not in the user's home."""
    (lab.home / "home").mkdir(exist_ok=True)
    usual = reaching_lab(lab)
    keys["env"] = usual["env"] | keys.get("env", {})
    keys["sandbox_write"] = usual["sandbox_write"] + keys.get("sandbox_write", [])
    return copier(name, body, sandbox=level, **keys)


def printed_by(lab, level, body, private=("Private",), **keys):
    """Run a script on one note, and return all that it prints."""
    lab.configure(
        confined(lab, level, f'({body}) > "$RECONCILE_OUTPUT" 2>&1; true', **keys),
        private=list(private),
    )
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.task_status() == "COMPLETED", lab.read(lab.task())
    return lab.read("Out/a - A.md")


def put_first_on_path(lab, name, text):
    """Give the lab's user a program."""
    folder = lab.home / "programs"
    if not lab.environment["PATH"].startswith(f"{folder}:"):
        lab.environment["PATH"] = os.environ["PATH"] = f"{folder}:{lab.environment['PATH']}"
    return executable(folder / name, text)


def break_bubblewrap(lab):
    """As where user namespaces are denied. Returns the stand-in, whose removal mends that."""
    refusal = "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
    return put_first_on_path(lab, "bwrap", f"#!/bin/sh\n{refusal}\n")
