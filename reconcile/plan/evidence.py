"""Which of today's files a finished task note is about.

A path is no evidence: since the run, its file may have been renamed, and another may have taken the
name. A note of ours names the content that the run left, by its digest. A note of AI4PKM's has only
its times, which `plan/file_times.py` weighs. These rules find the file, the surest first:

1. It has the named content, wherever it is. A node's note vouches for one such file only.
2. It is at the named path, and something shows that it is the same file: it has not changed since
   the run, it has the same `source`, or it still holds the marker that was answered.
3. It has been moved, and has the `source` or, under the same name, the marker.
4. The next run on that path, by whatever node, was on it. That run may have edited or moved it.

If none does, the note vouches for nothing. An edited file and a new one under its name then look
alike, and a second run costs less than a note that is silently missed.

A run that moved the file overrules the first two. What has come to the old path since is another
file. And if it was moved to where no scan looks, a file with its content is taken for a copy.
"""

from collections import defaultdict
from posixpath import basename

from msgspec import Struct

from reconcile.config.types import Node
from reconcile.model.links import Resolver
from reconcile.model.patterns import inside
from reconcile.model.selector import matcher
from reconcile.model.snapshot import File, TaskNote
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.file_times import FileTimes, stated_end
from reconcile.plan.triggers.base import watches


class Claim(Struct, kw_only=True):
    """A finished task note, and what has become of its input."""

    task_path: str
    task_file: File
    note: TaskNote
    nodes: list[Node]  # its node, or that node's workers; none if it has left the config
    named_path: str  # where the run left its input
    ended: float

    path: str = ""  # where that file is now; empty if nothing shows it
    digest: str = ""  # the content that the run left; empty if unknown

    @property
    def has_moved_it(self) -> bool:
        """Whether the run left its input at another path than it had."""
        return self.note.first_input not in ("", self.note.input)


def trace_inputs(builder: PlanBuilder, task_paths: list[str]) -> list[Claim]:
    """A claim for each of these finished task notes, the oldest first."""
    links = Resolver(builder.snapshot.files)
    claims = [_claim_of(builder, links, task_path) for task_path in task_paths]
    claims.sort(key=lambda claim: claim.ended)
    _Tracing(builder, [claim for claim in claims if claim.named_path]).trace_all()
    return claims


def _claim_of(builder: PlanBuilder, links: Resolver, task_path: str) -> Claim:
    task_file = builder.snapshot.tasks[task_path]
    note = task_file.task or TaskNote()
    return Claim(
        task_path=task_path,
        task_file=task_file,
        note=note,
        nodes=builder.config.named(note.node),
        named_path=_named_path(builder, links, task_path, note),
        ended=note.completed or stated_end(builder.config, note),
        digest=note.digest,
    )


def _named_path(builder: PlanBuilder, links: Resolver, task_path: str, note: TaskNote) -> str:
    """AI4PKM and we give the whole path. Anyone else may link to the input by its name."""
    path = _as_path(builder, note.input)
    has_whole_path = bool(note.run) or note.first_input == note.input
    if has_whole_path or path in builder.snapshot.files:
        return path
    if note.input.startswith("./"):
        return _as_path(builder, note.input.removeprefix("./"))

    matches = links.best_matches(note.input, task_path) if note.input else []
    return matches[0] if len(matches) == 1 else path


def _as_path(builder: PlanBuilder, written: str) -> str:
    """A link leaves out the extension."""
    files = builder.snapshot.files
    if written not in files and f"{written}.md" in files:
        return f"{written}.md"
    return written


def _job_at(path: str, note: TaskNote) -> tuple[str, str, str]:
    """Equal for two notes that would stand for the same job, if both were about this path."""
    return path, note.node.casefold(), note.marker


