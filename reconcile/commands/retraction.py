"""Works out the writes that retract a source. None is made here, so a dry run uses this too."""

import re

from msgspec import Struct

from reconcile.changes.merge import Overlap, is_mergeable, only_inserts
from reconcile.changes.pending import PendingWrites
from reconcile.changes.relinking import keep_links
from reconcile.commands.mixed_notes import mixed_notes
from reconcile.commands.retracted_source import source_at
from reconcile.commands.retraction_outcome import Left
from reconcile.commands.tracing import Tracer
from reconcile.lifecycle.links import former_paths
from reconcile.lineage.consequences import Consequences, consequences_of
from reconcile.lineage.entries import Entry, Step
from reconcile.lineage.history import FileKey, History
from reconcile.lineage.parts import parts_of
from reconcile.lineage.retracted_text import retracted_text
from reconcile.lineage.unweaving import Verdicts
from reconcile.model.jobs import RetractedSource
from reconcile.model.text import caseless
from reconcile.vault.files import hash_bytes
from reconcile.vault.names import stem

_LINES_UNKNOWN = "it is no text or was written with isolation: none, so its lines are not known"


class Retraction(Struct, frozen=True, kw_only=True):
    """What takes one source back."""

    source: RetractedSource  # as its job keeps it
    files: set[FileKey]  # the source, and the files that hold nothing but what came from it
    runs: tuple[str, ...]  # those that are not retracted yet, the oldest first
    pending: PendingWrites
    left: list[Left]


def work_out(tracer: Tracer, path: str, *, warns_of_links: bool) -> Retraction:
    """`path` is the source's, or was. Raises Refused or Evicted.

    To warn of the links to a deleted page takes a look at every note.
    """
    source = source_at(tracer, path)
    found = consequences_of(tracer.history, source)
    lookalikes = {}
    written = _files_written(tracer.history, [*found.own, *found.mixed])
    if lost := tracer.lost(written - set(source)):
        lookalikes = tracer.find_anywhere(lost)
        found = consequences_of(tracer.history, source)
    retractor = _Retractor(tracer, source, found, lookalikes)
    return retractor.retraction(warns_of_links=warns_of_links)


def _files_written(history: History, entries: list[Entry]) -> set[FileKey]:
    return {key for entry in entries for key, _ in history.files_of(entry)}


