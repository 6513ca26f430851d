"""Carry out stored writes. Doing so twice changes nothing, which is what recovery relies on."""

import os
import posixpath

from reconcile.model.records import Write
from reconcile.vault.files import Vault, hash_bytes, replace, sync_folder

TRASH = ".trash"


def apply(vault: Vault, write: Write, data: bytes | None) -> bool:
    """Make one write, unless it is made. False if the file is neither as expected nor done."""

    def content() -> str:
        return hash_bytes(vault.read(write.path))

    found, location = content(), vault.locate(write.path)
    if found != write.expected:
        return found == write.result
    if data is not None:
        return replace(location, data, lambda: content() == write.expected)
    if write.moved_to:
        if not vault.exists(write.moved_to):
            return False
        location.unlink()
    else:
        target = vault.locate(vault.free_name(posixpath.join(TRASH, write.path)))
        target.parent.mkdir(parents=True, exist_ok=True)
        os.rename(location, target)
    sync_folder(location.parent)
    return True
