"""Records who wrote what.

A scan cannot tell our writes from a person's. These records can, by the digests that our writes
left. They give the planner its chains, tell whose output a file is, and mark the markers that runs
wrote.
"""

import posixpath
from collections.abc import Sequence
from itertools import pairwise

from msgspec import structs

from reconcile.lifecycle.journal import Journal
from reconcile.model import subjects
from reconcile.model.changes import UNKNOWN, Change, ChangeSet
from reconcile.model.jobs import QUIET, Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import (
    MARKERS_KEPT,
    MarkerOrigin,
    Provenance,
    Record,
    RunEdit,
    Started,
    Write,
)
from reconcile.model.snapshot import as_known
from reconcile.model.subjects import SubjectKind
from reconcile.plan.job_state import state_of
from reconcile.plan.triggers.strangers import ends_with_clipper
from reconcile.plan.windows import has_window
from reconcile.survey import Survey
from reconcile.vault.encoding import TEXT_LIMIT, is_text
from reconcile.vault.likeness import Words
from reconcile.vault.markers import known_in
from reconcile.vault.names import nfc

# For each path. A log that every run adds to must not make its record grow without end.
EDITS_KEPT = 30

# In place of a digest. It is not empty, so the file does not pass for one that a run made.
_UNKNOWN_DIGEST = "?"


def records_for(
    survey: Survey, journal: Journal, job: Job, run: str, writes: Sequence[Write], *, failed: bool
) -> list[Record]:
    """The records for writes that have been made. `failed` says that a failure left them."""
    ledger = journal.ledger
    now = journal.now()
    chain = QUIET if job.kind is SubjectKind.UNDO else (*job.chain, job.node)
    # A model can be talked into writing a marker by the text that it reads. A script cannot,
    # but one that clips the web writes a stranger's words.
    work = state_of(survey.config, ledger, job.key).last_work
    is_foreign = (work and work.ai) or ends_with_clipper(survey.config, chain)
    origin = MarkerOrigin(now, QUIET if is_foreign else chain)
    moved_from = {write.moved_to: write.path for write in writes if write.moved_to}

    records: list[Record] = []
    # A finishing edit writes a path again that a run without a workspace has written.
    made_in_place: dict[str, Provenance] = {}
    for write in writes:
        at_path = ledger.provenance.get(write.path)
        if at_path and at_path.edits[-1].run == run:
            continue  # recorded before a crash
        # A moved file takes its history along.
        source = moved_from.get(write.path, write.path)
        earlier = made_in_place.get(source) or ledger.provenance.get(source)
        # A move may bring a note into a node's view. A link's new path is news to none.
        is_news = write.path in moved_from or not write.links_only
        edit_chain = chain if is_news else QUIET
        edit = RunEdit(write.digest_after, edit_chain, run, failed, write.links_only)
        record = _extended(ledger, earlier, write, edit, origin, job.output_owner)
        # A new file has nothing to do with one that had its path, unless an undo brings that back.
        is_same_file = bool(write.digest_before) or job.kind is SubjectKind.UNDO
        record = _with_versions(record, earlier if is_same_file else None, write)
        if earlier and not write.digest_after and not write.moved_to:
            record = structs.replace(record, former_owner=earlier.owner, named=earlier.named)
        elif earlier and earlier.former_owner and is_same_file and not write.digest_before:
            record = _as_output_again(record, deleted=earlier)
        if write.links_only or has_window(survey.config, chain):
            record = structs.replace(record, saved_at=_last_saved_at(earlier, write))
        records.append(record)
        if write.expected == write.result:
            made_in_place[write.path] = record
    return records


def _extended(
    ledger: Ledger,
    earlier: Provenance | None,
    write: Write,
    edit: RunEdit,
    origin: MarkerOrigin,
    job_owner: str,
) -> Provenance:
    """A path's provenance after one more write."""
    base = write.digest_before
    edits = [edit]
    if earlier and _nobody_came_between(earlier, write):
        base = earlier.base
        edits = [*earlier.edits, edit]
    if len(edits) > EDITS_KEPT:
        edits = _with_room(edits, _digests_in_use(ledger, write.file_id))
    # An empty base stays empty, since it says that only runs have ever written the file.
    if base and len(edits) > EDITS_KEPT:
        base = edits[-EDITS_KEPT - 1].digest

    if write.output:
        owner = job_owner
    elif earlier and write.digest_after:
        owner = earlier.owner  # adding to another job's output does not take it over
    else:
        owner = ""

    markers = dict(earlier.markers or {}) if earlier else {}
    markers.update(dict.fromkeys(write.markers, origin))
    return Provenance(
        at=origin.at,
        path=write.path,
        base=base,
        edits=tuple(edits[-EDITS_KEPT:]),
        owner=owner,
        markers=dict(list(markers.items())[-MARKERS_KEPT:]) or None,
    )


