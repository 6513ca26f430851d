"""The evicted files that a plan should have read: inputs, and notes that may hold work.

A scan downloads nothing, or a node that watches the whole vault would undo all of iCloud's saving.
Most evicted notes were read before, and the scan's index still knows what they say. But a note that
someone writes or edits on a phone stays evicted here, and may hold a marker or an answer.

Unread notes that are older than their node are like backlog: a few are downloaded, and of many the
user is only told.
"""

import posixpath
import re

from msgspec import Struct

from reconcile.config.types import Node
from reconcile.model.gates import Gate
from reconcile.model.selector import matcher
from reconcile.model.snapshot import File
from reconcile.observe.reading import NOT_DOWNLOADED
from reconcile.plan.job_state import state_of
from reconcile.survey import Survey

MOST_OLD_FILES = 50  # for each node

_NAME_OF_A_RUNS_NOTE = re.compile(r"\d{4}-\d\d-\d\d (?P<node>.+?) - ")  # see `tasks/write.py`


class Unread(Struct, frozen=True, kw_only=True):
    """The files that one node, or the tick itself, is kept from reading."""

    node: str  # empty for task notes
    wanted: set[str]  # these are to be downloaded
    too_many: set[str]


def unread_files(survey: Survey) -> list[Unread]:
    """For the task notes, and for each node that is not paused."""
    found = []
    if task_notes := _evicted_among(survey.snapshot.tasks):
        found.append(_of_task_notes(survey, task_notes))
    files = _evicted_among(survey.snapshot.files)
    if files or survey.snapshot.uncompared:
        for node in survey.config.nodes.values():
            if not survey.plan.ledger.is_paused(node.id):
                found.append(_of_node(survey, node, files))
    return found


def may_vouch_for_owed_work(survey: Survey, task_path: str) -> bool:
    """Whether a task note that cannot be read may tell of a run that the manifest has lost.

    Nothing may be recorded then: after any later closing, the note would be too old to be believed.
    """
    ledger = survey.plan.ledger
    if survey.snapshot.tasks[task_path].mtime <= ledger.last_closed_at:
        return False
    of_closed_jobs = {closed.task for jobs in ledger.closed.values() for closed in jobs.values()}
    if task_path in of_closed_jobs | _notes_of_open_jobs(survey):
        return False

    # Only its name tells it from a request that was written on a phone, which must stop nothing.
    name = _NAME_OF_A_RUNS_NOTE.match(posixpath.basename(task_path))
    owing = {planned.job.node for planned in survey.plan.jobs}
    return name is not None and name["node"] in owing


def _notes_of_open_jobs(survey: Survey) -> set[str]:
    ledger = survey.plan.ledger
    return {state_of(survey.config, ledger, key).task for key in ledger.open_jobs}


def _evicted_among(files: dict[str, File]) -> dict[str, File]:
    return {path: file for path, file in files.items() if file.not_ready == NOT_DOWNLOADED}


def _of_task_notes(survey: Survey, evicted: dict[str, File]) -> Unread:
    """Any may hold a request, an answer, or the only word of a run that the manifest has lost."""
    last_closed_at = survey.plan.ledger.last_closed_at
    return _sorted_out("", evicted, needed=_notes_of_open_jobs(survey), old_until=last_closed_at)


def _of_node(survey: Survey, node: Node, evicted: dict[str, File]) -> Unread:
    jobs = [planned for planned in survey.plan.jobs if planned.job.node == node.id]
    inputs = {planned.job.path for planned in jobs if planned.gate is Gate.NOT_READY}
    copies = survey.snapshot.copies
    inputs.update(planned.job.path for planned in jobs if planned.job.path in copies)
    paths = inputs & evicted.keys()

    watches = matcher(node.selector.paths) if node.selector else lambda _: False
    goes_by_content = bool(node.conditions) or node.file_trigger in ("modified", "marker", "batch")
    if goes_by_content or node.refresh:
        backlog = {planned.job.path for planned in jobs if planned.gate is Gate.BACKLOG}
        paths.update(filter(watches, evicted.keys() - backlog))
    # Only its content tells whether such a file is a renamed one.
    paths.update(filter(watches, evicted.keys() & survey.plan.passed_over.keys()))
    needs_links = any(planned.gate is Gate.LINKS or planned.has_its_turn for planned in jobs)
    if node.link_paths and needs_links:
        paths.update(filter(matcher(node.link_paths), evicted))

    files = {path: evicted[path] for path in paths}
    registered_at = survey.plan.ledger.nodes[node.id].at
    unread = _sorted_out(node.id, files, needed=inputs, old_until=registered_at)
    uncompared = survey.snapshot.uncompared
    unread.wanted.update(uncompared[suspect] for suspect in filter(watches, uncompared))
    return unread


def _sorted_out(node: str, files: dict[str, File], *, needed: set[str], old_until: float) -> Unread:
    """The paths in `needed` are wanted however old they are."""
    old = {path for path, file in files.items() if file.mtime <= old_until} - needed
    too_many = old if len(old) > MOST_OLD_FILES else set()
    return Unread(node=node, wanted=files.keys() - too_many, too_many=too_many)
