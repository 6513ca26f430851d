"""Read orchestrator.yaml, secrets.yaml and the nodes that are notes."""

import posixpath
import re
from collections.abc import Iterator
from datetime import UTC, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import tzlocal
from msgspec import structs

from reconcile.config import aliases, graph, prompt_files, protected, triggers, yaml_source
from reconcile.config.builtins import BUILTINS
from reconcile.config.convert import ConfigError, convert, tidy_keys, warn_of_unknown
from reconcile.config.keys import ConfigFile, ExecutorKeys, NodeKeys, Settings
from reconcile.config.nodes import NodeBuilder
from reconcile.config.reader import Reader, is_outside
from reconcile.config.types import DISABLED, SCRIPT, SECRETS_FILE, Config, Executor
from reconcile.config.yaml_source import Section
from reconcile.model.errors import FatalError, Problem, nearest, suggest
from reconcile.model.selector import Paths, is_debris
from reconcile.model.text import as_text
from reconcile.places import CONFIG_FILE

IGNORE_FILE = ".reconcileignore"
_FOLDERS = ("prompts_dir", "tasks_dir", "logs_dir", "skills_dir", "agents_dir", "modules_dir")


def load(reader: Reader) -> Config:
    """The vault's config. Raises FatalError if nothing may run; a faulty node is only set aside."""
    text = reader.text(CONFIG_FILE)
    if text is None:
        remedy = "Run `reconcile init` to make one, or give --vault."
        remedy = "Rename orchestrator.yml." if reader.vault.exists("orchestrator.yml") else remedy
        raise FatalError(str(reader.vault.root), f"there is no {CONFIG_FILE} here", remedy)
    secrets = yaml_source.parse(SECRETS_FILE, reader.text(SECRETS_FILE) or "")
    root = tidy_keys(yaml_source.parse(CONFIG_FILE, text)).merge(tidy_keys(secrets))
    try:
        config = _settings(reader, root)
        config.secrets = tuple(sorted({v for v in _leaves(secrets) if len(v) > 3}, key=len)[::-1])
        _executors(config, _section(root, "executors"))
        _nodes(config, reader, root)
    except ConfigError as fault:
        problem = fault.problem
        raise FatalError(problem.file, problem.cause, problem.remedy, problem.line) from None
    _pollers(config, root)
    config.protected = tuple(protected.patterns(config, reader.vault))
    config.warnings = list(dict.fromkeys(config.warnings))
    return config


def _section(parent: Section, key: str) -> Section:
    value = parent.get(key)
    if value is None or value == []:
        return Section(parent.where(key))
    if not isinstance(value, Section):
        raise ConfigError(
            parent, key, f"{key} is not a mapping", "Indent `key: value` lines below it."
        )
    return value


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif not isinstance(value, bool):
        yield from (line.strip() for line in as_text(value).splitlines())


def _settings(reader: Reader, root: Section) -> Config:
    warnings: list[Problem] = []
    section = tidy_keys(_section(root, "orchestrator"))
    written = Section(root.place)
    for key in (key for key in root if root.where(key)[0] != SECRETS_FILE or key == "private"):
        written.put(key, root[key], root.where(key))
    warn_of_unknown(ConfigFile, written, warnings)
    settings = convert(Settings, section, warnings)
    settings.vars = {k: as_text(v) for k, v in _section(root, "vars").items()} | settings.vars
    off = settings.dashboard.lower() in ("false", "no", "off", "none")
    settings.dashboard = "" if off else settings.dashboard.removesuffix(".md") + ".md"
    for key in _FOLDERS if off else (*_FOLDERS, "dashboard"):
        path = reader.path(getattr(settings, key))
        if not path or is_outside(path):
            raise ConfigError(
                section, key, f"{key} is no place inside the vault", "Name a subfolder."
            )
        if key in ("tasks_dir", "logs_dir"):
            reader.check_folder(section, key, path)
        setattr(settings, key, path)
    settings.private = triggers.tidy_patterns(section, "private", settings.private)
    listed = tuple(filter(str.strip, (reader.text(IGNORE_FILE) or "").split("\n")))
    ignore = triggers.tidy_patterns(section, "ignore", settings.ignore)
    ignore += triggers.tidy_patterns(Section((IGNORE_FILE, None)), "a line", listed)
    settings.private += tuple(_as_on_disk(reader, settings.private))
    ignore += tuple(_as_on_disk(reader, ignore))
    skip = [f"{getattr(settings, key)}/" for key in _FOLDERS]
    skip += filter(None, (settings.dashboard, SECRETS_FILE, CONFIG_FILE))
    system = prompt_files.prompt_file(reader, settings, "System Prompt")
    return Config(
        settings=settings,
        zone=_zone(section, settings.timezone),
        system_prompt=(reader.body(system) or "") if system else "",
        ignored_properties=frozenset(name.lower() for name in settings.ignore_properties),
        everywhere=Paths(ignore=ignore + settings.private, skip=tuple(skip)),
        warnings=warnings,
    )


