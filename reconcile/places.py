"""Where a vault and its cache folder are. The idle tick runs this, so it imports little."""

import os
import sys
import zlib

CONFIG_FILE = "orchestrator.yaml"


def find_vault(given: str | None) -> str | None:
    """The folder given, else $RECONCILE_VAULT, else the nearest one upwards with a config."""
    given = given or os.environ.get("RECONCILE_VAULT")
    if given:
        return os.path.realpath(os.path.expanduser(given))
    try:
        folder = os.path.realpath(".")
    except OSError:
        return None
    while not os.path.isfile(os.path.join(folder, CONFIG_FILE)):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def vault_key(vault: str) -> str:
    """A name for the vault that is unique on this machine and safe in any file or unit name."""
    raw = os.fsencode(vault)
    letters = (c if c.isascii() and c.isalnum() else " " for c in os.path.basename(vault))
    name = "-".join("".join(letters).lower().split())[:24].strip("-") or "vault"
    return f"{name}-{zlib.crc32(raw):08x}{zlib.adler32(raw) & 0xFFFF:04x}"


def cache_folder(vault: str) -> str:
    """The vault's own subfolder of $RECONCILE_CACHE_DIR or of the platform's user cache."""
    root = os.environ.get("RECONCILE_CACHE_DIR")
    if not root:
        default = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
        root = os.path.join(os.environ.get("XDG_CACHE_HOME") or default, "reconcile")
    return os.path.join(os.path.abspath(os.path.expanduser(root)), vault_key(vault))