class _Tracing:
    """Fills in the claims' paths, rule by rule."""

    def __init__(self, builder: PlanBuilder, claims: list[Claim]) -> None:
        self._builder = builder
        self._files = builder.snapshot.files
        self._claims = claims
        self._named_paths = {claim.named_path for claim in claims}
        self._times = FileTimes(builder.config, builder.snapshot, self._named_paths)

        self._by_digest = defaultdict(list)
        self._by_source = defaultdict(list)
        self._by_name = defaultdict(list)
        for path, file in self._files.items():
            self._by_digest[file.digest].append(path)
            self._by_source[_source_of(file)].append(path)
            self._by_name[basename(path)].append(path)

        # When a run last moved a file away from a path; and out of sight, by path and digest.
        self._moved_away: dict[str, float] = {}
        self._moved_out_of_sight: dict[tuple[str, str], float] = {}
        for claim in claims:
            if claim.has_moved_it:
                self._note_move(claim)

        self._taken: set[tuple[str, str, str]] = set()
        # Jobs for which we have written a note, and those of them that never came to an end.
        self._begun: set[tuple[str, str, str]] = set()
        self._unfinished: set[tuple[str, str, str]] = set()
        for task_file in builder.snapshot.tasks.values():
            note = task_file.task
            if note and note.run:
                self._begun.add(_job_at(note.input, note))
                if not note.is_final:
                    self._unfinished.add(_job_at(note.input, note))

    def _note_move(self, claim: Claim) -> None:
        old_path = _as_path(self._builder, claim.note.first_input)
        new_path = claim.named_path
        self._moved_away[old_path] = claim.ended
        snapshot = self._builder.snapshot
        is_in_scope = any(matcher(paths)(new_path) for paths in snapshot.scope)
        # Another note may have been filed under that name since.
        is_still_there = new_path in self._by_digest[claim.digest]
        has_left_again = new_path in snapshot.looked_at and not is_still_there
        if not is_in_scope and not has_left_again:
            self._moved_out_of_sight[old_path, claim.digest] = claim.ended
            self._moved_out_of_sight[new_path, claim.digest] = claim.ended

    def _is_out_of_sight(self, claim: Claim) -> bool:
        """Whether this run or a later one took the named content to where no scan looks."""
        moved_at = self._moved_out_of_sight.get((claim.named_path, claim.digest))
        return moved_at is not None and moved_at >= claim.ended

    def _was_moved_away(self, claim: Claim) -> bool:
        """Whether a later run took the file from the named path."""
        moved_at = self._moved_away.get(claim.named_path)
        return moved_at is not None and moved_at >= claim.ended

    def trace_all(self) -> None:
        """Each rule sees all claims before the next does, so a weak one takes no file away."""
        rules = (
            self._content_in_place,
            self._content_elsewhere,
            self._same_file_in_place,
            self._same_file_elsewhere,
        )
        for rule in rules:
            for claim in reversed(self._claims):
                if not claim.path and not self._is_out_of_sight(claim):
                    claim.path = rule(claim)
        self._follow_other_runs()

        for claim in self._claims:
            if claim.path and not claim.digest and self._is_unchanged(claim, claim.path):
                claim.digest = self._files[claim.path].digest

    # By content.

    def _content_in_place(self, claim: Claim) -> str:
        file = self._files.get(claim.named_path)
        if file and claim.digest and file.digest == claim.digest:
            return self._take_first_free(claim, [claim.named_path])
        return ""

    def _content_elsewhere(self, claim: Claim) -> str:
        if not claim.digest:
            return ""
        name = basename(claim.named_path)
        paths = [path for path in self._by_digest[claim.digest] if not _is_output(claim, path)]
        paths.sort(key=lambda path: (not _is_watched(claim, path), basename(path) != name, path))
        return self._take_first_free(claim, paths)

    def _take_first_free(self, claim: Claim, paths: list[str]) -> str:
        for path in paths:
            job = _job_at(path, claim.note)
            if job not in self._taken:
                self._taken.add(job)
                return path
        return ""

    # By what else the note says of its file.

    def _same_file_in_place(self, claim: Claim) -> str:
        path = claim.named_path
        file = self._files.get(path)
        if file is None or file.is_empty or self._is_refuted(claim, path):
            return ""
        if self._was_moved_away(claim):
            return ""
        is_same_file = (
            # It cannot be read, like a cloud placeholder. A whole vault may be in that state.
            bool(file.not_ready)
            or self._is_unchanged(claim, path)
            or (bool(file.source) and _source_of(file) == _source_of(claim.note))
            or _holds_marker(claim, file)
        )
        return path if is_same_file else ""

    def _same_file_elsewhere(self, claim: Claim) -> str:
        note = claim.note
        paths = []
        if note.marker:
            namesakes = self._by_name[basename(claim.named_path)]
            paths = [path for path in namesakes if _holds_marker(claim, self._files[path])]
        elif note.source and not note.digest:
            # One that is younger than the run is a second clipping of the same page.
            clippings = self._by_source[_source_of(note)]
            paths = [path for path in clippings if self._is_unchanged(claim, path)]

        paths = [
            path
            for path in paths
            if path not in self._named_paths and _is_watched(claim, path)
            if not self._is_refuted(claim, path)
        ]
        return paths[0] if len(paths) == 1 else ""

    def _is_unchanged(self, claim: Claim, path: str) -> bool:
        file = self._files[path]
        note = claim.note
        if note.digest:
            # Its content is not the named one, so a person must have typed during the run. `since`
            # also counts a rename, by which an old file could have come to this path.
            return file.since < min(note.completed, claim.task_file.mtime)
        if not note.run and _job_at(path, note) in self._begun:
            return False  # we have had to run the node on it since
        return not self._times.has_changed_since(file, claim.task_file)

    def _is_refuted(self, claim: Claim, path: str) -> bool:
        """Whether something shows that the note's job was not the one for this file."""
        note = claim.note
        if _job_at(path, note) in self._unfinished:
            return True  # a ledger that knew the file took it to be owed
        source = _source_of(self._files[path])
        return bool(source and note.source) and source != _source_of(note)

    # By the notes of other runs.

    def _follow_other_runs(self) -> None:
        """Go back in time, and hand each path's file from one run to the run before it."""
        # With no later run to go by: a file that stood there before the run, and still does.
        file_from = {
            claim.path: claim.path
            for claim in self._claims
            if claim.path == claim.named_path and claim.digest
            if claim.digest == self._files[claim.path].digest
        }
        for claim in sorted(self._claims, key=_order_of_runs, reverse=True):
            found = claim.path or file_from.get(claim.named_path, "")
            if found and not self._is_refuted(claim, found):
                claim.path = found
            first_path = _as_path(self._builder, claim.note.first_input) or claim.named_path
            file_from[first_path] = found


def _order_of_runs(claim: Claim) -> tuple[float, bool, bool, float]:
    """Within one second, the run that left a file as it is came last, and a move before that."""
    return claim.ended, bool(claim.path), claim.has_moved_it, claim.task_file.mtime


def _source_of(holder: File | TaskNote) -> str:
    """Without spaces: a URL has none, and our task notes add some to break up markup."""
    return holder.source.replace(" ", "")


def _is_watched(claim: Claim, path: str) -> bool:
    return any(watches(node, path) for node in claim.nodes)


def _is_output(claim: Claim, path: str) -> bool:
    """An output may well repeat its input, and is then not that file."""
    if _is_watched(claim, path):
        return False
    return any(node.output_path and inside(path, node.output_path) for node in claim.nodes)


def _holds_marker(claim: Claim, file: File) -> bool:
    for markers in (file.markers or {}).values():
        if any(marker.key == claim.note.marker for marker in markers):
            return True
    return False
