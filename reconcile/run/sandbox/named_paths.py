"""A node's `sandbox_read` and `sandbox_write`. Neither may undo what every sandbox promises.

Where a path leads differs from machine to machine, so it is checked here and not with the config.
"""

import os
from pathlib import Path

from reconcile.config.types import Node
from reconcile.run.sandbox.confinement import CannotConfine
from reconcile.run.sandbox.vault_parts import VaultParts
from reconcile.vault.files import Vault


def locate(vault: Vault, written: str) -> Path:
    """`~` is the home folder, and a relative path starts in the vault."""
    return Path(os.path.normpath(vault.root / os.path.expanduser(written)))


def readable(vault: Vault, node: Node, private: tuple[str, ...]) -> tuple[str, ...]:
    """Raises CannotConfine. A path may be missing, as on one of a vault's machines."""
    parts = VaultParts(vault, private)
    paths = []
    for written in node.sandbox_read:
        path = _checked(vault, "sandbox_read", written)
        if parts.is_off_limits(path):
            cause = "is private, or holds state or old notes, which no run may see"
            raise CannotConfine(f"sandbox_read: {written} {cause}. Remove it")
        if parts.is_folder_of_notes(path):
            remedy = "Remove it: the workspace has all notes that the node's `reads` allows"
            raise CannotConfine(f"sandbox_read: {written} is a folder of notes. {remedy}")
        paths.append(str(path))
    return tuple(paths)


def writable(vault: Vault, node: Node) -> tuple[str, ...]:
    """Raises CannotConfine."""
    paths = []
    for written in node.sandbox_write:
        path = _checked(vault, "sandbox_write", written)
        if _leads_into(path, vault.root):
            cause = f"sandbox_write: {written} is in the vault, which only the merge may change"
            raise CannotConfine(f"{cause}. Remove it: the run can write to its workspace")
        if not os.path.exists(path):
            # The run could make it in an empty home, and what it wrote there would be lost.
            raise CannotConfine(f"sandbox_write: {written} does not exist. Make it, or remove it")
        paths.append(str(path))
    return tuple(paths)


def _checked(vault: Vault, key: str, written: str) -> Path:
    """Where it is. Raises CannotConfine for what suits neither key."""
    if os.path.expanduser(written).startswith(("$", "~")):
        cause = f"{key}: {written} is not expanded"
        raise CannotConfine(f"{cause}. Begin it with ~/ for your home, or give the whole path")
    path = locate(vault, written)
    if _leads_into(path, vault.cache):
        raise CannotConfine(f"{key}: {written} is among the files of other runs. Remove it")
    return path


def _leads_into(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
