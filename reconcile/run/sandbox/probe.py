"""Tries a tool out. No version would tell: the kernel, AppArmor or a container may forbid it."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from reconcile.changes.workspaces.base import Layers
from reconcile.changes.workspaces.stack import is_opaque
from reconcile.config.keys import SandboxLevel
from reconcile.model.text import one_line
from reconcile.run.sandbox import rules
from reconcile.run.sandbox.policy import Policy, Rule, Tool

_TIMEOUT_SECONDS = 20
_LONGEST_COMPLAINT = 200  # characters
# Prints the first line of each file that it can read, and then adds a line if it can.
_SCRIPT = 'for f; do read -r line 2>&- <"$f" && echo "$line"; echo written 2>&- >>"$f"; done; :'
_VISITOR = ("/bin/sh", "-c", _SCRIPT, "sh")
_FOLDER_REPLACER = ("/bin/sh", "-c", 'command -p rm -r "$0" && command -p mkdir "$0"')
_SHOWN = "shown"
_DECOY = "decoy"


def fault_of(
    tool: Tool, program: str, level: SandboxLevel, *, nested: bool, reaching: Sequence[Path]
) -> str:
    """Why the tool cannot confine a run here. Empty once each kind of rule has held.

    With `nested`, the files are read from inside a second sandbox, such as a CLI may start.
    `reaching` has folders that the tool must be able to get to, or to where they will be made.
    """
    try:
        with tempfile.TemporaryDirectory(prefix="reconcile-probe-") as name:
            folder = Path(name).resolve()
            shown = _make_file(folder / _SHOWN, _SHOWN)
            decoys = [_make_file(parent / _DECOY, _DECOY) for parent in (folder, shown.parent)]
            policy = _policy_reaching(reaching, level)
            # The deeper rule must win, both where it shows and where it hides.
            policy.hide(folder)
            policy.grant(shown.parent, "read")
            policy.hide(shown.parent / _DECOY)
            policy.grant(Path(program), "read")

            sandbox = [program, *tool.options(policy)]
            if nested:
                sandbox += [program, *tool.NESTED_OPTIONS]
            if fault := _fault_in_reading(sandbox, [shown, *decoys]):
                return fault
            return "" if _is_unchanged(shown) else "it let a read-only file be changed"
    except OSError as error:
        return f"{error.filename}: {error.strerror}"


def _policy_reaching(places: Sequence[Path], level: SandboxLevel) -> Policy:
    """The level's policy, with a mount at each place or at the nearest folder above it."""
    policy = Policy(is_strict=level == "strict")
    if policy.is_strict:
        rules.hide_the_machine(policy, os.environ)
    for place in places:
        nearest = next(each for each in (place, *place.parents) if os.path.isdir(each))
        policy.put(nearest, Rule("write"))
    return policy


def can_overlay(tool: Tool, program: str, cache: Path) -> bool:
    """It takes bubblewrap 0.11, and a cache that is not itself on an overlay or on FUSE."""
    try:
        with tempfile.TemporaryDirectory(dir=cache, prefix="probe-") as name:
            folder = Path(name).resolve()
            layers = Layers(lower=(folder / "lower",), upper=folder / "upper", work=folder / "work")
            for layer in (*layers.lower, layers.upper, layers.work):
                layer.mkdir()
            old = _make_file(folder / "lower/inner", _SHOWN)
            policy = Policy(is_strict=False)
            policy.put(folder / "lower", Rule("write", layers=layers))
            _run([program, *tool.options(policy), *_FOLDER_REPLACER, old.parent])
            # A disk without extended attributes may mount, and then fail to note this.
            return old.exists() and is_opaque(str(layers.upper / "inner"))
    except (OSError, subprocess.TimeoutExpired):
        return False


def _make_file(folder: Path, word: str) -> Path:
    folder.mkdir()
    file = folder / "file"
    file.write_text(f"{word}\n")
    return file


def _is_unchanged(shown: Path) -> bool:
    return shown.read_text() == f"{_SHOWN}\n"


def _run(command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_TIMEOUT_SECONDS,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,  # Ctrl-C must not pass for a machine without a sandbox
    )


def _fault_in_reading(sandbox: Sequence[str], files: Sequence[Path]) -> str:
    try:
        done = _run([*sandbox, *_VISITOR, *files])
    except subprocess.TimeoutExpired:
        return f"it gave no answer in {_TIMEOUT_SECONDS} seconds"
    words = done.stdout.split()
    if _DECOY in words:
        return "it let a hidden file be read"
    if done.returncode or words != [_SHOWN]:
        complaint = one_line(done.stderr, _LONGEST_COMPLAINT).rstrip(".")
        return complaint or f"it ran nothing, and exited with {done.returncode}"
    return ""
