"""The check of `hours`, on a node or on an executor."""

from reconcile.config.errors import ConfigError
from reconcile.config.section import Section
from reconcile.config.types import Config, Node
from reconcile.model import hours


def check_hours(section: Section, written: str) -> None:
    """Raises ConfigError if the section's `hours` are given, and cannot be read."""
    if not written:
        return
    try:
        hours.parse(written)
    except ValueError as error:
        remedy = 'Write them by the 24-hour clock, as in "22:00-06:00".'
        raise ConfigError(section, "hours", f'hours: "{written}": {error}', remedy) from None


def check_hours_of_node(node: Node, section: Section, config: Config) -> None:
    """The same, and that each of the node's executors could start a run in them."""
    if not node.hours:
        return
    check_hours(section, node.hours)
    for executor in config.executors_of(node):
        if not hours.shared_by(node.hours, executor.hours).minutes:
            cause = f"hours: {node.hours} lies outside those of {executor.name}, {executor.hours}"
            raise ConfigError(section, "hours", cause, "Let them overlap, or remove one.")
