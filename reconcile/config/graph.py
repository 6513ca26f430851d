"""How nodes depend on each other.

One node *waits for* another if it names it in `trigger_wait_for`. One node *feeds* another if its
changes can become the other's inputs. Nobody declares that, so it is inferred from their keys.
"""

import re
from collections import deque
from collections.abc import Mapping

from reconcile.config.types import Config, Node
from reconcile.model.conditions import Conditions
from reconcile.model.errors import Problem, suggest
from reconcile.model.patterns import folder_regex, inside
from reconcile.model.tags import bare, is_under

# Feeding.


def feeders_of(config: Config, target: Node) -> list[Node]:
    """The nodes whose changes can be inputs of `target`."""
    others = [node for node in config.nodes.values() if node.group != target.group]
    return [node for node in others if _writes_into(node, target) or hands_over(node, target)]


def hands_over(source: Node, target: Node) -> bool:
    """Whether `source` sets a property or a tag that `target` waits for, on notes of both."""
    share_a_folder = not set(source.input_path).isdisjoint(target.input_path)
    if any(is_under(bare(tag), wanted) for tag in source.add_tags for wanted in target.tagged):
        return share_a_folder or not source.input_path or not target.input_path
    if not share_a_folder:
        return False

    # A value with a placeholder is not known before the run.
    fixed = {key: value for key, value in source.set_properties.items() if "{{" not in str(value)}
    conditions = {key: condition for key, condition in target.when.items() if key in fixed}
    if not conditions:
        return False
    return Conditions(conditions).unmet(source.set_properties) is None


def _writes_into(source: Node, target: Node) -> bool:
    """Whether what `source` writes can land in the folders that `target` watches."""
    if not target.selector or not target.input_path:
        # A node that watches the whole vault is fed by all, which says nothing.
        return False

    written = source.written_folders
    # An edit in place is nothing to a node that waits for new files.
    follows_edits = target.file_trigger != "created" or target.refresh
    if source.selector and source.edits_input and follows_edits:
        written += source.input_path
    return any(may_watch(target, folder) for folder in written)


def may_watch(node: Node, folder: str) -> bool:
    """Whether a file in or below the folder can lie in the node's input folders."""
    if not node.input_path:
        return True
    return any(_overlaps(folder, watched=watched) for watched in node.input_path)


def _overlaps(folder: str, *, watched: str) -> bool:
    """Whether one of the folders is, or lies below, the other. The watched one may hold a `*`."""
    if inside(watched, folder):
        return True
    return re.match(rf"{folder_regex(watched)}(?:/|\Z)", folder) is not None


# Waiting.


def upstream_of(config: Config, node: Node) -> list[str]:
    """All that a node waits for: those it names, and in turn what they wait for or are fed by."""
    upstream: list[str] = []
    queue = deque(node.trigger_wait_for)
    while queue:
        other = config.nodes.get(queue.popleft())
        if other is None or other.id in upstream:
            continue
        if other.id == node.id or node.id in _waited_for(config, other):
            # Feeding may go round in a circle. Waiting must not, or neither would ever run.
            continue
        upstream.append(other.id)
        queue.extend(other.trigger_wait_for)
        queue.extend(feeder.id for feeder in feeders_of(config, other))
    return upstream


def _waited_for(config: Config, node: Node) -> list[str]:
    """Every id that is reached through `trigger_wait_for` alone."""
    reached: list[str] = []
    stack = list(node.trigger_wait_for)
    while stack:
        node_id = stack.pop()
        if node_id in reached:
            continue
        reached.append(node_id)
        # It is not there if it was set aside.
        if node_id in config.nodes:
            stack.extend(config.nodes[node_id].trigger_wait_for)
    return reached


def link(config: Config, lines: Mapping[str, int | None]) -> None:
    """Turn the names in `trigger_wait_for` into ids, and set aside nodes for which that fails.

    `lines` gives the line of that key for each node, by its `group`.
    """
    problems: dict[str, Problem] = {}

    def refuse(node: Node, cause: str, remedy: str) -> None:
        problems[node.id] = Problem(node.file, cause, remedy, lines[node.group], node.group)

    for node in config.nodes.values():
        ids = []
        for name in node.trigger_wait_for:
            found = _ids_for(config, name)
            if not found:
                cause = f'trigger_wait_for: there is no node "{name}"'
                refuse(node, cause, suggest(name, config.nodes))
            ids += found
        node.trigger_wait_for = tuple(dict.fromkeys(ids))

    for node in config.nodes.values():
        waited_for = _waited_for(config, node)
        if node.id in waited_for:
            cause = f"trigger_wait_for goes round in a cycle ({', '.join(waited_for)})"
            refuse(node, cause, "Take one of these nodes out of it.")

    for node_id, problem in problems.items():
        del config.nodes[node_id]
        config.errors.append(problem)
        config.set_aside[node_id] = problem.cause


def _ids_for(config: Config, name: str) -> list[str]:
    nodes = config.named(name)
    if nodes:
        return [node.id for node in nodes]

    # To name a node that is disabled or faulty is no fault of the node that waits for it.
    set_aside = {node_id.casefold(): node_id for node_id in config.set_aside}
    if name.casefold() in set_aside:
        return [set_aside[name.casefold()]]
    return []
