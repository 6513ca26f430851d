"""A node's `source`: its checks, and the defaults that it gives the node's other keys."""

from urllib.parse import urlsplit

from msgspec import structs

from reconcile.config.errors import ConfigError
from reconcile.config.keys import Source
from reconcile.config.section import Section, plain_word
from reconcile.config.settings import name_of, named_zone
from reconcile.config.types import Config, Node
from reconcile.model.errors import Problem
from reconcile.model.text import as_text

_HOURLY = "0 * * * *"
_SECONDS_TO_TYPE_A_LINK = 20.0

# Of each type, the keys that mean something to it besides `type`.
_KEYS_OF_TYPE = {
    "limitless": {"api_key", "api_base_url", "start_days_ago", "local_timezone"},
    "feed": {"urls", "full_text", "allow_private"},
    "page": {"allow_private"},
}


def without_mere_remark(own: Section, warnings: list[Problem]) -> Section:
    """A node's own keys, less a `source` that only says where its author found it.

    Raises ConfigError if that is meant as the real key.
    """
    written = own.get("source")
    if written is None or isinstance(written, Section):
        return own
    word = plain_word(as_text(written))
    if word in _KEYS_OF_TYPE:
        raise ConfigError(own, "source", "source is not a mapping", _write_type(word))
    is_note = own.place.file.lower().endswith(".md")  # any note may have such a property
    if not is_note:
        cause = "source is not a mapping, and has no effect"
        warnings.append(own.problem("source", cause, _write_type("feed")))
    return own.only(key for key in own if key != "source")


def resolve(node: Node, section: Section, config: Config) -> None:
    """Check the source, and fill in what follows from it. Raises ConfigError."""
    source = node.source
    if source is None:
        return
    keys = section["source"].tidied()
    if source.type is None:
        remedy = f"Add `type:` with one of {', '.join(_KEYS_OF_TYPE)}."
        raise ConfigError(section, "source", "source has no type", remedy)
    for rival in ("command", "workers"):
        if getattr(node, rival):
            raise ConfigError(section, rival, f"it has both source and {rival}", "Drop one.")

    _warn_of_other_types_keys(node, source.type, keys, config.warnings)
    node.source = _checked(source, keys)
    if node.quiet is None:
        node.quiet = True
    if source.type == "page":
        _resolve_page(node, section)
    else:
        _resolve_poll(node, section)
    if source.type == "limitless":
        _check_day_files(node, section, config, has_own_zone=bool(source.local_timezone))


def _write_type(word: str) -> str:
    return f"Write it as in `source: {{type: {word}}}`."


def _warn_of_other_types_keys(
    node: Node, source_type: str, keys: Section, warnings: list[Problem]
) -> None:
    for key in keys:
        is_known = key in Source.__struct_fields__
        if is_known and key != "type" and key not in _KEYS_OF_TYPE[source_type]:
            cause = f"{key} has no effect on a source of type {source_type}"
            warnings.append(keys.problem(key, cause, "Drop it.", node.id))


def _checked(source: Source, keys: Section) -> Source:
    if source.type == "feed" and not source.urls:
        raise ConfigError(keys, "urls", "a feed source has no urls", "List them under `urls:`.")
    urls = tuple(url.strip() for url in source.urls)
    # An address is named by its place, since it may hold a token.
    for number, url in enumerate(urls, start=1):
        _check_address(url, keys, "urls", f"entry {number} of urls")
    _check_address(source.api_base_url, keys, "api_base_url", "api_base_url")

    zone = ""
    if source.local_timezone:
        zone = named_zone(keys, "local_timezone", source.local_timezone).key
    return structs.replace(source, urls=urls, api_key=source.api_key.strip(), local_timezone=zone)


def _check_address(url: str, keys: Section, key: str, name: str) -> None:
    if not _is_web_address(url):
        remedy = "Give one address that starts with https:// or http://."
        raise ConfigError(keys, key, f"{name} is no web address", remedy)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and len(url.split()) == 1


def _resolve_poll(node: Node, section: Section) -> None:
    if not node.output_path:
        raise ConfigError(section, "source", "its notes have nowhere to go", "Add output_path.")
    if not node.cron and node.input_type != "manual":
        node.cron = _HOURLY
    node.max_parallel = 1  # two polls at once would fetch the same
    if node.reads:
        # It must see what it has written before, and what has been typed there since.
        node.reads += (f"/{node.output_path.strip('/')}/",)


def _check_day_files(node: Node, section: Section, config: Config, *, has_own_zone: bool) -> None:
    if not has_own_zone and not name_of(config.zone):
        cause = "the recorder must be told a time zone, and this machine's has no name"
        raise ConfigError(section, "source", cause, "Set `timezone` under `orchestrator:`.")
    is_in_a_copy = node.isolation != "none"
    if is_in_a_copy and config.is_private(f"{node.output_path}/2000-01-01.md"):
        cause = "its output_path is private, so it could not see the day files that it adds to"
        remedy = "Give it `isolation: none`, or use a folder that is not private."
        raise ConfigError(section, "output_path", cause, remedy)


def _resolve_page(node: Node, section: Section) -> None:
    if not node.input_path and not node.conditions and node.input_type != "manual":
        cause = "a page source has no notes to look at"
        raise ConfigError(section, "source", cause, "Add input_path.")
    if node.input_type is None:
        # A phone may make the note first, and put the address in later.
        node.input_type = "updated_file"
    if node.settle_seconds is None:
        node.settle_seconds = _SECONDS_TO_TYPE_A_LINK
    # The note itself becomes the clipping, so it gets to an output folder by a move.
    node.move_to = node.move_to or node.output_path
    node.output_path = ""
    node.output_type = "update_file"
