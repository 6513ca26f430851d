"""Work that was there before its node was, and so waits for a yes.

A new node on a folder of 3,000 notes must not start 3,000 paid runs. When a node is first seen, or
comes to watch more than it did, what it finds is its backlog. Up to `backlog_limit` jobs simply
run. If there are more, all are held until `reconcile backfill` releases them or `reconcile skip`
closes them. Files that come later are not affected.
"""

from functools import cache

from reconcile.config.types import Node
from reconcile.model.jobs import Job
from reconcile.model.records import Backlog, BacklogState, NodeSeen
from reconcile.model.respelled_folders import respelled, respellings
from reconcile.model.selector import matcher
from reconcile.model.subjects import SubjectKind
from reconcile.model.text import caseless
from reconcile.plan import refreshes
from reconcile.plan.builder import PlanBuilder


def standing_of(builder: PlanBuilder, job: Job) -> BacklogState | None:
    """Whether the job is held or released as backlog. A later version of a file is neither."""
    backlog = builder.ledger.backlog.get(job.node)
    if not backlog or job.subject not in backlog:
        return None
    version, state = backlog[job.subject]
    if version == job.version:
        return state
    if not version and job.event == "modified":
        # It could not be read when it was held. Getting its content is no edit by a person.
        return state
    return None


@cache  # a large backlog has this one reason many thousand times
def reason(node: str, state: BacklogState, is_deletion: bool) -> str:
    """Why a job is held, and what to do about it."""
    return f"{cause(state, is_deletion)}; {remedy(node)}"


def cause(state: BacklogState, is_deletion: bool) -> str:
    """Why a job is held."""
    if state == "clipping":
        return "this marker came with a web clipping"
    if state == "bulk":
        return "more notes than bulk_limit were rewritten at once, as by a linter or a rename"
    if state == "overlooked":
        return "before the upgrade, a stray %% or a code fence hid this marker"
    if state == "respelled":
        return "before the upgrade, its folder's letter case hid it"
    if state == "template":
        return "it was a template until Obsidian's settings changed"
    if is_deletion:
        return "most of the node's files vanished at once"
    return "it was there before the node or its present triggers, with many more"


def remedy(node: str) -> str:
    """The commands that end the hold on a node's jobs."""
    return f"`reconcile backfill {node}` runs it, `reconcile skip {node}` marks it done"


def hold_if_too_large(builder: PlanBuilder, node: Node, jobs: list[Job]) -> None:
    """For a node that is new or watches otherwise: hold what it would not have found before."""
    earlier = builder.stored_ledger.nodes.get(node.id)
    if earlier is not None:
        jobs = [job for job in jobs if not _was_owed_before(builder, node, earlier, job)]
        _hold_former_templates(builder, node, earlier, jobs)

    limit = node.backlog_limit
    if limit is None:
        limit = builder.config.settings.backlog_limit
    # An upgrade starts no run, however few notes it brings to light.
    is_upgrade = earlier is not None and _has_only_gained_spellings(earlier, node)
    if len(jobs) <= limit and not is_upgrade:
        return
    versions = {job.subject: job.version for job in jobs if not standing_of(builder, job)}
    if versions:
        state: BacklogState = "respelled" if is_upgrade else "held"
        builder.propose(Backlog(builder.now, node.id, state, versions))


def _hold_former_templates(
    builder: PlanBuilder, node: Node, earlier: NodeSeen, jobs: list[Job]
) -> None:
    """However few they are, since Obsidian's settings may only be unreadable for a moment."""
    if earlier.selector is None:
        return
    was_template = matcher(earlier.selector.paths).is_template
    versions = {job.subject: job.version for job in jobs if was_template(job.path)}
    if versions:
        builder.propose(Backlog(builder.now, node.id, "template", versions))


def _has_only_gained_spellings(earlier: NodeSeen, node: Node) -> bool:
    """Whether `Projects/*/inbox`, as the first release recorded it, now finds `Inbox` too."""
    if earlier.follows_listings or earlier.selector is None or not node.has_starred_input:
        return False
    before = set(earlier.selector.paths.folders)
    now = set(node.input_path)
    return before != now and set(map(caseless, before)) == set(map(caseless, now))


def _was_owed_before(builder: PlanBuilder, node: Node, earlier: NodeSeen, job: Job) -> bool:
    """Whether the node would owe the job under its earlier settings too."""
    if job.kind is SubjectKind.REQUEST:
        return True
    ignores_the_same = set(earlier.ignored_properties) == builder.config.ignored_properties
    if job.event == "modified" and not ignores_the_same:
        return False  # the digest may differ only because it is now made in another way
    if refreshes.is_refresh(node, job) and not (earlier.selector and earlier.selector.refresh):
        return False
    return was_selected_before(builder, node, earlier, path=job.path, file_id=job.file_id)


def was_selected_before(
    builder: PlanBuilder, node: Node, earlier: NodeSeen, *, path: str, file_id: str
) -> bool:
    """Whether the node's earlier trigger was of the same kind, and took this file too."""
    old = earlier.selector
    new = node.selector
    if old is None or new is None:
        return False
    if (old.kind, old.marker, old.has_window) != (new.kind, new.marker, new.has_window):
        return False
    if not matcher(old.paths)(respelled(path, respellings(new, old))):
        return False
    if not old.conditions or old.conditions == new.conditions:
        return True
    seen = builder.stored_ledger.files.get(file_id)
    return seen is not None and seen.matches_for(node.id)
