"""A job's own git worktree and branch. The main checkout is never touched."""

import os
import re
import subprocess
from pathlib import Path

from msgspec import Struct

from reconcile.model.text import one_line

# A tick that a git hook starts inherits these, and they would win over the folder that we name.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_TIMEOUT_SECONDS = 300

_NOT_WORD_CHARACTERS = re.compile(r"\W+")
_LONGEST_NAME_PART = 60


class GitError(Exception):
    """The worktree cannot be had."""


def _git(folder: Path, *arguments: str) -> str:
    """Run git in a folder, and return what it printed. Raises GitError."""
    environment = {
        name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES
    }
    environment["LANGUAGE"] = "en"  # git translates "initializing", which we have to recognise
    try:
        result = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git cannot be run ({error})") from None
    if result.returncode != 0:
        complaint = one_line(result.stderr.decode(errors="replace"))
        raise GitError(f"git {arguments[0]} failed in {folder}: {complaint}")
    return result.stdout.decode(errors="replace").strip()


def branch_name(text: str) -> str:
    """Any text as a name that git takes, and cannot take for an option."""
    parts = []
    for raw_part in text.split("/"):
        part = _NOT_WORD_CHARACTERS.sub("-", raw_part).strip("-")
        part = part[:_LONGEST_NAME_PART].rstrip("-")
        if part:
            parts.append(part)
    return "/".join(parts) or "worktree"


class _Registration(Struct, frozen=True, kw_only=True):
    """What git has on record of a worktree, whose folder may be gone."""

    is_half_made: bool  # git was killed while it checked the files out
    is_detached: bool  # it is on no branch


class Worktree:
    """One branch's worktree, made or not.

    It stands beside the repository, in `REPOSITORY.worktrees/`. The cache would not do, since that
    may be emptied at any time and a worktree may hold uncommitted work.
    """

    def __init__(self, repository: Path, branch: str) -> None:
        self.repository = Path(os.path.realpath(repository))  # as git lists it
        self.branch = branch_name(branch)
        self.path = Path(f"{self.repository}.worktrees") / self.branch.replace("/", "-")

    def ensure(self) -> Path:
        """Make the worktree unless an earlier run did. Returns the repository's git folder."""
        # Git would search upwards, and might find some other repository.
        if not (self.repository / ".git").exists():
            raise GitError(f"workdir {self.repository} is not the top of a git repository")

        registration = self._registration()
        if registration is None:
            self._add()
        elif registration.is_half_made or not self.path.is_dir():
            # A half-made worktree is locked, which takes the second --force.
            _git(self.repository, "worktree", "remove", "--force", "--force", str(self.path))
            self._add()
        return self.path / _git(self.path, "rev-parse", "--git-common-dir")

    def _add(self) -> None:
        has_branch = bool(_git(self.repository, "branch", "--list", self.branch))
        if has_branch:
            _git(self.repository, "worktree", "add", str(self.path), self.branch)
        else:
            _git(self.repository, "worktree", "add", "-b", self.branch, str(self.path))

    def commits(self) -> list[str]:
        """The branch's own commits, oldest first, as `<sha7> <subject>`."""
        log = _git(
            self.repository,
            "log",
            "--reverse",
            "--no-show-signature",  # the user's config may ask for more lines than ours
            "--abbrev=7",
            "--format=%h %s",
            f"refs/heads/{self.branch}",  # in full, since a tag may have the same name
            # Leave out what the main checkout or any other branch has.
            "--not",
            "HEAD",
            f"--exclude={self.branch}",
            "--branches",
            "--",
        )
        return log.split("\n") if log else []

    def remove_if_clean(self) -> bool:
        """Remove the worktree and keep its branch. False if it holds work that no branch has."""
        if registration := self._registration():
            if self._holds_unsaved_work(registration):
                return False
            _git(self.repository, "worktree", "remove", str(self.path))

        all_worktrees = self.path.parent
        if all_worktrees.is_dir() and not any(all_worktrees.iterdir()):
            all_worktrees.rmdir()
        return True

    def _holds_unsaved_work(self, registration: _Registration) -> bool:
        if not self.path.is_dir():
            return False
        if registration.is_detached:
            return True
        # The user's config may hide new files, so they are asked for.
        return bool(_git(self.path, "status", "--porcelain", "--untracked-files=normal"))

    def _registration(self) -> _Registration | None:
        listing = _git(self.repository, "worktree", "list", "--porcelain")
        for paragraph in listing.split("\n\n"):
            if paragraph.startswith(f"worktree {self.path}\n"):
                lines = paragraph.split("\n")
                return _Registration(
                    is_half_made="locked initializing" in lines,
                    is_detached="detached" in lines,
                )
        return None
