"""Installs what is measured, each program in an environment of its own."""

import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PROGRAMS = CHECKOUT / "benchmarks" / "programs"
HOME = CHECKOUT / ".bench"
PYTHON = HOME / "tools" / "reconcile" / "bin" / "python"
RECONCILE = PYTHON.with_name("reconcile")


def _install(name: str, *arguments: str | Path) -> None:
    folder = HOME / "tools" / name
    pip = folder / "bin" / "pip"
    if not pip.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    command = [pip, "install", "--quiet", "--disable-pip-version-check", "--compile", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{name} could not be installed:\n{done.stderr}")


def install_ours() -> None:
    """Install the checkout as a user would. From a folder, pip builds and installs it anew."""
    _install("reconcile", "-c", CHECKOUT / "constraints.txt", CHECKOUT)


def release(commit: str) -> Path:
    """The command of an earlier reconcile, from this repository's history."""
    folder = HOME / "tools" / commit
    if not (folder / "ready").exists():
        archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True)
        if archive.returncode:
            sys.exit(f"{commit} is not in this clone. Fetch the whole history.")
        with tempfile.TemporaryDirectory() as source:
            subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
            _install(commit, "-c", Path(source, "constraints.txt"), source)
        (folder / "ready").touch()
    return folder / "bin" / "reconcile"


def peer(name: str) -> Path:
    """The command of a peer, at the version in requirements.txt."""
    lines = (CHECKOUT / "benchmarks" / "requirements.txt").read_text().splitlines()
    pin = next(line for line in lines if line.startswith(f"{name}=="))
    ready = HOME / "tools" / name / "ready"
    if not ready.exists() or ready.read_text() != pin:
        _install(name, pin)
        ready.write_text(pin)
    return ready.parent / "bin" / name
