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
    for written in node.sandbox_read:
        _outside_the_cache(vault, "sandbox_read", written)
        if not VaultParts(vault, private).may_be_shown(locate(vault, written)):
            cause = f"sandbox_read: {written} would show a part of the real vault"
            raise CannotConfine(f"{cause}. In there, name only a dot-folder such as .venv")
    return tuple(str(locate(vault, written)) for written in node.sandbox_read)


def writable(vault: Vault, node: Node) -> tuple[str, ...]:
    """Raises CannotConfine."""
    for written in node.sandbox_write:
        real = _outside_the_cache(vault, "sandbox_write", written)
        if real.is_relative_to(vault.root):
            cause = f"sandbox_write: {written} is in the vault, which only the merge may change"
            raise CannotConfine(f"{cause}. Remove it: the run can write to its workspace")
        if not os.path.exists(real):
            # The run could make it in an empty home, and what it wrote there would be lost.
            raise CannotConfine(f"sandbox_write: {written} does not exist. Make it, or remove it")
    return tuple(str(locate(vault, written)) for written in node.sandbox_write)


def _outside_the_cache(vault: Vault, key: str, written: str) -> Path:
    """The real path."""
    real = Path(os.path.realpath(locate(vault, written)))
    if real.is_relative_to(os.path.realpath(vault.cache)):
        raise CannotConfine(f"{key}: {written} is among the files of other runs. Remove it")
    return real
