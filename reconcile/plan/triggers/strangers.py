"""Markers that stand in someone else's words.

A marker that a source fetches is known as such when it is written. That leaves the clippings of
other tools, and the markers of a node that came later. A clipping is a note with a `source` URL.
What a node finds in one that it reads for the first time is held like backlog.
"""

from reconcile.config.types import Config, Node
from reconcile.model.jobs import Chain, Job
from reconcile.model.records import MARKERS_KEPT, Backlog, FileSeen
from reconcile.model.selector import matcher
from reconcile.model.snapshot import Marker
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.triggers.base import was_moved_in_by_a_run, watches

# How a heading starts in a day file, and a link to one in its `starred_list`.
_TITLE_STARTS = ("#", '- "[[#')


def ends_with_clipper(config: Config, chain: Chain) -> bool:
    """Whether the node that made a change fetches from the web."""
    return _source_at_end(config, chain) in ("feed", "page")


def is_title_of_recording(config: Config, chain: Chain, marker: Marker) -> bool:
    """The recorder's model writes the titles, and may well repeat the "Hey PKM" below them."""
    return _source_at_end(config, chain) == "limitless" and marker.text.startswith(_TITLE_STARTS)


def _source_at_end(config: Config, chain: Chain) -> str | None:
    node = config.nodes.get(chain[-1]) if chain else None
    return node.source.type if node and node.source else None


def hold_markers_of_clippings(builder: PlanBuilder, node: Node, jobs: list[Job]) -> None:
    """Of the node's marker jobs."""
    backlog = builder.ledger.backlog.get(node.id, {})
    held = {
        job.subject: job.version
        for job in jobs
        if builder.snapshot.files[job.path].source
        and job.subject not in backlog
        and _came_with_clipping(builder, node, job)
    }
    if held:
        builder.propose(Backlog(builder.now, node.id, "clipping", held))


def _came_with_clipping(builder: PlanBuilder, node: Node, job: Job) -> bool:
    earlier = builder.stored_ledger.files.get(job.file_id)
    if earlier is None or not earlier.digest:
        return True
    if _stood_beside_link(builder, job, earlier):
        return False
    if not watches(node, earlier.path):
        return True  # it lay in a folder that the node does not watch
    if was_moved_in_by_a_run(node, earlier):
        return True

    if job.key in builder.ledger.open_jobs:
        return False
    is_new = job.marker_key not in (earlier.markers or {})
    if not earlier.source:
        # The note was there first, with only its URL. What we write is known before any scan.
        return is_new or _is_as_fetched(builder, job)
    return is_new and (_looks_anew(builder, node, earlier.path) or _is_as_fetched(builder, job))


def _stood_beside_link(builder: PlanBuilder, job: Job, earlier: FileSeen) -> bool:
    """Whether a source has just made a clipping of the note, and found the marker there."""
    provenance = builder.ledger.provenance.get(job.path)
    if earlier.source or provenance is None:
        return False
    if not ends_with_clipper(builder.config, provenance.edits[-1].chain):
        return False
    fetched = provenance.markers or {}
    was_known_to_run = job.marker_key in (earlier.markers or {})
    are_all_listed = len(fetched) < MARKERS_KEPT
    return was_known_to_run and are_all_listed and job.marker_key not in fetched


def _looks_anew(builder: PlanBuilder, node: Node, path: str) -> bool:
    """Whether, at the last pass, the node did not look for its present pattern in that note."""
    seen = builder.stored_ledger.nodes.get(node.id)
    if seen is None or seen.selector is None:
        return True
    has_same_pattern = seen.selector.marker == node.trigger_content_pattern
    return not (has_same_pattern and matcher(seen.selector.paths)(path))


def _is_as_fetched(builder: PlanBuilder, job: Job) -> bool:
    """Whether a source wrote the note, and no person since. The node may have been disabled."""
    provenance = builder.ledger.provenance.get(job.path)
    if provenance is None or provenance.edits[-1].digest != job.digest:
        return False
    return any(ends_with_clipper(builder.config, edit.chain) for edit in provenance.edits)
