"""From one node's keys to the `Node`s that it stands for."""

import re
import string

from msgspec import structs

from reconcile.config import aliases, prompt_files, triggers
from reconcile.config.builtins import BUILTINS
from reconcile.config.convert import ConfigError, convert
from reconcile.config.fingerprint import fingerprint
from reconcile.config.format_1_fingerprint import format_1_fingerprint
from reconcile.config.keys import NodeKeys
from reconcile.config.reader import Reader, is_outside
from reconcile.config.types import SCRIPT, Config, Node
from reconcile.config.yaml_source import Section
from reconcile.model.errors import suggest
from reconcile.model.text import short_hash
from reconcile.vault.names import safe_name

_MERGED = ("vars", "env", "agent_params")
_NAME_FIELDS = {"title", "agent", "date", "datetime"}
_LOG_FIELDS = {"timestamp", "agent", "execution_id"}


def check_executor(config: Config, section: Section, key: str, written: str) -> str:
    """The executor's own name, for a name in any letter case."""
    for name in config.executors:
        if name.lower().replace("-", "_") == written.strip().lower().replace("-", "_"):
            return name
    remedy = f"{suggest(written, config.executors)} Or declare it under `executors:`."
    raise ConfigError(section, key, f'unknown executor "{written}"', remedy)


