"""The files that a config is made of. Every look is remembered, for the idle tick."""

import os
import posixpath
import re
import stat

from reconcile.config.convert import ConfigError
from reconcile.config.yaml_source import SIZE_LIMIT, Section
from reconcile.model.errors import FatalError
from reconcile.vault.encoding import plain
from reconcile.vault.files import Vault, read_if_there
from reconcile.vault.names import nfc
from reconcile.vault.note import parse
from reconcile.vault.watch import Watch


def is_outside(path: str) -> bool:
    """Whether a tidied path leaves the vault."""
    return path == ".." or path.startswith(("/", "../"))


class Reader:
    """Reads settings, prompts and skills, in whatever letter case they were saved."""

    def __init__(self, vault: Vault, watch: Watch) -> None:
        self.vault, self.watch = vault, watch
        self._texts: dict[str, str | None] = {}
        self._names: dict[str, list[str]] = {}

    def names(self, folder: str) -> list[str]:
        """A folder's entries."""
        if folder not in self._names:
            self._names[folder] = sorted(map(nfc, self.watch.names(self.vault.locate(folder))))
        return self._names[folder]

    def is_folder(self, path: str) -> bool:
        """Whether a folder is there."""
        status = self.watch.stat(self.vault.locate(path))
        return status is not None and stat.S_ISDIR(status.st_mode)

    def check_folder(self, section: Section, key: str, path: str) -> None:
        """Raise ConfigError if a file stands where this folder is to be."""
        self.watch.stat(location := self.vault.locate(path))
        if file := next((p for p in (location, *location.parents) if os.path.isfile(p)), None):
            cause = f'{key}: "{file.name}" is a file, where a folder is needed'
            raise ConfigError(section, key, cause, "Rename that file, or name another folder.")

    def path(self, written: str) -> str:
        """A path as written, made vault-relative and spelled as it is on disk."""
        path = os.path.expanduser(nfc(written.strip()).replace("\\", "/"))
        path = re.sub(r"(?:/\*\*)+/?\Z", "", path)
        if os.path.isabs(path):
            real = os.path.realpath(path)
            if os.path.commonpath([real, self.vault.root]) == str(self.vault.root):
                path = os.path.relpath(real, self.vault.root)
            elif not path.strip("/") or self.vault.exists(path.lstrip("/").partition("/")[0]):
                path = path.lstrip("/")  # Obsidian writes the vault's root as a slash
        path = posixpath.normpath(path)
        if path == ".":
            return ""
        return path if is_outside(path) or self.vault.exists(path) else self._respell(path)

    def _respell(self, path: str) -> str:
        found = ""
        for name in path.split("/"):
            if "*" not in found and not self.vault.exists(posixpath.join(found, name)):
                name = next((n for n in self.names(found) if n.casefold() == name.casefold()), name)
            found = posixpath.join(found, name)
        return found

    def text(self, path: str) -> str | None:
        """A file's text with LF line ends, or None if there is none. Raises FatalError."""
        if path not in self._texts:
            location = self.vault.locate(path)
            status = self.watch.stat(location)
            if status and status.st_size > SIZE_LIMIT:
                raise FatalError(path, "it is over the limit of 1 MB", "Make it smaller.")
            try:
                data = read_if_there(location)
            except OSError as error:
                self.watch.complete = False
                cause = f"it cannot be read ({error.strerror})"
                raise FatalError(path, cause, "Check the file and its permissions.") from None
            self._texts[path] = None if data is None else plain(data)
        return self._texts[path]

    def body(self, path: str) -> str | None:
        """A note without its frontmatter."""
        text = self.text(path)
        return None if text is None else parse(text).body.strip()

    def nearest(self, name: str, folder: str) -> str | None:
        """The path of the file `name` in the folder, or in the closest one above it."""
        while True:
            path = posixpath.join(folder, name)
            if self.watch.stat(self.vault.locate(path)):
                return path
            if not folder:
                return None
            folder = posixpath.dirname(folder)
