"""Where a run works: an overlay, a private copy of the vault, or the vault itself."""

from collections.abc import Collection, Iterator
from itertools import count

from reconcile.changes.workspaces import homes
from reconcile.changes.workspaces.base import Baseline, CopyBaseline, OverlayBaseline, Workspace
from reconcile.changes.workspaces.copy import CopyWorkspace
from reconcile.changes.workspaces.in_place import InPlaceWorkspace
from reconcile.changes.workspaces.overlay import OverlayWorkspace
from reconcile.config.types import API, Executor, Node
from reconcile.vault.files import Vault


def choose(
    vault: Vault,
    node: Node,
    executor: Executor,
    in_use: Collection[Baseline],
    *,
    can_overlay: bool = False,
) -> Workspace:
    """The workspace for a node's next run. Nothing is copied yet.

    `in_use` must have the baseline of every run that is not yet collected, a dead tick's too.
    """
    if node.isolation == "none":
        return InPlaceWorkspace(vault)
    is_sparse = executor.kind == API  # a server reads no file
    # With `reads`, a copy has only what the node reads, while a base would have the whole vault.
    is_overlay = can_overlay and not is_sparse and not node.reads

    # The lowest free number is the one that is used most, and so is the least out of date.
    candidates: Iterator[CopyBaseline | OverlayBaseline] = (
        OverlayBaseline(number) if is_overlay else CopyBaseline(number, is_sparse=is_sparse)
        for number in count()
    )
    taken = homes.in_use(vault, in_use)
    free = next(each for each in candidates if homes.of(vault, each) not in taken)
    if isinstance(free, CopyBaseline):
        return CopyWorkspace(vault, free)
    versions = {each.base_version for each in in_use if isinstance(each, OverlayBaseline)}
    return OverlayWorkspace(vault, free, versions_in_use=versions)


def reopen(vault: Vault, baseline: Baseline) -> Workspace:
    """The workspace that a run has worked in, perhaps under another tick."""
    if isinstance(baseline, CopyBaseline):
        return CopyWorkspace(vault, baseline)
    if isinstance(baseline, OverlayBaseline):
        return OverlayWorkspace(vault, baseline)
    return InPlaceWorkspace(vault, baseline)
