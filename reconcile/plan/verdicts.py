"""The form of an answer to `reconcile why`."""

from typing import Literal

from msgspec import Struct

from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.plan import Plan, State
from reconcile.model.records import Closed
from reconcile.model.text import day_and_time


class Verdict(Struct, frozen=True):
    """What one node makes of one input. The field names are those of `why --json`."""

    node: str
    state: State | Literal["done", "not matching", "set aside"]
    reason: str
    input: str | None = None


def how_it_closed(config: Config, plan: Plan, node: Node, closed: Closed) -> str:
    """What became of a job, in words."""
    # A task note of AI4PKM's may give no time.
    when = day_and_time(config.local(closed.at)) if closed.at else "an earlier day"
    if closed.outcome != "done":
        return f"{closed.outcome} on {when}: {closed.reason}"

    words = f"processed on {when} "
    words += f"by run {closed.run}" if closed.run else f"({closed.reason})"
    if subjects.of_undo(closed.run) in plan.ledger.closed_by(node.id):
        words += ", and undone"
    elif closed.outputs:
        words += f", giving {', '.join(closed.outputs)}"
    if used_older_prompt(node, closed):
        words += "; the prompt has changed since"
    return words


def used_older_prompt(node: Node, closed: Closed) -> bool:
    """Whether the job ran with another prompt than the node has now. An adopted one is unknown."""
    return closed.prompt not in ("", node.prompt_digest, node.misread_prompt_digest)
