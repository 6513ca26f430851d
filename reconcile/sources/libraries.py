"""What a type of source lacks of the `sources` extra. Asking imports none of it."""

from importlib.util import find_spec

from reconcile.sources.table import SOURCE_TYPES


def missing_libraries(source_type: str) -> list[str]:
    """The libraries that a source of this type needs, and that are not installed."""
    return [name for name in SOURCE_TYPES[source_type].libraries if find_spec(name) is None]
