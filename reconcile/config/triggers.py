"""A node's trigger keys, checked and turned into a selector."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import structs

from reconcile.config.convert import ConfigError
from reconcile.config.reader import Reader, is_outside
from reconcile.config.types import Config, Node
from reconcile.config.yaml_source import Section
from reconcile.model import schedule
from reconcile.model.errors import Problem
from reconcile.model.patterns import gitignore
from reconcile.model.selector import Kind, Selector
from reconcile.vault import markers
from reconcile.vault.names import nfc

_KINDS: dict[str, Kind] = {
    "new_file": "created",
    "updated_file": "modified",
    "deleted_file": "deleted",
}
_SETTLE = {"marker": 20.0, "modified": 120.0}


def tidy_patterns(section: Section, key: str, lines: tuple[str, ...]) -> tuple[str, ...]:
    """Gitignore patterns as they were meant. Raises ConfigError."""
    tidy = []
    for written in lines:
        line = re.sub(r"\\(?![\[\]#!*? ])", "/", nfc(written.strip()))
        line = re.sub(r"\A(!?)\./", r"\1/", line)
        try:
            gitignore((line,))
        except (ValueError, re.error):
            cause = f'{key}: "{written}" is not a gitignore pattern'
            raise ConfigError(section, key, cause, "Put a backslash before [, # and !.") from None
        tidy.append(line)
    return tuple(tidy)


def input_folders(
    reader: Reader, section: Section, key: str, written: tuple[str, ...]
) -> tuple[str, ...]:
    """Folders inside the vault; none if one of them is the vault itself."""
    folders = tuple(dict.fromkeys(reader.path(folder) for folder in written))
    if outside := next(filter(is_outside, folders), None):
        cause = f'{key}: "{outside}" is outside the vault'
        raise ConfigError(
            section, key, cause, "Give a folder in the vault, or link to it from there."
        )
    return () if "" in folders else folders


def check_conditions(section: Section, key: str, conditions: Mapping[str, Any]) -> None:
    """Raise ConfigError unless each value is a scalar, a list, or `{not: ...}`."""

    def fits(value: Any) -> bool:
        if isinstance(value, dict):
            return list(value) == ["not"] and fits(value["not"])
        return all(map(fits, value)) if isinstance(value, list) else True

    if misfit := next((name for name, value in conditions.items() if not fits(value)), None):
        cause = f'{key}: the condition on "{misfit}" has no meaning'
        raise ConfigError(section, key, cause, "Write a value, a list, null or {not: value}.")


def _check_marker(section: Section, pattern: str) -> None:
    key = "trigger_content_pattern"
    if "\b" in pattern:
        cause = f"{key}: between double quotes, \\b is a backspace"
        raise ConfigError(section, key, cause, "Put the pattern in single quotes.")
    try:
        markers.compiled(pattern)
    except ValueError as error:
        raise ConfigError(section, key, f"{key} is no valid regex ({error})", "Mend it.") from None


def _read_cron(node: Node, section: Section, warnings: list[Problem]) -> None:
    try:
        node.cron = schedule.normalise(node.cron)
    except ValueError as error:
        remedy = 'Write minute, hour, day, month and weekday, as in "0 1 * * *".'
        raise ConfigError(section, "cron", f'cron: "{node.cron}": {error}', remedy) from None
    fields = node.cron.split()
    if fields[2] not in "*?" and fields[4] not in "*?":
        cause = "this cron fires on that day of the month and also on that weekday"
        warnings.append(section.problem("cron", cause, "The first Monday is * * 1#1.", node.id))


def _kind(node: Node) -> Kind | None:
    if node.input_type == "manual":
        return None
    if node.input_type and node.input_type not in _KINDS:
        has_files = node.input_path or node.input_type == "vault_wide"
        return "batch" if node.cron and has_files else None
    if node.trigger_content_pattern:
        return "marker"
    if node.input_type:
        return _KINDS[node.input_type]
    return "created" if node.input_path or node.when else None


def resolve(node: Node, section: Section, reader: Reader, config: Config) -> None:
    """Fill in the node's cron, selector and waiting times. Raises ConfigError."""
    everywhere, warnings = config.everywhere, config.warnings
    if node.cron:
        _read_cron(node, section, warnings)
    elif node.input_type not in (None, "manual", *_KINDS):
        cause = f"input_type {node.input_type} does nothing without a schedule"
        warnings.append(section.problem("input_type", cause, "Add cron.", node.id))
    if node.trigger_content_pattern:
        _check_marker(section, node.trigger_content_pattern)
    check_conditions(section, "when", node.when)
    check_conditions(section, "approval_when", node.approval_when)
    kind = _kind(node)
    node.input_path = input_folders(reader, section, "input_path", node.input_path)
    if kind:
        patterns, excludes = (
            tuple(nfc(pattern).replace("\\", "/").removeprefix("./") for pattern in written)
            for written in (node.input_pattern, node.trigger_exclude_pattern)
        )
        patterns = tuple(re.sub(r"\A(?=\.\w+\Z)", "*", pattern) for pattern in patterns)
        if any("{" in pattern for pattern in patterns):
            cause, remedy = "braces in input_pattern are plain text", "Write *.md|*.txt."
            warnings.append(section.problem("input_pattern", cause, remedy, node.id))
        paths = structs.replace(
            everywhere, folders=node.input_path, patterns=patterns, excludes=excludes
        )
        marker = node.trigger_content_pattern if kind == "marker" else ""
        node.selector = Selector(kind, paths, node.when, marker)
    if links := node.wait_for_links:
        if not links.property:
            raise ConfigError(
                section, "wait_for_links", "wait_for_links has no property", "Add one."
            )
        check_conditions(section, "wait_for_links", links.until)
        within = input_folders(reader, section, "wait_for_links", links.within or node.input_path)
        node.link_paths = structs.replace(everywhere, folders=within)
    given, interval = node.settle_seconds, node.min_interval_minutes
    node.settle = _SETTLE.get(kind or "", 5.0) if given is None else given
    node.min_interval = 60 * (
        30 * config.default_executor(node).ai if interval is None else interval
    )
