"""Which marker is which, within a file. `model/twins.py` has the rule."""

from msgspec import structs

from reconcile.model.records import FileSeen
from reconcile.model.snapshot import as_known
from reconcile.plan.builder import PlanBuilder


def identify_markers(builder: PlanBuilder, news: dict[str, FileSeen]) -> None:
    """Add each file's markers to its record in `news`, which is by id.

    The scan has numbered twins from the top. From here on the snapshot has their lasting keys.
    """
    nodes = [node for node in builder.config.nodes.values() if node.file_trigger == "marker"]
    paths = [path for node in nodes for path in builder.files_of(node) if path in builder.file_ids]

    renumbered = {}
    for path in dict.fromkeys(paths):
        file = builder.snapshot.files[path]
        file_id = builder.file_ids[path]
        seen = news.get(file_id) or builder.ledger.files[file_id]
        if file.not_ready or file.over_limit or not (file.markers or seen.markers):
            continue

        found = file.markers or {}
        lasting = {pattern: as_known(seen.markers, found[pattern]) for pattern in found}
        if lasting != found:
            renumbered[path] = structs.replace(file, markers=lasting)
        known = {marker.key: marker.surroundings for each in lasting.values() for marker in each}
        if known != (seen.markers or {}):
            news[file_id] = structs.replace(seen, markers=known or None)

    if renumbered:
        files = builder.snapshot.files | renumbered
        builder.snapshot = structs.replace(builder.snapshot, files=files)
