"""Keeps the trust that a user has given a CLI for the vault from a run.

The CLIs record trust by path, and in a sandbox the workspace has the vault's. A trusted folder's
settings can start programs and lift the limits that a run was given. Where a CLI cannot be told to
ignore its record, the run finds those settings empty.
"""

from collections.abc import Iterable
from pathlib import Path

from reconcile.run.executors import settings
from reconcile.run.executors.base import Launch, Needs


def is_at_stake(launch: Launch) -> bool:
    """Whether the CLI starts in a workspace that it takes for the vault."""
    return launch.confinement.mounts and launch.cwd == launch.workspace


def emptied(launch: Launch, places: Iterable[Path]) -> Needs:
    """Show nothing in those of these folders, JSON files and TOML files that are there."""
    shown_as = {}
    for place in places:
        if launch.on_disk(place).is_dir():
            shown_as[place] = _empty_folder(launch)
        elif launch.on_disk(place).is_file():
            shown_as[place] = _empty_file(launch, place.suffix)
    return Needs(shown_as=shown_as)


# These are read-only, so that an edit fails, and is not lost unnoticed.


def _empty_folder(launch: Launch) -> Path:
    folder = launch.scratch / "empty"
    folder.mkdir(mode=0o500, exist_ok=True)
    return folder


def _empty_file(launch: Launch, suffix: str) -> Path:
    file = launch.scratch / f"empty{suffix}"
    if not file.exists():
        settings.save_text(file, "{}" if suffix == ".json" else "")
        file.chmod(0o400)
    return file
