"""The baselines. Each is brought up to date first, and must then find nothing to do.

The build tools have one empty target for each note. Their files, and git's, lie beside the vault.
"""

import shutil
from collections.abc import Callable
from pathlib import Path

from benchmarks import notes, tools
from benchmarks.measure import Contender, Sample, check, run
from benchmarks.tools import PROGRAMS, PYTHON
from benchmarks.vault import Vault

_GIT_SETTINGS = (
    *("-c", "user.name=bench"),
    *("-c", "user.email=bench@example.com"),
    *("-c", "gc.auto=0"),  # or git would go on packing in the background, during the measurements
)


def _checked(cwd: Path, expected: Callable[[str], bool], *command: str | Path) -> Contender:
    """A contender whose time counts only if it prints what is expected."""

    def contender() -> Sample:
        sample = run(*command, cwd=cwd)
        check(expected(sample.output), f"{command[0]} printed: {sample.output[:500]}")
        return sample

    return contender


def _prepared(vault: Vault, name: str, prepare: Callable[[Path], object]) -> Path:
    """A folder beside the vault, which is prepared once and kept for later benchmarks."""
    folder = vault.root.with_name(name)
    if not (folder / "ready").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        prepare(folder)
        (folder / "ready").touch()
    return folder


def _targets(vault: Vault) -> Path:
    def prepare(folder: Path) -> None:
        for number in range(vault.count):
            target = folder / notes.path(number, vault.per_area)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.touch()

    return _prepared(vault, "targets", prepare)


def _python(vault: Vault, program: str) -> Contender:
    command = (PYTHON, PROGRAMS / program, notes.FOLDER)
    return _checked(vault.root, lambda output: output == f"{vault.count}\n", *command)


def walk(vault: Vault) -> Contender:
    """Python, listing and statting the notes."""
    return _python(vault, "walk.py")


def read_and_hash(vault: Vault) -> Contender:
    """Python, reading and hashing the notes."""
    return _python(vault, "read_and_hash.py")


def git(vault: Vault) -> Contender:
    """`git status` with every note committed."""

    def prepare(folder: Path) -> None:
        run("git", "init", cwd=folder)
        (folder / ".git/info").mkdir(exist_ok=True)
        # Only the notes count, and not what reconcile writes beside them.
        (folder / ".git/info/exclude").write_text(f"/*\n!/{notes.FOLDER}\n")
        git_here = ("git", *_GIT_SETTINGS, f"--git-dir={folder / '.git'}")
        run(*git_here, "add", "--all", cwd=vault.root)
        run(*git_here, "commit", "--quiet", "-m", "Notes", cwd=vault.root)

    repository = _prepared(vault, "git", prepare) / ".git"
    command = ("git", f"--git-dir={repository}", "status", "--porcelain")
    return _checked(vault.root, lambda output: not output, *command)


def make(vault: Vault) -> Contender:
    """make, without its built-in rules."""
    command = ("make", "-r", "-f", PROGRAMS / "notes.mk")
    return _checked(_targets(vault), lambda output: not output, *command)


def doit(vault: Vault) -> Contender:
    """doit, which reports only the tasks that it runs."""
    command = (tools.peer("doit"), "--file", PROGRAMS / "dodo.py", "--dir", ".")
    targets = _targets(vault)
    _prepared(vault, "doit", lambda _: run(*command, cwd=targets))
    return _checked(targets, lambda output: not output, *command)


def snakemake(vault: Vault) -> Contender:
    """Snakemake on one core."""
    command = (tools.peer("snakemake"), "--snakefile", PROGRAMS / "Snakefile", "--cores", "1")
    return _checked(_targets(vault), lambda output: "Nothing to be done" in output, *command)
