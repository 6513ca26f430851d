"""All that a run is told: the values of its placeholders, its output's name, its variables."""

import posixpath
import re
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from reconcile.changes.worktree import Worktree
from reconcile.config.reader import Reader
from reconcile.config.types import Config, Node
from reconcile.config.variables import Composed, compose
from reconcile.model.jobs import Job
from reconcile.model.text import as_text, as_vars, fill, lookup
from reconcile.vault.encoding import TEXT_LIMIT, is_text
from reconcile.vault.names import safe_name, stem
from reconcile.vault.note import Note, read_note


class Upstream(Struct):
    """What one upstream node has done since this node last ran."""

    outputs: list[str] = []
    missing: list[str] = []


class RunContext(Struct, kw_only=True):
    """One run's circumstances."""

    config: Config
    node: Node
    job: Job
    time: datetime  # what the run is to treat as now
    note: Note  # its input, if that is text
    composed: Composed
    output: str = ""
    prints: bool = False
    task: str = ""
    upstream: dict[str, Upstream] = {}
    feedback: tuple[str, ...] = ()
    error: str = ""  # of the attempt before
    continues: bool = False  # the workspace holds an earlier run's changes
    left_out: int = 0
    workspace: Path | None = None  # set when it is not the working directory

    @property
    def title(self) -> str:
        """The input's name, else the date."""
        return stem(self.job.path) if self.job.path else f"{self.time:%Y-%m-%d}"

    def values(self) -> dict[str, str]:
        """Each placeholder's value."""
        return {
            "date": f"{self.time:%Y-%m-%d}",
            "title": self.title,
            "input": self.job.path,
            "agent": self.node.id,
            **{f"note.{key}": as_text(value) for key, value in self.note.properties.items()},
            **{f"vars.{name}": value for name, value in self.composed.vars.items()},
        }

    def worktree(self, vault: Path) -> Worktree | None:
        """Where the job works on code, if its node has a `workdir`."""
        if not self.node.workdir:
            return None
        repository = vault / Path(fill(self.node.workdir, self.values())).expanduser()
        return Worktree(repository, fill(self.node.branch, self.values()))

    def folder(self, written: str) -> str | None:
        """A `move_to` as a vault folder; None if it leads outside or into a dot-folder."""
        values = {
            key: safe_name(value) if key.startswith("note.") or key == "title" else value
            for key, value in self.values().items()
        }
        values["folder"] = home = posixpath.dirname(self.job.path) or "."
        folder = fill(written, values)
        folder = posixpath.normpath(
            posixpath.join(home, folder) if folder.startswith("..") else folder
        )
        if folder == ".":
            return ""
        return (
            None
            if folder.startswith(("/", "..")) or re.search(r"(?:^|/)\.(?!trash\b)", folder)
            else folder
        )

    def default_output(self) -> str:
        """`output_naming`, filled in, under `output_path`."""
        node = self.node
        daily = node.output_type == "daily_file"
        naming = node.output_naming or ("{date}.md" if daily else "{title} - {agent}.md")
        head, extension = posixpath.splitext(naming)
        if not re.fullmatch(r"\.\w{1,10}", extension):
            head, extension = naming, ".md"
        if node.label and "{agent}" not in head:
            head += f" - {node.label}"
        fields = {
            "title": safe_name(f"{self.title}.x", 170)[:-2],
            "agent": node.id,
            "date": f"{self.time:%Y-%m-%d}",
            "datetime": f"{self.time:%Y-%m-%d %H%M}",
        }
        head = re.sub(r"\{\{?(\w+)\}\}?", lambda field: fields.get(field[1], field[0]), head)
        names = [safe_name(name) for name in f"{head}{extension}".split("/")]
        return posixpath.normpath(posixpath.join(node.output_path, *names))

    def context(self) -> dict[str, Any]:
        """The content of the file that $RECONCILE_CONTEXT names."""
        job = self.job
        return {
            "inputs": [item.path for item in job.inputs] or [job.path] * bool(job.path),
            "marker": job.marker or None,
            "question": job.question or None,
            "upstream": self.upstream,
            "params": self.node.agent_params,
            "vars": self.composed.vars,
            "feedback": self.feedback,
        }


def brief_for(config: Config, reader: Reader, node: Node, job: Job, now: float) -> RunContext:
    """Read what the job's prompt and placeholders need. Raises FatalError if a module is missing."""
    note = Note("")
    if job.path and is_text(job.path) and job.event != "deleted":
        try:
            if reader.vault.locate(job.path).stat().st_size <= TEXT_LIMIT:
                note = read_note(job.path, reader.vault.read(job.path) or b"")
        except OSError:
            pass
    composed = compose(config, reader, node, node.home_of(job.path))
    composed.give(
        as_vars(lookup(note.properties, node.vars_property)), f"the note's {node.vars_property}"
    )
    composed.give(job.vars or {}, "the command line")
    now = datetime.fromisoformat(job.slot).timestamp() if job.slot else now
    return RunContext(
        config=config, node=node, job=job, time=config.local(now), note=note, composed=composed
    )
