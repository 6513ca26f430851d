"""For the executors whose program is a module of ours."""

import os
import sys
from pathlib import Path

import reconcile
from reconcile.run.executors.base import Needs


def command(module: str) -> list[str]:
    """It runs on our own Python, which has its libraries."""
    # Without -P, a file in the workspace could stand in for one of our modules.
    return [sys.executable, "-P", "-m", module]


def needs() -> Needs:
    """Python and our libraries, wherever they are installed."""
    # Without -P, the first entry is the folder that started the tick, which may be the home folder.
    import_path = sys.path if sys.flags.safe_path else sys.path[1:]
    libraries = [folder for folder in import_path if os.path.isabs(folder)]
    folders = (sys.prefix, sys.base_prefix, *libraries, *reconcile.__path__)
    return Needs(readable=tuple(map(Path, folders)), variables=("PYTHON*",))
