"""The nodes as a Mermaid diagram."""

import re

from reconcile.config.graph import hands_over
from reconcile.config.types import Config, Node
from reconcile.model.patterns import inside


def _label(text: str) -> str:
    return re.sub(r'["#&<>`%\n]', lambda mark: f"#{ord(mark[0])};", text)


def trigger_of(node: Node) -> str:
    """A node's triggers in a few words."""
    parts = [node.file_trigger + " + when" * bool(node.when)] if node.file_trigger else []
    parts += [node.cron] if node.cron else []
    parts += [f"after {', '.join(node.trigger_wait_for)}"] if node.trigger_wait_for else []
    return ", ".join(parts) or "manual"


def mermaid(config: Config) -> str:
    """Folders, the nodes that read and write them, and who waits for whom."""
    nodes = {name: f"n{number}" for number, name in enumerate(config.nodes)}
    folders: dict[str, str] = {}

    def folder(path: str) -> str:
        return folders.setdefault(path, f"f{len(folders)}")

    boxes, arrows = [], []
    for node in config.nodes.values():
        box = nodes[node.id]
        boxes.append(f'{box}["{_label(node.id)}<br/>{_label(trigger_of(node))}"]')
        watched = (node.input_path or ("whole vault",)) if node.selector else ()
        arrows += [f"{folder(path)} --> {box}" for path in watched]
        arrows += [
            f"{box} --> {folder(path)}" for path in (node.output_path, *node.destinations) if path
        ]
        arrows += [f"{nodes[up]} -. waits .-> {box}" for up in node.trigger_wait_for if up in nodes]
        earlier = (other for other in config.nodes.values() if other is not node)
        arrows += [f"{nodes[other.id]} ==> {box}" for other in earlier if hands_over(other, node)]
    written = {node.output_path for node in config.nodes.values() if node.output_path}
    watched_anywhere = {path for node in config.nodes.values() for path in node.input_path}
    for path in sorted(written):
        wider = (
            other for other in sorted(watched_anywhere) if other != path and inside(path, other)
        )
        arrows += [f"{folder(path)} -.- {folder(other)}" for other in wider]
    boxes += [f'{box}[("{_label(path)}")]' for path, box in folders.items()]
    return "\n    ".join(["flowchart LR", *boxes, *arrows]) + "\n"
