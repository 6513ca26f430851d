"""Keeps a vault with many gigabytes of pictures from being copied whole for each run."""

import os
import tempfile
from pathlib import Path

from reconcile.changes.workspaces.inventory import Attachments, Inventory
from reconcile.system import clone_file
from reconcile.vault.encoding import TEXT_LIMIT, is_text
from reconcile.vault.files import read_regular_file
from reconcile.vault.links import links_in, may_have_links


def to_leave_out(attachments: Attachments, inventory: Inventory) -> set[str]:
    """The attachments for which there is no room, once the newer ones are in."""
    sizes = {path: size for path, (_, size) in attachments.items()}
    room = inventory.attachment_mb * 2**20
    if sum(sizes.values()) <= room:
        return set()
    largest = max(sizes, key=sizes.__getitem__)
    if _can_clone(inventory.location_of(largest), inventory.vault.cache):
        return set()  # clones take no room

    left_out = set()
    for path in sorted(attachments, key=attachments.__getitem__, reverse=True):
        if path.startswith("."):
            continue
        if sizes[path] > room:
            left_out.add(path)
        else:
            room -= sizes[path]
    return left_out


def _can_clone(location: str, cache: Path) -> bool:
    """Whether the file can be cloned into the cache. Only trying tells, and that leaves nothing."""
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder, because macOS clones only to a name that is free.
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            return clone_file(location, Path(folder, "probe"))
    except OSError:
        return False


def embedded_by(path: str, location: str) -> list[str]:
    """The paths that a file embeds, as they are written in it."""
    # Obsidian shows no embed in a `.txt`, but an agent that reads one will look for the file.
    read_as = path if may_have_links(path) else f"{path}.md"
    try:
        if not is_text(path) or os.stat(location).st_size > TEXT_LIMIT:
            return []
        links = links_in(read_as, read_regular_file(location))
        return [link.path for link in links if link.is_embed]
    except OSError:  # also a TimeoutError, of the parser
        return []  # the prompt still tells that attachments were left out
