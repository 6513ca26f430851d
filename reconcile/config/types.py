"""The configuration as the rest of the program sees it.

The fields of `Executor`, `Skill` and `Node` are hashed into stored fingerprints or printed as JSON,
so their names and values must not change.
"""

import posixpath
from collections.abc import Iterable, Mapping
from datetime import datetime, tzinfo
from typing import Any

from msgspec import Struct, field, structs

from reconcile.config.keys import KEYS_THAT_EDIT_THE_INPUT, NodeKeys, Settings
from reconcile.model.conditions import Conditions
from reconcile.model.debris import without_numbers
from reconcile.model.errors import Problem
from reconcile.model.obsidian import ObsidianSettings
from reconcile.model.patterns import gitignore_in_any_case, inside
from reconcile.model.placeholders import Values, fixed_head, placeholders_in, split_place
from reconcile.model.selector import Paths, Selector
from reconcile.model.text import as_text, day_and_time, lookup

SCRIPT = "command"  # the kind of an executor that is no built-in, and the executor of a script node
SOURCE = "source"  # the kind of the executor of a node with a `source`
API = "api"  # the kind of an executor that calls a model's server
DISABLED = "it is disabled"  # in `Config.set_aside`, for a node that has no fault
SECRETS_FILE = "secrets.yaml"


class Executor(Struct, frozen=True):
    """How an agent or a script is started."""

    name: str
    kind: str  # a built-in's name, SCRIPT, SOURCE or API
    binary: str = ""  # only of a built-in
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    command: tuple[str, ...] = ()  # only of the kind SCRIPT
    prints_output: bool = False  # what it prints is the output note
    only_replies: bool = False  # it is a model without tools; see `replies.py`
    ai: bool = True  # its runs count toward the budgets
    trouble_exit_codes: tuple[int, ...] = ()  # only of the kind SCRIPT
    api: str = ""  # only of the kind API
    api_key: str = ""
    agent_params: dict[str, Any] = {}
    max_input_tokens: int | None = None
    hours: str = ""
    max_utilization: float | None = None

    @property
    def is_script(self) -> bool:
        """Whether it is any program but a built-in agent CLI."""
        return self.kind in (SCRIPT, SOURCE)


class Skill(Struct, frozen=True):
    """Instructions that join the prompt. `scripts` are vault paths."""

    name: str
    text: str
    scripts: tuple[str, ...] = ()


