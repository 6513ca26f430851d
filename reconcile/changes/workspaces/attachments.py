"""Keeps a vault with many gigabytes of pictures from being copied whole for each run."""

import tempfile
from itertools import filterfalse
from pathlib import Path

from reconcile.changes.workspaces.base import Contents
from reconcile.changes.workspaces.selection import Listed
from reconcile.model.links import Resolver
from reconcile.system import clone_file
from reconcile.vault.encoding import TEXT_LIMIT, is_text
from reconcile.vault.files import read_if_there
from reconcile.vault.links import links_in, may_have_links


def to_leave_out(files: dict[str, Listed], contents: Contents, cache: Path) -> list[str]:
    """The attachments for which there is no room, once the newer ones are in."""
    attachments = [files[path] for path in filterfalse(is_text, files)]
    room = contents.attachment_mb * 2**20
    if sum(status.st_size for _, _, status in attachments) <= room:
        return []
    _, largest, _ = max(attachments, key=_size)
    if _can_clone(largest, cache):
        return []  # clones take no room

    needed = _needed(files, contents.inputs)
    left_out = []
    for path, _, status in sorted(attachments, key=_modified, reverse=True):
        if path in needed or path.startswith(".") or contents.selection.is_in_logbook(path):
            continue
        if status.st_size > room:
            left_out.append(path)
        else:
            room -= status.st_size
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


def _size(listed: Listed) -> int:
    _, _, status = listed
    return status.st_size


def _modified(listed: Listed) -> float:
    _, _, status = listed
    return status.st_mtime


def _needed(files: dict[str, Listed], inputs: list[str]) -> set[str]:
    """The inputs, and the files that they embed."""
    needed = set(inputs)
    resolver = Resolver(files)
    for path in inputs:
        if path not in files or not is_text(path) or _size(files[path]) > TEXT_LIMIT:
            continue
        _, location, _ = files[path]
        for written in _embedded_paths(path, read_if_there(location) or b""):
            needed.update(resolver.best_matches(written, source=path))
    return needed


def _embedded_paths(path: str, data: bytes) -> list[str]:
    # Obsidian shows no embed in a `.txt`, but an agent that reads one will look for the file.
    read_as = path if may_have_links(path) else f"{path}.md"
    try:
        return [link.path for link in links_in(read_as, data) if link.is_embed]
    except TimeoutError:
        return []  # the prompt still tells that attachments were left out
