"""Getting a login that a CLI has renewed back to the user.

A run's home folder has a link to the user's login file. A CLI that saves by renaming a new file
replaces that link, and the renewed login would go with the run. The bytes are never parsed.

The wrapper loads this module, so it imports only the standard library.
"""

import contextlib
import os
import tempfile

Stamp = tuple[int, int, int]


class LinkedLogin:
    """Made before the CLI starts."""

    def __init__(self, link: str) -> None:
        self._link = link
        # The user's file may be a link too, as into a folder of dotfiles, and stays one.
        self._original = os.path.realpath(link)
        self._stamp = _stamp(self._original)

    def hand_back(self) -> None:
        """For when the CLI has ended. A failure costs only another renewal, so none gets out."""
        if os.path.islink(self._link) or not os.path.isfile(self._link):
            return
        if self._stamp is None or _stamp(self._original) != self._stamp:
            return  # the user has logged out or in meanwhile, or another run was quicker
        with contextlib.suppress(OSError):
            self._replace_original()

    def _replace_original(self) -> None:
        with open(self._link, "rb") as file:
            renewed = file.read()
        if not renewed:
            return
        folder, name = os.path.split(self._original)
        descriptor, draft = tempfile.mkstemp(dir=folder, prefix=f".{name}.")  # for its owner only
        try:
            with open(descriptor, "wb") as file:
                file.write(renewed)
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, self._original)
        except OSError:
            os.unlink(draft)
            raise


def _stamp(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns)
