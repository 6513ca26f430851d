"""Runs a source in this process, on a lab's vault, without a tick."""

from importlib import import_module

import msgspec

from reconcile.config.source_orders import WARNING, Order
from reconcile.sources.poll import Poll
from reconcile.sources.table import SOURCE_TYPES


def poll(lab, source, timezone="UTC", **fields):
    """Returns what it has to tell, and its warnings. Its notes go to Out."""
    order = msgspec.convert({"node": "SRC", "source": source, "timezone": timezone}, Order)
    one = Poll(order=order, workspace=lab.vault, state_file=state_file(lab), folder="Out", **fields)
    import_module(SOURCE_TYPES[source["type"]].module).run(one)
    return " ".join([*one.news, *(WARNING + warning for warning in one.warnings)])


def state_file(lab):
    return lab.home / "state"
