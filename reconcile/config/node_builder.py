"""From one node's keys to the `Node`s that it stands for: itself, or one for each worker."""

from msgspec import structs

from reconcile.config import (
    aliases,
    answer_fields,
    checks,
    executors,
    garbled,
    gitignore_lines,
    mcp_servers,
    node_places,
    outputs,
    placeholders,
    prompt_files,
    refresh,
    skills,
    sources,
    triggers,
)
from reconcile.config.convert import convert
from reconcile.config.errors import ConfigError
from reconcile.config.fingerprint import fingerprint
from reconcile.config.first_release_fingerprint import first_release_fingerprint
from reconcile.config.keys import NodeKeys, Worker
from reconcile.config.misread_prompts import as_misread
from reconcile.config.reader import Reader
from reconcile.config.section import Section, plain_word
from reconcile.config.types import SECRETS_FILE, Config, Node
from reconcile.model.text import short_hash
from reconcile.vault.names import tidy_name

# A node adds to these mappings of `defaults`. With any other key, it replaces the default.
_MERGED_WITH_DEFAULTS = ("vars", "env", "agent_params", "checks", "source")
# In `defaults`, these are meant for agents and scripts. A source does not take them from there.
_NOT_FOR_SOURCES = (
    "command",
    "workers",
    "review",
    "isolation",
    "workdir",
    "output_from",
    "writes",
    "answer",
)
# Ids and labels go into file names.
_LONGEST_ID = 60
_LONGEST_LABEL = 30


class NodeBuilder:
    """Builds nodes against the vault's settings, executors and defaults."""

    def __init__(self, config: Config, reader: Reader, defaults: Section) -> None:
        self._config = config
        self._reader = reader
        self._defaults = defaults

    def build(self, node_id: str, written: Section, prompt: str) -> list[Node]:
        """The node, or its workers; nothing if it is disabled. Raises ConfigError or FatalError.

        `prompt` is the body of the note, for a node that is written as one.
        """
        own = aliases.standard(written)
        if not _is_enabled(self._with_defaults(own)):
            return []
        section = self._with_defaults(sources.without_mere_remark(own, self._config.warnings))
        _check_id(node_id, section)
        garbled.check_keys(section, garbled.EXACT_NODE_KEYS)

        keys = convert(NodeKeys, section, self._config.warnings)
        node = Node(**structs.asdict(keys))
        node.id = node_id
        node.group = node_id
        node.was = tuple(name.strip() for name in node.was if name.strip())
        node.name = node.name or node_id
        node.file = section.place.file
        node.line = section.place.line
        node.body = prompt
        if "fallback_executors" not in own and node.fallback_executors:
            self._drop_fallbacks_of_another_executor(node)
        sources.resolve(node, section, self._config)

        nodes = self._workers_of(node, section) if node.workers else [node]
        for each in nodes:
            self._complete(each, section, own)
        return nodes

    def _with_defaults(self, own: Section) -> Section:
        inherited = [key for key in self._defaults if _is_inherited(key, own)]
        section = Section(own.place)
        section.merge(self._defaults.only(inherited))
        section.merge(own)
        return section

    def _drop_fallbacks_of_another_executor(self, node: Node) -> None:
        """A node that departs from the default executor may do so to keep its notes at home."""
        default = convert(NodeKeys, self._defaults.only(["executor"]), warnings=[]).executor
        if plain_word(node.executor) != plain_word(default):
            node.fallback_executors = ()

    def _workers_of(self, node: Node, section: Section) -> list[Node]:
        workers = [_as_node(worker, node) for worker in node.workers]
        if len({worker.id for worker in workers}) < len(workers):
            cause = "two workers have one label"
            raise ConfigError(section, "workers", cause, "Give each its own.")
        if node.has_finishing_edits:
            cause = "the first worker to finish edits the input, which can cancel the others"
            remedy = "Leave such edits to a later node."
            self._config.warnings.append(section.problem("workers", cause, remedy, node.group))
        return workers

    def _complete(self, node: Node, section: Section, own: Section) -> None:
        """Check the node's keys against the vault, and fill in what follows from them."""
        config = self._config
        reader = self._reader

        # Skills come first, because an executor is checked for whether it can run their scripts.
        node.loaded_skills = tuple(
            skills.load_skill(reader, config.settings, section, name) for name in node.skills
        )
        executors.resolve(node, section, config)
        prompt_files.resolve(node, section, reader, config)
        outputs.resolve(node, section, reader, config)
        answer_fields.resolve(node, section, reader, config)
        checks.resolve(node, section)
        triggers.resolve(node, section, reader, config)
        refresh.resolve(node, section, config.warnings, is_default="refresh" not in own)
        node_places.resolve(node, section, reader, config)
        placeholders.check(node, section, reader, config.warnings)
        node.mcp = mcp_servers.load_servers(reader, section, node.mcp_servers)
        node.reads = gitignore_lines.tidy(section, "reads", node.reads)
        node.writes = gitignore_lines.tidy(section, "writes", node.writes)
        _check_env(node, section)

        # The hashes come last, since they cover all of the above.
        node.prompt_digest = short_hash(node.body, node.loaded_skills)
        node.fingerprint = fingerprint(config, node)
        node.first_release_fingerprint = first_release_fingerprint(config, node)
        misread = as_misread(node, section, reader, config.settings)
        node.misread_prompt_digest = misread.prompt_digest
        node.misread_fingerprint = first_release_fingerprint(config, misread)
        if node.was:
            node.first_release_fingerprint = ""  # it covered the former id and name


def _is_inherited(key: str, own: Section) -> bool:
    """Whether a key of `defaults` applies to the node that has these keys of its own."""
    if key == "command" and "executor" in own:
        # A command takes the place of any executor, so the node's choice would be lost.
        return False
    if "source" in own and key in _NOT_FOR_SOURCES:
        return False
    if key == "was":
        return False  # only one node can have been another
    if key == "source" and key not in own:
        return False  # it only completes the sources
    return key not in own or key in _MERGED_WITH_DEFAULTS


def _is_enabled(section: Section) -> bool:
    # Only this key is read, so that disabling a half-written node also silences its errors.
    return convert(NodeKeys, section.only(["enabled"]), warnings=[]).enabled


def _check_id(node_id: str, section: Section) -> None:
    if garbled.is_garbled(node_id):
        raise garbled.error(section, "name")  # under another id, it would do all its work again
    if tidy_name(node_id, _LONGEST_ID) != node_id:
        cause = f'"{node_id}" cannot be an id, which goes into file names'
        raise ConfigError(section, "name", cause, "End the name with a short id, such as (EIC).")


def _check_env(node: Node, section: Section) -> None:
    for name in node.env:
        if "=" not in name:
            continue
        if section["env"].where(name).file == SECRETS_FILE:
            # `{KEY=value}` was written for `{KEY: value}`, so the name holds the secret.
            name = name.partition("=")[0] + "=..."
        raise ConfigError(section, "env", f'env: "{name}" is no variable name', "Rename it.")


def _as_node(worker: Worker, node: Node) -> Node:
    label = tidy_name(worker.label or worker.executor, _LONGEST_LABEL)
    return structs.replace(
        node,
        id=f"{node.id}-{label}",
        label=label,
        workers=(),
        executor=worker.executor or node.executor,
        command=() if worker.executor else node.command,
        # Workers are there to be compared, so one that names its executor means that one.
        fallback_executors=() if worker.executor else node.fallback_executors,
        output_path=worker.output_path or node.output_path,
        agent_params=node.agent_params | worker.agent_params,
    )
