"""Chooses the node for a request that names none."""

import re

from msgspec import Struct

from reconcile.config.types import Config, Node
from reconcile.model.jobs import Chain


class Route(Struct, frozen=True):
    """Where a request goes."""

    nodes: list[Node]  # one node, or its workers; none if the request cannot be routed
    rule: str  # in words: what chose them, or why nothing did


def route(config: Config, text: str, chain: Chain = ()) -> Route:
    """The node with the most keywords in the text, or else the router."""
    hits = {node.group: _keywords_in(text, node) for node in config.nodes.values()}
    most = max(map(len, hits.values()), default=0)
    best = [name for name, words in hits.items() if words and len(words) == most]
    if len(best) == 1:
        [name] = best
        return Route(config.named(name), f"keywords of {name}: {', '.join(hits[name])}")

    # A request that the router itself has written must not go back to it.
    routers = [node for node in config.named(config.settings.router) if node.id not in chain]
    if routers:
        return Route(routers, "the router, as no node's keywords match best")
    if best:
        return Route([], f"the keywords of {' and '.join(best)} match equally")
    return Route([], "no node's keywords match it, and there is no router")


def _keywords_in(text: str, node: Node) -> list[str]:
    # Whole words only. `\b` would not do for a keyword that ends in a sign, such as `c++`.
    return [
        keyword
        for keyword in node.keywords
        if re.search(rf"(?<!\w){re.escape(keyword)}(?!\w)", text, re.IGNORECASE)
    ]
