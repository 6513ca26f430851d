"""What a run in a git worktree needs of a repository that it must otherwise leave alone.

Git runs what its hooks and its config name, also when a person or a tick calls it later. To protect
those files one by one would not hold: git replaces its config by renaming, which drops a mount on
it, and a new file such as `commondir` can point it at another. So the git folder is read-only, but
for what a commit writes.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from reconcile.run.executors.base import Needs
from reconcile.vault.files import read_if_there

_SHARED_WORK = ("objects", "refs", "logs", "reftable", "lfs", "rr-cache")
# In the worktree's own part of the git folder, these say where the config is, or are one.
_POINTERS = ("commondir", "gitdir", "config.worktree")


def needs(worktree: Path, git_folder: Path, home: Path, environment: Mapping[str, str]) -> Needs:
    """With the user's own config, which has the name for a commit."""
    own_folders = _folders_of(worktree, git_folder)
    settings = Path(environment.get("XDG_CONFIG_HOME") or home / ".config") / "git"
    of_user = (home / ".gitconfig", *(settings / name for name in ("config", "ignore")))
    return Needs(
        readable=(git_folder, *of_user),
        writable=(worktree, *own_folders, *shared_work(git_folder)),
        obeyed=(worktree / ".git", *(own / name for own in own_folders for name in _POINTERS)),
    )


def shared_work(git_folder: Path) -> list[Path]:
    """What a commit writes of the git folder, apart from the worktree's own part."""
    return [git_folder / name for name in _SHARED_WORK if os.path.exists(git_folder / name)]


def _folders_of(worktree: Path, git_folder: Path) -> list[Path]:
    """Where git keeps the worktree's index. The worktree's own pointer could lead anywhere."""
    found = []
    for folder in git_folder.glob("worktrees/*"):
        pointer = os.fsdecode(read_if_there(folder / "gitdir") or b"").removesuffix("\n")
        if os.path.realpath(folder / pointer) == os.path.realpath(worktree / ".git"):
            found.append(folder)
    return found
