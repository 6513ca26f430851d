"""A job whose finishing edits would hide its input from other nodes lets those go first.

Each node that owes a file a run has a turn, by the most that it would do to one of the others. It
waits only for earlier turns, so no ring of nodes can wait for itself.
"""

from collections import defaultdict
from enum import IntEnum
from typing import NamedTuple

from reconcile.config.ended_matches import edits_that_may_end_match
from reconcile.config.graph import upstream_of
from reconcile.config.types import Node
from reconcile.model.gates import Gate
from reconcile.model.plan import PlannedJob
from reconcile.model.subjects import SubjectKind
from reconcile.plan.gates.base import GateContext, Stop, stop_at
from reconcile.plan.gates.links import waits_in_a_ring


class _Hiding(IntEnum):
    """How one node may hide a file from another. What hides it from most nodes comes last."""

    NONE = 0
    EDITS = 1
    RENAMES = 2
    MOVES = 3


class _Turn(NamedTuple):
    """The lower one goes first."""

    most_hiding: _Hiding
    # This parts two nodes that both move or both rename. That can be put off, and an edit cannot.
    may_end_a_match: bool


def hide_last(context: GateContext, jobs: list[PlannedJob]) -> None:
    """Stop each job that would cost another node its run."""
    config = context.builder.config
    editing = [
        planned
        for planned in jobs
        if planned.state == "ready"
        and config.nodes[planned.job.node].has_finishing_edits
        and planned.job.file_id
        and planned.role == "work"
        and planned.job.kind is not SubjectKind.REQUEST
    ]
    if not editing:
        return

    owed: dict[str, dict[str, PlannedJob]] = defaultdict(dict)  # by the ids of file and node
    for planned in jobs:
        if planned.gate is Gate.CLIP_FIRST:
            continue  # it waits for a page source, whose move must not wait for it in turn
        if planned.job.node in config.nodes and not planned.traits.may_never_open:
            owed[planned.job.file_id][planned.job.node] = planned

    for planned in editing:
        node = config.nodes[planned.job.node]
        if reason := _why_wait(context, node, list(owed[planned.job.file_id].values())):
            stop_at(Gate.MOVE_LAST, planned, Stop("waiting", reason))


def _why_wait(context: GateContext, node: Node, jobs_on_file: list[PlannedJob]) -> str:
    """Empty if it is the node's turn."""
    config = context.builder.config
    rivals = [config.nodes[planned.job.node] for planned in jobs_on_file]
    for other, planned in zip(rivals, jobs_on_file, strict=True):
        hiding = _hiding(node, other)
        if not hiding or _turn_of(other, rivals) >= _turn_of(node, rivals):
            continue
        if node.id in upstream_of(config, other):
            continue  # each would wait for the other
        is_in_a_ring = planned.gate is Gate.LINKS and waits_in_a_ring(context, planned.job.path)
        if hiding is _Hiding.EDITS and is_in_a_ring:
            continue  # this very edit may be what the ring waits for
        return f"it {hiding.name.lower()} the file, so {other.id} goes first"
    return ""


def _turn_of(node: Node, rivals: list[Node]) -> _Turn:
    others = [other for other in rivals if other is not node]
    most = max((_hiding(node, other) for other in others), default=_Hiding.NONE)
    may_end_a_match = any(edits_that_may_end_match(node, other) for other in others)
    return _Turn(most, may_end_a_match)


def _hiding(node: Node, other: Node) -> _Hiding:
    if node is other:
        return _Hiding.NONE
    # A node without an input_path sees the file wherever it goes.
    if other.input_path and node.move_to:
        return _Hiding.MOVES
    if other.input_path and node.rename_to:
        return _Hiding.RENAMES
    return _Hiding.EDITS if edits_that_may_end_match(node, other) else _Hiding.NONE
