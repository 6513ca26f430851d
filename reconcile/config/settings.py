"""The `orchestrator` section: what holds for the whole vault."""

from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import tzlocal

from reconcile.config import garbled, gitignore_lines, prompt_files
from reconcile.config.convert import convert, subsection
from reconcile.config.errors import ConfigError
from reconcile.config.keys import Settings
from reconcile.config.reader import Reader, is_outside
from reconcile.config.section import Place, Section
from reconcile.config.types import SECRETS_FILE, Config
from reconcile.model.errors import Problem, nearest
from reconcile.model.selector import Paths
from reconcile.model.statuses import TaskStatus, spelled
from reconcile.model.text import as_text
from reconcile.places import CONFIG_FILE

IGNORE_FILE = ".reconcileignore"

_FOLDER_KEYS = ("prompts_dir", "tasks_dir", "logs_dir", "skills_dir", "agents_dir", "modules_dir")
_FOLDERS_THAT_WE_WRITE = ("tasks_dir", "logs_dir")
_NO_DASHBOARD = ("false", "no", "off", "none")
# How ZoneInfo and tzlocal refuse a name: it is unknown, malformed, or a folder of zones.
_ZONE_ERRORS = (KeyError, ValueError, OSError)


def read_settings(
    reader: Reader, section: Section, *, root: Section, warnings: list[Problem]
) -> Config:
    """A config with no executors or nodes yet. Raises ConfigError or FatalError."""
    settings = convert(Settings, section, warnings)
    # `vars` may also stand at the top level of the file.
    top_level_vars = {name: as_text(value) for name, value in subsection(root, "vars").items()}
    settings.vars = top_level_vars | settings.vars
    _resolve_own_paths(reader, section, settings)
    settings.queued_statuses = _queued_statuses(section, settings.queued_statuses)

    private = gitignore_lines.tidy(section, "private", settings.private)
    settings.private = _as_in_the_vault(reader, private)
    ignore = _as_in_the_vault(reader, _ignore_lines(reader, section, settings))

    return Config(
        settings=settings,
        zone=_zone(section, settings.timezone),
        system_prompt=prompt_files.system_prompt(reader, settings),
        ignored_properties=frozenset(name.lower() for name in settings.ignore_properties),
        everywhere=Paths(
            ignore=ignore, skip=_own_prefixes(reader, settings), private=settings.private
        ),
        warnings=warnings,
    )


def _queued_statuses(section: Section, written: tuple[str, ...]) -> tuple[str, ...]:
    """As task notes are compared with them. An empty one would stand for a note without any."""
    words = tuple(word for word in map(spelled, written) if word)
    for word in words:
        if TaskStatus.parse(word) not in (None, TaskStatus.QUEUED):
            cause = f"reconcile sets {word} itself, so a note would run again and again"
            remedy = "Take it out of queued_statuses. Use a word of your own, such as TBD."
            raise ConfigError(section, "queued_statuses", cause, remedy)
    return words


def _as_in_the_vault(reader: Reader, lines: tuple[str, ...]) -> tuple[str, ...]:
    """The patterns, with more for the paths that the vault has in another form."""
    respelled = gitignore_lines.with_listed_spellings(reader, lines)
    return respelled + gitignore_lines.for_roundabout_paths(reader, lines)


def _resolve_own_paths(reader: Reader, section: Section, settings: Settings) -> None:
    """Spell reconcile's own folders and its dashboard as vault paths."""
    garbled.check_keys(section, (*_FOLDER_KEYS, "dashboard"))
    for key in _FOLDER_KEYS:
        folder = _path_in_vault(reader, section, key, written=getattr(settings, key))
        if key in _FOLDERS_THAT_WE_WRITE:
            reader.check_folder(section, key, folder)
        setattr(settings, key, folder)

    if settings.dashboard.lower() in _NO_DASHBOARD:
        settings.dashboard = ""
    else:
        note = settings.dashboard.removesuffix(".md") + ".md"
        settings.dashboard = _path_in_vault(reader, section, "dashboard", written=note)


def _path_in_vault(reader: Reader, section: Section, key: str, *, written: str) -> str:
    path = reader.path(written)
    if not path or is_outside(path):
        raise ConfigError(section, key, f"{key} is no place inside the vault", "Name a subfolder.")
    return path


def _own_prefixes(reader: Reader, settings: Settings) -> tuple[str, ...]:
    """How the paths of reconcile's own notes and settings start. They are never inputs."""
    prefixes = [f"{getattr(settings, key)}/" for key in _FOLDER_KEYS]
    if settings.dashboard:
        prefixes.append(settings.dashboard)
    return (*prefixes, reader.spellings.of(SECRETS_FILE), reader.spellings.of(CONFIG_FILE))


def _ignore_lines(reader: Reader, section: Section, settings: Settings) -> tuple[str, ...]:
    """The patterns of `ignore`, followed by those of .reconcileignore."""
    text = reader.text(IGNORE_FILE) or ""
    lines = tuple(line for line in text.split("\n") if line.strip())
    from_config = gitignore_lines.tidy(section, "ignore", settings.ignore)
    # That file has no keys, so an error points at it as a whole.
    from_file = gitignore_lines.tidy(Section(Place(IGNORE_FILE)), "a line", lines)
    return from_config + from_file


def _zone(section: Section, name: str) -> tzinfo:
    return named_zone(section, "timezone", name) if name else _zone_of_the_machine()


def named_zone(section: Section, key: str, name: str) -> ZoneInfo:
    """The time zone that a key names. Raises ConfigError."""
    try:
        return ZoneInfo(name)
    except _ZONE_ERRORS:
        close = nearest(name, available_timezones())

    if close and close.lower() == name.lower():
        # Only the letter case is off, as in `europe/berlin`.
        return ZoneInfo(close)
    remedy = f'Did you mean "{close}"?' if close else "Use a name such as Europe/Berlin."
    raise ConfigError(section, key, f'there is no time zone "{name}"', remedy)


def name_of(zone: tzinfo) -> str:
    """The name by which another process finds the zone. A copied /etc/localtime gives it none."""
    try:
        return ZoneInfo(str(zone)).key
    except _ZONE_ERRORS:
        return ""


def _zone_of_the_machine() -> tzinfo:
    try:
        return tzlocal.get_localzone()
    except _ZONE_ERRORS:
        # A container may have no zone files, or a TZ that names none of them.
        return UTC
