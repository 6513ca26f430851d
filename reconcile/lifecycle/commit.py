"""Writes merged files into the vault, so that a crash at any point loses and doubles nothing.

Several files cannot be replaced in one step. So the resulting bytes are stored first, and an
`Applying` record lists each file with the hash that it must have and the hash that it will have.
From then on every write can be repeated: a file with the first hash is written, and one with the
second is done. A file with neither has been changed by someone else, and the commit is "torn".

A move is a rename, and then an ordinary write at the new path. So it takes along whatever was saved
at the last moment, and there is never a stale copy.

The notes whose links have to follow come last. One of them that cannot be written tears nothing:
the job's own work is whole without it, and the task note tells of it.
"""

import logging
from collections.abc import Callable

from msgspec import structs

from reconcile.changes.apply import apply, is_file_at, rename
from reconcile.changes.merge import Overlap, merge
from reconcile.changes.pending import as_change_set
from reconcile.changes.relinking import NOT_DOWNLOADED, remarks_on_links_left
from reconcile.changes.store import APPLIED, ChangesLost
from reconcile.lifecycle import (
    close,
    file_ids,
    hold,
    node_state,
    provenance,
    retracted,
    task_notes,
    undone,
)
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.lineage import record_lineage
from reconcile.lifecycle.writes import private_paths
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Applying, Closed, FileSeen, Write
from reconcile.model.subjects import SubjectKind, undone_run_in
from reconcile.model.text import paragraphs
from reconcile.plan.job_state import JobState
from reconcile.plan.set_back import completing_run
from reconcile.survey import Survey
from reconcile.vault.encoding import is_text
from reconcile.vault.eviction import Evicted
from reconcile.vault.files import hash_bytes, is_disk_failure
from reconcile.vault.likeness import is_a_version, is_another_note
from reconcile.vault.note import digest

logger = logging.getLogger(__name__)

_CHANGED = "changed meanwhile"


def commit_writes(
    survey: Survey, journal: Journal, job: Job, state: JobState, *, may_merge_again: bool
) -> None:
    """Make the recorded writes, and then close the job or hold it.

    After a crash, a changed file may already hold our write, with a person's edit on top. Merging
    again would insert our lines twice. So `may_merge_again` is only for a first attempt.
    """
    assert state.applying is not None
    writer = _Writer(
        survey, journal, _at_present_paths(journal.ledger, state.applying), may_merge_again
    )
    if may_merge_again or not _is_written_already(survey, journal, state):
        survey.inventory.note_written(write.path for write in writer.applying.writes)
        writer.write_all()
        if not writer.unwritten and state.applying.hold is None:
            node_state.keep_staged(survey.vault, journal.store, state)
    applying = writer.without_links_left()

    made = [write for write in applying.writes if write.path not in writer.unwritten]
    # A file that is not as expected after a crash may hold our write, with a person's edit on top.
    unsure = [] if may_merge_again else writer.edits_of_changed_files()
    record_lineage(survey, journal, job, state, applying, [*made, *unsure])
    is_failure = applying.hold is not None
    records = provenance.records_for(survey, journal, job, applying.run, made, failed=is_failure)
    records += writer.renamed_only()
    records += file_ids.records_for(survey, journal, job, made, failed=is_failure)
    torn = ""
    if writer.unwritten:
        causes = ", ".join(f"{path} ({cause})" for path, cause in writer.unwritten.items())
        torn = f"these could not be written: {causes}"

    if job.kind is SubjectKind.UNDO:
        # The person who typed `undo` is there to be told, so a torn one is not held.
        reason = " ".join([torn, *writer.remarks_on_links()]).strip()
        closed = Closed(journal.now(), *job.key, "done", reason=reason, run=applying.run)
        if undone_run := undone_run_in(job.subject):
            records += retracted.records_after_undo(journal.ledger, undone_run, journal.now())
        journal.record(*records, closed, note=undone.note_of_undo(survey, journal, job, made))
    elif applying.hold:
        journal.record(*records)
        reason = paragraphs([applying.hold.reason, *applying.remarks])
        hold.record_hold(survey, journal, structs.replace(applying.hold, reason=reason))
    elif torn:
        journal.record(*records)
        hold.hold_job(survey, journal, job, "torn", torn)
    else:
        close.complete(survey, journal, job, state, applying, records)


def _is_written_already(survey: Survey, journal: Journal, state: JobState) -> bool:
    """Whether the task note says so. What differs in the files is then a person's later doing."""
    note = task_notes.read_now(survey.vault, task_notes.path_of(survey, state))
    return note is not None and bool(completing_run(journal.ledger, state, note))


