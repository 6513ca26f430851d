"""A node's `refresh`, checked against the keys beside which it cannot do what it promises."""

from msgspec import Struct, structs

from reconcile.config import graph
from reconcile.config.section import Section
from reconcile.config.types import Node
from reconcile.model.errors import Problem

_DROP_IT = "Remove refresh."


class _Objection(Struct, frozen=True):
    cause: str
    remedy: str
    may_be_meant: bool = False  # so it stays on for a node that asks for it itself


def resolve(node: Node, section: Section, warnings: list[Problem], *, is_default: bool) -> None:
    """Turn it off where it cannot apply. One from `defaults` was for the others, and is silent."""
    objection = _objection(node) if node.refresh else None
    if objection:
        node.refresh = objection.may_be_meant and not is_default
        warning = section.problem("refresh", objection.cause, objection.remedy, node.group)
        if not is_default and warning not in warnings:  # workers share their keys
            warnings.append(warning)

    if node.refresh and node.selector and node.file_trigger == "created":
        node.selector = structs.replace(node.selector, refresh=True)


def _objection(node: Node) -> _Objection | None:
    if node.source:
        return _Objection("refresh does nothing for a source", _DROP_IT)
    if node.file_trigger == "marker":
        return _Objection("refresh does nothing for markers, each of which runs once", _DROP_IT)
    if node.file_trigger == "batch":
        cause = "refresh does nothing for a batch, whose slots choose its files"
        return _Objection(cause, _DROP_IT)
    if node.file_trigger not in ("created", "modified"):
        cause = "refresh does nothing without a trigger on new or changed files"
        return _Objection(cause, "Give the node an input_path of such files, or remove refresh.")
    if node.isolation == "none":
        cause = "refresh is off: with isolation: none, a run would overwrite your corrections"
        return _Objection(cause, "Remove one of the two.")
    if node.file_trigger == "modified":
        return None  # it runs on each change anyway

    if node.destinations and not any(graph.may_watch(node, each) for each in node.destinations):
        cause = "refresh sees no change once move_to has taken the input out of input_path"
        remedy = "Add that folder to input_path, or remove one of the two."
        return _Objection(cause, remedy, may_be_meant=True)
    if node.output_type == "daily_file":
        cause = "each refresh adds a second text to the daily_file, and the first one stays"
        return _Objection(cause, "Use output_type: new_file, or remove refresh.", may_be_meant=True)
    # Beside an output of its own, what a node appends is a log, which may well tell of each run.
    if node.append_to and not node.names_its_output:
        cause = "each refresh adds a second text to append_to, and the first one stays"
        remedy = "Give the node an output_path, or remove refresh."
        return _Objection(cause, remedy, may_be_meant=True)
    return None
