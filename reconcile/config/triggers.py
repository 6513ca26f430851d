"""A node's trigger keys, checked and turned into a selector."""

import posixpath
import re

from msgspec import structs

from reconcile.config import batches, conditions, vault_templates
from reconcile.config.errors import ConfigError
from reconcile.config.hours import check_hours_of_node
from reconcile.config.keys import Links
from reconcile.config.reader import Reader, is_outside
from reconcile.config.section import Section
from reconcile.config.types import Config, Node
from reconcile.model import schedule
from reconcile.model.errors import Problem
from reconcile.model.patterns import folder_regex
from reconcile.model.selector import Paths, Selector, SelectorKind
from reconcile.vault import markers
from reconcile.vault.names import nfc

# The input types that owe one job for each file.
_KIND_OF_INPUT_TYPE: dict[str, SelectorKind] = {
    "new_file": "created",
    "updated_file": "modified",
    "deleted_file": "deleted",
}

# How long a file must be still.
_SECONDS_TO_ARRIVE = 5.0  # a new file only has to be there in full
_SECONDS_TO_TYPE = 20.0  # a marker or a tag must be typed to its end
_SECONDS_TO_THINK = 120.0  # a pause for thought must not count as the end of an edit
_MINUTES_BETWEEN_AI_RUNS = 30

# `.pdf`, written for `*.pdf`.
_BARE_EXTENSION = re.compile(r"\.\w+")


def resolve(node: Node, section: Section, reader: Reader, config: Config) -> None:
    """Fill in the node's cron, selector and waiting times. Raises ConfigError."""
    node.window_days = batches.window_days(node, section)
    if node.cron:
        node.cron = _five_field_cron(node, section, config.warnings)
    elif node.input_type in batches.INPUT_TYPES:
        cause = f"input_type {node.input_type} does nothing without a schedule"
        config.warnings.append(section.problem("input_type", cause, "Add cron.", node.id))
    if node.trigger_content_pattern:
        _check_marker(section, node.trigger_content_pattern)
    conditions.resolve(node, section, config)
    check_hours_of_node(node, section, config)

    # The kind comes first: once tidied, `input_path: .` looks the same as no `input_path`.
    kind = _kind_of(node)
    templates = vault_templates.left_out(config.obsidian, list(map(reader.path, node.input_path)))
    node.input_path = _watched_folders(reader, section, "input_path", node.input_path)
    if kind:
        node.selector = _selector(kind, templates, node, section, reader, config)
    if len(node.awaited_properties) == 1 and node.wait_for_links:
        # Stored fingerprints, and the JSON of `reconcile config`, have a single one as text.
        [name] = node.awaited_properties
        node.wait_for_links = structs.replace(node.wait_for_links, property=name)
    if node.wait_for_links:
        node.link_paths = _link_paths(node.wait_for_links, node, section, reader, config)

    node.settle = _settle_seconds(node, node.file_trigger)
    node.settle_after_change = _settle_seconds(node, "modified")
    node.min_interval = 60 * _min_interval_minutes(node, config)


def _five_field_cron(node: Node, section: Section, warnings: list[Problem]) -> str:
    try:
        cron = schedule.normalise(node.cron)
    except ValueError as error:
        remedy = 'Write minute, hour, day, month and weekday, as in "0 1 * * *".'
        raise ConfigError(section, "cron", f'cron: "{node.cron}": {error}', remedy) from None

    _minute, _hour, day, _month, weekday = cron.split()
    if day not in ("*", "?") and weekday not in ("*", "?"):
        # People write `1-7 * 1` for the first Monday, but cron joins the two fields with "or".
        cause = "this cron fires on that day of the month and also on that weekday"
        warnings.append(section.problem("cron", cause, "The first Monday is * * 1#1.", node.id))
    return cron


def _check_marker(section: Section, pattern: str) -> None:
    key = "trigger_content_pattern"
    if "\b" in pattern:
        cause = f"{key}: between double quotes, \\b is a backspace"
        raise ConfigError(section, key, cause, "Put the pattern in single quotes.")
    try:
        markers.compiled(pattern)
    except ValueError as error:
        raise ConfigError(section, key, f"{key} is no valid regex ({error})", "Mend it.") from None


