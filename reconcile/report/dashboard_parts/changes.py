"""The list of the files that runs have changed lately."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from reconcile.config.types import Config
from reconcile.model.ledger import Ledger
from reconcile.model.records import Applying
from reconcile.model.subjects import undone_run_in
from reconcile.report.dashboard_parts.links import Links, escaped
from reconcile.report.effects import Effect, Kind, effects_of

MOST_FILES = 30


class _File(Struct):
    """What several runs come to for one file."""

    effect: Effect
    nodes: list[str]


def listing(config: Config, ledger: Ledger, applied: Iterable[Applying], links: Links) -> str:
    """Each file once, the latest first. `applied` has the oldest first."""
    files = _changed_files(config, ledger, applied)
    if not files:
        return "Nothing."
    kinds = Counter[Kind](file.effect.kind for file in files)
    summary = ", ".join(f"{number} {kind}" for kind, number in kinds.most_common())
    lines = [f"Files: {summary}.", ""]
    lines += [_line(file, links) for file in files[:MOST_FILES]]
    if len(files) > MOST_FILES:
        command = "reconcile log --since yesterday --changes"
        lines.append(f"- and {len(files) - MOST_FILES} more: see `{command}`")
    return "\n".join(lines)


def _changed_files(config: Config, ledger: Ledger, applied: Iterable[Applying]) -> list[_File]:
    files: dict[str, _File] = {}  # by id, or else by path
    for applying in applied:
        # An undo and its run come to nothing.
        if undone_run_in(applying.subject) or ledger.is_undone(applying.run):
            continue
        for effect in effects_of(config, [applying]):
            if effect.kind == "relinked":
                continue  # one move may bring hundreds
            key = effect.file_id or effect.path
            file = files.pop(key, None) or _File(effect, [])
            # A new note is still new after an edit or a move, and a moved one after an edit.
            if effect.kind == "deleted" or file.effect.kind in ("changed", "deleted"):
                file.effect = effect
            node = ledger.present_id(applying.node, applying.at)
            if node not in file.nodes:
                file.nodes.append(node)
            files[key] = file
    return list(reversed(files.values()))


def _line(file: _File, links: Links) -> str:
    effect = file.effect
    if effect.kind == "deleted":
        what = links.as_text(effect.path)
    elif effect.kind != "moved":
        what = links.to_file(effect.path, effect.file_id)
    elif effect.moved_to:
        what = f"{links.to_file(effect.moved_to, effect.file_id)} from {links.as_text(effect.path)}"
    else:
        what = f"{links.as_text(effect.path)} to a private folder"
    return f"- {escaped(', '.join(file.nodes))} {effect.kind} {what}"
