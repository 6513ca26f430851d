"""The folders of the cache in which workspaces are kept, and how long each stays."""

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

from reconcile.changes.workspaces import leftovers
from reconcile.changes.workspaces.base import Baseline, CopyBaseline, OverlayBaseline
from reconcile.vault.files import Vault

_OVERLAY_PREFIX = "overlay-"
_DAY = 86400

# For a workspace that no run uses. To make it again takes seconds, so a weekly node keeps its own.
KEPT = 14 * _DAY


def of_base(vault: Vault) -> Path:
    """Where the layer is that all overlays share."""
    return vault.cache / "workspaces" / "base"


def of(vault: Vault, baseline: CopyBaseline | OverlayBaseline) -> Path:
    """Where one run's workspace is."""
    if isinstance(baseline, OverlayBaseline):
        prefix = _OVERLAY_PREFIX
    else:
        prefix = "sparse-" if baseline.is_sparse else ""
    return vault.cache / "workspaces" / f"{prefix}{baseline.number}"


def in_use(vault: Vault, baselines: Iterable[Baseline]) -> set[Path]:
    """Those that these runs need."""
    homes = set()
    for baseline in baselines:
        if isinstance(baseline, CopyBaseline | OverlayBaseline):
            homes.add(of(vault, baseline))
        if isinstance(baseline, OverlayBaseline):
            homes.add(of_base(vault))
    return homes


def tidy(vault: Vault, baselines: Iterable[Baseline]) -> None:
    """Remove the overlays' own layers, and all that has long been idle, unless these runs need it.

    A home's time is that of its last use.
    """
    base = of_base(vault)
    for home in set(base.parent.glob("*")) - in_use(vault, baselines):
        with contextlib.suppress(OSError):  # it only takes room
            if home.name.startswith(_OVERLAY_PREFIX):
                leftovers.remove(home)
            elif time.time() - home.stat().st_mtime > KEPT:
                _remove_idle(home, is_base=home == base)


def _remove_idle(home: Path, *, is_base: bool) -> None:
    # The files beside the tree vouch for it, so they go first.
    for entry in sorted(home.iterdir(), key=Path.is_dir):
        leftovers.remove(entry)
    if is_base:
        home.rmdir()
    else:
        (home / "vault").mkdir()  # a CLI resumes a session only in the folder where that was
