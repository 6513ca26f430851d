"""Whether a file's text is private, by whatever name it is reached."""

from reconcile.config.types import Config
from reconcile.vault.files import Vault


def leads_to_private(config: Config, vault: Vault, path: str) -> bool:
    """Whether the file is private, or is a symbolic link to one that is."""
    if not config.settings.private:
        return False  # which spares a look at the disk
    return config.is_private(path) or config.is_private(vault.resolve(path) or path)