class NodeBuilder:
    """Builds nodes against the vault's settings, executors and defaults."""

    def __init__(self, config: Config, reader: Reader, defaults: Section) -> None:
        self.config, self.reader, self.defaults = config, reader, defaults

    def build(self, node_id: str, written: Section, body: str | None) -> list[Node]:
        """The node, or its workers; nothing if it is disabled. Raises ConfigError or FatalError."""
        section = self._with_defaults(aliases.standard(written))
        switch = Section(section.place)
        switch.put("enabled", section.get("enabled"), section.where("enabled"))
        if not convert(NodeKeys, switch, []).enabled:
            return []
        if safe_name(node_id, 60) != node_id:
            cause = f'"{node_id}" cannot be an id, which goes into file names'
            raise ConfigError(
                section, "name", cause, "End the name with a short id, such as (EIC)."
            )
        node = Node(**structs.asdict(convert(NodeKeys, section, self.config.warnings)))
        node.id = node.group = node_id
        node.name = node.name or node_id
        node.file, node.line = section.place
        node.body = body or ""
        return [self._complete(sibling, section) for sibling in self._siblings(node, section)]

    def _with_defaults(self, own: Section) -> Section:
        section = Section(own.place)
        for key, value in self.defaults.items():
            replaced = key in own and key not in _MERGED
            if not replaced and not (key == "command" and "executor" in own):
                section.put(key, value, self.defaults.where(key))
        return section.merge(own)

    def _siblings(self, node: Node, section: Section) -> list[Node]:
        siblings = []
        for worker in node.workers:
            label = safe_name(worker.label or worker.executor, 30)
            siblings.append(
                structs.replace(
                    node,
                    id=f"{node.id}-{label}",
                    label=label,
                    workers=(),
                    executor=worker.executor or node.executor,
                    command=() if worker.executor else node.command,
                    output_path=worker.output_path or node.output_path,
                    agent_params=node.agent_params | worker.agent_params,
                )
            )
        if len({sibling.id for sibling in siblings}) < len(siblings):
            raise ConfigError(
                section, "workers", "two workers have one label", "Give each its own."
            )
        if siblings and (node.post_process_action or node.move_to or node.set_properties):
            cause = "the first worker to finish edits the input, which can cancel the others"
            self._warn(node, section, "workers", cause, "Leave such edits to a later node.")
        return siblings or [node]

    def _warn(self, node: Node, section: Section, key: str, cause: str, remedy: str) -> None:
        self.config.warnings.append(section.problem(key, cause, remedy, node.group))

    def _complete(self, node: Node, section: Section) -> Node:
        config, reader = self.config, self.reader
        node.loaded_skills = tuple(
            prompt_files.load_skill(reader, config.settings, section, name) for name in node.skills
        )
        self._executors(node, section)
        self._prompts(node, section)
        self._outputs(node, section)
        triggers.resolve(node, section, reader, config)
        node.mcp = prompt_files.load_servers(reader, section, node.mcp_servers)
        node.reads = triggers.tidy_patterns(section, "reads", node.reads)
        node.writes = triggers.tidy_patterns(section, "writes", node.writes)
        if misfit := next((name for name in node.env if not name or "=" in name), None):
            raise ConfigError(section, "env", f'env: "{misfit}" is no variable name', "Rename it.")
        node.prompt_digest = short_hash(node.body, node.loaded_skills)
        node.fingerprint = fingerprint(config, node)
        node.format_1_fingerprint = format_1_fingerprint(config, node)
        return node

    def _executors(self, node: Node, section: Section) -> None:
        config = self.config
        if node.command:
            node.executor, node.executor_choices = SCRIPT, ()
        else:
            node.executor = check_executor(config, section, "executor", node.executor)
        node.executor_choices = tuple(
            check_executor(config, section, "executor_choices", name)
            for name in node.executor_choices
        )
        if node.executor_property and not node.executor_choices:
            cause = "executor_property needs the executors that a note may pick"
            raise ConfigError(section, "executor_property", cause, "Add executor_choices.")
        if node.review:
            name = check_executor(config, section, "review", node.review.executor or node.executor)
            node.review = structs.replace(node.review, executor=name)
        for name in () if node.command else (node.executor, *node.executor_choices):
            builtin = BUILTINS.get(config.executors[name].kind)
            asked = {*node.allow, *(["mcp_servers"] if node.mcp_servers else [])} - {"all"}
            if any(s.scripts for s in node.loaded_skills) and not {"shell", "all"} & {*node.allow}:
                asked.add("scripts")
            for setting in sorted(
                asked - (builtin.honours if builtin else asked - {"mcp_servers"})
            ):
                key = {"mcp_servers": setting, "scripts": "skills"}.get(setting, "allow")
                remedy = "Set that up in the program itself, or use another executor."
                if setting == "scripts":
                    remedy = "To let it run a skill's scripts, add `allow: [shell]`."
                self._warn(node, section, key, f"{name} cannot honour {setting}", remedy)

    def _prompts(self, node: Node, section: Section) -> None:
        reader, settings = self.reader, self.config.settings
        if review := node.review:
            file = review.prompt and prompt_files.prompt_file(reader, settings, review.prompt)
            if not file and len(review.prompt.split()) == 1:
                cause = f'review: there is no prompt file for "{review.prompt}"'
                raise ConfigError(section, "review", cause, f"Add it to {settings.prompts_dir}.")
            node.review_body = (reader.body(file) or "") if file else review.prompt
        if node.body:
            return
        named = prompt_files.prompt_file(reader, settings, node.prompt) if node.prompt else None
        sentence = not named and len(node.prompt.split()) > 1
        file = named or prompt_files.prompt_file(reader, settings, node.group)
        if file:
            node.prompt_file, node.body = file, reader.body(file) or ""
            if node.prompt and not named:
                self._warn(node, section, "prompt", f"{file} is used, not prompt", "Drop one.")
        elif sentence:
            node.body = node.prompt.strip()
        if not node.body and not node.command and not node.modules:
            wanted = f"{settings.prompts_dir}/Any name ({node.prompt or node.group}).md"
            wanted = node.prompt if node.prompt.lower().endswith(".md") else wanted
            cause = f"its prompt file {file} is empty" if file else "it has no prompt file"
            remedy = f'Write the prompt in "{file or wanted}", or as a sentence in prompt.'
            raise ConfigError(section, "prompt", cause, remedy)

    def _outputs(self, node: Node, section: Section) -> None:
        has_folder = bool(node.output_path)
        node.output_path = self.reader.path(node.output_path) or "." * has_folder
        node.output_type = node.output_type or ("new_file" if has_folder else "none")
        if is_outside(node.output_path) and node.isolation != "none":
            cause = f'output_path: "{node.output_path}" is outside the vault'
            remedy = "That needs `isolation: none`, which gives up merge and undo."
            raise ConfigError(section, "output_path", cause, remedy)
        if has_folder:
            self.reader.check_folder(section, "output_path", node.output_path)
        if odd := set(re.findall(r"\{(\w+)\}", node.output_naming)) - _NAME_FIELDS:
            remedy = suggest(min(odd), sorted(_NAME_FIELDS))
            self._warn(node, section, "output_naming", f"{{{min(odd)}}} is not filled in", remedy)
        declared = None if node.command else self.config.executors[node.executor]
        prints = node.output_from == "stdout" or (declared and declared.prints_output)
        if prints and not has_folder:
            raise ConfigError(
                section, "output_from", "stdout has nowhere to go", "Add output_path."
            )
        if node.isolation == "none" and (node.review or node.approval == "before_apply"):
            cause = "with isolation: none, changes are in the vault before anyone can check them"
            raise ConfigError(
                section, "isolation", cause, "Drop it, or drop review and before_apply."
            )
        if node.trash_linked and not node.trash_linked.property:
            raise ConfigError(section, "trash_linked", "trash_linked has no property", "Add one.")
        try:
            fields = [part[1:] for part in string.Formatter().parse(node.log_pattern)]
        except ValueError:
            fields = [("?", "", None)]
        if any(f[0] is not None and (f[0] not in _LOG_FIELDS or f[1] or f[2]) for f in fields):
            remedy = "Use only {timestamp}, {agent} and {execution_id}."
            raise ConfigError(section, "log_pattern", "log_pattern has an unknown field", remedy)
        node.move_to = re.sub(r"\A\./|/\Z", "", node.move_to.replace("\\", "/"))