def _at_present_paths(ledger: Ledger, applying: Applying) -> Applying:
    """The writes, for their files wherever a person has moved those since a crash."""
    sources = {write.moved_to: write.path for write in applying.writes if write.moved_to}
    own_paths = {write.path for write in applying.writes}
    renamed = {}
    for write in applying.writes:
        place = ledger.place_of(write.file_id)
        if place and place not in own_paths and write.expected:
            renamed[write.path] = place

    writes = []
    for write in applying.writes:
        file_id = write.file_id
        if not file_id and write.path in sources:  # a record of format 1
            file_id = ledger.file_ids.get(sources[write.path], "")
        path = renamed.get(write.path, write.path)
        moved_to = renamed.get(write.moved_to, write.moved_to)
        writes.append(structs.replace(write, path=path, moved_to=moved_to, file_id=file_id))
    return structs.replace(applying, writes=tuple(writes))


class _KeptBack(Exception):
    """A file is not removed, since its text may have been bound for one that was not written."""


def _why_not_made(make: Callable[[Write], None], write: Write) -> str:
    """Try a write. The answer is empty if it is made."""
    try:
        make(write)
    except (Overlap, ChangesLost):
        return _CHANGED
    except _KeptBack:
        return "kept until the others are written"
    except OSError as error:
        if is_disk_failure(error):
            raise
        return str(error.strerror)
    return ""


