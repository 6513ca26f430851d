"""The `executors` section, and the check of the executors that a node names."""

from msgspec import structs

from reconcile.config import model_servers
from reconcile.config.builtins import BUILTINS, Ability
from reconcile.config.convert import convert, subsection
from reconcile.config.errors import ConfigError
from reconcile.config.hours import check_hours
from reconcile.config.keys import ExecutorKeys, NodeKeys, Worker
from reconcile.config.section import Section, plain_word
from reconcile.config.types import API, SCRIPT, Config, Executor, Node
from reconcile.config.unknown_keys import refuse_near_miss
from reconcile.model.errors import Problem, suggest

_KEY_THAT_ASKS_FOR: dict[Ability, str] = {
    "web": "allow",
    "shell": "allow",
    "mcp_servers": "mcp_servers",
    "scripts": "skills",
}
# Nothing confines an executor that is a `command`, so it can do whatever a node allows. But there
# is no way to hand it MCP servers.
_HONOURED_BY_A_COMMAND: frozenset[Ability] = frozenset({"web", "shell", "scripts"})


def read_executors(declared: Section, warnings: list[Problem]) -> dict[str, Executor]:
    """The built-in executors and the declared ones, which may replace them. Raises ConfigError."""
    executors = {
        name: Executor(name=name, kind=name, binary=builtin.binary)
        for name, builtin in BUILTINS.items()
    }
    for name in declared:
        executors[name] = _declared_executor(declared, name, warnings)
    return executors


def _declared_executor(declared: Section, name: str, warnings: list[Problem]) -> Executor:
    section = subsection(declared, name)
    keys = convert(ExecutorKeys, section, warnings)
    check_hours(section, keys.hours)
    common = _with_common_keys(name, keys)
    if keys.trouble_exit_codes and not keys.command:
        cause = "trouble_exit_codes is only for a command"
        warnings.append(section.problem("trouble_exit_codes", cause, "Take it out."))

    if keys.api:
        address = model_servers.checked_address(keys, section)
        return structs.replace(
            common,
            kind=API,
            api=address,
            api_key=keys.api_key.strip(),
            prints_output=True,
            only_replies=True,
            max_input_tokens=keys.max_input_tokens or model_servers.default_input_limit(address),
        )
    if keys.command:
        return structs.replace(
            common,
            kind=SCRIPT,
            command=keys.command,
            only_replies=keys.ai and common.prints_output,
            trouble_exit_codes=keys.trouble_exit_codes,
        )

    # An entry that has a built-in's name needs no `base`.
    kind = keys.base or name
    if kind not in BUILTINS:
        cause = f'executor "{name}" needs a command, an api, or a built-in as its base'
        raise ConfigError(declared, name, cause, suggest(kind, BUILTINS))
    return structs.replace(common, kind=kind, binary=keys.binary or BUILTINS[kind].binary)


def _with_common_keys(name: str, keys: ExecutorKeys) -> Executor:
    """All that does not depend on its kind, which is left empty."""
    return Executor(
        name=name,
        kind="",
        args=keys.args,
        env=keys.env,
        prints_output=keys.output_from == "stdout",
        ai=keys.ai,
        agent_params=keys.agent_params | ({"model": keys.model} if keys.model else {}),
        max_input_tokens=keys.max_input_tokens,
        hours=keys.hours,
        max_utilization=keys.max_utilization,
    )


def resolve(node: Node, section: Section, config: Config) -> None:
    """Spell each executor of the node as it is declared. Raises ConfigError."""
    if node.has_own_program:
        node.executor = SCRIPT
        node.executor_choices = ()
        node.fallback_executors = ()
    else:
        if config.has_model_server:
            _refuse_slips_in_executor(section)
        node.executor = _declared_name(config, section, "executor", written=node.executor)
        node.executor_choices = tuple(
            _declared_name(config, section, "executor_choices", written=choice)
            for choice in node.executor_choices
        )
        node.fallback_executors = tuple(
            _declared_name(config, section, "fallback_executors", written=fallback)
            for fallback in node.fallback_executors
        )

    if node.executor_property and not node.executor_choices:
        cause = "executor_property needs the executors that a note may pick"
        raise ConfigError(section, "executor_property", cause, "Add executor_choices.")

    if node.review:
        written = node.review.executor or node.executor
        reviewer = _declared_name(config, section, "review", written=written)
        # A copy, since the workers of one node share its `review`.
        node.review = structs.replace(node.review, executor=reviewer)

    if not node.has_own_program:
        for name in node.work_executors:
            config.warnings += _unhonoured(node, section, config.executors[name])


def _refuse_slips_in_executor(section: Section) -> None:
    """Or the notes would go to the default, which is in the cloud."""
    refuse_near_miss(NodeKeys, section, "executor")
    workers = section.get("workers")
    for worker in workers if isinstance(workers, list) else [workers]:
        if isinstance(worker, Section):
            refuse_near_miss(Worker, worker.tidied(), "executor")


def kept_transcripts(config: Config) -> list[Problem]:
    """One warning for each executor that cannot honour a node's `keep_transcript: false`."""
    names = {
        executor.name
        for node in config.nodes.values()
        for executor in config.executors_of(node)
        if not node.keep_transcript
        and node.sandbox != "strict"
        and _always_keeps_transcript(executor)
    }
    cause = "it saves each conversation in its own folder, in spite of keep_transcript: false"
    remedy = "Use another executor, or set `keep_transcript: true`."
    return [Problem(name, cause, remedy) for name in sorted(names)]


def _always_keeps_transcript(executor: Executor) -> bool:
    builtin = BUILTINS.get(executor.kind)
    return builtin is not None and builtin.always_keeps_transcript


def _declared_name(config: Config, section: Section, key: str, *, written: str) -> str:
    wanted = plain_word(written)
    for name in config.executors:
        if name.lower().replace("-", "_") == wanted:
            return name
    remedy = f"{suggest(written, config.executors)} Or declare it under `executors:`."
    raise ConfigError(section, key, f'unknown executor "{written}"', remedy)


def _unhonoured(node: Node, section: Section, executor: Executor) -> list[Problem]:
    """A warning for each thing that the node asks for and the executor cannot be told."""
    builtin = BUILTINS.get(executor.kind)
    honoured = builtin.honours if builtin else _HONOURED_BY_A_COMMAND
    if executor.kind == API:
        honoured = frozenset()

    warnings = []
    for ability in sorted(_abilities_asked_by(node) - honoured):
        cause = f"{executor.name} cannot honour {ability}"
        if executor.kind == API:
            remedy = "It has no tools, and goes without. For that, use an agent CLI."
        elif ability == "scripts":
            remedy = "To let it run a skill's scripts, add `allow: [shell]`."
        else:
            remedy = "Set that up in the program itself, or use another executor."
        warnings.append(section.problem(_KEY_THAT_ASKS_FOR[ability], cause, remedy, node.group))
    return warnings


def _abilities_asked_by(node: Node) -> set[Ability]:
    # `all` lifts the limits, which takes no ability.
    asked: set[Ability] = {allowance for allowance in node.allow if allowance != "all"}
    if node.mcp_servers:
        asked.add("mcp_servers")
    has_shell = "shell" in node.allow or "all" in node.allow
    if not has_shell and any(skill.scripts for skill in node.loaded_skills):
        asked.add("scripts")
    return asked