class _Retractor:
    def __init__(
        self,
        tracer: Tracer,
        source: list[FileKey],
        found: Consequences,
        lookalikes: dict[FileKey, str],
    ) -> None:
        survey = tracer.survey
        history = tracer.history
        self._history = history
        self._source = source
        self._source_path = history.last_path(source[0])
        self._found = found
        self._lookalikes = lookalikes
        self._pending = PendingWrites(survey.reader, survey.config, history.ledger)
        self._now = survey.moment.now
        self._left: list[Left] = []
        self._moves: dict[str, str] = {}
        self._brings_text_back = False
        self._taken_out: dict[str, tuple[int, ...]] = {}

        own_runs = {entry.run for entry in self._found.own}
        self._verdicts = Verdicts(
            retracting=own_runs - history.undone,
            retracted=(own_runs | history.retracted) - history.undone,
            undone=history.undone,
            mixed=history.mixed | {entry.run for entry in found.mixed},
        )

    def retraction(self, *, warns_of_links: bool) -> Retraction:
        history = self._history
        own = self._found.own
        for key in sorted(_files_written(history, own) - set(self._source), key=history.last_path):
            try:
                self._take_back(key)
            except Overlap as overlap:
                self._leave(key, str(overlap))
        self._pending.move_all(self._moves)
        self._left += mixed_notes(history, self._found.mixed, self._source, self._pending)

        may_relink = self._moves or self._brings_text_back or warns_of_links
        if own and may_relink and self._pending.config.settings.update_links:
            # A line that comes back has its links as they were written then.
            moved = former_paths(history.ledger, since=own[0].at, now=self._now)
            keep_links(self._pending, former_paths=moved)

        all_runs = tuple(dict.fromkeys(entry.run for entry in own))  # a torn commit has two entries
        new_runs = tuple(run for run in all_runs if run not in history.retracted)
        source = RetractedSource(
            path=self._source_path,
            file_id=self._source[0],
            # A second retraction may find more of the same runs, as in a page that was lost then.
            runs=new_runs or all_runs,
            taken_out=self._taken_out,
            mixed=tuple(entry.run for entry in self._found.mixed),
            followed=history.followed,
        )
        return Retraction(
            source=source,
            files={*self._source, *self._found.derived},
            runs=new_runs,
            pending=self._pending,
            left=list(dict.fromkeys(self._left)),
        )

    def _leave(self, key: FileKey, reason: str) -> None:
        path = self._history.last_path(key)
        if not self._pending.config.is_private(path):
            self._left.append(Left(path, reason))

    # One file.

    def _take_back(self, key: FileKey) -> None:
        """Raises Overlap."""
        steps = self._history.steps[key]
        place = self._history.place_of(key)
        if self._pending.config.is_private(place or self._history.last_path(key)):
            return
        data = self._pending.read(place) if place else None
        if place is None or data is None:
            self._deal_with_missing(key, steps[-1])
        elif not is_mergeable(place, data) or self._is_opaque(steps):
            self._take_back_whole(key, place, data)
        else:
            self._take_back_lines(key, place, data)
        if place and self._pending.read(place) is not None:
            self._move_back(place, steps)

    def _own(self, steps: list[Step]) -> list[Step]:
        return [step for step in steps if step.run in self._verdicts.retracting]

    def _is_opaque(self, steps: list[Step]) -> bool:
        return any(step.file.is_opaque for step in self._own(steps))

    def _is_made_by_retracted(self, key: FileKey) -> bool:
        makings = (step for step in self._history.steps[key] if step.file.made)
        return any(
            step.run in self._verdicts.retracted and not step.file.is_frame for step in makings
        )

    def _take_back_lines(self, key: FileKey, path: str, data: bytes) -> None:
        pending = self._pending
        file = self._history.woven(key, parts_of(path, data, pending.config.ignored_properties))

        def is_own_heading(heading: str) -> bool:
            title = re.compile(rf"(?<!\w){re.escape(caseless(stem(self._source_path)))}(?!\w)")
            return bool(title.search(caseless(heading))) and not title.search(caseless(stem(path)))

        rest = retracted_text(path, data, file, self._verdicts, is_own_heading)
        goes = rest.is_empty and self._is_made_by_retracted(key)
        if pending.read(path) is None and not goes:
            path = pending.vacant_name(path)
            pending.restored[path] = key if key in pending.ledger.files else ""
        pending.put(path, None if goes else rest.data)
        if not goes:
            self._brings_text_back |= not only_inserts(rest.data, data)
            self._taken_out[hash_bytes(data)] = rest.taken_out
        for shortfall in rest.shortfalls:
            self._leave(key, shortfall)

    def _take_back_whole(self, key: FileKey, path: str, data: bytes) -> None:
        """A file whose lines are not known can only go as a whole."""
        steps = self._history.steps[key]
        if not self._is_opaque(steps):
            return  # it was only moved
        is_as_left = self._pending.digest(path, data) == steps[-1].file.digest
        has_other_writers = any(step.run not in self._verdicts.retracted for step in steps)
        if self._is_made_by_retracted(key) and is_as_left and not has_other_writers:
            self._pending.put(path, None)
        else:
            self._leave(key, _LINES_UNKNOWN)

    def _deal_with_missing(self, key: FileKey, last: Step) -> None:
        if last.is_reversal or not self._own(self._history.steps[key]):
            return
        if key in self._lookalikes:
            remedy = "If that is this note, give it this path again and retract once more"
            self._leave(key, f"it is gone, but {self._lookalikes[key]} is much like it. {remedy}")
        elif not last.file.deleted:
            self._leave(key, "it cannot be found: it was deleted, or renamed and rewritten")
        elif last.run not in self._verdicts.retracting:
            self._leave(key, f"run {last.run} has deleted it, and may have put its text elsewhere")
        elif last.file.is_opaque:
            if not self._is_made_by_retracted(key):
                self._leave(key, f"run {last.run} has deleted it, and it may still be in .trash")
        else:
            self._bring_back(key, last.file.path)

    def _bring_back(self, key: FileKey, path: str) -> None:
        pending = self._pending
        if not pending.is_free(path) and self._is_made_by_retracted(key):
            return
        self._take_back_lines(key, pending.vacant_name(path), b"")

    def _move_back(self, place: str, steps: list[Step]) -> None:
        """Unless somebody has chosen another place for it since."""
        path = place
        for step in reversed(self._own(steps)):
            if step.file.moved_from and step.file.path == path:
                path = step.file.moved_from
        if path != place:
            self._moves[place] = path