def _kind_of(node: Node) -> SelectorKind | None:
    """What about a file triggers the node, or None if it watches no files."""
    if node.input_type == "manual":
        return None
    if node.window_days:
        return "batch"
    if node.input_type in batches.INPUT_TYPES:
        has_files = bool(node.input_path or node.tagged) or node.input_type == "vault_wide"
        return "batch" if node.cron and has_files else None
    if node.trigger_content_pattern:
        return "marker"
    if node.input_type:
        return _KIND_OF_INPUT_TYPE[node.input_type]
    if node.input_path or node.conditions:
        return "created"
    return None


def _watched_folders(
    reader: Reader, section: Section, key: str, written: tuple[str, ...]
) -> tuple[str, ...]:
    """The folders as vault paths. None at all stands for the whole vault."""
    folders = [reader.path(folder) for folder in written]
    for folder in folders:
        if is_outside(folder):
            cause = f'{key}: "{folder}" is outside the vault'
            remedy = "Give a folder in the vault, or link to it from there."
            raise ConfigError(section, key, cause, remedy)
    if "" in folders:
        return ()
    spelled = [each for folder in folders for each in _spellings_below_stars(reader, folder)]
    return tuple(dict.fromkeys(spelled))


def _spellings_below_stars(reader: Reader, folder: str) -> list[str]:
    """`Projects/*/inbox`, and `Projects/*/Inbox` too if some project spells it so."""
    if "*" not in posixpath.dirname(folder):
        return [folder]
    pattern_names = folder.split("/")
    spellings = set()
    for path in paths_like(reader, pattern_names):
        pairs = zip(pattern_names, path.split("/"), strict=True)
        spellings.add("/".join(name if "*" in name else listed for name, listed in pairs))
    return [folder, *sorted(spellings)]


def paths_like(reader: Reader, pattern_names: list[str]) -> list[str]:
    """The paths that a folder with stars stands for, each spelled as it is listed."""
    paths = [""]
    for name in pattern_names:
        if "*" in name:
            fits = re.compile(folder_regex(name)).fullmatch
            paths = [
                posixpath.join(path, entry)
                for path in paths
                for entry in filter(fits, reader.names(path))
            ]
        else:
            paths = [reader.spellings.of(posixpath.join(path, name)) for path in paths]
    return paths


def _selector(
    kind: SelectorKind,
    templates: tuple[str, ...],
    node: Node,
    section: Section,
    reader: Reader,
    config: Config,
) -> Selector:
    patterns = tuple(_input_glob(written) for written in node.input_pattern)
    if any("{" in pattern for pattern in patterns):
        # A shell would expand `*.{md,txt}`, but here it matches no file.
        cause = "braces in input_pattern are plain text"
        config.warnings.append(
            section.problem("input_pattern", cause, "Write *.md|*.txt.", node.id)
        )

    excludes = [_glob(written) for written in node.trigger_exclude_pattern]
    paths = structs.replace(
        config.everywhere,
        folders=node.input_path,
        patterns=patterns,
        excludes=tuple(reader.pattern(glob) for glob in excludes),
        templates=templates,
    )
    marker = node.trigger_content_pattern if kind == "marker" else ""
    return Selector(kind, paths, node.when, marker, node.tagged, has_window=bool(node.input_window))


def _glob(written: str) -> str:
    return nfc(written).replace("\\", "/").removeprefix("./")


def _input_glob(written: str) -> str:
    glob = _glob(written)
    return f"*{glob}" if _BARE_EXTENSION.fullmatch(glob) else glob


def _link_paths(
    links: Links, node: Node, section: Section, reader: Reader, config: Config
) -> Paths:
    """Where to look for the notes that an input links to."""
    key = "wait_for_links"
    if not node.awaited_properties:
        raise ConfigError(section, key, f"{key} has no property", "Add one.")
    folders = _watched_folders(reader, section, key, links.within or node.input_path)
    return structs.replace(config.everywhere, folders=folders)


def _settle_seconds(node: Node, kind: str) -> float:
    if node.settle_seconds is not None:
        return node.settle_seconds
    if kind == "modified":
        return _SECONDS_TO_THINK
    if kind == "marker" or node.tagged:
        return _SECONDS_TO_TYPE
    return _SECONDS_TO_ARRIVE


def _min_interval_minutes(node: Node, config: Config) -> float:
    if node.min_interval_minutes is not None:
        return node.min_interval_minutes
    # A script costs nothing, so it may follow every edit. These are whole numbers, which a stored
    # fingerprint tells from floats.
    return _MINUTES_BETWEEN_AI_RUNS if config.default_executor(node).ai else 0