def _as_on_disk(reader: Reader, patterns: tuple[str, ...]) -> Iterator[str]:
    """`health/` must also hide `Health/`."""
    for pattern in patterns:
        if re.fullmatch(r"[^!#*?\[\\]+", pattern) and (name := pattern.strip("/")):
            spelled = reader.path(name)
            if spelled != name and not is_outside(spelled):
                yield protected.literal(spelled)


def _zone(section: Section, name: str) -> tzinfo:
    try:
        return ZoneInfo(name) if name else tzlocal.get_localzone()
    except (KeyError, ValueError, OSError):
        if not name:
            return UTC
    close = nearest(name, available_timezones())
    if close and close.lower() == name.lower():
        return ZoneInfo(close)
    remedy = f'Did you mean "{close}"?' if close else "Use a name such as Europe/Berlin."
    raise ConfigError(section, "timezone", f'there is no time zone "{name}"', remedy)


def _executors(config: Config, declared: Section) -> None:
    config.executors = {name: Executor(name, name, b.binary) for name, b in BUILTINS.items()}
    for name in declared:
        section = _section(declared, name)
        keys = convert(ExecutorKeys, section, config.warnings)
        kind = SCRIPT if keys.command else keys.base or name
        if not keys.command and kind not in BUILTINS:
            cause = f'executor "{name}" needs a command, or a built-in as its base'
            raise ConfigError(declared, name, cause, suggest(kind, BUILTINS))
        binary = "" if keys.command else keys.binary or BUILTINS[kind].binary
        prints = keys.output_from == "stdout"
        config.executors[name] = Executor(
            name, kind, binary, keys.args, keys.env, keys.command, prints, keys.ai
        )


def _written_nodes(
    config: Config, reader: Reader, root: Section
) -> Iterator[tuple[Section, str | None]]:
    entries = root.get("nodes") or []
    if not isinstance(entries, list):
        raise ConfigError(root, "nodes", "nodes is not a list", 'Start each node with "- name:".')
    for entry in entries:
        if isinstance(entry, Section):
            yield tidy_keys(entry), None
        elif entry is not None:
            cause = f'"{as_text(entry)}" is not a node'
            config.errors.append(root.problem("nodes", cause, 'Start it with "- name:".'))
    folder = config.settings.agents_dir
    for name in reader.names(folder):
        path = posixpath.join(folder, name)
        if name.lower().endswith(".md") and not name.startswith(".") and not is_debris(path):
            try:
                if found := aliases.from_note(path, reader.text(path) or ""):
                    yield found
            except FatalError as trouble:
                config.errors.append(trouble.problem)


def _nodes(config: Config, reader: Reader, root: Section) -> None:
    defaults = aliases.standard(tidy_keys(_section(root, "defaults")))
    convert(NodeKeys, defaults, config.warnings)
    builder = NodeBuilder(config, reader, defaults)
    lines: dict[str, int | None] = {}
    for section, body in _written_nodes(config, reader, root):
        name = aliases.node_id(section)
        try:
            if not name:
                raise ConfigError(
                    section, "name", "this node has no name", "Add `name: Title (ID)`."
                )
            if name.casefold() in map(str.casefold, (*lines, *config.nodes)):
                raise ConfigError(section, "name", "another node has this id", "Give each its own.")
            lines[name] = section.where("trigger_wait_for")[1]
            nodes = builder.build(name, section, body)
        except (ConfigError, FatalError) as fault:
            config.errors.append(structs.replace(fault.problem, node=name or None))
            if name and not config.named(name):
                config.set_aside[name] = fault.problem.cause
            continue
        config.nodes.update((node.id, node) for node in nodes)
        if not nodes:
            config.set_aside[name] = DISABLED
    graph.link(config, lines)
    router = config.settings.router
    if router and not config.named(router) and router not in config.set_aside:
        cause, remedy = f'router: there is no node "{router}"', suggest(router, config.nodes)
        config.warnings.append(_section(root, "orchestrator").problem("router", cause, remedy))


def _pollers(config: Config, root: Section) -> None:
    pollers = root.get("pollers")
    for name, poller in pollers.items() if isinstance(pollers, Section) else ():
        if isinstance(poller, Section) and as_text(poller.get("enabled")) in ("true", "yes"):
            remedy = "Fetch its files with a node that has cron and command."
            config.warnings.append(poller.problem("enabled", f"poller {name} is not run", remedy))
