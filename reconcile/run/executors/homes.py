"""A CLI's own folder, made anew for one run.

It has links to the user's settings and login, and none to where the CLI saves conversations. So
whatever it saves goes with the run's scratch folder.
"""

from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path


def mirror(of_user: Path, of_run: Path, *, but: Collection[str]) -> None:
    """Make a folder with a link to each entry of the user's, but for names like these globs."""
    of_run.mkdir(mode=0o700, parents=True, exist_ok=True)
    for entry in of_user.absolute().glob("*"):
        if not any(fnmatchcase(entry.name, glob) for glob in but):
            link(entry, of_run / entry.name)


def link(of_user: Path, of_run: Path) -> None:
    """Link to a file or folder, if the user has it."""
    if of_user.exists() and not of_run.is_symlink():
        of_run.symlink_to(of_user.absolute())
