"""Whether a node's work lies in what its run says: its last message, or what a script prints."""

from reconcile.config.placeholders import templates_of
from reconcile.config.types import Node
from reconcile.model.placeholders import placeholders_in


def uses_answer(node: Node) -> bool:
    """Whether it has `answer`, or an edit that follows a success has `{{answer}}` in it."""
    if node.answer:
        return True
    for template in templates_of(node):
        if template.key == "append_text" and not node.append_to:
            continue  # every node has it, as a default
        if "answer" in template.kinds and "answer" in placeholders_in(template.text):
            return True
    return False
