"""All that a run is told: its input, the values of its placeholders, and what came before it."""

import posixpath
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from reconcile.changes.corrections import Correction
from reconcile.config import parameters
from reconcile.config.reader import Reader
from reconcile.config.replies import ReplyUse
from reconcile.config.types import Config, Node
from reconcile.config.variables import Composed, compose
from reconcile.model.jobs import Job
from reconcile.model.own_placeholders import RunFacts
from reconcile.model.placeholders import Values
from reconcile.model.text import as_vars, lookup
from reconcile.model.twins import KnownMarkers
from reconcile.run.output_paths import output_name
from reconcile.vault.encoding import TEXT_LIMIT, is_text
from reconcile.vault.files import Vault
from reconcile.vault.names import stem
from reconcile.vault.note import Note, read_note


class Upstream(Struct):
    """What an upstream node has done since this node last ran. Scripts read these field names."""

    outputs: list[str] = []
    missing: list[str] = []  # its jobs that are not done, in words


class Editor(Struct, frozen=True):
    """Who has made a change to the input. Scripts read these field names."""

    node: str | None = None  # None for a person, or any program but ours
    run: str | None = None
    failed: bool = False  # the change is that of its `on_failure`
    logbook: str | None = None  # that of its node


class Refresh(Struct, frozen=True, kw_only=True):
    """What has happened since the node processed the input. Scripts read these field names."""

    diff: str | None  # of the input; None if it is no text, or its earlier text is not known
    outputs: list[str]  # where those of that work are now
    corrections: dict[str, list[Correction]]  # by output


class RunContext(Struct, kw_only=True):
    """One run's circumstances."""

    # `read_context` gives these. They are enough to fill in placeholders.
    config: Config
    node: Node
    job: Job
    time: datetime  # what the run is to treat as now
    note: Note  # its input, if that is text
    composed: Composed  # its instructions and its variables

    # `lifecycle/context.py` adds these, from the ledger.
    output_folder: str = ""  # `output_path`, filled in; until then, its fixed head
    output: str = ""  # a free name for its output
    prints_output: bool = False  # what the work's executor prints is saved under that name
    reply_use: ReplyUse | None = None  # if that executor has no tools
    task: str = ""  # the file in which the agent may report a status
    upstream: dict[str, Upstream] = {}
    feedback: tuple[str, ...] = ()
    error: str = ""  # of the attempt before
    continues: bool = False  # the workspace holds an earlier run's changes
    known_markers: KnownMarkers | None = None  # of the input, to find the job's among its twins
    workspace_root: Path = Path()
    attachments_left_out: int = 0
    not_downloaded: list[str] = []  # files that it may read and cannot, the most needed first
    executor: str = ""  # the name of the one that does the work
    whole_texts: dict[str, str | None] = {}  # see `lifecycle/whole_texts.py`
    included_notes: dict[str, str] = {}  # their texts, by path
    run_facts: RunFacts = field(default_factory=RunFacts)
    answer_schema: dict[str, Any] | None = None  # of the node's `answer`
    taken_along: list[str] = []  # the paths of `batch_new`
    # What has happened to the input since the node last worked on it.
    changed_by: list[Editor] = []
    refresh: Refresh | None = None  # only if the node has `refresh`, and has worked on it
    work_stands: bool = False  # that work is still there, so the run may find nothing to change

    @property
    def has_output(self) -> bool:
        """Whether its output is there already, from the node's earlier work on the input."""
        return self.refresh is not None and self.output in self.refresh.outputs

    @property
    def params(self) -> dict[str, Any]:
        """The work's `agent_params`, with the model that a workflow note has chosen."""
        choices = self.composed.choices
        executor = self.config.executor_of(self.node, self.executor)
        params = parameters.for_work(self.node, executor)
        if model := choices.models.get(self.executor):
            params["model"] = model
        elif choices.note and self.executor != self.node.executor:
            params.pop("model", None)  # the node's is one of another CLI's
            params |= executor.agent_params
        return params

    @property
    def input_paths(self) -> list[str]:
        """The files that the run is for, as far as they are there to be read."""
        job = self.job
        paths = [item.path for item in job.inputs]
        if not paths and job.has_input:
            paths = [job.path]
        return paths + [path for path in self.taken_along if path != job.path]

    @property
    def date(self) -> str:
        """The slot's date, or else today's."""
        return f"{self.time:%Y-%m-%d}"

    @property
    def title(self) -> str:
        """The input's name, or else the date."""
        return stem(self.job.path) if self.job.path else self.date

    def values(self) -> Values:
        """What the placeholders stand for."""
        named = {
            "title": self.title,
            "input": self.job.path,
            "folder": posixpath.dirname(self.job.path) or ".",
            "agent": self.node.id,
        }
        own_vars = as_vars(lookup(self.note.properties, self.node.vars_property))
        return Values(
            time=self.time,
            daily_notes=self.config.obsidian.daily_notes,
            named=named | self.variable_values(),
            properties=self.note.properties,
            vars_of_note=frozenset(f"vars.{name}" for name in own_vars),
        )

    def variable_values(self) -> dict[str, str]:
        """The value of each `{{vars.NAME}}`."""
        return {f"vars.{name}": value for name, value in self.composed.vars.items()}

    def default_output(self) -> str:
        """`output_naming`, filled in, in the output folder. A file may have that name already."""
        name = output_name(self.node, self.values())
        return posixpath.normpath(posixpath.join(self.output_folder, name))


def read_context(config: Config, reader: Reader, node: Node, job: Job, now: float) -> RunContext:
    """Read what the job's placeholders need. Raises FatalError if a module is missing."""
    note = read_input(reader.vault, job)
    composed = compose(config, reader, node, node.prompt_folder_for(job.path))
    own_vars = as_vars(lookup(note.properties, node.vars_property))
    composed.set_vars(own_vars, f"the note's {node.vars_property}")
    composed.set_vars(job.vars or {}, "the command line")
    # Monday's roundup is about Monday, even if the machine was asleep until Tuesday.
    time = config.local(job.slot_time if job.slot else now)
    return RunContext(
        config=config,
        node=node,
        job=job,
        time=time,
        note=note,
        composed=composed,
        output_folder=node.output_path,
    )


def read_input(vault: Vault, job: Job) -> Note:
    """The input as a note. It is empty if there is none that can be read as text.

    Raises Evicted.
    """
    if not job.has_input or not is_text(job.path):
        return Note("")
    vault.require(job.path)
    try:
        if vault.locate(job.path).stat().st_size > TEXT_LIMIT:
            return Note("")
        return read_note(job.path, vault.read(job.path) or b"")
    except OSError:
        return Note("")
