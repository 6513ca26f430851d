"""The files without which a program does not start.

Programs often live in the home folder, which `strict` empties, or in a dot-folder of the vault,
which no workspace has. A program's file is seldom enough: it needs its interpreter, and the folder
that it was installed in. That folder is told by the layouts that the usual installers leave.
Whatever they miss, a user adds with `sandbox_read`.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from reconcile.config.types import Executor
from reconcile.run.sandbox.policy import links_in

_MOST_INTERPRETERS = 4  # one behind the other
_LONGEST_FIRST_LINE = 256  # as for the kernel
_FOLDERS_OF_CODE = ("bin", "build", "dist", "lib", "out", "src")  # at the top of a project
_SCRIPT_ENDINGS = (".cjs", ".js", ".mjs", ".py", ".rb", ".sh", ".ts")
_PROJECT_FILES = ("package.json", "pyproject.toml")


def files_of(
    command: Sequence[str], *, search_path: str | None, on_disk: Callable[[Path], Path]
) -> Iterator[Path]:
    """Its program, that program's interpreters, and the files that it names by absolute path.

    `on_disk` says where we can read what the run finds at a path.
    """
    name, *arguments = command
    yield from _with_interpreters(name, search_path, on_disk)
    for argument in arguments:
        _, _, value = argument.partition("=")
        yield from (Path(word) for word in (argument, value) if os.path.isabs(word))


def _with_interpreters(
    name: str, search_path: str | None, on_disk: Callable[[Path], Path]
) -> Iterator[Path]:
    for _ in range(1 + _MOST_INTERPRETERS):
        name = os.path.expanduser(name)
        if os.path.isabs(name):
            # A run may have written the script, and its first line must not fetch just any file.
            is_program = shutil.which(on_disk(Path(name))) or shutil.which(name)
            found = name if is_program else None
        else:
            found = shutil.which(name, path=search_path) if name else None
        if not found:
            return
        program = Path(os.path.abspath(found))
        yield program
        name = _interpreter_of(on_disk(program)) or _interpreter_of(program)


def _interpreter_of(script: Path) -> str:
    try:
        with open(script, "rb") as file:
            line = file.readline(_LONGEST_FIRST_LINE)
    except OSError:
        return ""
    if not line.startswith(b"#!") or b"\0" in line:
        return ""
    words = os.fsdecode(line[2:]).split()
    if words and os.path.basename(words[0]) == "env":
        words = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    return words[0] if words else ""


def installations(file: Path, *, home: Path) -> list[Path]:
    """The folders that a file was installed in. A venv's link has one, its target another."""
    real = Path(os.path.realpath(file))
    steps = [link for link in links_in(file) if os.path.isfile(link)]
    found = (_installation(step, home) for step in (*steps, real))
    # These have the user's own files beside any programs.
    too_wide = {home, *home.parents, home / ".local", home / ".local/share", home / ".config"}
    return [folder for folder in found if folder and folder not in too_wide]


def _installation(file: Path, home: Path) -> Path | None:
    folder = file.parent
    for outer in reversed(file.parents):
        if outer.name == "node_modules":
            return outer  # a package needs those beside it
    if folder.name == "shims":
        return folder.parent  # of pyenv, asdf and their like
    if folder.name == "bin" and os.path.isdir(folder.parent / "lib"):
        return folder.parent  # a venv, or the prefix of a Python or a Node.js
    if is_project(folder):
        return folder
    # At the top of the home it may be Documents, with a stray package.json.
    may_be_above = folder.name in _FOLDERS_OF_CODE or folder.parent.parent != home
    return folder.parent if may_be_above and is_project(folder.parent) else None


def is_project(folder: Path) -> bool:
    """Whether it is the top of a program's source."""
    return any(os.path.isfile(folder / name) for name in _PROJECT_FILES)


def is_code(file: Path) -> bool:
    """Whether it is a program, or a script for an interpreter."""
    return file.suffix in _SCRIPT_ENDINGS or os.access(file, os.X_OK)


def snap_behind(executor: Executor) -> str:
    """The executor's program or interpreter that is a snap, if one is. Those need privileges."""
    name = executor.binary or next(iter(executor.command), "")
    for program in _with_interpreters(name, executor.env.get("PATH"), on_disk=Path):
        if os.path.basename(os.path.realpath(program)) == "snap":
            return str(program)
    return ""
