"""What a sandboxed run is shown of the real vault, inside its workspace.

No workspace has the vault's dot-folders, or its links that lead out of it. But that is where people
keep a venv or an MCP server. So these are put in for the run, and never anything private.
"""

import os
import stat
from pathlib import Path

from reconcile.changes.workspaces.base import Workspace
from reconcile.changes.workspaces.selection import AGENT_FOLDERS, tree
from reconcile.model.debris import without_numbers
from reconcile.model.patterns import gitignore_in_any_case
from reconcile.run.sandbox.policy import Access, Policy, Rule, links_in
from reconcile.vault.files import STATE_FOLDER, Vault
from reconcile.vault.names import nfc

# These hold our records, and old versions of private notes.
_NEVER_SHOWN = (STATE_FOLDER, ".git", ".trash")


class VaultParts:
    """`private` has gitignore patterns."""

    def __init__(self, vault: Vault, private: tuple[str, ...]) -> None:
        self._root = vault.root
        self._private = gitignore_in_any_case(private)
        # The vault paths at which the sandbox will leave an empty file or a link in the workspace.
        self.mount_points: list[str] = []

    def is_off_limits(self, path: Path) -> bool:
        """Whether the path leads to or through what no run may see, such as a private folder."""
        ways = (path, *links_in(path), Path(os.path.realpath(path)))
        return any(way.is_relative_to(self._root) and self._is_secret(way) for way in ways)

    def is_folder_of_notes(self, path: Path) -> bool:
        """Such a folder is in the workspace, as far as the node may read it."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self._root) or os.path.isfile(real):
            return False
        names = real.relative_to(self._root).parts
        return not any(name.startswith(".") or name == "node_modules" for name in names)

    def is_folder_of_tools(self, path: Path) -> bool:
        """A program may read all of it, as a plugin does its settings."""
        real = Path(os.path.realpath(path))
        # Obsidian's own files name the notes that were open, private ones too.
        if not real.is_relative_to(self._root) or real.name == ".obsidian":
            return False
        return os.path.isdir(real) and not self.is_folder_of_notes(real)

    def lacking(self, workspace: Workspace, real: Path) -> list[Path]:
        """What must be mounted, so that the run can read all of a file or folder.

        What the workspace has stays the workspace's, since the run may write there.
        """
        path = self._vault_path(real)
        if not workspace.has(path) or real.name == "node_modules":  # too many files to compare
            return [real]
        # The CLIs' own folders are in every workspace, as far as a run may see them.
        if not self.is_folder_of_tools(real) or path.partition("/")[0] in AGENT_FOLDERS:
            return []
        entries = [each for each in real.glob("*") if not each.is_symlink()]
        allowed = [each for each in entries if not self._is_secret(each)]
        return [part for each in allowed for part in self.lacking(workspace, each)]

    def mount(self, policy: Policy, workspace: Workspace, real: Path, access: Access) -> None:
        """Show the real file or folder at its place in the workspace."""
        if not workspace.has(self._vault_path(real)):
            self.mount_points.append(self._vault_path(real))
        policy.put(real, Rule(access))

    def hide_private_in(self, policy: Policy, folder: Path) -> None:
        """For a folder of the vault that the policy shows, or a link there to one."""
        if self._is_secret(folder):
            return  # it is a git folder or a CLI's own, which is given whole
        # What a link leads to is not the vault's, and may be a repository that the run works on.
        is_to_hide = self._is_private if folder.is_symlink() else self._is_secret
        for inner, entry, status in tree(folder, enters=lambda _: True):
            if stat.S_ISLNK(status.st_mode) or not is_to_hide(folder / inner):
                continue
            real = Path(os.path.realpath(entry))
            if policy.access_to(real) != "hidden":  # else it is in a folder that is
                policy.hide(real)

    def remake_links(self, policy: Policy, workspace: Workspace) -> None:
        """Those of the vault that lead to what the run is given."""
        for link in policy.links():
            is_in_workspace = policy.place_of_rule(link) == self._root
            if is_in_workspace and not workspace.has(self._vault_path(link)):
                policy.remake(link)
                self.mount_points.append(self._vault_path(link))
                self.hide_private_in(policy, link)

    def _is_secret(self, location: Path) -> bool:
        names = self._vault_path(location).lower().split("/")
        is_never_shown = any(name in _NEVER_SHOWN for name in names)
        # Below the top, that is in a copy of the vault such as a sync tool keeps.
        return is_never_shown or ".obsidian" in names[1:] or self._is_private(location)

    def _is_private(self, location: Path) -> bool:
        path = nfc(self._vault_path(location))
        spellings = {path, f"{path}/", without_numbers(path), without_numbers(f"{path}/")}
        return any(spelling in self._private for spelling in spellings)

    def _vault_path(self, location: Path) -> str:
        return location.relative_to(self._root).as_posix()


def clear_mount_points(workspace: Workspace, mount_points: tuple[str, ...]) -> None:
    """After the run, so that they do not pass for its changes. It can be repeated."""
    for path in mount_points:
        location = Path(os.path.realpath(workspace.root)) / path
        # The run may have put a link in a folder's place, and we are outside its sandbox.
        is_reached_directly = os.path.realpath(location.parent) == str(location.parent)
        if is_reached_directly and (os.path.islink(location) or os.path.isfile(location)):
            location.unlink()
