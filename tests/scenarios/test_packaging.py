"""The product as users install it, outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.lab import CHECKOUT, git

pytestmark = pytest.mark.install


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_when_installed_from(source, tmp_path):
    copy = tmp_path / "source"
    tools = tmp_path / "venv/bin"
    shutil.copytree(
        CHECKOUT,
        copy,
        ignore=lambda folder, names: [n for n in names if n[0] == "." and n != ".keep"],
    )
    if source == "wheel":
        call(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, copy)
        [package] = tmp_path.glob("vault_reconcile-*.whl")
    else:
        for arguments in (["init"], ["add", "-A"], ["commit", "-m", "source"]):
            git(copy, *arguments)
        package = f"git+file://{copy}"
    call(sys.executable, "-m", "venv", tools.parent)
    call(tools / "pip", "install", "-c", CHECKOUT / "constraints.txt", package)
    shutil.rmtree(copy)
    options = {"cwd": tmp_path, "env": {"HOME": str(tmp_path), "PATH": f"{tools}:{os.defpath}"}}
    said = call("reconcile", "demo", **options)
    assert said.count("COMPLETED") == 7
    assert "Nothing is owed" in said
    assert "--timer" in call(
        "reconcile", "--vault", "reconcile-demo", "install", "--print", **options
    )
    for template in ("pkm", "projects"):
        call("reconcile", "init", template, "--template", template, **options)
        call("reconcile", "--vault", template, "--dry-run", **options)
