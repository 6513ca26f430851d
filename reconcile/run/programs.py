"""Finds an executor's program."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from reconcile.config.builtins import BUILTINS
from reconcile.run.runner import ExecutorUnusable


def find_program(
    name: str,
    kind: str,
    folder: Path,
    search_path: str | None,
    on_disk: Callable[[Path], Path] = Path,
) -> str:
    """The absolute path of a program, which with a slash in its name is looked for in `folder`.

    `on_disk` is as in `Launch`. Raises ExecutorUnusable with the remedy.
    """
    name = os.path.expanduser(name)
    is_path = "/" in name
    if is_path and shutil.which(on_disk(folder / name)):
        return os.path.abspath(folder / name)
    # What a sandboxed run's workspace lacks, it is shown of the real vault.
    found = shutil.which(str(folder / name) if is_path else name, path=search_path)
    if found:
        return os.path.abspath(found)

    shown = name.removeprefix(f"{folder}/")
    if is_path and (folder / name).is_file():
        remedy = "Run chmod +x on it, or name its interpreter."
        raise ExecutorUnusable(f"{shown} is not executable. {remedy}")
    remedy = "Install it" if kind in BUILTINS else "Install it or mend the command"
    raise ExecutorUnusable(
        f"{shown} was not found. {remedy}; under the timer, run `reconcile install` again "
        "so that it has your PATH."
    )