class Node(NodeKeys, kw_only=True):
    """A node with its defaults filled in, its paths tidied and its files read."""

    group: str = ""  # the id of the node whose worker it is, else its own
    label: str = ""  # only of a worker
    former_ids: tuple[str, ...] = ()  # those that `was` gives it; they still stand for it

    # Where it is written.
    file: str = ""
    line: int | None = None

    # What was read from other files.
    prompt_file: str = ""  # empty if the prompt is written with the node
    body: str = ""  # the prompt
    review_body: str = ""  # the review's prompt
    loaded_skills: tuple[Skill, ...] = ()
    mcp: dict[str, dict[str, Any]] = field(default_factory=dict)  # its entries of .mcp.json

    # `output_path` as written, if it has placeholders. That key then keeps the folders before them.
    output_template: str = ""
    # Those in it and in `output_naming`, less the fields that the latter has of old.
    output_placeholders: tuple[str, ...] = ()

    # What follows from its trigger keys.
    selector: Selector | None = None  # None if it watches no files
    link_paths: Paths | None = None  # where the notes of `wait_for_links` are
    window_days: int = 0  # of `input_window`
    settle: float = 0.0  # `settle_seconds`, or its default
    settle_after_change: float = 0.0  # the same before a refresh
    min_interval: float = 0.0  # `min_interval_minutes` or its default, in seconds

    prompt_digest: str = ""  # of the prompt and the skills
    fingerprint: str = ""  # of the settings that could mend a failed run
    first_release_fingerprint: str = ""
    # The first release's two hashes on Python 3.11.2; see `misread_prompts.py`.
    misread_prompt_digest: str = ""
    misread_fingerprint: str = ""

    @property
    def has_own_program(self) -> bool:
        """Whether a command or a source takes the place of an executor."""
        return bool(self.command) or self.source is not None

    @property
    def work_executors(self) -> tuple[str, ...]:
        """The names of those that may do its work, the default first."""
        return self.executor, *self.executor_choices, *self.fallback_executors

    @property
    def clips_links(self) -> bool:
        """Whether it is a page source."""
        return self.source is not None and self.source.type == "page"

    @property
    def file_trigger(self) -> str:
        """The kind of its selector, or the empty text if it watches no files."""
        return self.selector.kind if self.selector else ""

    @property
    def refreshes_new_files(self) -> bool:
        """Whether `refresh` owes it runs. A modified node has those without."""
        return self.selector is not None and self.selector.refresh

    @property
    def conditions(self) -> Conditions:
        """What narrows its trigger."""
        return Conditions(self.when, self.tagged)

    @property
    def has_starred_input(self) -> bool:
        """Whether an `input_path` stands for several folders."""
        return any("*" in folder for folder in self.input_path)

    @property
    def has_finishing_edits(self) -> bool:
        """Whether reconcile itself edits or moves the input after a run."""
        return any(getattr(self, key) for key in KEYS_THAT_EDIT_THE_INPUT)

    @property
    def edits_input(self) -> bool:
        """Whether a run is expected to change its input where it stands."""
        if self.output_type == "update_file" or self.has_finishing_edits:
            return True
        if self.append_to:
            return self._appends_to_input
        # With no folder for outputs, the input is the only place for the work to go.
        return not self.output_path

    @property
    def _appends_to_input(self) -> bool:
        note, _ = split_place(self.append_to)
        return placeholders_in(note) in (["input"], ["folder", "title"])

    @property
    def names_its_output(self) -> bool:
        """Whether each run is given a name for a file to write."""
        return bool(self.output_path) and self.output_type != "update_file"

    @property
    def output_properties(self) -> list[str]:
        """The input's properties without which its output has no path."""
        return self._output_needs("note.")

    @property
    def output_variables(self) -> list[str]:
        """The variables without which it has none."""
        return self._output_needs("vars.")

    def _output_needs(self, family: str) -> list[str]:
        names = self.output_placeholders
        return [name.removeprefix(family) for name in names if name.startswith(family)]

    @property
    def destinations(self) -> list[str]:
        """The folders that `move_to` leads to or below, from the input folders."""
        return self._known_folders(self.move_to)

    @property
    def written_folders(self) -> list[str]:
        """Those, and the folders that outputs go to or below."""
        if self.output_template:
            return [*self._known_folders(self.output_template), *self.destinations]
        return [folder for folder in (self.output_path, *self.destinations) if folder]

    def _known_folders(self, template: str) -> list[str]:
        """As far as they are known before a run. None is, if any folder could be meant."""
        head = fixed_head(template.replace("{{folder}}", "."))
        if template.startswith(("..", "{{folder}}")):
            return [posixpath.normpath(f"{folder}/{head}") for folder in self.input_path]
        return [head] if head else []

    @property
    def awaited_properties(self) -> list[str]:
        """Those that name the notes of `wait_for_links`."""
        rule = self.wait_for_links
        if rule is None or not rule.property:
            return []
        return [rule.property] if isinstance(rule.property, str) else list(rule.property)

    def is_in_logbook(self, path: str) -> bool:
        """In any letter case, as some file systems ignore it."""
        return bool(self.logbook) and inside(path.lower(), self.logbook.lower())

    @property
    def looks_above_input(self) -> bool:
        """Whether notes in or above an input's folder have a say in its run."""
        return bool(self.vars_from or self.modules or self.workflow)

    def prompt_folder_for(self, path: str) -> str:
        """The folder that decides the modules and variables for an input."""
        if not self.looks_above_input:
            # They are the same everywhere, so all inputs can share one answer.
            return ""
        return path.rpartition("/")[0]

    def executor_for(self, properties: Mapping[str, Any], of_workflow: str = "") -> str | None:
        """The executor for an input, or None if it names one that is not among the choices."""
        wanted = as_text(lookup(properties, self.executor_property)).strip().lower()
        if not wanted:
            return of_workflow or self.executor
        choices = {name.lower(): name for name in (self.executor, *self.executor_choices)}
        return choices.get(wanted)


def _for_node(executor: Executor, node: Node) -> Executor:
    """The executor with the node's own `env` and `output_from` laid over it."""
    prints = executor.prints_output or node.output_from == "stdout"
    env = executor.env | node.env
    if executor.name != node.executor and executor.name in node.fallback_executors:
        env |= executor.env  # the node's may name the first provider
    return structs.replace(
        executor,
        only_replies=_only_replies(executor, node),
        env=env,
        # Without a folder, there is nowhere to save what it prints.
        prints_output=prints and bool(node.output_path),
    )


def _only_replies(executor: Executor, node: Node) -> bool:
    if executor.kind != SCRIPT or not executor.ai:
        return executor.only_replies
    if _leaves_input_to_command(node):
        return False
    # The node's `output_from` says nothing of a command that only reviews for it.
    is_told_to_print = node.output_from == "stdout" and executor.name in node.work_executors
    return executor.only_replies or is_told_to_print


def _leaves_input_to_command(node: Node) -> bool:
    """Whether a command that prints is to edit the input itself, as in the first release."""
    if node.output_path:
        return node.output_type == "update_file"
    # Without a merge, a reply could replace what a person types meanwhile.
    is_about_input = node.output_type == "update_file" or bool(node.trigger_content_pattern)
    return is_about_input and node.isolation == "none"


