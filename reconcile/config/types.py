"""The configuration as the rest of the program sees it."""

import posixpath
from collections.abc import Iterable, Mapping
from datetime import datetime, tzinfo
from typing import Any

from msgspec import Struct, field, structs

from reconcile.config.keys import KEYS_THAT_EDIT_THE_INPUT, NodeKeys, Settings
from reconcile.model.errors import Problem
from reconcile.model.selector import Paths, Selector
from reconcile.model.text import as_text, lookup

SCRIPT = "command"
DISABLED = "it is disabled"
SECRETS_FILE = "secrets.yaml"


class Executor(Struct, frozen=True):
    """How an agent is started. `kind` is a built-in's name, or `command`."""

    name: str
    kind: str
    binary: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    command: tuple[str, ...] = ()
    prints_output: bool = False
    ai: bool = True


class Skill(Struct, frozen=True):
    """Instructions that join the prompt. `scripts` are vault paths."""

    name: str
    text: str
    scripts: tuple[str, ...] = ()


class Node(NodeKeys, kw_only=True):
    """A node with its defaults filled in, its paths tidied and its files read."""

    group: str = ""  # the id of the node whose worker it is, else its own
    label: str = ""
    file: str = ""
    line: int | None = None
    prompt_file: str = ""
    body: str = ""
    review_body: str = ""
    loaded_skills: tuple[Skill, ...] = ()
    mcp: dict[str, dict[str, Any]] = field(default_factory=dict)
    selector: Selector | None = None
    link_paths: Paths | None = None
    settle: float = 0.0
    min_interval: float = 0.0
    prompt_digest: str = ""
    fingerprint: str = ""  # of the settings that could mend a failed run
    format_1_fingerprint: str = ""

    @property
    def file_trigger(self) -> str:
        """Its file trigger, or the empty text."""
        return self.selector.kind if self.selector else ""

    @property
    def edits_input(self) -> bool:
        """Whether a run is expected to change its input where it stands."""
        finishes = any(getattr(self, key) for key in KEYS_THAT_EDIT_THE_INPUT)
        return bool(self.output_type == "update_file" or finishes or not self.output_path)

    @property
    def destinations(self) -> list[str]:
        """The folders that `move_to` leads to from the input folders."""
        if not self.move_to.startswith(("..", "{{folder}}")):
            return [self.move_to] if self.move_to else []
        step = self.move_to.replace("{{folder}}", ".")
        return [posixpath.normpath(f"{folder}/{step}") for folder in self.input_path]

    def home_of(self, path: str) -> str:
        """The folder that decides the modules and variables for an input."""
        return path.rpartition("/")[0] if self.vars_from or self.modules else ""

    def executor_for(self, properties: Mapping[str, Any]) -> str | None:
        """The executor for an input, or None if it names one that is not among the choices."""
        wanted = as_text(lookup(properties, self.executor_property)).strip().lower()
        choices = {name.lower(): name for name in (self.executor, *self.executor_choices)}
        return choices.get(wanted) if wanted else self.executor


def _for_node(executor: Executor, node: Node) -> Executor:
    prints = executor.prints_output or node.output_from == "stdout"
    return structs.replace(
        executor,
        env=executor.env | node.env,
        # Without a folder, there is nowhere to save what it prints.
        prints_output=prints and bool(node.output_path),
    )


class Config(Struct, kw_only=True):
    """A vault's configuration. A node that is disabled or faulty is only in `set_aside`."""

    settings: Settings
    zone: tzinfo
    nodes: dict[str, Node] = {}
    set_aside: dict[str, str] = {}  # id: why
    executors: dict[str, Executor] = {}
    system_prompt: str = ""
    secrets: tuple[str, ...] = ()  # values that no log may hold
    ignored_properties: frozenset[str] = frozenset()  # `ignore_properties`, in lower case
    everywhere: Paths = Paths()  # the whole vault, less what is never an input
    protected: tuple[str, ...] = ()  # gitignore patterns: changing these needs a yes
    errors: list[Problem] = []
    warnings: list[Problem] = []

    @property
    def marker_patterns(self) -> set[str]:
        """Those of all nodes."""
        return {
            n.trigger_content_pattern for n in self.nodes.values() if n.file_trigger == "marker"
        }

    def named(self, name: str) -> list[Node]:
        """The node with this id in any letter case, or all of its workers."""
        wanted = name.strip().casefold()
        return [n for n in self.nodes.values() if wanted in (n.id.casefold(), n.group.casefold())]

    def ids(self, names: Iterable[str]) -> set[str]:
        """The ids of all nodes that the names stand for."""
        return {node.id for name in names for node in self.named(name)}

    def executor_of(self, node: Node, name: str) -> Executor:
        """The executor of this name, as it runs for the node. Any other name is its script."""
        script = Executor(name, SCRIPT, command=node.command, ai=False)
        return _for_node(self.executors.get(name, script), node)

    def default_executor(self, node: Node) -> Executor:
        """The executor that works for the node unless an input picks another."""
        if node.command:
            return _for_node(Executor(SCRIPT, SCRIPT, command=node.command, ai=False), node)
        return self.executor_of(node, node.executor)

    def executors_of(self, node: Node) -> list[Executor]:
        """Every executor that may work or review for the node, the default first."""
        others = list(node.executor_choices)
        if node.review:
            others.append(node.review.executor)
        return [self.default_executor(node), *(self.executor_of(node, name) for name in others)]

    def local(self, time: float) -> datetime:
        """A time in the vault's zone."""
        return datetime.fromtimestamp(time, self.zone)

    def clock(self, time: float, now: float) -> str:
        """A time as short as it can be said."""
        then = self.local(time)
        same_day = then.date() == self.local(now).date()
        return f"{then:%H:%M}" if same_day else f"{then:%Y-%m-%d %H:%M}"
