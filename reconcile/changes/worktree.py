"""A job's own git worktree and branch. The main checkout is never touched."""

import os
import re
import subprocess
from pathlib import Path

from reconcile.model.text import one_line


class GitError(Exception):
    """The worktree cannot be had."""


def _git(folder: Path, *arguments: str) -> str:
    environment = {
        k: v
        for k, v in os.environ.items()
        if k not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment | {"LANGUAGE": "en"},  # git translates the reason of its own lock
            timeout=300,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git cannot be run ({error})") from None
    if done.returncode:
        said = one_line(done.stderr.decode(errors="replace"))
        raise GitError(f"git {arguments[0]} failed in {folder}: {said}")
    return done.stdout.decode(errors="replace").strip()


def branch_name(text: str) -> str:
    """Any text as a name that git takes, and cannot take for an option."""
    parts = (re.sub(r"\W+", "-", part).strip("-")[:60].strip("-") for part in text.split("/"))
    return "/".join(filter(None, parts)) or "worktree"


class Worktree:
    """It stands beside the repository, not in the cache: it may hold uncommitted work."""

    def __init__(self, repository: Path, branch: str) -> None:
        self.repository, self.branch = Path(os.path.realpath(repository)), branch_name(branch)
        self.path = Path(f"{self.repository}.worktrees") / self.branch.replace("/", "-")
        self._ref = f"refs/heads/{self.branch}"

    def _listed(self) -> list[str]:
        """What git says of this worktree."""
        entries = _git(self.repository, "worktree", "list", "--porcelain").split("\n\n")
        mine = (e.split("\n") for e in entries if e.startswith(f"worktree {self.path}\n"))
        return next(mine, [])

    def ensure(self) -> Path:
        """Make the worktree unless an earlier run did. Returns the repository's git folder."""
        if not (self.repository / ".git").exists():
            raise GitError(f"workdir {self.repository} is not the top of a git repository")
        listed = self._listed()
        if listed and ("locked initializing" in listed or not self.path.is_dir()):
            _git(self.repository, "worktree", "remove", "--force", "--force", str(self.path))
            listed = []
        if not listed:
            known = _git(self.repository, "branch", "--list", self.branch)
            how = [str(self.path), self.branch] if known else ["-b", self.branch, str(self.path)]
            _git(self.repository, "worktree", "add", *how)
        return self.path / _git(self.path, "rev-parse", "--git-common-dir")

    def commits(self) -> list[str]:
        """The branch's own commits, oldest first, as `<sha7> <subject>`."""
        form = "--reverse", "--no-show-signature", "--abbrev=7", "--format=%h %s"
        others = "HEAD", f"--exclude={self.branch}", "--branches"
        listed = _git(self.repository, "log", *form, self._ref, "--not", *others, "--")
        return listed.split("\n") if listed else []

    def remove_if_clean(self) -> bool:
        """Remove the worktree and keep its branch. False if it holds work that no branch has."""
        if listed := self._listed():
            status = "status", "--porcelain", "--untracked-files=normal"
            if self.path.is_dir() and ("detached" in listed or _git(self.path, *status)):
                return False
            _git(self.repository, "worktree", "remove", str(self.path))
        if self.path.parent.is_dir() and not any(self.path.parent.iterdir()):
            self.path.parent.rmdir()
        return True
