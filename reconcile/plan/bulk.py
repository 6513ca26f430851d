"""A rewrite of many notes at once waits for a yes.

A linter, or a folder rename that rewrites links, changes hundreds of notes and says nothing new in
any. If one scan finds more than `bulk_limit` such notes for a node that costs money, the jobs that
the rewrite has caused are held like backlog. Who rewrote them makes no difference: a linter may as
well be one of our own script nodes.

New notes flow, however many, and so do the jobs that were on their way before the rewrite.
"""

from collections import defaultdict

from reconcile.config.ended_matches import edits_that_may_end_match
from reconcile.config.types import Node
from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.model.records import Backlog, BacklogState, Closed, FileSeen
from reconcile.model.subjects import MarkerSubject, Subject
from reconcile.plan import backlog, refreshes
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.rewrites import is_about_note, rewritten_notes
from reconcile.plan.triggers.base import meets_conditions, watches
from reconcile.plan.triggers.files import is_closed_at, version_of

# If more notes than this change while a rewrite is held, it is the tool again and no person.
MOST_EDITS_BY_HAND = 10


def hold_rewrite(builder: PlanBuilder, node: Node, jobs: list[Job]) -> None:
    """Hold those of the node's jobs that a bulk rewrite has caused, if this scan has found one."""
    config = builder.config
    if node.selector is None or not any(executor.ai for executor in config.executors_of(node)):
        return
    _forget_reverted(builder, node)

    earlier = rewritten_notes(builder, node, jobs)
    changed = [job for job in jobs if job.file_id in earlier and is_about_note(job)]
    held_before = [job for job in changed if _standing(builder, job, earlier) == "bulk"]
    limit = node.bulk_limit
    if limit is None:
        limit = config.settings.bulk_limit

    if len(earlier) > limit:
        _hold(builder, node, changed, earlier)
    elif len({job.file_id for job in held_before}) > MOST_EDITS_BY_HAND:
        _hold(builder, node, held_before, earlier)


def _hold(builder: PlanBuilder, node: Node, jobs: list[Job], earlier: dict[str, FileSeen]) -> None:
    by_state: dict[BacklogState, dict[Subject, str]] = defaultdict(dict)
    for job in jobs:
        if backlog.standing_of(builder, job):
            continue
        # What was held stays so for its first reason, and a yes that was given still stands.
        if state := _standing(builder, job, earlier):
            by_state[state][job.subject] = job.version
        elif not _was_on_its_way(builder, node, job, earlier[job.file_id]):
            by_state["bulk"][job.subject] = job.version
    for state, versions in by_state.items():
        builder.propose(Backlog(builder.now, node.id, state, versions))


def _forget_reverted(builder: PlanBuilder, node: Node) -> None:
    """If a rewrite is taken back, as with git, its notes are done again and leave the backlog."""
    ledger = builder.ledger
    closed_jobs = ledger.closed_by(node.id)
    held = [key for key, (_, state) in ledger.backlog.get(node.id, {}).items() if state == "bulk"]
    for subject in held:
        closed = closed_jobs.get(subject)
        seen = ledger.files.get(subjects.file_id_in(subject) or "")
        if closed is None or seen is None or closed.key in ledger.open_jobs:
            continue
        if _is_as_processed(node, closed, seen):
            builder.propose(closed)


def _is_as_processed(node: Node, closed: Closed, seen: FileSeen) -> bool:
    if refreshes.has_news(node, closed, seen):
        return False
    return closed.version == version_of(node, seen)


# How a job stood before this scan.


def _subject_before(job: Job, before: FileSeen) -> Subject:
    if job.marker_key:
        return MarkerSubject(before.id, job.marker_key).subject
    return subjects.of_file(before.id)


def _standing(builder: PlanBuilder, job: Job, earlier: dict[str, FileSeen]) -> BacklogState | None:
    """Whether the job was held or released, for the note as it was."""
    before = earlier[job.file_id]
    in_backlog = builder.stored_ledger.backlog.get(job.node, {}).get(_subject_before(job, before))
    if in_backlog is None:
        return None
    version, state = in_backlog
    node = builder.config.nodes[job.node]
    version_before = before.digest if refreshes.is_refresh(node, job) else version_of(node, before)
    if job.marker_key or version == version_before:
        return state
    return None  # a person has edited the note since, which released it


def _was_on_its_way(builder: PlanBuilder, node: Node, job: Job, before: FileSeen) -> bool:
    """Whether the job would have run without the rewrite too."""
    key = (node.id, _subject_before(job, before))
    if key in builder.ledger.open_jobs:
        return not builder.state_of(key).has_failed  # a change of its input earns another try
    if job.marker_key:
        return False  # the rewrite may have changed its text, which makes it another marker
    return _was_owed(builder, node, before)


def _was_owed(builder: PlanBuilder, node: Node, before: FileSeen) -> bool:
    if not watches(node, before.path):
        return False
    closed = builder.ledger.closed_by(node.id).get(subjects.of_file(before.id))
    if not meets_conditions(node, before):
        # Its own edits may have ended the match, and then a refresh can be owed all the same.
        is_followed = bool(edits_that_may_end_match(node, node))
        return is_followed and closed is not None and refreshes.has_news(node, closed, before)
    if closed and refreshes.has_news(node, closed, before):
        return True
    return closed is None or not is_closed_at(node, closed, version_of(node, before))