def _script_of(node: Node, name: str) -> Executor:
    kind = SOURCE if node.source else SCRIPT
    return Executor(name=name, kind=kind, command=node.command, ai=False)


class Config(Struct, kw_only=True):
    """A vault's configuration. A node that is disabled or faulty is only in `set_aside`."""

    settings: Settings
    zone: tzinfo
    obsidian: ObsidianSettings = ObsidianSettings()
    nodes: dict[str, Node] = {}  # by id, in the order written
    set_aside: dict[str, str] = {}  # by id, the reason in words
    executors: dict[str, Executor] = {}
    system_prompt: str = ""
    secrets: tuple[str, ...] = ()  # values that no log may hold
    ignored_properties: frozenset[str] = frozenset()  # `ignore_properties`, in lower case
    everywhere: Paths = Paths()  # the whole vault, less what is never an input
    protected: tuple[str, ...] = ()  # gitignore patterns: changing these needs a yes
    errors: list[Problem] = []  # each has cost one node, and left the others working
    warnings: list[Problem] = []

    @property
    def selectors(self) -> list[Selector]:
        """Those of all nodes that watch files."""
        return list(self.selectors_by_node.values())

    @property
    def selectors_by_node(self) -> dict[str, Selector]:
        """The same, by the nodes' ids."""
        return {node.id: node.selector for node in self.nodes.values() if node.selector}

    @property
    def marker_patterns(self) -> set[str]:
        """The regexes of all nodes that markers trigger."""
        nodes = self.nodes.values()
        return {node.trigger_content_pattern for node in nodes if node.file_trigger == "marker"}

    @property
    def has_model_server(self) -> bool:
        """Whether an executor has `api`. The owner may then count on notes staying at home."""
        return any(executor.kind == API for executor in self.executors.values())

    def is_in_tasks_folder(self, path: str) -> bool:
        """In any letter case, as some file systems ignore it."""
        return inside(path.lower(), self.settings.tasks_dir.lower())

    def is_in_a_logbook(self, path: str) -> bool:
        """Of any node."""
        return any(node.is_in_logbook(path) for node in self.nodes.values())

    @property
    def never_read(self) -> tuple[str, ...]:
        """Gitignore patterns for all that no run may see."""
        return (*self.settings.private, f"/{SECRETS_FILE}")

    def is_private(self, path: str) -> bool:
        """Whether `private` names the file, or the one that it may be a numbered copy of."""
        private = gitignore_in_any_case(self.settings.private)
        return path in private or without_numbers(path) in private

    def updates_links(self, node_id: str) -> bool:
        """Whether links follow the files that the node's runs move."""
        node = self.nodes.get(node_id)
        if node is None or node.update_links is None:
            return self.settings.update_links
        return node.update_links

    def named(self, name: str) -> list[Node]:
        """The node with this id in any letter case, or all of its workers. `was` counts too."""
        wanted = name.strip().casefold()
        nodes = self.nodes.values()
        found = [node for node in nodes if wanted in (node.id.casefold(), node.group.casefold())]
        return found or [node for node in nodes if wanted in map(str.casefold, node.former_ids)]

    def ids(self, names: Iterable[str]) -> set[str]:
        """The ids of all nodes that the names stand for."""
        ids: set[str] = set()
        for name in names:
            ids.update(node.id for node in self.named(name))
        return ids

    def ids_in_records(self, name: str) -> set[str]:
        """The ids, in lower case, that past runs of the node or of its workers may have.

        The config need not have the node any more. A former id counts, since the records have that
        until a tick has seen `was`.
        """
        ids = {name.strip()}
        for node in self.named(name):
            ids.update([node.id, *node.former_ids])
        return {each.casefold() for each in ids}

    def executor_of(self, node: Node, name: str) -> Executor:
        """The executor of this name, as it runs for the node. Any other name is its script."""
        executor = self.executors.get(name) or _script_of(node, name)
        return _for_node(executor, node)

    def default_executor(self, node: Node) -> Executor:
        """The executor that works for the node unless an input picks another."""
        if node.has_own_program:
            return _for_node(_script_of(node, SCRIPT), node)
        return self.executor_of(node, node.executor)

    def executors_of(self, node: Node) -> list[Executor]:
        """Every executor that may work or review for the node, the default first."""
        _, *others = node.work_executors
        if node.review:
            others.append(node.review.executor)
        return [self.default_executor(node), *(self.executor_of(node, name) for name in others)]

    def local(self, time: float) -> datetime:
        """A time in the vault's zone."""
        return datetime.fromtimestamp(time, self.zone)

    def clock(self, time: float) -> Values:
        """What `{{date}}` and its like stand for at this time."""
        return Values(self.local(time), self.obsidian.daily_notes)

    def short_time(self, time: float, now: float) -> str:
        """A time for a message, without its date if that is today's."""
        then = self.local(time)
        if then.date() == self.local(now).date():
            return f"{then:%H:%M}"
        return day_and_time(then)
