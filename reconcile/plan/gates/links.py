"""The gate of `wait_for_links`: the notes that the input names must have reached some state."""

from reconcile.config.types import Node
from reconcile.model.conditions import Conditions
from reconcile.model.references import Targets, references_in
from reconcile.model.text import as_text, lookup
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.gates.base import Candidate, GateContext, Stop


def linked_notes(context: GateContext, candidate: Candidate) -> Stop | None:
    """Stop the job while a linked note is missing, or does not match `until`."""
    node = candidate.node
    rule = node.wait_for_links
    if rule is None or candidate.is_forced:
        return None
    if node.id not in context.link_targets:
        context.link_targets[node.id] = _targets(context.builder, node)

    references = [
        (key, reference)
        for key in node.awaited_properties
        for reference in references_in(lookup(candidate.properties, key))
    ]
    for key, reference in references:
        name = reference.written
        paths = context.link_targets[node.id].of(reference, source=candidate.job.path)
        if not paths:
            return Stop("held", f"{key} names {name}, and there is no such note")
        for path in paths:
            properties = context.builder.snapshot.files[path].properties or {}
            if lacks := Conditions(rule.until).at(context.builder.clock).unmet(properties):
                context.awaited_notes.setdefault(candidate.job.path, set()).add(path)
                return Stop("waiting", f"waits for {name}: its {lacks}")
    return None


def waits_in_a_ring(context: GateContext, path: str) -> bool:
    """Whether a note waits for linked notes that wait for it in turn."""
    reached: set[str] = set()
    to_follow = [path]
    while to_follow:
        awaited = context.awaited_notes.get(to_follow.pop(), set()) - reached
        reached |= awaited
        to_follow += awaited
    return path in reached


def _targets(builder: PlanBuilder, node: Node) -> Targets:
    """The notes in `within`, which also go by their `id`."""
    ids = {}
    for path in builder.files_in(node.link_paths) if node.link_paths else ():
        ids[path] = [as_text(lookup(builder.snapshot.files[path].properties, "id"))]
    return Targets(ids)
