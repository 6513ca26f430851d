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
from reconcile.run.sandbox import planted, programs, repository, variables
from reconcile.run.sandbox.policy import ROOT, Access, Policy, Rule
from reconcile.run.sandbox.vault_parts import VaultParts
from reconcile.vault.files import Vault

# These hold other programs' files and sockets, and other disks. A socket works also if read-only.
_SHARED_FOLDERS = ("/dev", "/tmp", "/var/tmp", "/run", "/mnt", "/media", "/Volumes")
# These may lie in one of those, or lead there: the name servers, and all programs of NixOS.
_OF_THE_SYSTEM = ("/etc/resolv.conf", "/run/current-system")


class Rules(Struct, frozen=True, kw_only=True):
    """A policy, and what must be seen to when its run has ended."""

    policy: Policy
    watched: planted.Watched
    mount_points: tuple[str, ...]  # as in `VaultParts`


def written_home(environment: Mapping[str, str]) -> Path:
    """The home folder of a process with these variables. The root stands for none."""
    home = environment.get("HOME") or os.path.expanduser("~")
    return Path(home) if os.path.isabs(home) else ROOT


def home_of(environment: Mapping[str, str]) -> Path:
    """The same, as a real path."""
    return Path(os.path.realpath(written_home(environment)))


def hide_the_machine(policy: Policy, environment: Mapping[str, str]) -> None:
    """Under `strict`, all but the system itself."""
    # A node's `env` may name another home than the user's.
    homes = (written_home(os.environ), written_home(environment))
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
        self._parts = VaultParts(vault, launch.confinement.private)

    def build(self, needs: list[Needs]) -> Rules:
        policy = self._policy
        if policy.is_strict:
            hide_the_machine(policy, self._launch.environment)
            policy.hide(self._vault.cache.parent)  # with the runs of other vaults
        policy.put(self._vault.cache, Rule("hidden"))
        self._put_workspace()
        # Our own files are in there too, such as the receipt by which the run is collected.
        policy.put(self._launch.scratch, Rule("read"))

        needs += self._needs_of_worktree()
        self._grant_all(needs)
        watched = self._restrict(needs) if policy.is_strict else {}
        for each in needs:
            for place, source in each.shown_as.items():
                policy.put(place, Rule("write", source=source))
        if self._confinement.mounts:
            self._parts.remake_links(policy, self._workspace)
        return Rules(policy=policy, watched=watched, mount_points=tuple(self._parts.mount_points))

    def _put_workspace(self) -> None:
        workspace = self._workspace
        if self._confinement.mounts:
            rule = Rule("write", source=workspace.root, layers=workspace.layers)
            self._policy.put(self._vault.root, rule)
        else:
            self._policy.put(self._vault.root, Rule("hidden"))
            self._policy.put(workspace.root, Rule("write"))

    def _needs_of_worktree(self) -> list[Needs]:
        launch = self._launch
        if launch.git_folder is None:
            return []
        if not launch.has_read_only_repository:
            return [Needs(writable=(launch.cwd, launch.git_folder))]
        # With the other jobs' worktrees. A git that could write would prune those as missing.
        self._policy.hide(launch.cwd.parent)
        return [repository.needs(launch.cwd, launch.git_folder, self._home, launch.environment)]

    # What the run is given.

    def _grant_all(self, needs: list[Needs]) -> None:
        grants: list[tuple[Path, Access]] = []
        grants += [(Path(path), "read") for path in self._confinement.readable]
        grants += [(Path(path), "write") for path in self._confinement.writable]
        for each in needs:
            grants += [(path, "read") for path in self._to_show(each.readable)]
            grants += [(path, "write") for path in each.writable]
            for command in each.commands:
                grants += [(path, "read") for path in self._files_of(command)]

        # The outer ones come first. What lies in a writable folder must not get a read-only mount.
        grants.sort(key=lambda grant: len(Path(os.path.realpath(grant[0])).parts))
        for path, access in grants:
            self._grant(path, access)

    def _to_show(self, readable: Sequence[Path]) -> list[Path]:
        """A setting may be a link into the vault. A `workdir` may be the vault itself."""
        shown = []
        for path in readable:
            if self._parts.is_off_limits(path) and path != self._launch.git_folder:
                continue
            if self._parts.is_folder_of_notes(path):
                self._policy.follow(path)  # which then leads into the workspace
            else:
                shown.append(path)
        return shown

    def _files_of(self, command: Sequence[str]) -> list[Path]:
        launch = self._launch
        search_path = launch.environment.get("PATH")
        found = []
        for file in programs.files_of(command, search_path=search_path, on_disk=launch.on_disk):
            if not self._parts.is_off_limits(file):
                found += self._coming_with(file)
        return [path for path in found if self._may_come_with_program(path)]

    def _coming_with(self, path: Path) -> list[Path]:
        real = Path(os.path.realpath(path))
        # Only code brings its dot-folder along. Data may lie in a plugin's index of all notes.
        if os.path.isfile(real):
            has_folder = programs.is_code(real) and self._parts.is_folder_of_tools(real.parent)
            beside = [real.parent] if has_folder else []
            return [*programs.installations(path, home=self._home), *beside, path]
        if programs.is_project(real) and self._parts.is_folder_of_tools(real):
            return [path]
        # Any other folder is not given, but this may be a way to the vault.
        if real.is_relative_to(self._vault.root):
            self._policy.follow(path)
        return []

    def _may_come_with_program(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if self._policy.place_of_rule(real) == real:
            return False  # such as the vault itself, or /tmp
        return not self._parts.is_off_limits(path) and not self._is_in_cache(real)

    def _grant(self, path: Path, access: Access) -> None:
        real = self._policy.follow(path)
        if not self._is_of_vault(real):
            self._policy.grant(real, access)
        elif real != self._vault.root and os.path.exists(real):
            self._grant_of_vault(real, access)

    def _grant_of_vault(self, real: Path, access: Access) -> None:
        can_mount = self._confinement.mounts
        # What is written must be the real thing, or a renewed login would be lost.
        is_whole = access == "write" or not can_mount
        for part in [real] if is_whole else self._parts.lacking(self._workspace, real):
            if can_mount:
                self._parts.mount(self._policy, self._workspace, part, access)
            else:
                self._policy.grant(part, access)
            if part != self._launch.cwd:  # to git, what is hidden in a worktree would seem deleted
                self._parts.hide_private_in(self._policy, part)

    def _is_of_vault(self, real: Path) -> bool:
        """Whether the vault's rule is the one that counts there."""
        return self._policy.place_of_rule(real) == self._vault.root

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
                policy.put(real, Rule("read"))
        for each in needs:
            for path in each.hidden:
                policy.hide(path)
        return planted.watch(changeable)

    def _is_real_and_writable(self, folder: Path) -> bool:
        return self._policy.is_real_and_writable(Path(os.path.realpath(folder)))
