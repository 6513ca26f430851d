"""What a scan has to look for, given the config and the open jobs."""

import posixpath

from msgspec import structs

from reconcile.config.types import Config
from reconcile.model.ledger import Ledger
from reconcile.model.records import Decided, Held, Noticed, Started
from reconcile.model.selector import Paths
from reconcile.model.snapshot import Snapshot


def watched_by_nodes(config: Config, ledger: Ledger) -> list[Paths]:
    """The nodes' inputs, and the notes whose state they wait for."""
    selectors = [node.selector for node in config.nodes.values()]
    # A node that a mistake in the config has set aside keeps track of its files until it is mended.
    selectors += [ledger.nodes[name].selector for name in config.set_aside if name in ledger.nodes]

    scope = [node.link_paths for node in config.nodes.values() if node.link_paths]
    for selector in selectors:
        if selector is None:
            continue
        scope.append(selector.paths)
        if selector.kind == "deleted":
            # Only the whole vault can tell a move from a deletion.
            scope.append(structs.replace(selector.paths, folders=(), excludes=()))
    return list(dict.fromkeys(scope))


def inputs_of_open_jobs(ledger: Ledger) -> set[str]:
    """Their paths, which no node need watch: a request can name any file."""
    paths = set()
    for history in ledger.open_jobs.values():
        for record in history:
            if isinstance(record, Noticed | Decided | Started | Held) and record.job:
                paths.add(ledger.path_of(record.job))
    return paths


def search_for_lost_inputs(config: Config, ledger: Ledger, snapshot: Snapshot) -> Paths | None:
    """Where else to look, if the input of a started job has just left its place.

    It may have been moved anywhere, and the run's changes must follow it.
    """
    patterns = set()
    for history in ledger.open_jobs.values():
        for record in history:
            if not isinstance(record, Started):
                continue
            seen = ledger.files.get(record.job.file_id)
            if seen and not seen.gone and seen.path not in snapshot.files:
                extension = posixpath.splitext(seen.path)[1]
                patterns.add(f"*{extension}")

    if not patterns:
        return None
    return structs.replace(config.everywhere, patterns=tuple(sorted(patterns)))
