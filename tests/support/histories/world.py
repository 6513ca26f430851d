"""What the person has written and what the agents were paid for, found again by tokens.

A note has the line `note n1`, a marker stands under the line `about m2`, and a run writes the line
`agent RUN`. A copy has the bytes of its original, so its token stands in its name: `copy3.md`.
Nothing here asks the product.
"""

import itertools
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from tests.support.histories.setups import WATCHED, Agent


@dataclass(eq=False)
class Marker:
    token: str
    text: str  # twins share it
    is_deleted: bool = False

    @property
    def heading(self):
        return f"about {self.token}"


@dataclass(eq=False)
class Note:
    token: str
    lines: list[str]  # all that the person wrote, but for the markers
    markers: list[Marker] = field(default_factory=list)
    source: str = ""
    kin: "Note | None" = None  # its copy, its original, or another clipping of its source
    inherited: frozenset[str] = frozenset()  # the agents' lines that it was copied with
    is_deleted: bool = False
    is_taken_out: bool = False  # by the person, from the watched folder
    is_astray: bool = False  # its place may be unknown to the product
    is_edited_outside: bool = False

    @property
    def is_copy(self):
        return self.token.startswith("copy")


@dataclass(eq=False)
class Run:
    id: str
    agent: Agent
    note: Note
    path: str
    text: str  # of its input
    marker: Marker | None
    has_landed: bool = False
    is_undone: bool = False
    is_forgotten: bool = False  # the manifest was lost after it

    @property
    def line(self):
        return f"agent {self.id}"

    @property
    def work(self):
        """What is to be paid for once."""
        match self.agent.once_per:
            case "text":
                return self.agent, self.note, tuple(persons_lines(self.text))
            case "marker":
                return self.agent, self.note, self.marker
        return self.agent, self.note, None

    def __str__(self):
        marker = f" {self.marker.token}" if self.marker else ""
        return f"{self.agent.name} for {self.note.token}{marker} at {self.path} ({self.id})"


def persons_lines(text):
    return [line for line in text.splitlines() if line and not line.startswith("agent ")]


def agents_lines(text):
    return [line for line in text.splitlines() if line.startswith("agent ")]


def tokens_of(path, text):
    """The notes that a file holds: one, or none if it is an output."""
    tokens = re.findall(r"^note (\w+)$", text, re.MULTILINE)
    if len(tokens) == 1:
        return re.findall(r"copy\d+", PurePosixPath(path).name) or tokens
    return tokens


def is_watched(path):
    return path.startswith(f"{WATCHED}/")


class World:
    def __init__(self, lab, setup):
        self.lab = lab
        self.setup = setup
        self.notes = {}  # by token
        self.hub = None  # a note that agents write to, and that is no input
        self.runs = []
        self.story = []  # what has happened, in words
        self._numbers = itertools.count(1)
        (lab.home / "paid").touch()

    def fresh(self, word):
        """A word that has not been used."""
        return f"{word}{next(self._numbers)}"

    def tell(self, words):
        self.story.append(words)

    def live_notes(self):
        return [note for note in self.notes.values() if not note.is_deleted]

    def runs_for(self, note):
        return [run for run in self.runs if run.note is note]

    def files(self):
        """The text of each note and output, by path. The trash and the settings are left out."""
        root = self.lab.root
        found = sorted(root.glob("[A-Z]*/**/*.md"))
        return {str(file.relative_to(root)): file.read_text() for file in found}

    def paths_of(self, note):
        return [path for path, text in self.files().items() if note.token in tokens_of(path, text)]

    def path_of(self, note):
        [path] = self.paths_of(note)
        return path

    def catch_up(self):
        """Read the agents' new receipts, and see whose lines have reached the vault."""
        receipts = (self.lab.home / "paid").read_text().splitlines()
        for receipt in receipts[len(self.runs) :]:
            self.runs.append(self._read_run(receipt))
            self.tell(f"    paid: {self.runs[-1]}")

        written = {line for text in self.files().values() for line in agents_lines(text)}
        for run in self.runs:
            if run.line in written:
                run.has_landed = True

    def _read_run(self, receipt):
        run_id, name, path = receipt.split(" ", 2)
        [agent] = [agent for agent in self.setup.agents if agent.name == name]
        text = (self.lab.home / f"{run_id}.input").read_text()
        tokens = tokens_of(path, text)
        assert len(tokens) == 1, f"run on no single note: {name} got {path}, with {tokens}"
        note = self.notes[tokens[0]]
        marker = self._marker_shown_to(run_id, note) if agent.once_per == "marker" else None
        return Run(run_id, agent, note, path, text, marker)

    def _marker_shown_to(self, run_id, note):
        """A prompt quotes a marker's surroundings, and these tell it from its twin."""
        prompt = (self.lab.home / f"{run_id}.prompt").read_text()
        tokens = set(re.findall(r"about (m\d+)", prompt))
        shown = [marker for marker in note.markers if marker.token in tokens]
        assert len(shown) == 1, f"run on no single marker: {run_id} was shown {tokens}"
        return shown[0]
