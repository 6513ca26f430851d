"""What passes between a tick and the process that fetches for a `source` node.

The process is `python -m reconcile.sources`. It has the variables of any script, and its order as
JSON in one more. What it prints becomes the run's message. If it fails, the last line of its
standard error says why.
"""

import msgspec
from msgspec import Struct

from reconcile.config.keys import Source
from reconcile.config.settings import name_of
from reconcile.config.types import Config, Node

ORDER_VARIABLE = "RECONCILE_SOURCE"

# Exit codes, from sysexits.h. Any other but 0 is a failure that is retried.
UNAVAILABLE = 75  # no network, or the service is down or busy: waiting will mend it
NEEDS_PERSON = 77  # a key that is missing or refused, or a library that is not installed
HOPELESS = 65  # the job fails, and no retry could mend it

# Starts each line of standard error that a person is to see until a later poll goes without it.
WARNING = "warning: "


class Order(Struct, frozen=True, kw_only=True):
    """All that the process needs of the config."""

    node: str
    source: Source
    timezone: str  # the name of `local_timezone`, or else of the vault's zone


def variables_for(config: Config, node: Node) -> dict[str, str]:
    """The node's order as an environment; empty if it has no source."""
    if node.source is None:
        return {}
    zone = node.source.local_timezone or name_of(config.zone) or "UTC"
    order = Order(node=node.id, source=node.source, timezone=zone)
    return {ORDER_VARIABLE: msgspec.json.encode(order).decode()}
