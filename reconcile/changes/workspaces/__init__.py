"""Where a run works: a private copy of the vault, or the vault itself."""

from collections.abc import Iterable
from itertools import count

from reconcile.changes.workspaces.base import Baseline, CopyBaseline, Workspace
from reconcile.changes.workspaces.copy import CopyWorkspace
from reconcile.changes.workspaces.in_place import InPlaceWorkspace
from reconcile.config.types import API, Executor, Node
from reconcile.vault.files import Vault


def choose(
    vault: Vault,
    node: Node,
    executor: Executor,
    in_use: Iterable[Baseline],
    *,
    can_overlay: bool = False,
) -> Workspace:
    """The workspace for a node's next run. Nothing is copied yet."""
    if node.isolation == "none":
        return InPlaceWorkspace(vault)
    is_sparse = executor.kind == API  # a server reads no file
    copies = [baseline for baseline in in_use if isinstance(baseline, CopyBaseline)]
    # The lowest free number is the copy that is used most, and so is the least out of date.
    taken = {each.number for each in copies if each.is_sparse == is_sparse}
    number = next(number for number in count() if number not in taken)
    return CopyWorkspace(vault, CopyBaseline(number, is_sparse=is_sparse))


def reopen(vault: Vault, baseline: Baseline) -> Workspace:
    """The workspace that a run has worked in, perhaps under another tick."""
    if isinstance(baseline, CopyBaseline):
        return CopyWorkspace(vault, baseline)
    return InPlaceWorkspace(vault, baseline)