def _with_versions(record: Provenance, earlier: Provenance | None, write: Write) -> Provenance:
    versions = dict(earlier.versions or {}) if earlier else {}
    versions.update(write.versions or {})
    was_named = earlier is not None and earlier.named and earlier.owner == record.owner
    return structs.replace(record, versions=versions or None, named=write.named or was_named)


def _as_output_again(record: Provenance, *, deleted: Provenance) -> Provenance:
    """Else its input's next run would make a second. The base tells if a person had edited it."""
    edits = (*deleted.edits, *record.edits)[-EDITS_KEPT:]
    return structs.replace(
        record, base=deleted.base, edits=edits, owner=deleted.former_owner, named=deleted.named
    )


def _nobody_came_between(earlier: Provenance, write: Write) -> bool:
    return bool(write.digest_before) and earlier.edits[-1].digest == write.digest_before


def _last_saved_at(earlier: Provenance | None, write: Write) -> float:
    """The file's time before this write, and before any others that did not date it anew."""
    if earlier and earlier.saved_at and _nobody_came_between(earlier, write):
        return earlier.saved_at
    return write.saved_at


def _with_room(edits: list[RunEdit], digests_in_use: set[str]) -> list[RunEdit]:
    """Edits that owe no run must not push out the version that a node has last seen.

    An index may get hundreds of rewritten links, and a shared note as many undos.
    """
    for position, (first, second) in enumerate(pairwise(edits)):
        if _can_stand_for_both(first, second) and first.digest not in digests_in_use:
            return edits[:position] + edits[position + 1 :]
    return edits


def _can_stand_for_both(first: RunEdit, second: RunEdit) -> bool:
    if second.links_only:
        return first.links_only
    return first.chain == QUIET and second.chain == QUIET


def _digests_in_use(ledger: Ledger, file_id: str) -> set[str]:
    """Where the scan and each node last saw the file. A change since is traced back to there."""
    subject = subjects.of_file(file_id)
    closings = (ledger.closed_by(node_id).get(subject) for node_id in ledger.nodes)
    digests = {closed.version for closed in closings if closed}
    if seen := ledger.files.get(file_id):
        digests.add(seen.digest)
    return digests


def with_renamed_input(survey: Survey, started: Started, changes: ChangeSet) -> ChangeSet:
    """What a run with `isolation: none` has done, with its input's new name if it gave it one.

    Renamed and edited, the input looks like a new note of a person's, and runs without end.
    """
    path = started.job.path
    is_gone = any(change.path == path and change.is_deletion for change in changes.changes)
    if not is_gone or started.input_sample is None:
        return changes

    folder = posixpath.dirname(path)
    changed = {change.path for change in changes.changes}
    for name in survey.reader.watch.names(survey.vault.locate(folder)):
        other = posixpath.join(folder, nfc(name))
        surveyed = survey.snapshot.files.get(other)
        is_old = surveyed is not None and surveyed.since < started.at
        if is_old or other in changed or not is_text(other):
            continue
        present = survey.vault.digest(other, survey.config.ignored_properties)
        if present and Words(other, survey.vault.read(other)).are_a_version(started.input_sample):
            return structs.replace(changes, changes=(*changes.changes, Change(other, "", present)))
    return changes


def writes_made_in_place(
    survey: Survey, started: Started, changes: ChangeSet, outputs: Sequence[str] = ()
) -> tuple[Write, ...]:
    """What a run with `isolation: none` has done, as writes that leave nothing to be written."""
    logs_last = sorted(changes.changes, key=lambda each: survey.config.is_in_a_logbook(each.path))
    return tuple(
        Write(
            change.path,
            expected="",
            result="",
            digest_before=_UNKNOWN_DIGEST if change.before == UNKNOWN else change.before,
            digest_after=change.after,
            output=change.path in outputs,
            markers=_markers_new_since(survey, change.path, started.at),
        )
        for change in logs_last
    )


def _markers_new_since(survey: Survey, path: str, time: float) -> tuple[str, ...]:
    location = survey.vault.locate(path)
    if not is_text(path) or not location.is_file() or location.stat().st_size > TEXT_LIMIT:
        return ()
    known = survey.plan.ledger.markers_of(survey.plan.file_ids.get(path, ""))
    keys = set(known_in(path, location.read_bytes(), survey.config.marker_patterns, known))
    surveyed = survey.snapshot.files.get(path)
    if surveyed and surveyed.markers:
        for markers in surveyed.markers.values():
            keys -= {marker.key for marker in as_known(known, markers) if marker.since < time}
    return tuple(sorted(keys))
