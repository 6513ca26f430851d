"""Read a vault's whole config: orchestrator.yaml, secrets.yaml, and the files that they name."""

from collections.abc import Iterator
from typing import Any

from reconcile.config import gitignore_lines, no_nodes, protected, yaml_source
from reconcile.config.convert import subsection
from reconcile.config.errors import ConfigError
from reconcile.config.executors import kept_transcripts, read_executors
from reconcile.config.keys import ConfigFile, Settings
from reconcile.config.node_secrets import NodeSecrets
from reconcile.config.nodes import add_nodes
from reconcile.config.obsidian import read_obsidian
from reconcile.config.reader import Reader
from reconcile.config.section import Section
from reconcile.config.settings import read_settings
from reconcile.config.types import SECRETS_FILE, Config
from reconcile.config.unknown_keys import refuse_near_miss, warn_of_unknown
from reconcile.model.errors import FatalError, Problem
from reconcile.model.text import as_text
from reconcile.places import CONFIG_FILE

# Hiding a shorter value, such as `1` or `yes`, would garble every log.
_SHORTEST_SECRET = 4
# What manuals tell people to give a server that wants no key. A note may well be about these.
_STAND_IN_KEYS = ("ollama", "lm-studio", "not-needed", "empty", "none", "dummy", "local")


def load(reader: Reader) -> Config:
    """The vault's config. Raises FatalError if nothing may run; a faulty node is only set aside."""
    text = reader.text(CONFIG_FILE)
    if text is None:
        raise no_nodes.no_config_error(reader)
    secrets = _parse_secrets(reader)
    root = yaml_source.parse(CONFIG_FILE, text).tidied()
    shared_secrets = secrets.tidied()
    node_secrets = NodeSecrets(shared_secrets)
    root.merge(shared_secrets)

    try:
        config = _build(reader, root, _secret_values(secrets), node_secrets)
    except ConfigError as error:
        problem = error.problem
        raise FatalError(problem.file, problem.cause, problem.remedy, problem.line) from None

    config.protected = protected.patterns(config, reader.vault)
    config.warnings += reader.warnings
    config.secrets = _with_api_keys(config)
    no_nodes.check(config, reader, root)
    # A slip in `defaults` has been met again in every node.
    config.warnings = list(dict.fromkeys(config.warnings))
    return config


def read_secrets(reader: Reader) -> tuple[str, ...]:
    """`Config.secrets`, even if the rest of the config is faulty. Raises FatalError."""
    return _secret_values(_parse_secrets(reader))


def _parse_secrets(reader: Reader) -> Section:
    return yaml_source.parse(SECRETS_FILE, reader.text(SECRETS_FILE) or "")


def _build(
    reader: Reader, root: Section, secrets: tuple[str, ...], node_secrets: NodeSecrets
) -> Config:
    """Each step needs those before it. Raises ConfigError or FatalError."""
    warnings: list[Problem] = []
    orchestrator = subsection(root, "orchestrator").tidied()
    _warn_of_unknown_sections(root, warnings)

    config = read_settings(reader, orchestrator, root=root, warnings=warnings)
    config.secrets = secrets
    config.obsidian = read_obsidian(reader, config.warnings)
    config.executors = read_executors(subsection(root, "executors"), config.warnings)
    if config.has_model_server:
        refuse_near_miss(ConfigFile, root, "defaults", "executor")
        refuse_near_miss(Settings, orchestrator, "executor")
    add_nodes(config, reader, root, node_secrets)
    config.warnings += kept_transcripts(config)
    _follow_listed_spellings(config, reader)
    return config


def _follow_listed_spellings(config: Config, reader: Reader) -> None:
    """This comes after the fingerprints: a failed job is not mended by how a folder is spelled."""
    # The first release kept the config's spelling on a Mac, and took the listing's on Linux.
    is_first_release_unknown = reader.spellings.has_respelled
    for node in config.nodes.values():
        node.reads = gitignore_lines.with_listed_spellings(reader, node.reads)
        node.writes = gitignore_lines.with_listed_spellings(reader, node.writes)
        if is_first_release_unknown:
            node.first_release_fingerprint = ""


def _warn_of_unknown_sections(root: Section, warnings: list[Problem]) -> None:
    # secrets.yaml may hold any key, for other programs too. A misplaced `private` is still
    # refused there, since it would hide nothing.
    checked = [key for key in root if root.where(key).file != SECRETS_FILE or key == "private"]
    warn_of_unknown(ConfigFile, root.only(checked), warnings)


def _with_api_keys(config: Config) -> tuple[str, ...]:
    """A source's or a server's key is a secret wherever it is written."""
    keys = [node.source.api_key for node in config.nodes.values() if node.source]
    of_servers = [executor.api_key for executor in config.executors.values()]
    keys += [key for key in of_servers if key.lower() not in _STAND_IN_KEYS]
    return _secret_values([*config.secrets, *keys])


def _secret_values(secrets: Section | list[str]) -> tuple[str, ...]:
    """What to hide in logs. The longest comes first, in case it holds a shorter one."""
    values = {line for line in _lines_in(secrets) if len(line) >= _SHORTEST_SECRET}
    return tuple(sorted(values, key=len, reverse=True))


def _lines_in(value: Any) -> Iterator[str]:
    """Each line of each value, at any depth, because a log is written line by line."""
    if isinstance(value, dict):
        yield from _lines_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _lines_in(item)
    elif not isinstance(value, bool):
        for line in as_text(value).splitlines():
            yield line.strip()
