"""A CLI's own folder, as a run gets it: the user's real one, or a stand-in.

A stand-in is made for one run. It has links to the user's settings and login, and none to where the
CLI saves conversations. So whatever else is saved there goes with the run's scratch folder.

Under `strict` that is also the safer way, since nothing can be planted in the user's folder. But
some logins have a token that works only once, and a lock beside it. Their CLIs get the real folder,
with its settings read-only and its old sessions covered.
"""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec import Struct

from reconcile.run import logins
from reconcile.run.executors.base import Launch, Needs

# People keep the scripts that their settings name beside those settings.
SCRIPTS = ("*.sh", "*.py", "*.js", "*.mjs", "*.ts", "bin", "scripts", "hooks")


class Layout(Struct, frozen=True, kw_only=True):
    """What lies at the top of a CLI's folder, as globs."""

    settings: tuple[str, ...] = ()  # what a later session would run or obey
    records: tuple[str, ...] = ()  # of other sessions: conversations, logs and sockets
    logins: tuple[str, ...] = ()

    # For a stand-in.
    renamed_login: str = ""  # the name of one that the CLI may save by renaming a new file
    split_off: str = ""  # the name of a file into which it may move a part of that one

    # For the real folder: those of the above that the CLI makes as it runs. All are folders.
    self_made: tuple[str, ...] = ()


def real(launch: Launch, folder: Path, layout: Layout) -> Needs:
    """Give a run the user's own folder."""
    if not launch.confinement.is_strict:
        return as_usual(folder, layout)

    # Only what is there can be mounted over. Made during the run, these would count as planted.
    make_folder(folder)
    for name in layout.self_made:
        make_folder(folder / name)
    # A plain name counts also if nothing has it, so that what comes there is noticed.
    plain_names = [name for name in layout.settings if "*" not in name]
    obeyed = {*(folder / name for name in plain_names), *_entries(folder, layout.settings)}
    return Needs(
        writable=(folder,),
        obeyed=tuple(sorted(obeyed)),
        hidden=_entries(folder, layout.records),
    )


def as_usual(folder: Path, layout: Layout) -> Needs:
    """Short of `strict`, only the vault is hidden. But the folder or its links may lead there."""
    linked_logins = filter(os.path.islink, _entries(folder, (*layout.logins, layout.renamed_login)))
    linked_settings = filter(os.path.islink, _entries(folder, layout.settings))
    return Needs(writable=(folder, *linked_logins), readable=tuple(linked_settings))


def stand_in(launch: Launch, *, of_user: Path, of_run: Path, layout: Layout) -> Needs:
    """Make a folder in the scratch folder, to take the place of the user's."""
    login_names = (*layout.logins, layout.renamed_login)
    if layout.renamed_login:
        login = of_user / layout.renamed_login
        logins.lend(login, stand_in=of_run, scratch=launch.scratch, split_off=layout.split_off)
    make_folder(of_run)

    if launch.confinement.is_strict:
        settings = _entries(of_user, layout.settings)
        login_files = _entries(of_user, login_names)
        linked = (*settings, *login_files)
        needs = Needs(readable=settings, writable=(of_run, *login_files))
    else:
        left_out = _entries(of_user, (*layout.records, f"{logins.STAND_IN_PREFIX}*"))
        linked = tuple(entry for entry in _entries(of_user, ["*"]) if entry not in left_out)
        needs = Needs(writable=(of_run,)) + as_usual(of_user, layout)

    for entry in linked:
        link(entry, of_run / entry.name)
    return needs


def link(of_user: Path, of_run: Path) -> None:
    """Link to a file or folder, if the user has it."""
    if of_user.exists() and not of_run.is_symlink():
        of_run.symlink_to(of_user.absolute())


def make_folder(folder: Path) -> Path:
    """Make it for its owner alone, unless something is there. Returns it."""
    if not os.path.lexists(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _entries(folder: Path, globs: Iterable[str]) -> tuple[Path, ...]:
    entries = sorted(folder.glob("*"))
    return tuple(path for path in entries if any(fnmatchcase(path.name, glob) for glob in globs))
