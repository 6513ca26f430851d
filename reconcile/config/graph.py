"""How nodes depend on each other."""

import re
from collections.abc import Iterator

from reconcile.config.types import Config, Node
from reconcile.model.errors import Problem, suggest
from reconcile.model.patterns import folder_regex, inside
from reconcile.model.selector import unmet


def _writes_into(source: Node, target: Node) -> bool:
    """Whether what `source` writes can land in the folders that `target` watches."""
    written = [folder for folder in (source.output_path, *source.destinations) if folder]
    if source.selector and source.edits_input and target.file_trigger != "created":
        written += source.input_path
    if not target.selector or not target.input_path:
        return False  # a node that watches the whole vault is fed by all, which says nothing
    return any(
        inside(watched, folder) or re.match(rf"{folder_regex(watched)}(?:/|\Z)", folder)
        for folder in written
        for watched in target.input_path
    )


def hands_over(source: Node, target: Node) -> bool:
    """Whether `source` sets a property that `target` waits for, on notes that both watch."""
    shared = set(source.input_path) & set(target.input_path)
    common = {key: target.when[key] for key in source.set_properties.keys() & target.when.keys()}
    fixed = {k: v for k, v in common.items() if "{{" not in str(source.set_properties[k])}
    return bool(shared and fixed) and unmet(fixed, source.set_properties) is None


def feeds(config: Config, target: Node) -> list[Node]:
    """The nodes whose changes can be inputs of `target`."""
    others = (node for node in config.nodes.values() if node.group != target.group)
    return [node for node in others if _writes_into(node, target) or hands_over(node, target)]


def upstream_of(config: Config, node: Node) -> list[str]:
    """All that a node waits for: its upstreams and what feeds them, but none that wait for it."""
    found: dict[str, None] = {}
    queue = list(node.trigger_wait_for)
    while queue:
        other = config.nodes.get(queue.pop(0))
        if other and other.id not in found and node.id not in (other.id, *waited(config, other)):
            found[other.id] = None
            queue += [*other.trigger_wait_for, *(feeder.id for feeder in feeds(config, other))]
    return list(found)


def waited(config: Config, node: Node) -> Iterator[str]:
    """Every node reached through `trigger_wait_for` alone."""
    seen, queue = set(), list(node.trigger_wait_for)
    while queue:
        if (name := queue.pop()) not in seen:
            seen.add(name)
            yield name
            queue += config.nodes[name].trigger_wait_for if name in config.nodes else ()


def link(config: Config, lines: dict[str, int | None]) -> None:
    """Turn the names in `trigger_wait_for` into ids, and set aside nodes for which that fails."""
    aside = {name.casefold(): name for name in config.set_aside}
    faults: dict[str, tuple[str, str]] = {}
    for node in config.nodes.values():
        ids = []
        for name in node.trigger_wait_for:
            ids += (found := [other.id for other in config.named(name)])
            if not found and name.casefold() in aside:
                ids.append(aside[name.casefold()])
            elif not found:
                cause = f'trigger_wait_for: there is no node "{name}"'
                faults[node.id] = cause, suggest(name, config.nodes)
        node.trigger_wait_for = tuple(dict.fromkeys(ids))
    for node in config.nodes.values():
        if node.id in waited(config, node):
            cause = f"trigger_wait_for goes round in a cycle ({', '.join(waited(config, node))})"
            faults[node.id] = cause, "Take one of these nodes out of it."
    for name, (cause, remedy) in faults.items():
        node = config.nodes.pop(name)
        config.errors.append(Problem(node.file, cause, remedy, lines[node.group], node.group))
        config.set_aside[name] = cause
