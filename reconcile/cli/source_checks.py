"""What `doctor` checks of the `source` nodes. It calls no service."""

from collections.abc import Iterator

from reconcile.config.types import SECRETS_FILE, Config
from reconcile.model.errors import Problem
from reconcile.sources.libraries import missing_libraries


def missing_parts(config: Config) -> Iterator[Problem]:
    """An error for each source that lacks a library or its key."""
    for node in config.nodes.values():
        source = node.source
        if source is None or source.type is None:
            continue
        if missing := missing_libraries(source.type):
            cause = f"its source needs {', '.join(missing)}, of the `sources` extra"
            remedy = "In reconcile's clone, run `pipx install --force '.[sources]'`."
            yield Problem(node.file, cause, remedy, node.line, node.id)
        if source.type == "limitless" and not source.api_key:
            line = f"nodes: {{{node.id}: {{source: {{api_key: YOUR-KEY}}}}}}"
            remedy = f"Put `{line}` into {SECRETS_FILE}."
            yield Problem(node.file, "its source has no api_key", remedy, node.line, node.id)
