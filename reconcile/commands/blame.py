"""`reconcile blame`: for each line of a note, the run that wrote it."""

from msgspec import Struct

from reconcile.commands.tracing import Tracer
from reconcile.config.types import Config
from reconcile.lineage import strays
from reconcile.lineage.blame import Blamed, blamed_lines
from reconcile.lineage.entries import Entry
from reconcile.lineage.history import History
from reconcile.lineage.parts import Parts, parts_of
from reconcile.model.secrets import hide
from reconcile.vault.encoding import printable


class BlamedLine(Struct, frozen=True):
    """The field names are those of `blame --json`."""

    text: str
    node: str | None = None
    run: str | None = None
    source: str | None = None  # None also if the run had none or several, or a private one
    sources: list[str] = []


def blame(tracer: Tracer, path: str, data: bytes) -> list[BlamedLine]:
    """The lines of the file that has these bytes."""
    parts = parts_of(path, data, tracer.survey.config.ignored_properties)
    blamed = _blamed(tracer.history, path, parts)

    entries = {step.run: step.entry for _, step in blamed if step}
    sources = {key for entry in entries.values() for key in tracer.history.sources_of(entry)}
    unexplained = [text for text, step in blamed if step is None]
    selves = tracer.lost(strays.may_be_earlier_selves(tracer.history, unexplained))
    if tracer.look_for([*sources, *selves]) or selves:
        for key in tracer.lookalikes(selves, [(path, data)]):
            tracer.history.continue_as(key, path)
        blamed = _blamed(tracer.history, path, parts)

    return _with_facts(tracer.survey.config, tracer.history, blamed)


def _blamed(history: History, path: str, parts: Parts) -> list[Blamed]:
    return blamed_lines(history.woven(history.key_at(path), parts))


def _with_facts(config: Config, history: History, blamed: list[Blamed]) -> list[BlamedLine]:
    entries = {step.run: step.entry for _, step in blamed if step}
    sources = {run: _paths_of_sources(config, history, entry) for run, entry in entries.items()}

    def line(text: str, entry: Entry) -> BlamedLine:
        paths = sources[entry.run]
        source = paths[0] if paths and len(entry.sources) == 1 else None
        return BlamedLine(text, history.node_of(entry), entry.work or entry.run, source, paths)

    texts = hide(printable("\n".join(text for text, _ in blamed)), config.secrets).split("\n")
    return [
        line(text, step.entry) if step else BlamedLine(text)
        for text, (_, step) in zip(texts, blamed, strict=False)
    ]


def _paths_of_sources(config: Config, history: History, entry: Entry) -> list[str]:
    paths = (history.last_path(key) for key in history.sources_of(entry))
    return [path for path in paths if not config.is_private(path)]
