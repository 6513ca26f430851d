"""What one run may see and write.

The policy is built from the widest rule to the narrowest: what is hidden, then what the run is
given of that, and last what it must leave alone within what it was given.
"""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from reconcile.changes.workspaces.base import Workspace
from reconcile.run.executors.base import Launch, Needs
from reconcile.run.sandbox import named_paths, planted, programs, repository, variables
from reconcile.run.sandbox.policy import Access, Policy, Rule
from reconcile.vault.files import Vault

# These hold other programs' files and sockets, and other disks. A socket works also if read-only.
_SHARED_FOLDERS = ("/dev", "/tmp", "/var/tmp", "/run", "/mnt", "/media", "/Volumes")
# These may lie in one of those, or lead there: the name servers, and all programs of NixOS.
_OF_THE_SYSTEM = ("/etc/resolv.conf", "/run/current-system")


class Rules(Struct, frozen=True, kw_only=True):
    """A policy, and what must be seen to when its run has ended."""

    policy: Policy
    watched: planted.Watched
    mounted: tuple[str, ...]  # vault paths. Their mount points are in the workspace, and no change.


def home_of(environment: Mapping[str, str]) -> Path:
    """The real home folder of a process with these variables."""
    return Path(os.path.realpath(_written_home(environment)))


def _written_home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or Path.home()).absolute()


def hide_the_machine(policy: Policy, environment: Mapping[str, str]) -> None:
    """Under `strict`, all but the system itself."""
    # A node's `env` may name another home than the user's.
    homes = (Path.home(), _written_home(environment))
    for folder in (*_SHARED_FOLDERS, tempfile.gettempdir(), *homes):
        policy.hide(Path(folder))

    certificates = [environment.get(name, "") for name in variables.CERTIFICATES]
    for path in (*_OF_THE_SYSTEM, *certificates):
        if os.path.isabs(path):
            policy.grant(Path(path), "read")


def for_run(vault: Vault, workspace: Workspace, launch: Launch, needs: Sequence[Needs]) -> Rules:
    """`needs` has those of the run's driver, and of whatever else is handed to the run."""
    return _Builder(vault, workspace, launch).build(list(needs))


class _Builder:
    def __init__(self, vault: Vault, workspace: Workspace, launch: Launch) -> None:
        self._vault = vault
        self._workspace = workspace
        self._launch = launch
        self._confinement = launch.confinement
        self._home = home_of(launch.environment)
        self._policy = Policy(is_strict=launch.confinement.is_strict, cwd=launch.cwd)
        self._mounted: list[str] = []

    def build(self, needs: list[Needs]) -> Rules:
        policy = self._policy
        if policy.is_strict:
            hide_the_machine(policy, self._launch.environment)
            policy.hide(self._vault.cache.parent)  # with the runs of other vaults
        policy.set(self._vault.cache, Rule("hidden"))
        self._put_workspace()
        # Our own files are in there too, such as the receipt by which the run is collected.
        policy.set(self._launch.scratch, Rule("read"))

        needs += self._needs_of_worktree()
        self._grant_all(needs)
        watched = self._restrict(needs) if policy.is_strict else {}
        for each in needs:
            for place, source in each.shown_as.items():
                policy.set(place, Rule("write", source=source))
        return Rules(policy=policy, watched=watched, mounted=tuple(self._mounted))

    def _put_workspace(self) -> None:
        workspace = self._workspace
        if self._confinement.mounts:
            rule = Rule("write", source=workspace.root, layers=workspace.layers)
            self._policy.set(self._vault.root, rule)
        else:
            self._policy.set(self._vault.root, Rule("hidden"))
            self._policy.set(workspace.root, Rule("write"))

    def _needs_of_worktree(self) -> list[Needs]:
        launch = self._launch
        if launch.cwd == launch.workspace:
            return []
        git_folder = launch.more_folders[-1]
        if self._policy.is_strict:
            # With the other jobs' worktrees. A git that could write would prune those as missing.
            self._policy.hide(launch.cwd.parent)
            return [repository.needs(launch.cwd, git_folder, self._home, launch.environment)]
        return [Needs(writable=(launch.cwd, git_folder))]  # they may be in the vault

    # What the run is given.

    def _grant_all(self, needs: list[Needs]) -> None:
        grants: list[tuple[Path, Access]] = []
        grants += [(Path(path), "read") for path in self._confinement.readable]
        grants += [(Path(path), "write") for path in self._confinement.writable]
        for each in needs:
            grants += [(path, "read") for path in each.readable]
            grants += [(path, "write") for path in each.writable]
            for command in each.commands:
                grants += [(path, "read") for path in self._files_of(command)]

        # The outer ones come first. What lies in a writable folder must not get a read-only mount.
        grants.sort(key=lambda grant: len(Path(os.path.realpath(grant[0])).parts))
        for path, access in grants:
            self._grant(path, access)

    def _files_of(self, command: Sequence[str]) -> list[Path]:
        launch = self._launch
        search_path = launch.environment.get("PATH")
        found = []
        for file in programs.files_of(command, search_path=search_path, on_disk=launch.on_disk):
            self._policy.follow(file)  # a folder is not given, but it may be the vault
            if os.path.isfile(file):
                found += [*programs.installations(file, home=self._home), file]
        return [path for path in found if self._may_come_with_program(path)]

    def _may_come_with_program(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if real.is_relative_to(self._vault.root):
            return named_paths.may_be_shown(self._vault, real, self._confinement.private)
        # Neither another run's file, nor a whole folder such as /tmp that was hidden on purpose.
        return not self._is_in_cache(real) and real not in dict(self._policy.rules())

    def _grant(self, path: Path, access: Access) -> None:
        real = self._policy.follow(path)
        if not self._confinement.mounts or not self._is_of_vault(real):
            self._policy.grant(real, access)
            return
        # The workspace stands in the vault's place, and only what it lacks is added.
        inner = real.relative_to(self._vault.root).as_posix()
        is_in_workspace = os.path.lexists(self._workspace.locate(inner))
        # A CLI's own folder must be the real one, or a renewed login would be lost.
        is_needed = access == "write" or not is_in_workspace
        if real != self._vault.root and os.path.exists(real) and is_needed:
            self._policy.set(real, Rule(access))
            self._mounted.append(inner)

    def _is_of_vault(self, real: Path) -> bool:
        """Whether the vault's rule is the one that counts there."""
        return self._policy.rule_for(real) is self._policy.rule_for(self._vault.root)

    def _is_in_cache(self, real: Path) -> bool:
        return real.is_relative_to(os.path.realpath(self._vault.cache))

    # What it must leave alone.

    def _restrict(self, needs: list[Needs]) -> planted.Watched:
        policy = self._policy
        let_through = {os.path.realpath(path) for path in self._confinement.writable}
        obeyed = [
            path
            for each in needs
            for path in each.obeyed
            if os.path.realpath(path) not in let_through
        ]
        changeable = [path for path in obeyed if self._is_real_and_writable(path.parent)]

        for path in obeyed:
            real = policy.follow(path)
            # A link may lead to a folder of dotfiles, or to what no run may see.
            if os.path.exists(real) and not self._is_of_vault(real) and not self._is_in_cache(real):
                policy.set(real, Rule("read"))
        for each in needs:
            for path in each.hidden:
                policy.hide(path)
        return planted.watch(changeable)

    def _is_real_and_writable(self, folder: Path) -> bool:
        rule = self._policy.rule_for(Path(os.path.realpath(folder)))
        return rule.access == "write" and rule.source is None
