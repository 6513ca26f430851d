"""A sandboxed run commits in its worktree, and leaves the rest of a repository alone."""

import pytest

from tests.support.lab import BLOCK, git, until
from tests.support.repositories import make_repository, subjects
from tests.support.sandboxes import (
    LEVELS,
    confined,
    needs_bubblewrap,
)

pytestmark = needs_bubblewrap


def in_worktree(lab, level, body, repository, **keys):
    keys |= {"workdir": str(repository), "output_type": "none", "remove_worktree": False}
    lab.configure(confined(lab, level, f'({body}) > "$LAB/printed" 2>&1; true', **keys))
    lab.write("In/a.md", "text\n")
    lab.tick()
    return (lab.home / "printed").read_text()


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("place", ["home/code", "vault/.code/shop", "vault/Code/shop"])
def test_each_run_commits_in_its_worktree(lab, level, place):
    repository = make_repository(lab.home / place)
    body = "echo a >> a; git add a; git stash -q; git stash apply -q; git commit -qam Work"
    in_worktree(lab, level, body, repository, branch="work")
    lab.write("In/b.md", "more\n")
    lab.tick()
    assert subjects(repository, "work") == ["Work", "Work"]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("place", [".", ".."])
@pytest.mark.parametrize("has_workdir", [True, False])
def test_a_commit_in_the_workspace_does_not_reach_the_vaults_own_branch(
    lab, level, place, has_workdir
):
    lab.root = lab.home / "outer/vault"
    lab.write("Other/note.md", "Deleted in the workspace.\n")
    repository = (lab.root / place).resolve()
    git(repository, "init", "-q", "-b", "main")
    git(repository, "add", ".")
    git(repository, "commit", "-qm", "Begin")
    commit = "git -c user.name=a -c user.email=a@example.invalid commit -am Tidy"
    body = f'cd "$VAULT"; rm Other/note.md; {commit}'
    # With `reads` the workspace is a copy. Git would not look past the edge of an overlay anyway.
    in_worktree(lab, level, body, repository if has_workdir else "", reads=["*"])
    assert git(repository, "log", "--format=%s", "main") == "Begin"


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    "place",
    [
        "code/.git/hooks/post-checkout",
        "code/.git/config",
        "code/.git/info/attributes",
        "code/.git/worktrees/worktree-a/commondir",
        "code/.git/worktrees/worktree-a/config.worktree",
        "code.worktrees/worktree-a/.git",
    ],
)
def test_under_strict_a_run_cannot_change_what_git_would_obey(lab, level, place):
    repository = make_repository(lab.home / "home/code")
    target = lab.home / "home" / place
    in_worktree(lab, level, f'echo "# planted" >> "{target}"', repository)
    is_planted = target.exists() and "planted" in target.read_text()
    assert is_planted == (level == "vault")


def test_a_repositorys_config_stays_read_only_when_it_is_replaced_during_the_run(lab):
    repository = make_repository(lab.home / "home/code")
    body = BLOCK + f'echo "# planted" >> "{repository}/.git/config"; true'
    lab.configure(confined(lab, "strict", body, workdir=str(repository), output_type="none"))
    lab.write("In/a.md", "text\n")
    tick = lab.start()
    lab.until_blocked()
    git(repository, "config", "some.key", "value")
    lab.unblock()
    until(lambda: tick.poll() is not None)
    assert "planted" not in (repository / ".git/config").read_text()
