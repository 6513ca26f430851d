"""A node's `sandbox_read` and `sandbox_write`. Neither may undo what every sandbox promises.

Where a path leads differs from machine to machine, so it is checked here and not with the config.
"""

import os
from pathlib import Path

from reconcile.config.types import Node
from reconcile.model.patterns import gitignore_in_any_case
from reconcile.run.sandbox.confinement import CannotConfine
from reconcile.vault.files import STATE_FOLDER, Vault
from reconcile.vault.names import nfc

# These hold our records, and old versions of private notes.
_NEVER_SHOWN = (STATE_FOLDER, ".git", ".trash")


def locate(vault: Vault, written: str) -> Path:
    """`~` is the home folder, and a relative path starts in the vault."""
    return Path(os.path.normpath(vault.root / os.path.expanduser(written)))


def readable(vault: Vault, node: Node, private: tuple[str, ...]) -> tuple[str, ...]:
    """Raises CannotConfine. A path may be missing, as on one of a vault's machines."""
    for written in node.sandbox_read:
        real = _outside_the_cache(vault, "sandbox_read", written)
        if real.is_relative_to(vault.root) and not may_be_shown(vault, real, private):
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


def may_be_shown(vault: Vault, real: Path, private: tuple[str, ...]) -> bool:
    """Whether a run may read this part of the real vault, which its workspace may lack."""
    names = real.relative_to(vault.root).parts
    if not names or any(name.lower() in _NEVER_SHOWN for name in names):
        return False
    path = nfc("/".join(names))
    patterns = gitignore_in_any_case(private)
    if path in patterns or f"{path}/" in patterns:
        return False
    # Any folder of notes could have a private one in it.
    holds_no_notes = any(name.startswith(".") or name == "node_modules" for name in names)
    return holds_no_notes or os.path.isfile(real)
