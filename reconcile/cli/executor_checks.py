"""What `doctor` checks of the executors: their programs, confinement and permissions."""

import re
from collections.abc import Iterator

from reconcile.config.builtins import BUILTINS
from reconcile.config.types import Config, Node
from reconcile.model.errors import Problem
from reconcile.run import launch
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
        names = [node.executor]
        if node.review:
            names.append(node.review.executor)
        for executor in (config.executor_of(node, name) for name in names):
            program = executor.binary or executor.command[0]
            search_path = executor.env.get("PATH", tick_path)
            has_placeholder = "{" in program  # only a run knows what it stands for
            if has_placeholder or (program, search_path) in checked:
                continue
            checked.add((program, search_path))
            try:
                launch.find_program(program, executor.kind, vault.root, search_path)
            except launch.NotFound as error:
                yield Problem(node.file, cause, str(error), node.line, node.id)


def unconfined_executors(config: Config) -> Iterator[Problem]:
    """A warning for each executor in use whose CLI cannot be kept within a node's permissions."""
    names = {node.executor for node in config.nodes.values() if not node.command}
    for name in sorted(names):
        builtin = BUILTINS.get(config.executors[name].kind)
        if builtin and builtin.unconfined:
            remedy = "Give it only notes that you trust, or use another executor."
            yield Problem(name, f"it is not fully confined: {builtin.unconfined}", remedy)


def missing_permissions(config: Config) -> Iterator[Problem]:
    """A warning for each permission that a node lacks, and that its prompt seems to need."""
    for node in config.nodes.values():
        # Permissions bind only the built-in CLIs. Any other program does as it likes.
        if node.command or config.executors[node.executor].kind not in BUILTINS:
            continue
        for permission, signs in _SIGNS_OF_NEED.items():
            if _has_permission(node, permission):
                continue
            if sign := signs.search(node.body):
                cause = f'its prompt says "{sign[0]}", so it may need {permission}'
                remedy = f"If so, add `{_line_that_grants(node, permission)}` to it."
                yield Problem(node.file, cause, remedy, node.line, node.id)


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
