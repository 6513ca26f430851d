"""The types of source.

A new one is a module with `run(poll)` and a line here. Its word and its keys go into
`config/keys.py`, and their checks into `config/sources.py`.

Modules are named and not imported, so that a tick can read this without the `sources` extra.
"""

from typing import NamedTuple


class SourceType(NamedTuple):
    """How to run one type of source."""

    module: str
    libraries: tuple[str, ...]  # each is imported under the name by which it is installed


_TO_FETCH = ("urllib3", "certifi", "idna")
_TO_CLIP = (*_TO_FETCH, "markdownify", "trafilatura")

SOURCE_TYPES = {
    "limitless": SourceType("reconcile.sources.limitless", _TO_FETCH),
    "feed": SourceType("reconcile.sources.feed", (*_TO_CLIP, "feedparser")),
    "page": SourceType("reconcile.sources.page", _TO_CLIP),
}
