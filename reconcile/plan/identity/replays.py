"""The original of a note that runs have edited and moved, when it is at its old path again.

Another device still had it, and sync has brought it back. It looks like a new note, and would be
paid for each time that this happens.
"""

from reconcile.model.records import FileSeen
from reconcile.model.selector import Selector
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.identity.pairing import Pairing


def sort_out(builder: PlanBuilder, pairing: Pairing, watched: set[str]) -> list[str]:
    """Deal with the originals among the watched paths. Returns those that are passed over."""
    replays = []
    for path, filed in _originals(builder, watched & pairing.unpaired_paths.keys()).items():
        watchers = pairing.watchers_of(path)
        # Either a person has moved the note back and taken our edit out, or sync has done both.
        is_changed_back = filed.id in pairing.unpaired_files
        if is_changed_back and any(watcher.conditions for watcher in watchers):
            continue  # its status is reset, which is how people ask for another run: it is new
        if is_changed_back and not any(map(_follows_changes, watchers)):
            pairing.pair(path, filed)
            continue

        del pairing.unpaired_paths[path]
        replays.append(path)
        builder.passed_over[path] = (
            f"it is the original of {filed.path}, which a run has edited and moved, and sync seems "
            "to have brought it back; delete it, or edit it to have it count"
        )
    return replays


def _follows_changes(watcher: Selector) -> bool:
    return watcher.kind == "modified" or watcher.refresh


def _originals(builder: PlanBuilder, new_paths: set[str]) -> dict[str, FileSeen]:
    """By path: the note that runs have made of that very content."""
    if not new_paths:
        return {}
    originals = {}
    for seen in builder.ledger.files.values():
        # A person may have renamed it before we moved it, and sync may know it by either name.
        for departure in seen.departures:
            path = departure.path
            if path in new_paths and builder.snapshot.files[path].digest in seen.originals:
                originals[path] = seen
    return originals
