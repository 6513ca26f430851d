"""The log that `--debug` shows on standard error.

Any module may write to `logging.getLogger(__name__)`, and may put paths and reasons into a message
as they are. This is where each line is made safe to show, and to paste into a bug report.

Only the loggers under `reconcile` get a handler. Those of libraries stay off, since we cannot know
what they would tell: apprise logs its URLs, which hold tokens.
"""

import contextlib
import logging
import sys

from reconcile import __version__, idle
from reconcile.cli.escapes import harmless_line
from reconcile.cli.streams import discard_writes
from reconcile.config.load import read_secrets
from reconcile.config.reader import Reader
from reconcile.config.types import SECRETS_FILE
from reconcile.model.errors import FatalError
from reconcile.model.secrets import hide
from reconcile.vault.files import Vault
from reconcile.vault.watch import Watch

_OUR_LOGGERS = logging.getLogger("reconcile")
_log = logging.getLogger(__name__)


def keep_silent() -> None:
    """Show nothing until a `DebugLog` starts. With no handler, `logging` prints any warning."""
    _OUR_LOGGERS.addHandler(logging.NullHandler())


class DebugLog(logging.Handler):
    """Writes each record as one harmless line without secrets."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))
        self._vault: Vault | None = None
        self._secrets: set[str] = set()
        self._secrets_signature: int | None = None  # of secrets.yaml, when it was last read

    def start(self) -> None:
        """Show all that is logged from now on."""
        _OUR_LOGGERS.addHandler(self)
        _OUR_LOGGERS.setLevel(logging.DEBUG)
        _log.debug("version %s, on Python %s", __version__, sys.version.split()[0])

    def hide_secrets_of(self, vault: Vault) -> None:
        """Name the vault. Until then, nothing that a user wrote may be logged."""
        self._vault = vault

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = self.format(record)
        except (KeyError, TypeError, ValueError):
            # The message does not fit its arguments. `logging` would print them, unhidden.
            text = self.format(_without_arguments(record))
        self._learn_secrets()
        # Secrets go first: once its control characters are spelled out, one is no longer found.
        line = harmless_line(hide(text, list(self._secrets)))
        try:
            print(line, file=sys.stderr, flush=True)
        except OSError:
            # The reader has gone, as in `reconcile -d 2>&1 | head`. That must not fail the tick.
            discard_writes(sys.stderr)

    def _learn_secrets(self) -> None:
        """Read secrets.yaml if it has changed. A tick can last for hours, and rereads its config.

        No secret is forgotten, since a run in flight may still have the old one.
        """
        if self._vault is None:
            return
        signature = idle.path_signature(str(self._vault.locate(SECRETS_FILE)))
        if signature == self._secrets_signature:
            return
        self._secrets_signature = signature
        # If the file is faulty, loading the config says so, and none of its values get anywhere.
        with contextlib.suppress(FatalError):
            for secret in read_secrets(Reader(self._vault, Watch())):
                self._secrets.update(_python_spellings(secret))


def _without_arguments(record: logging.LogRecord) -> logging.LogRecord:
    return logging.makeLogRecord({**vars(record), "args": ()})


def _python_spellings(secret: str) -> set[str]:
    """The secret as it is, and as it stands within a text that was logged with `%r`."""
    quoted = repr(secret)[1:-1]
    # `repr` escapes an apostrophe only if the text around it also has a double quote.
    return {secret, quoted, quoted.replace("'", "\\'")}
