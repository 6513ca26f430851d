"""What each type of source needs of the `sources` extra. Asking imports none of it."""

from importlib.util import find_spec

# Each is imported under the name by which it is installed.
_NEEDED = {
    "limitless": ("urllib3", "certifi"),
    "feed": ("urllib3", "certifi", "feedparser", "markdownify", "trafilatura"),
    "page": ("urllib3", "certifi", "markdownify", "trafilatura"),
}


def missing_libraries(source_type: str) -> list[str]:
    """The libraries that a source of this type needs, and that are not installed."""
    return [name for name in _NEEDED[source_type] if find_spec(name) is None]