class _Writer:
    def __init__(
        self, survey: Survey, journal: Journal, applying: Applying, may_merge_again: bool
    ) -> None:
        self.applying = applying  # replaced whenever a file is merged again
        self.unwritten: dict[str, str] = {}  # path: cause
        self._links_left: dict[str, str] = {}  # the same, of the notes whose links were to follow
        self._survey = survey
        self._vault = survey.vault
        self._journal = journal
        self._may_merge_again = may_merge_again
        self._positions = {write.path: place for place, write in enumerate(applying.writes)}
        self._sources = {write.moved_to: write.path for write in applying.writes if write.moved_to}

    def write_all(self) -> None:
        followers = []
        for write in self.applying.writes:
            if write.links_only and write.path not in self._sources:
                followers.append(write)
            elif cause := _why_not_made(self._write, write):
                self.unwritten[write.path] = cause

        # If only some moves are made, the links go ahead: a yes to the torn commit makes the rest.
        sources = self._sources.values()
        has_nothing_moved = bool(sources) and all(source in self.unwritten for source in sources)
        for write in followers:
            if has_nothing_moved:
                self._links_left[write.path] = "a file could not be moved"
            elif cause := self._why_not_relinked(write):
                self._links_left[write.path] = cause

    def _why_not_relinked(self, write: Write) -> str:
        try:
            return _why_not_made(self._relink, write)
        except Evicted:
            return NOT_DOWNLOADED

    def without_links_left(self) -> Applying:
        """The record, with a remark in place of the writes to notes whose links did not follow."""
        applying = self.applying
        writes = tuple(write for write in applying.writes if write.path not in self._links_left)
        remarks = (*applying.remarks, *self.remarks_on_links())
        return structs.replace(applying, writes=writes, remarks=remarks)

    def remarks_on_links(self) -> list[str]:
        """What to say of those notes."""
        return remarks_on_links_left(self._survey.config, self._links_left)

    def edits_of_changed_files(self) -> list[Write]:
        """The writes that were not made, since their files are neither as before nor as after."""
        changed = (self._write_at(path) for path, why in self.unwritten.items() if why == _CHANGED)
        return [write for write in changed if write.result and write.path not in self._sources]

    def renamed_only(self) -> list[FileSeen]:
        """The records for the files that have their new name, although their edit is not made."""
        records = []
        for target, source in self._sources.items():
            seen = self._journal.ledger.files.get(self._write_at(target).file_id)
            has_arrived = self._exists(target) and not self._exists(source)
            if seen and has_arrived and target in self.unwritten:
                records.append(seen.moved_to(target, self._journal.now()))
        return records

    def _write(self, write: Write) -> None:
        """Raises Overlap or _KeptBack if the file cannot be brought to its result."""
        if write.expected == write.result:
            return  # a run without a workspace has made it already
        if write.path in self._sources:
            self._arrive(write.path)
        elif write.moved_to:
            self._depart(write.path)
        elif not write.result and self.unwritten:
            raise _KeptBack
        else:
            self._replace(write.path, write.expected, self._may_merge_again)

    def _relink(self, write: Write) -> None:
        # Unlike an insertion, a new path is there only once however often it is merged in.
        self._replace(write.path, write.expected, may_merge_again=True)

    def _replace(self, path: str, expected: str, may_merge_again: bool) -> None:
        while not self._apply(structs.replace(self._write_at(path), expected=expected)):
            logger.debug("%s has changed since it was merged", path)
            if not may_merge_again:
                raise Overlap
            expected = self._merge_again(path, base=expected, saved=self._vault.read(path))

    def _apply(self, write: Write) -> bool:
        moved_from = self._sources.get(write.path, "")
        is_made = apply(self._vault, write, self._blob(write.result), moved_from)
        if is_made:
            logger.debug("%s %s", "wrote" if write.result else "removed", write.path)
        return is_made

    # The two halves of a move.

    def _arrive(self, target: str) -> None:
        source = self._sources[target]
        arrival = self._write_at(target)
        expected = arrival.expected or self._write_at(source).expected
        if not self._exists(target) and self._may_hold_another_file(source):
            raise Overlap

        if rename(self._vault, source, target):
            # Our edit follows the rename. So it is surely not in the file, even after a crash.
            self._replace(target, expected, may_merge_again=True)
        elif self._exists(source) and not self._exists(target):
            self._replace(target, "", may_merge_again=False)
        elif self._exists(source):
            self._replace(target, expected, may_merge_again=False)  # a stranger may have the name
        else:
            # A dead tick has renamed it. With no edit to make, there is none to make twice.
            self._replace(target, expected, may_merge_again=expected == arrival.result)

    def _depart(self, source: str) -> None:
        """After a rename nothing is left to do, unless an editor has saved the old name again."""
        target = self._write_at(source).moved_to
        if target in self.unwritten:
            if self._exists(source):
                raise _KeptBack
            return
        while not self._apply(self._write_at(source)):
            if not self._exists(target):
                raise Overlap
            base = self._write_at(source).expected
            saved = self._vault.read(source)
            # After a crash there has been time for the next `Untitled.md`, however much alike.
            is_late_save = is_a_version(source, earlier=self._blob(base), later=saved)
            if not (is_late_save and self._may_merge_again):
                return
            written = self._write_at(target).result
            self._merge_again(target, base=base, saved=saved, expected=written)
            self._replace(target, written, may_merge_again=False)

    def _may_hold_another_file(self, source: str) -> bool:
        """Whether what stands there is no mere edit of the file that is to be moved."""
        expected = self._write_at(source).expected
        found = self._vault.read(source)
        if found is None or hash_bytes(found) == expected:
            return False
        if not found.strip() or not is_text(source):
            return True
        return is_another_note(source, earlier=self._blob(expected), later=found)

    # Someone has saved a file in the instant between our merge and our write.

    def _merge_again(self, path: str, *, base: str, saved: bytes | None, expected: str = "") -> str:
        """Record a write for `path` that includes what was saved. Returns the hash of that.

        `expected` is the hash that `path` has now, if it was elsewhere that `saved` was read.
        """
        ignored = self._survey.config.ignored_properties
        write = self._write_at(path)
        ours = self._blob(write.result)
        if saved is None or ours is None:
            raise Overlap
        merged = merge(path, self._blob(base), saved, ours, ignored) or b""

        before = hash_bytes(saved)
        digest_before = digest(path, saved, ignored)
        writes = list(self.applying.writes)
        writes[self._positions[path]] = structs.replace(
            write,
            expected=expected or before,
            result=hash_bytes(merged),
            digest_before=digest_before,
            digest_after=digest(path, merged, ignored),
        )
        if source := self._sources.get(path):
            writes[self._positions[source]] = structs.replace(
                self._write_at(source), expected=before, digest_before=digest_before
            )

        applying = structs.replace(self.applying, writes=tuple(writes))
        blobs = {before: saved, hash_bytes(merged): merged}
        applied = as_change_set(applying.writes, frames={})  # a frame would lack what was saved
        self._journal.store.save(applying.run, APPLIED, applied, blobs, private_paths(writes))
        self._journal.record(applying)
        self.applying = applying
        return before

    def _exists(self, path: str) -> bool:
        return is_file_at(self._vault, path)

    def _write_at(self, path: str) -> Write:
        return self.applying.writes[self._positions[path]]

    def _blob(self, content_hash: str) -> bytes | None:
        return self._journal.store.blob(self.applying.run, content_hash)
