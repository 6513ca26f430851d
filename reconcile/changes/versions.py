"""The earlier texts that a refresh is compared with, in `.reconcile/versions/`.

Unlike change sets they outlast `keep_days`, and git keeps them. There are two kinds:

    inputs/DIGEST   an input as a node has processed it, which `Closed.digest` names
    outputs/HASH    a node's version of a file, which `Provenance.versions` names

A text is stored before any record names it. One that is lost costs no more than a diff, or some
updates to a corrected file.
"""

import os
from collections.abc import Collection
from pathlib import Path

from reconcile.config.privacy import leads_to_private
from reconcile.config.types import Config
from reconcile.vault.encoding import TEXT_LIMIT, decode, is_text, unix_lines
from reconcile.vault.files import Vault, hash_bytes, read_if_there
from reconcile.vault.writing import replace


def may_be_kept(config: Config, vault: Vault, path: str, data: bytes) -> bool:
    """Whether the file is text, and no private note."""
    return is_text(path) and len(data) <= TEXT_LIMIT and not leads_to_private(config, vault, path)


def as_text(data: bytes) -> str:
    """A file in the form in which versions are compared."""
    return unix_lines(decode(data).text)


def as_bytes(text: str) -> bytes:
    """Such a text as it is stored."""
    return text.encode("utf-8", "surrogateescape")


class VersionStore:
    """The texts of one vault. To read one may raise Evicted."""

    def __init__(self, vault: Vault) -> None:
        self.folder = vault.state / "versions"
        self.records = self.folder / "records.jsonl"  # see `lifecycle/version_records.py`
        self._inputs = self.folder / "inputs"
        self._outputs = self.folder / "outputs"

    def save_input(self, digest: str, data: bytes) -> None:
        """Store an input under its digest."""
        if not (self._inputs / digest).exists():
            replace(self._inputs / digest, data)

    def input(self, digest: str) -> bytes | None:
        """None if it is not there."""
        return _read(self._inputs, digest)

    def save_version(self, text: str) -> str:
        """Store a node's version, and return its name."""
        name = hash_bytes(as_bytes(text))
        if self.version(name) is None:
            replace(self._outputs / name, as_bytes(text))
        return name

    def version(self, name: str) -> str | None:
        """None if it is not there, or if git or a sync tool has altered it."""
        data = _read(self._outputs, name)
        if data is None or hash_bytes(data) != name:
            return None
        return data.decode("utf-8", "surrogateescape")

    def keep_only(self, *, inputs: Collection[str], versions: Collection[str]) -> None:
        """Delete all other texts."""
        for folder, kept in ((self._inputs, inputs), (self._outputs, versions)):
            for name in os.listdir(folder) if folder.is_dir() else ():
                # With a dot, it may be the stub that iCloud has left of a text.
                if name not in kept and not name.startswith("."):
                    (folder / name).unlink()


def _read(folder: Path, name: str) -> bytes | None:
    # A name comes from the manifest, which anyone may have edited.
    return read_if_there(folder / name) if name.isalnum() else None
