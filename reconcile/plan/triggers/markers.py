"""The marker trigger: a job for each instruction inside a note, such as `%% #ai translate %%`.

A marker has no id of its own, and its line number changes whenever someone types above it. So it is
known by its file and its text, and among twins by its surroundings. Typing elsewhere in the note
changes nothing. Editing the marker makes it another marker, and cancels the first.

The hard case is a marker that was answered, left its note, and is there again. A person may have
typed it anew and wants another run. Or sync has brought back an old version of the note, and a run
would be paid for twice. To tell the two apart, the record that closes a marker's job keeps the
digests that the note had while it held the marker. A note with one of those is a replay.
So a marker that is typed back into exactly its old note is taken for one, and the replay of a
version that no pass saw is paid for.

Some markers are not the user's word. One that an AI run wrote, or that a source fetched from the
web, starts nothing, as its chain is the quiet one. `strangers.py` finds the others.
"""

from msgspec import structs

from reconcile.config.types import Config, Node
from reconcile.model.jobs import QUIET, Chain, Job
from reconcile.model.plan import Plan
from reconcile.model.records import Backlog, Closed, FileSeen
from reconcile.model.snapshot import File, Marker, TaskNote, as_known
from reconcile.model.statuses import TaskStatus
from reconcile.model.subjects import MarkerSubject, Subject, SubjectKind
from reconcile.model.text import one_line
from reconcile.model.twins import count_twins
from reconcile.plan import chains, lost_inputs
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.job_state import JobState
from reconcile.plan.triggers import strangers
from reconcile.plan.triggers.base import (
    Adopted,
    Closing,
    EditedInput,
    LastChange,
    WatchingTrigger,
    meets_conditions,
    watches,
)
from reconcile.plan.verdicts import Verdict, how_it_closed

DIGESTS_KEPT = 8  # for each marker


class MarkerTrigger(WatchingTrigger):
    """For nodes with a `trigger_content_pattern`."""

    subject_word = SubjectKind.MARKER
    reads_watched_file = True
    is_about_part_of_input = True

    def applies_to(self, node: Node) -> bool:
        return node.file_trigger == "marker"

    def find_existing(self, builder: PlanBuilder, node: Node) -> list[Job]:
        _note_removals(builder, node)
        jobs = []
        for path in builder.files_of(node):
            file = builder.snapshot.files[path]
            if file.markers:
                jobs += _jobs_in_file(builder, node, path, file)
        strangers.hold_markers_of_clippings(builder, node, jobs)
        _hold_overlooked_markers(builder, node, jobs)
        return jobs

    def reason(self, node: Node, job: Job) -> str:
        return "the note holds a marker"

    def last_change(
        self, builder: PlanBuilder, node: Node, job: Job, state: JobState
    ) -> LastChange | None:
        # Only the marker must be still, so that a person can go on writing below it.
        file = builder.snapshot.files.get(job.path)
        if file is None:
            return None
        if node.tagged:
            return LastChange(file.since, node.settle)  # but a tag may be half typed anywhere
        for marker in _markers_in(node, file):
            if marker.key == job.marker_key:
                return LastChange(marker.since, node.settle)
        return None

    def cancel_if_obsolete(self, builder: PlanBuilder, node: Node, subject: Subject) -> None:
        # A run in the vault itself may have removed its own marker. So may the writes of `commit`.
        if node.isolation == "none":
            return
        if builder.state_of((node.id, subject)).step in ("cancel", "commit"):
            return
        marker = MarkerSubject.parse(subject)
        if marker and _has_left(builder, node, marker):
            builder.propose(lost_inputs.for_removed_marker((node.id, subject), builder.now))

    def can_start_on(self, job: Job, edited: EditedInput) -> bool:
        return job.marker_key in edited.marker_keys

    def complete_record(self, closing: Closing, closed: Closed) -> Closed:
        if closing.state.marker_left:
            # It was never carried out. If it is put back, in whatever way, it is owed.
            return structs.replace(closed, marker_removed=True)

        job = closing.job
        earlier = closing.ledger.closed_by(job.node).get(job.subject)
        digests = [*earlier.handled_digests, job.digest] if earlier else [job.digest]
        applying = closing.applying
        if applying is None or not applying.removes_marker:
            return structs.replace(closed, handled_digests=_newest(digests))

        # The note as it was just before our write held the marker too.
        path = closing.ledger.path_of(job)
        digests += [write.digest_before for write in applying.writes if write.path == path]
        return structs.replace(closed, marker_removed=True, handled_digests=_newest(digests))

    def job_in_task_note(
        self, config: Config, node: Node, note: TaskNote, seen: FileSeen | None
    ) -> Adopted | None:
        if seen is None or not note.marker:
            return None
        if note.run and note.status is TaskStatus.COMPLETED and node.post_process_action:
            # We took that marker out. One that has its key now is a twin, or was typed anew.
            return None
        return Adopted(MarkerSubject(seen.id, note.marker).subject)

    def why_nothing_for_file(
        self, config: Config, plan: Plan, node: Node, path: str, file: File
    ) -> Verdict | None:
        file_id = plan.file_ids.get(path, "")
        reasons = []
        for marker in as_known(plan.ledger.markers_of(file_id), _markers_in(node, file)):
            closed = plan.ledger.closed_by(node.id).get(MarkerSubject(file_id, marker.key).subject)
            if closed:
                reasons.append(
                    f"{one_line(marker.text, 60)} was {how_it_closed(config, plan, node, closed)}"
                )
        if reasons:
            return Verdict(node.id, "done", "; ".join(reasons), path)
        reason = f"it holds no marker ({node.trigger_content_pattern}) outside code"
        if "%%" in node.trigger_content_pattern:
            reason += "; of a comment of several paragraphs, the first line of text must match"
        return Verdict(node.id, "not matching", reason, path)


