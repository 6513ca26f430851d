"""The earlier texts that a refresh is compared with, in `.reconcile/versions/`.

Unlike change sets they outlast `keep_days`, and git keeps them. There are two kinds:

    inputs/DIGEST   an input as a node has processed it, which `Closed.digest` names
    outputs/HASH    a node's version of a file, which `Provenance.versions` names

A text that holds a secret is kept in the cache folder instead, out of git's reach.

A text is stored before any record names it. One that is lost costs no more than a diff, or some
updates to a corrected file.
"""

import os
from collections.abc import Collection
from pathlib import Path

from reconcile.config.privacy import leads_to_private
from reconcile.config.types import Config
from reconcile.model.secrets import holds_any
from reconcile.vault.encoding import TEXT_LIMIT, decode, is_text, plain, unix_lines
from reconcile.vault.files import Vault, hash_bytes, read_if_there
from reconcile.vault.writing import replace

_INPUTS = "inputs"
_OUTPUTS = "outputs"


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

    def __init__(self, config: Config, vault: Vault) -> None:
        self._secrets = config.secrets
        self._in_vault = vault.state / "versions"
        self._in_cache = vault.cache / "versions"
        self.records = self._in_vault / "records.jsonl"  # see `lifecycle/version_records.py`

    def exists(self) -> bool:
        """Whether any text has ever been stored."""
        return self._in_vault.is_dir() or self._in_cache.is_dir()

    def save_input(self, digest: str, data: bytes) -> None:
        """Store an input under its digest."""
        location = self._folder_for(data) / _INPUTS / digest
        if not location.exists():
            replace(location, data)

    def input(self, digest: str) -> bytes | None:
        """None if it is not there."""
        return self._read(_INPUTS, digest)

    def save_version(self, text: str) -> str:
        """Store a node's version, and return its name."""
        data = as_bytes(text)
        name = hash_bytes(data)
        if self.version(name) is None:
            replace(self._folder_for(data) / _OUTPUTS / name, data)
        return name

    def version(self, name: str) -> str | None:
        """None if it is not there, or if git or a sync tool has altered it."""
        data = self._read(_OUTPUTS, name)
        if data is None or hash_bytes(data) != name:
            return None
        return data.decode("utf-8", "surrogateescape")

    def keep_only(self, *, inputs: Collection[str], versions: Collection[str]) -> None:
        """Delete all other texts."""
        for folder in (self._in_vault, self._in_cache):
            for kind, kept in ((_INPUTS, inputs), (_OUTPUTS, versions)):
                for name in _names_in(folder / kind):
                    if name not in kept:
                        (folder / kind / name).unlink()

    def move_out_secrets(self) -> None:
        """For the texts that were stored before a value in them became a secret."""
        if not self._secrets:
            return
        for kind in (_INPUTS, _OUTPUTS):
            for name in _names_in(self._in_vault / kind):
                location = self._in_vault / kind / name
                data = read_if_there(location) or b""
                if self._holds_a_secret(data):
                    replace(self._in_cache / kind / name, data)
                    location.unlink()

    def _folder_for(self, data: bytes) -> Path:
        return self._in_cache if self._holds_a_secret(data) else self._in_vault

    def _holds_a_secret(self, data: bytes) -> bool:
        return holds_any(plain(data), self._secrets)

    def _read(self, kind: str, name: str) -> bytes | None:
        if not name.isalnum():
            return None  # it comes from the manifest, which anyone may have edited
        data = read_if_there(self._in_vault / kind / name)
        return read_if_there(self._in_cache / kind / name) if data is None else data


def _names_in(folder: Path) -> list[str]:
    names = os.listdir(folder) if folder.is_dir() else []
    # With a dot, it may be the stub that iCloud has left of a text.
    return [name for name in names if not name.startswith(".")]
