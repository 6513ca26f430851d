"""Keeps the ledger's record of each node in step with the config.

The record says since when each trigger has been in force. A trigger owes nothing from before then:
a new schedule has no missed slots, and files that a new node finds are backlog.
"""

from msgspec import structs

from reconcile.config.types import Node
from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.model.patterns import inside
from reconcile.model.records import Backlog, NodeSeen
from reconcile.plan import backlog, refreshes, retries
from reconcile.plan.builder import CLOCK_SLACK, PlanBuilder


def register_node(builder: PlanBuilder, node: Node, existing: list[Job]) -> None:
    """Record what is new about the node. `existing` is the work that its triggers find."""
    ledger = builder.ledger
    earlier = ledger.nodes.get(node.id)
    seen = earlier or NodeSeen(
        builder.now, node.id, upstream_serial=ledger.serial, first_seen=builder.now
    )

    watches_the_same = (
        seen.selector == node.selector and seen.ignored_properties == _ignored_properties(builder)
    )
    if earlier is None or not watches_the_same:
        backlog.hold_if_too_large(builder, node, existing)
        # Until all its folders can be listed, its backlog is not known, so it stays new.
        if _can_list_its_folders(builder, node):
            seen = _with_selector(builder, node, seen)

    seen = _with_schedule(builder, node, seen)
    seen = _with_upstreams(builder, node, seen)
    if seen.deletions_since > builder.now + CLOCK_SLACK:
        seen = structs.replace(seen, deletions_since=builder.now)
    if upgrade := retries.upgrade_to_note(ledger, node, seen.upgrade):
        seen = structs.replace(seen, upgrade=upgrade)

    group = node.group if node.label else ""
    if seen.group != group:
        seen = structs.replace(seen, group=group)
    if node.file_trigger == "marker" and not seen.reads_markdown:
        seen = structs.replace(seen, reads_markdown=True)
    if seen.selector == node.selector and node.has_starred_input and not seen.follows_listings:
        seen = structs.replace(seen, follows_listings=True)

    if seen is not earlier:
        builder.propose(structs.replace(seen, at=builder.now))


def _ignored_properties(builder: PlanBuilder) -> tuple[str, ...]:
    return tuple(sorted(builder.config.ignored_properties))


def _can_list_its_folders(builder: PlanBuilder, node: Node) -> bool:
    # Of `Projects/*/Issues` the part before the star is enough. No input_path means the vault.
    roots = [folder.partition("*")[0].rstrip("/") for folder in node.input_path] or [""]
    unlistable = builder.snapshot.unlistable
    return not any(inside(root, folder) for root in roots for folder in unlistable)


def _with_selector(builder: PlanBuilder, node: Node, seen: NodeSeen) -> NodeSeen:
    same_trigger = seen.selector is not None and seen.selector.kind == node.file_trigger
    return structs.replace(
        seen,
        selector=node.selector,
        ignored_properties=_ignored_properties(builder),
        deletions_since=seen.deletions_since if same_trigger else builder.now,
    )


def _with_schedule(builder: PlanBuilder, node: Node, seen: NodeSeen) -> NodeSeen:
    clock_was_ahead = seen.slots_since > builder.now + CLOCK_SLACK
    if seen.cron == node.cron and not clock_was_ahead:
        return seen
    return structs.replace(seen, cron=node.cron, slots_since=builder.now)


def _with_upstreams(builder: PlanBuilder, node: Node, seen: NodeSeen) -> NodeSeen:
    if seen.wait_for == node.trigger_wait_for:
        return seen
    # A node that starts to wait for others is owed nothing for the work that they did before.
    serial = seen.upstream_serial if seen.wait_for else builder.ledger.serial
    return structs.replace(seen, wait_for=node.trigger_wait_for, upstream_serial=serial)


def carry_over_digests(builder: PlanBuilder, node: Node) -> None:
    """A change of `ignore_properties` gives untouched notes new digests. Keep their jobs' state."""
    ledger = builder.ledger
    seen = ledger.nodes.get(node.id)
    if seen is None or seen.ignored_properties == _ignored_properties(builder):
        return

    for path in builder.files_of(node):
        file = builder.snapshot.files[path]
        earlier = builder.stored_ledger.files.get(builder.file_ids.get(path, ""))
        if earlier is None or earlier.digest == file.digest:
            continue
        if file.since > earlier.at:
            continue  # it has really been edited

        subject = subjects.of_file(earlier.id)
        version, state = ledger.backlog.get(node.id, {}).get(subject, ("", None))
        closed = ledger.closed_by(node.id).get(subject)
        if state and version == earlier.digest:
            builder.propose(Backlog(builder.now, node.id, state, {subject: file.digest}))
        elif closed and closed.version == earlier.digest:
            builder.propose(structs.replace(closed, version=file.digest))
        elif closed and node.file_trigger == "created":
            if closed.digest == earlier.digest:
                builder.propose(structs.replace(closed, digest=file.digest, handled_digests=()))
            elif refreshes.last_version(closed) == earlier.digest:
                builder.propose(refreshes.passing_over(closed, file.digest))
