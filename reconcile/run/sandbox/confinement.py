"""What confines one run. It is plain data, and a part of the run's spec."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from reconcile.config.keys import SandboxLevel

ToolName = Literal["bubblewrap", "seatbelt"]


class Confinement(Struct, frozen=True, kw_only=True):
    """The defaults stand for no sandbox."""

    level: SandboxLevel = "off"
    why_off: str = ""  # if nobody has asked for that
    remedy: str = ""  # set if it is off only because of this machine
    tool: ToolName | None = None
    program: str = ""  # the tool's
    # The workspace is shown at the vault's own path, and a driver can ask for `Needs.shown_as`.
    mounts: bool = False
    # The node's `sandbox_read` and `sandbox_write`, as absolute paths.
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    private: tuple[str, ...] = ()  # gitignore patterns: what is never shown of the real vault

    @property
    def is_strict(self) -> bool:
        """Whether the level is `strict`."""
        return self.level == "strict"

    def place_of(self, workspace: Path, *, vault: Path) -> Path:
        """Where the run finds its workspace."""
        return vault if self.mounts else workspace


class CannotConfine(Exception):
    """A sandbox is asked for and cannot be had. The message has the cause and the remedy."""
