"""What `doctor` checks of the executors: their programs, confinement and permissions.

Each check covers all that may run for a node: its default, those that a note may pick, and its
reviewer.
"""

import re
from collections.abc import Iterator

from reconcile.cli.sandboxes import Confined
from reconcile.config.builtins import BUILTINS
from reconcile.config.model_servers import is_local
from reconcile.config.types import API, SOURCE, Config, Executor, Node
from reconcile.model.errors import Problem
from reconcile.model.ledger import Ledger
from reconcile.run.executors.command import takes_prompt
from reconcile.run.programs import find_program
from reconcile.run.runner import ExecutorUnusable
from reconcile.timer import TimerState
from reconcile.vault.files import Vault


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# By permission, the words that suggest that a prompt needs it. `[^.\n]` stays within a sentence.
_SIGNS_OF_NEED = {
    "shell": _any_of(
        r"```(?:sh|bash|zsh|shell)\b",  # a block of shell code
        r"\b(?:curl|ffmpeg|yt-dlp|git commit)\b",  # programs that prompts often name
        r"\b(?:run|execute)\b[^.\n]{0,40}(?:\.py\b|\.sh\b|\bscript\b|\bcommand\b)",  # run tidy.py
    ),
    "web": _any_of(
        r"\bweb ?(?:search|fetch)",  # in words, or as the name of a tool
        r"\b(?:search|browse) the (?:web|internet)",
        r"\bsearch online",
        r"\bfetch\b[^.\n]{0,30}\b(?:url|page|link)",  # fetch the linked page
    ),
    "mcp": _any_of(
        r"\bMCP\b",
        r"\bmcp__",  # how the name of an MCP server's tool begins
    ),
}

_MEANT_AS_PROMPT = re.compile(r"(?<!\$)\{prompt\}")  # `${prompt}` is a shell's own variable


def missing_programs(vault: Vault, config: Config, timer: TimerState) -> Iterator[Problem]:
    """An error for each program that a tick would not find, at the first node that needs it."""
    if timer.installed:
        # The timer has the PATH of the day when it was installed, which may not be this shell's.
        tick_path: str | None = timer.path
        cause = "it cannot start with the timer's PATH"
    else:
        tick_path = None
        cause = "it cannot start with this shell's PATH"

    checked = set()
    for node in config.nodes.values():
        for executor in config.executors_of(node):
            if executor.kind in (SOURCE, API):
                continue  # it runs on the Python that runs this
            program = executor.binary or executor.command[0]
            search_path = executor.env.get("PATH", tick_path)
            has_placeholder = "{" in program  # only a run knows what it stands for
            if has_placeholder or (program, search_path) in checked:
                continue
            checked.add((program, search_path))
            try:
                find_program(program, executor.kind, vault.root, search_path)
            except ExecutorUnusable as error:
                remedy = str(error)
                if _is_only_a_choice(node, executor):
                    remedy += f" Or take {executor.name} out of executor_choices."
                elif executor.kind in BUILTINS:
                    remedy += " Or use a local model: see docs/local-models.md."
                yield Problem(node.file, cause, remedy, node.line, node.id)


def _is_only_a_choice(node: Node, executor: Executor) -> bool:
    """Whether the node needs the executor for nothing but the notes that pick it."""
    is_reviewer = node.review is not None and node.review.executor == executor.name
    return executor.name != node.executor and not is_reviewer


def unconfined_executors(config: Config, confined: list[Confined]) -> Iterator[Problem]:
    """A warning for each executor whose CLI can do more in its sandbox than its node allows."""
    limits = set()  # with the executor's name
    for each in confined:
        executor = config.executor_of(config.nodes[each.node], each.executor)
        if executor.kind not in BUILTINS:
            continue
        for level, limit in BUILTINS[executor.kind].unconfined.items():
            if level == each.sandbox:
                limits.add((each.executor, limit))

    for name, limit in sorted(limits):
        remedy = "Give it only notes that you trust, or use another executor or a stricter sandbox."
        yield Problem(name, f"it is not fully confined: {limit}", remedy)


def uncounted_costs(config: Config, ledger: Ledger) -> Iterator[Problem]:
    """A warning for each executor that a `max_cost_per_day` misses, as its last work has shown."""
    has_cost = {}  # by node and executor
    for run in ledger.runs.values():
        if run.started.ai and run.finished and run.finished.outcome == "ok":
            has_cost[run.started.node, run.started.executor] = run.finished.cost is not None

    names = set()
    for node in config.nodes.values():
        if node.max_cost_per_day is None and config.settings.max_cost_per_day is None:
            continue
        for executor in config.executors_of(node):
            is_free = executor.kind == API and is_local(executor.api)
            if not is_free and not has_cost.get((node.id, executor.name), True):
                names.add(executor.name)
    for name in sorted(names):
        cause = "its runs have no known cost, so max_cost_per_day does not limit them"
        yield Problem(name, cause, "Name its `model` if you have not, or set max_runs_per_day.")


def unfilled_prompts(config: Config) -> Iterator[Problem]:
    """A warning for each executor that seems to count on a `{prompt}` which stays as it is."""
    for name, executor in config.executors.items():
        is_written = any(_MEANT_AS_PROMPT.search(word) for word in executor.command)
        if is_written and not any(map(takes_prompt, executor.command)):
            cause = "{prompt} is not filled in inside other text, where a note could add to code"
            remedy = 'Make it an argument of its own. A shell script can take that as "$1".'
            yield Problem(name, cause, remedy)


def missing_permissions(config: Config) -> Iterator[Problem]:
    """A warning for each permission that a node lacks, and that its prompts seem to need."""
    for node in config.nodes.values():
        prompts = _prompts_for_builtins(config, node)
        for permission, signs in _SIGNS_OF_NEED.items():
            if _has_permission(node, permission):
                continue
            if evidence := _quote_first(signs, prompts):
                cause = f"{evidence}, so it may need {permission}"
                remedy = f"If so, add `{_line_that_grants(node, permission)}` to it."
                yield Problem(node.file, cause, remedy, node.line, node.id)


def _prompts_for_builtins(config: Config, node: Node) -> dict[str, str]:
    """The node's prompts that a built-in CLI may be given, by what a message calls them.

    Permissions bind only those CLIs. Any other program does as it likes.
    """
    prompts = {}
    # A reviewer reads the work's prompt too, and is told to mend small faults itself.
    if any(executor.kind in BUILTINS for executor in config.executors_of(node)):
        prompts["its prompt"] = node.body
    if node.review and config.executor_of(node, node.review.executor).kind in BUILTINS:
        prompts["its review prompt"] = node.review_body
    return prompts


def _quote_first(signs: re.Pattern[str], prompts: dict[str, str]) -> str | None:
    for name, text in prompts.items():
        if sign := signs.search(text):
            return f'{name} says "{sign[0]}"'
    return None


def _has_permission(node: Node, permission: str) -> bool:
    if "all" in node.allow or permission in node.allow:
        return True
    if permission == "mcp":
        return bool(node.mcp_servers)
    if permission == "shell":
        # A skill's scripts may be run anyway, and they are probably what the prompt speaks of.
        return any(skill.scripts for skill in node.loaded_skills)
    return False


def _line_that_grants(node: Node, permission: str) -> str:
    if permission == "mcp":
        return "mcp_servers: [NAME]"
    return f"allow: [{', '.join([*node.allow, permission])}]"
