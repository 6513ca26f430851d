"""What a sandboxed run is shown of the real vault, inside its workspace.

No workspace has the vault's dot-folders, or its links that lead out of it. But that is where people
keep a venv or an MCP server. So these are put in for the run, and never anything private.
"""

import os
import stat
from pathlib import Path

from reconcile.changes.workspaces.base import Workspace
from reconcile.changes.workspaces.selection import tree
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

    def may_be_shown(self, path: Path) -> bool:
        """Whether a run may read what a path leads to. All outside the vault is not our concern."""
        real = Path(os.path.realpath(path))
        ways = (path, *links_in(path), real)
        if any(way.is_relative_to(self._root) and self._is_secret(way) for way in ways):
            return False
        if not real.is_relative_to(self._root) or os.path.isfile(real):
            return True
        # A folder of notes is in the workspace, as far as the node may read it.
        names = real.relative_to(self._root).parts
        return any(name.startswith(".") or name == "node_modules" for name in names)

    def folders_beside(self, file: Path) -> list[Path]:
        """A program in the vault may read what lies beside it, as a plugin does its settings."""
        folder = Path(os.path.realpath(file)).parent
        # Obsidian's own files name the notes that were open, private ones too.
        is_wanted = folder.is_relative_to(self._root) and folder.name != ".obsidian"
        return [folder] if is_wanted else []

    def mount(self, policy: Policy, workspace: Workspace, real: Path, access: Access) -> None:
        """What is only read need not be, if the workspace has it. What is written must be real."""
        if real == self._root or not os.path.exists(real):
            return
        if self._lacks(workspace, real):
            self.mount_points.append(self._vault_path(real))
        elif access == "read":
            return
        policy.put(real, Rule(access))

    def hide_private_in(self, policy: Policy, folder: Path) -> None:
        """For a real folder that the policy shows."""
        if not folder.is_relative_to(self._root) or self._is_secret(folder):
            return  # the second is a repository's git folder, whose names are not those of notes
        for _, entry, status in tree(folder, enters=lambda _: True):
            location = Path(entry)
            if stat.S_ISLNK(status.st_mode) or not self._is_secret(location):
                continue
            if policy.access_to(location) != "hidden":  # else it is in a folder that is
                policy.hide(location)

    def remake_links(self, policy: Policy, workspace: Workspace) -> None:
        """Those of the vault that lead to what the run is given."""
        for link in policy.links():
            is_in_workspace = policy.place_of_rule(link) == self._root
            if is_in_workspace and self._lacks(workspace, link):
                policy.remake(link)
                self.mount_points.append(self._vault_path(link))

    def _lacks(self, workspace: Workspace, location: Path) -> bool:
        return not os.path.lexists(workspace.locate(self._vault_path(location)))

    def _is_secret(self, location: Path) -> bool:
        path = self._vault_path(location)
        if any(name in _NEVER_SHOWN for name in path.lower().split("/")):
            return True
        return nfc(path) in self._private or f"{nfc(path)}/" in self._private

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
