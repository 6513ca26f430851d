"""Which of a node's notes this scan has found changed, and what each was before.

A note that is both moved and changed between two scans looks new, as `plan/identity/` has nothing
to know it by. Only the files that have left give it away: an arrival stands for one with its name,
and the others are matched by their number. That is too weak to call a job done, but enough to ask.
"""

import re
from collections import Counter, defaultdict
from posixpath import basename, dirname, splitext

from reconcile.config.types import Node
from reconcile.model.jobs import Job
from reconcile.model.records import FileSeen
from reconcile.model.subjects import SubjectKind
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.triggers.base import was_moved_in_by_a_run, watches

# Sync may remove a folder's notes some scans before it brings them under the new name.
LONGEST_ABSENCE = 3600.0

_WORD = re.compile(r"\w+")


def is_about_note(job: Job) -> bool:
    """A deletion has a rule of its own, and a request is somebody's express wish."""
    return job.kind in (SubjectKind.FILE, SubjectKind.MARKER)


def rewritten_notes(builder: PlanBuilder, node: Node, jobs: list[Job]) -> dict[str, FileSeen]:
    """By file id, what each of the jobs' notes was before this scan, if it has changed."""
    stored = builder.stored_ledger.files
    files = builder.ledger.files
    earlier = {}
    arrivals = {}
    commit_times = set()  # of the runs that made some of the arrivals
    for job in jobs:
        before = stored.get(job.file_id)
        seen = files.get(job.file_id)
        if seen is None or seen is before or not is_about_note(job):
            continue
        if before is None:
            arrivals[seen.id] = seen
        elif _was_brought_by_a_run(node, before):
            arrivals[seen.id] = seen
            commit_times.add(before.at)
        elif before.digest not in ("", seen.digest):  # a first content makes a new note
            earlier[seen.id] = before

    if arrivals:
        earlier |= _moved_notes(builder, node, list(arrivals.values()), commit_times)
    return earlier


def _was_brought_by_a_run(node: Node, before: FileSeen) -> bool:
    """Whether a run has made the file since the last scan, or moved it in from elsewhere.

    Its commit has then put it in the ledger, though it is as new to the node as any other arrival.
    """
    was_made = bool(before.written) and not before.digest
    return was_made or was_moved_in_by_a_run(node, before)


def _moved_notes(
    builder: PlanBuilder, node: Node, arrivals: list[FileSeen], commit_times: set[float]
) -> dict[str, FileSeen]:
    """By the id of a file that looks new, the file that it is likely to have been."""
    departed = _departed(builder, node)
    by_name = defaultdict(list)
    for seen in departed.values():
        by_name[basename(seen.path)].append(seen)

    earlier = {}
    unnamed = []
    for arrival in arrivals:
        namesakes = by_name[basename(arrival.path)]
        # At the very same path it is a new note under a deleted one's name.
        if namesakes and namesakes[-1].path != arrival.path:
            earlier[arrival.id] = departed.pop(namesakes.pop().id)
        else:
            unnamed.append(arrival)

    # What a run has removed is known to be gone before any scan.
    just_left = [seen for seen in departed.values() if not seen.gone or seen.at in commit_times]
    return earlier | _matched_by_number(unnamed, just_left)


def _departed(builder: PlanBuilder, node: Node) -> dict[str, FileSeen]:
    """By id, the node's files that have lately gone, as they were before this scan."""
    departed = {}
    for before in builder.stored_ledger.files.values():
        seen = builder.ledger.files[before.id]
        has_lately_gone = seen.gone and seen.at > builder.now - LONGEST_ABSENCE
        if has_lately_gone and before.digest and watches(node, before.path):
            departed[before.id] = before
    return departed


def _matched_by_number(arrivals: list[FileSeen], departed: list[FileSeen]) -> dict[str, FileSeen]:
    """Give each file that has left an arrival with the same `source`, or with none like itself."""
    by_source = defaultdict(list)
    for seen in departed:
        by_source[seen.source].append(seen)
    old_words = {word for seen in departed for word in _words_in_name(seen)}
    in_folder = Counter(dirname(arrival.path) for arrival in arrivals)

    def likeness(arrival: FileSeen) -> tuple[int, int, str]:
        """If more have come than left, the new ones have strange names or lie apart."""
        known_words = len(_words_in_name(arrival) & old_words)
        return known_words, in_folder[dirname(arrival.path)], arrival.path

    earlier = {}
    for arrival in sorted(arrivals, key=likeness, reverse=True):
        if candidates := by_source[arrival.source]:
            earlier[arrival.id] = candidates.pop()
    return earlier


def _words_in_name(seen: FileSeen) -> set[str]:
    name, _ = splitext(basename(seen.path))
    return set(_WORD.findall(name.casefold()))
