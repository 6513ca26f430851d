"""What confines each node, as `doctor` and `status` tell it."""

import os
from collections.abc import Iterator

from msgspec import Struct

from reconcile.config.types import Executor, Node
from reconcile.model.errors import Problem
from reconcile.run.sandbox import named_paths
from reconcile.run.sandbox.confinement import CannotConfine
from reconcile.survey import Survey

UNAVAILABLE = "unavailable"  # in place of a level


class Confined(Struct, frozen=True, kw_only=True):
    """The runs of one node by one executor. The field names are those of the JSON."""

    node: str
    executor: str
    sandbox: str  # a level, or UNAVAILABLE
    tool: str | None = None
    reason: str | None = None  # why it is unavailable, or off without being set so


def of_all_nodes(survey: Survey) -> list[Confined]:
    """For every executor that may work or review, each node's default first."""
    config = survey.config
    found = [
        _confined(survey, node, executor)
        for node in config.nodes.values()
        for executor in config.executors_of(node)
    ]
    return list(dict.fromkeys(found))  # a reviewer may also do the work


def _confined(survey: Survey, node: Node, executor: Executor) -> Confined:
    try:
        confinement = survey.sandboxes.choose(survey.config, node, executor)
    except CannotConfine as reason:
        return Confined(
            node=node.id, executor=executor.name, sandbox=UNAVAILABLE, reason=str(reason)
        )
    return Confined(
        node=node.id,
        executor=executor.name,
        sandbox=confinement.level,
        tool=confinement.tool,
        reason=". ".join(filter(None, (confinement.why_off, confinement.remedy))) or None,
    )


def in_short(of_node: list[Confined]) -> str:
    """`vault`, or `vault (off with writer)` if the node's executors differ."""
    default, *others = of_node
    exceptions = [
        f"{each.sandbox} with {each.executor}" for each in others if each.sandbox != default.sandbox
    ]
    return f"{default.sandbox} ({', '.join(exceptions)})" if exceptions else default.sandbox


def describe(confined: list[Confined]) -> list[str]:
    """A line for each kind of confinement, with the nodes that have it."""
    nodes_by_words: dict[tuple[str, str], list[str]] = {}
    for each in confined:
        is_alike = all(
            _words(other) == _words(each) for other in confined if other.node == each.node
        )
        name = each.node if is_alike else f"{each.node} with {each.executor}"
        nodes_by_words.setdefault(_words(each), []).append(name)
    return [
        f"Sandbox {what} for {', '.join(dict.fromkeys(names))}{why}."
        for (what, why), names in nodes_by_words.items()
    ]


def _words(confined: Confined) -> tuple[str, str]:
    if confined.tool:
        return f"{confined.sandbox}, by {confined.tool},", ""
    # Why one is unavailable stands among the errors.
    why = f": {confined.reason}" if confined.reason and confined.sandbox != UNAVAILABLE else ""
    return confined.sandbox, why


def limits(confined: list[Confined]) -> list[str]:
    """What nobody should take the sandboxes in use for."""
    levels = {each.sandbox for each in confined}
    sentences = []
    if levels & {"vault", "strict"}:
        sentences.append("No sandbox confines the network.")
    if "vault" in levels:
        sentences.append("`vault` stops mistakes, not a determined attacker.")
    return [" ".join(sentences)] if sentences else []


def unavailable(survey: Survey, confined: list[Confined]) -> Iterator[Problem]:
    """An error for each cause, at the first node that it holds."""
    first_nodes: dict[str, Node] = {}
    for each in confined:
        if each.sandbox == UNAVAILABLE and each.reason:
            first_nodes.setdefault(each.reason, survey.config.nodes[each.node])
    for reason, node in first_nodes.items():
        yield Problem(node.file, "its jobs are held", f"{reason}.", node.line, node.id)


def missing_paths(survey: Survey) -> Iterator[Problem]:
    """A warning for each path of `sandbox_read` that is not there, at the first node with it."""
    first_nodes: dict[str, Node] = {}
    for node in survey.config.nodes.values():
        for written in node.sandbox_read:
            first_nodes.setdefault(written, node)
    for written, node in first_nodes.items():
        if not os.path.exists(named_paths.locate(survey.vault, written)):
            cause = f"sandbox_read: {written} does not exist on this machine"
            yield Problem(node.file, cause, "Check its spelling.", node.line, node.id)