def _markers_in(node: Node, file: File) -> list[Marker]:
    return (file.markers or {}).get(node.trigger_content_pattern, [])


def _newest(digests: list[str]) -> tuple[str, ...]:
    return tuple(digests[-DIGESTS_KEPT:])


def _has_left(builder: PlanBuilder, node: Node, marker: MarkerSubject) -> bool:
    """Whether the marker's note can be read, and no longer holds it."""
    seen = builder.ledger.files.get(marker.file_id)
    # A scan looks for the node's markers only where the node watches.
    if seen is None or seen.gone or not watches(node, seen.path):
        return False
    file = builder.snapshot.files.get(seen.path)
    if file is None or file.not_ready or file.over_limit:
        return False
    return all(present.key != marker.key for present in _markers_in(node, file))


def _note_removals(builder: PlanBuilder, node: Node) -> None:
    """Record the answered markers that have left their notes since the last pass."""
    for subject, closed in list(builder.ledger.closed_by(node.id).items()):
        if closed.marker_removed:
            continue
        marker = MarkerSubject.parse(subject)
        if marker is None or not _has_left(builder, node, marker):
            continue
        digests = list(closed.handled_digests)
        if last_with_marker := builder.stored_ledger.files.get(marker.file_id):
            digests.append(last_with_marker.digest)
        builder.propose(
            structs.replace(closed, marker_removed=True, handled_digests=_newest(digests))
        )
        _forget_origin(builder, marker)


def _forget_origin(builder: PlanBuilder, marker: MarkerSubject) -> None:
    """Whoever wrote the marker that has left, the next one with its key is not theirs."""
    provenance = builder.ledger.provenance.get(builder.ledger.files[marker.file_id].path)
    if provenance and provenance.markers and marker.key in provenance.markers:
        others = {key: origin for key, origin in provenance.markers.items() if key != marker.key}
        builder.propose(structs.replace(provenance, markers=others or None))


def _jobs_in_file(builder: PlanBuilder, node: Node, path: str, file: File) -> list[Job]:
    seen = builder.ledger.files[builder.file_ids[path]]
    if not meets_conditions(node, seen):
        return []
    jobs = []
    for marker in _markers_in(node, file):
        subject = MarkerSubject(seen.id, marker.key).subject
        closed = builder.ledger.closed_by(node.id).get(subject)
        if closed and not closed.marker_removed:
            continue  # answered, and left standing
        if closed and _is_replay(builder, node, file, closed):
            # Sync has put an old version of the note back. The marker now counts as answered and
            # left standing, or the next edit of the note would make it look newly typed.
            builder.propose(structs.replace(closed, marker_removed=False))
            continue
        job = Job(
            node.id,
            subject,
            "marker",
            path=path,
            file_id=seen.id,
            digest=file.digest,
            chain=_chain_of(builder, path, marker, closed),
            marker=marker.text,
        )
        if kept := chains.keep_or_suppress(builder, node, job):
            jobs.append(kept)
    return jobs


def _is_replay(builder: PlanBuilder, node: Node, file: File, closed: Closed) -> bool:
    """Whether the note is an old version, and this marker of it has been answered since."""
    if file.digest in closed.handled_digests:
        return True
    marker = MarkerSubject.parse(closed.subject)
    assert marker is not None

    # Of two markers in that version, only the first to be answered knows the version's digest.
    of_note = {}
    for subject, record in builder.ledger.closed_by(node.id).items():
        other = MarkerSubject.parse(subject)
        if other and other.file_id == marker.file_id and record.serial:
            of_note[other.key] = record
    handled = [
        record.serial for record in of_note.values() if file.digest in record.handled_digests
    ]
    if not handled:
        return False

    # Twins that come back do not get their old numbers, so they can only be counted.
    answered = [key for key, record in of_note.items() if record.serial >= min(handled)]
    present = [each.key for each in _markers_in(node, file)]
    return count_twins(marker.key, present) <= count_twins(marker.key, answered)


def _chain_of(builder: PlanBuilder, path: str, marker: Marker, closed: Closed | None) -> Chain:
    """The chain of the run that wrote the marker; empty if a person did."""
    provenance = builder.ledger.provenance.get(path)
    if provenance is None or not provenance.markers:
        return ()
    origin = provenance.markers.get(marker.key)
    if origin is None:
        return ()
    # A closing that seems to be yet to come is from before the clock was set back.
    if closed and origin.at < closed.at <= builder.now:
        return ()  # the run's marker has come and gone, and a person has typed the same again
    if strangers.is_title_of_recording(builder.config, origin.chain, marker):
        return QUIET
    return origin.chain


def _hold_overlooked_markers(builder: PlanBuilder, node: Node, jobs: list[Job]) -> None:
    """At the first pass after an upgrade. One that comes to light also renumbers its twins."""
    registered = builder.ledger.nodes.get(node.id)
    if registered is None or registered.reads_markdown:
        return
    if registered.selector is None or not registered.selector.marker:
        return
    backlog = builder.ledger.backlog.get(node.id, {})
    held = {}
    for job in jobs:
        markers = _markers_in(node, builder.snapshot.files[job.path])
        is_known = job.subject in backlog or job.key in builder.ledger.open_jobs
        if not is_known and any(m.was_overlooked and m.text == job.marker for m in markers):
            held[job.subject] = job.version
    if held:
        builder.propose(Backlog(builder.now, node.id, "overlooked", held))
