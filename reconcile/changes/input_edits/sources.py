"""`provenance`: the properties that say what a note was drawn from, and which node made it.

A model invents sources and drops them, so what a run does to these two properties does not count.
They are worked out from the note as it is in the vault, and from the files that the job draws on.
"""

import posixpath
from typing import Any

from reconcile.changes.input_edits.base import EditedJob
from reconcile.changes.input_edits.source_links import SourceLinks
from reconcile.changes.merge import is_mergeable, only_inserts
from reconcile.changes.pending import PendingWrites
from reconcile.changes.source_properties import GENERATED_BY, OURS, SOURCES
from reconcile.config.types import Config
from reconcile.model.date_formats import parse_date
from reconcile.model.debris import is_debris
from reconcile.model.patterns import inside, is_hidden
from reconcile.model.text import lookup
from reconcile.vault.edit import CannotEdit, set_properties
from reconcile.vault.encoding import is_note
from reconcile.vault.link_edits import with_paths_changed_alike
from reconcile.vault.note import read_note
from reconcile.vault.spelling import properties_to_copy


def name_sources(edited: EditedJob) -> None:
    """Write the properties into the notes that the run has made or edited."""
    pending = edited.pending
    links = SourceLinks(pending, edited.node, edited.sources)
    for path, earlier in _written_notes(edited).items():
        # To change a source would owe its other nodes a run.
        if path in links.planned_paths or not _takes_properties(pending, path):
            continue
        data = pending.read(path)
        if data is None or not is_mergeable(path, data):
            continue
        is_own = earlier is None or path in pending.owned
        maker = edited.node.id if is_own else ""
        is_afresh = is_own and _is_written_afresh(edited, path, earlier=earlier, data=data)
        try:
            result = _with_properties(path, data, earlier, links, maker=maker, is_afresh=is_afresh)
        except CannotEdit as cause:
            # The work is whole without them, so nobody is asked.
            pending.remarks.append(f"The sources of {path} were not set: {cause}.")
            continue
        if earlier is not None and pending.digest(path, result) == pending.digest(path, earlier):
            result = _earlier_if_only_respelled(path, earlier=earlier, result=result)
        pending.put(path, result)


def _written_notes(edited: EditedJob) -> dict[str, bytes | None]:
    """By planned path, what each says without the run. None if the run has made it."""
    pending = edited.pending
    has_moved_any = any(path != origin for path, origin in pending.origins.items())
    notes: dict[str, bytes | None] = {}
    for path, data in pending.planned.items():
        if data is None or not is_note(path):
            continue
        origin = pending.origins.get(path)
        earlier = pending.current[origin] if origin else None
        if earlier is None or path in pending.owned:
            notes[path] = earlier
            continue
        if has_moved_any:
            # An agent that moves a file may mend the links to it by itself.
            data = with_paths_changed_alike(path, data, before=data, after=earlier)
        if pending.digest(path, data) != pending.digest(path, earlier):
            notes[path] = earlier

    for change in edited.made_in_place:
        path = change.destination
        if is_note(path) and pending.vault.resolve(path) is not None:
            # What such a note said before the run is not kept.
            notes[path] = pending.read(path) if change.origin else None
    return notes


def _is_written_afresh(edited: EditedJob, path: str, *, earlier: bytes | None, data: bytes) -> bool:
    """Whether a note of the job's own can be taken to hold nothing from a source that is gone."""
    if earlier is None:
        return True
    is_roundup = not edited.job.has_input and edited.node.output_type != "none"
    if is_roundup and not only_inserts(earlier, data):
        return True
    # Any line that stays may be one that another input's run has added.
    return _statements(path, earlier).isdisjoint(_statements(path, data))


def _statements(path: str, data: bytes) -> set[str]:
    lines = read_note(path, data).body.splitlines()
    return {line for line in lines if line.strip() and not line.startswith("#")}


def _takes_properties(pending: PendingWrites, path: str) -> bool:
    config = pending.config
    is_ours = path.startswith(config.everywhere.skip) or config.is_in_tasks_folder(path)
    if is_ours or config.is_in_a_logbook(path) or is_hidden(path) or is_debris(path):
        return False
    # Only a note to which runs merely add has a frame.
    return path not in pending.frames and not _is_daily_note(config, path)


def _is_daily_note(config: Config, path: str) -> bool:
    daily = config.obsidian.daily_notes
    if daily.folder and not inside(path, daily.folder):
        return False
    name, _ = posixpath.splitext(path.removeprefix(f"{daily.folder}/"))
    return parse_date(name, daily.format) is not None


def _with_properties(
    path: str,
    data: bytes,
    earlier: bytes | None,
    links: SourceLinks,
    *,
    maker: str,
    is_afresh: bool,
) -> bytes:
    """`maker` is empty if the note is not the job's own. Raises CannotEdit."""
    note = read_note(path, earlier or b"")
    if note.flaw:
        note = read_note(path, data)  # if the run has mended the header, it has what that held
    properties = properties_to_copy(note)
    # What the run has brought in goes altogether, or its spelling of the key would stay.
    brought_in = read_note(path, data).properties.keys() - properties.keys()
    data = set_properties(data, {key: None for key in brought_in if key.lower() in OURS})

    sources = lookup(properties, SOURCES)
    listed = _as_items(sources)
    kept = links.without_former_names(listed)
    if is_afresh:
        kept = links.without_dead(path, kept)
    items = [*kept, *links.missing(path, kept)]
    if items != listed:
        sources = items
    generated_by = maker or lookup(properties, GENERATED_BY)
    return set_properties(data, {SOURCES: sources, GENERATED_BY: generated_by})


def _as_items(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def _earlier_if_only_respelled(path: str, *, earlier: bytes, result: bytes) -> bytes:
    """A rerun may put the properties in another order. Equal digests overlook the ignored ones."""
    has_the_same = read_note(path, earlier).properties == read_note(path, result).properties
    return earlier if has_the_same else result
