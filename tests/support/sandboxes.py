"""Machines with and without a sandbox."""

import functools
import os
import shutil
import subprocess

import pytest

from tests.support.lab import executable

BWRAP = shutil.which("bwrap", path=os.defpath)


@functools.cache
def _has_bubblewrap():
    # Asked of bwrap itself, so that a fault in the product's probe cannot make the tests skip.
    trial = ["--unshare-user", "--unshare-pid", "--dev-bind", "/", "/", "--proc", "/proc", "true"]
    return bool(BWRAP) and subprocess.run([BWRAP, *trial], capture_output=True).returncode == 0


needs_bubblewrap = pytest.mark.skipif(not _has_bubblewrap(), reason="bubblewrap does not work here")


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
