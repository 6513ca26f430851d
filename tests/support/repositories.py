"""Git repositories for agents to work in."""

from tests.support.lab import git


def make_repository(folder):
    """A repository whose branch main has one commit, "Begin"."""
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "config", "user.name", "Test")
    git(folder, "config", "user.email", "test@example.invalid")
    (folder / "README").write_text("A project.\n")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Begin")
    return folder


def subjects(repository, branch):
    """The subject lines of the commits that the branch adds to main, the oldest first."""
    return git(repository, "log", "--reverse", "--format=%s", f"main..{branch}").splitlines()
