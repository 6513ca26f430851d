"""Which source `retract` is for. It may have been renamed or deleted."""

from itertools import filterfalse

from reconcile.commands.tracing import Tracer
from reconcile.lineage.history import FileKey, History
from reconcile.model.errors import Refused, nearest
from reconcile.model.links import name_key
from reconcile.model.text import caseless

MOST_PATHS_TO_SUGGEST_FROM = 5000


def source_at(tracer: Tracer, path: str) -> list[FileKey]:
    """It has several keys if its path has held one deleted file after another. Raises Refused."""
    if source := _known_at(tracer.history, path):
        return source
    if not tracer.survey.vault.exists(path):
        raise Refused(_describe_unknown(tracer, path))

    # A source that is filed where no node watches may have got this name unseen.
    digest = tracer.survey.vault.digest(path, tracer.survey.config.ignored_properties)
    alike = [
        seen.id for seen in tracer.history.ledger.files.values() if seen.latest_digest == digest
    ]
    tracer.look_for(tracer.history.sources.intersection(alike))
    return [tracer.history.key_at(path)]


def _known_at(history: History, path: str) -> list[FileKey]:
    """The source that stands there, or else those that did, or else the one of that name."""
    if history.key_at(path) in history.sources:
        return [history.key_at(path)]
    paths = {key: history.last_path(key) for key in sorted(history.sources)}
    with_path = [key for key in paths if caseless(paths[key]) == caseless(path)]
    if with_path or path in history.ledger.file_ids:
        return with_path

    files = history.ledger.files
    fitting = [key for key in paths if key in files and files[key].has_left(path)]
    if not fitting and "/" not in path:
        fitting = [key for key in paths if name_key(paths[key]) == name_key(path)]
    return fitting if len(fitting) == 1 else []


def _describe_unknown(tracer: Tracer, path: str) -> str:
    message = f'"{path}" is no file in the vault, and no run is known to have had it as its input.'
    paths = sorted(map(tracer.history.last_path, tracer.history.sources))
    public = filterfalse(tracer.survey.config.is_private, paths[:MOST_PATHS_TO_SUGGEST_FROM])
    if meant := nearest(path, list(public)):
        return f'{message} Did you mean "{meant}"?'
    return f"{message} `reconcile blame NOTE` names the sources of a note."
