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


def hidden(_, names):
    return [name for name in names if name.startswith(".") and name != ".keep"]


def as_wheel(source):
    call(sys.executable, "-m", "build", "--wheel", "--outdir", source.parent, source)
    [wheel] = source.parent.glob("vault_reconcile-*.whl")
    return wheel


def as_git_url(source):
    git(source, "init")
    git(source, "add", "-A")
    git(source, "commit", "-m", "source")
    return f"git+file://{source}"


@pytest.mark.parametrize("pack", [as_wheel, as_git_url], ids=["wheel", "git"])
def test_the_demo_works_when_installed_from(pack, tmp_path):
    source = shutil.copytree(CHECKOUT, tmp_path / "source", ignore=hidden)
    tools = tmp_path / "venv/bin"
    call(sys.executable, "-m", "venv", tools.parent)
    call(tools / "pip", "install", "-c", CHECKOUT / "constraints.txt", pack(source))
    shutil.rmtree(source)  # so that nothing can be found there in place of the package

    def reconcile(*arguments):
        environment = {"HOME": str(tmp_path), "PATH": f"{tools}:{os.defpath}"}
        return call("reconcile", *arguments, cwd=tmp_path, env=environment)

    said = reconcile("demo")
    assert said.count("COMPLETED") == 7
    assert "Nothing is owed" in said
    assert "--timer" in reconcile("--vault", "reconcile-demo", "install", "--print")
    for template in ("pkm", "projects", "wiki"):
        reconcile("init", template, "--template", template)
        reconcile("--vault", template, "--dry-run")
