"""What a person does to notes and folders.

Some pairs of changes cannot be told from others if no scan comes between them. So the person lets a
tick look first where it would otherwise see:

- a note both renamed and edited, unless it has a `source` of its own;
- a name given up and taken again;
- a marker deleted and its twin typed;
- two changes among notes that share their bytes or their `source`.

Each action takes a `random.Random`, and does nothing if there is nothing to do it to.
"""

from pathlib import PurePosixPath

from tests.support.histories.setups import FILED, HUBS, OUTPUTS, WATCHED
from tests.support.histories.world import Marker, Note, agents_lines, is_watched

NAMES = ["Untitled", "Idea"]  # few, so that they are used again
LINES_AFTER_A_MARKER = 12  # so that no prompt shows the surroundings of two


class Person:
    def __init__(self, world, oracle, let_a_tick_look):
        self.world = world
        self.lab = world.lab
        self.oracle = oracle
        self.favourite = None  # the note to act on, where that is possible
        self._let_a_tick_look = let_a_tick_look
        self._unseen = {}  # by note, the kinds of change since a tick last looked
        self._given_up = set()  # paths, likewise

    def has_been_seen(self):
        self._unseen = {}
        self._given_up = set()

    # New notes.

    def create(self, random):
        has_markers = self.world.setup.has(once_per="marker")
        # A marker that arrives in a clipping is held, so these two are not mixed.
        is_clipping = not has_markers and random.random() < 0.4
        source = f"https://example.com/{self.world.fresh('page')}" if is_clipping else ""
        note = self._write_note(self._free_path(random), source)
        if has_markers:
            for _ in range(random.choice([1, 1, 2])):
                self._type_marker(note, random)

    def create_hub(self):
        self.world.hub = self._write_note(f"{HUBS}/Hub.md")

    def clip_again(self, random):
        """Another highlight from the page of an earlier clipping."""
        first = self._pick(random, "kin", self._has_a_source_of_its_own)
        if first:
            second = self._write_note(self._free_path(random), first.source)
            self._make_kin(first, second)

    def copy(self, random):
        original = self._pick(random, "kin", self._is_alone_and_in_sight)
        if not original:
            return
        text = self.lab.read(self.world.path_of(original))
        token = self.world.fresh("copy")
        inherited = frozenset(agents_lines(text))
        copy = Note(token, list(original.lines), source=original.source, inherited=inherited)
        self.world.notes[token] = copy
        self._make_kin(original, copy)
        self.lab.write(f"{WATCHED}/{token}.md", text)
        self.world.tell(f"copy {original.token} to {WATCHED}/{token}.md")

    def _write_note(self, path, source=""):
        token = self.world.fresh("n")
        header = ["---", f"source: {source}", "---"] if source else []
        note = Note(token, [*header, f"note {token}"], source=source)
        self.world.notes[token] = note
        self.lab.write(path, _text(note.lines))
        self.world.tell(f"create {token} at {path} {source}".strip())
        return note

    def _is_alone_and_in_sight(self, note):
        # The kin of a note that has gone from sight would be taken for that note.
        return not note.kin and not note.is_astray

    def _make_kin(self, first, second):
        first.kin = second
        second.kin = first
        self._unseen[first] = {"kin"}

    # Edits.

    def edit(self, random):
        if note := self._pick(random, "edit"):
            self.add_line(note)

    def add_line(self, note):
        path = self.world.path_of(note)
        line = self.world.fresh("line")
        note.lines.append(line)
        note.is_edited_outside |= not is_watched(path)
        self.lab.write(path, self.lab.read(path) + _text([line]))
        self.world.tell(f"edit {note.token} at {path}")

    def type_marker(self, random):
        if note := self._pick(random, "edit", self._is_watched):
            self._type_marker(note, random)

    def _type_marker(self, note, random):
        token = self.world.fresh("m")
        twin = random.choice(note.markers) if note.markers and random.random() < 0.6 else None
        marker = Marker(token, twin.text if twin else f"%% #ai do {token} %%")
        prose = [f"prose {token}.{number}" for number in range(LINES_AFTER_A_MARKER)]
        block = _text([marker.heading, marker.text, *prose])
        below = random.choice([*note.markers, None])

        path = self.world.path_of(note)
        if below:
            self.lab.edit(path, f"{below.heading}\n", f"{block}{below.heading}\n")
        else:
            self.lab.write(path, self.lab.read(path) + block)
        place = note.lines.index(below.heading) if below else len(note.lines)
        note.lines[place:place] = [marker.heading, *prose]
        note.markers.append(marker)

        where = f"above {below.token}" if below else "at the end"
        self.world.tell(f"type {token} in {note.token}, {where}: {marker.text}")

    def delete_marker(self, random):
        note = self._pick(random, "deleted marker", self._standing_markers)
        if not note:
            return
        marker = random.choice(self._standing_markers(note))
        marker.is_deleted = True
        path = self.world.path_of(note)
        note.is_edited_outside |= not is_watched(path)
        self.lab.edit(path, _text([marker.heading, marker.text]), _text([marker.heading]))
        self.world.tell(f"delete {marker.token} in {note.token}")

    def _standing_markers(self, note):
        text = self.lab.read(self.world.path_of(note))
        return [marker for marker in note.markers if _text([marker.heading, marker.text]) in text]

    def delete(self, random):
        if note := self._pick(random, "delete"):
            path = self.world.path_of(note)
            (self.lab.root / path).unlink()
            self._given_up.add(path)
            note.is_deleted = True
            self.world.tell(f"delete {note.token} at {path}")

    # Renames and moves.

    def rename(self, random):
        """Within the watched folder, perhaps to a name that another note had."""
        target = self._free_path(random)
        note = self._pick(random, "rename", self._is_watched)
        if not note:
            return
        if note.is_copy or (self.lab.root / target).exists():
            target = self._fresh_path(note, PurePosixPath(target).parent)
        self._move(note, target)

    def rename_and_highlight(self, random):
        """Both between two ticks, which only a `source` can bridge."""
        note = self._pick(random, "rename", self._is_known_by_source)
        if note:
            self._move(note, self._fresh_path(note, WATCHED))
            self.add_line(note)
            self._unseen[note].add("edit")

    def rename_hub(self, random):
        self._move(self.world.hub, self._fresh_path(self.world.hub, HUBS))

    def take_out(self, random):
        """To a folder that no node watches, or from one such folder to another."""
        note = self._pick(random, "take out", lambda note: not note.kin)
        if not note:
            return
        note.is_taken_out |= self._is_watched(note)
        note.is_astray = True
        self._move(note, self._fresh_path(note, "Elsewhere"))

    def bring_back(self, random):
        note = self._pick(random, "back", lambda note: not note.kin and not self._is_watched(note))
        if not note:
            return
        self._move(note, self._fresh_path(note, WATCHED))
        if note.is_edited_outside:
            self.oracle.excuse(self.world.runs_for(note), "it was moved and edited out of sight")
        note.is_taken_out = False
        note.is_edited_outside = False

    def rename_folder(self, random):
        folders = {str(PurePosixPath(path).parent) for path in self.world.files()}
        choices = sorted(
            folder for folder in folders if folder.startswith((f"{WATCHED}/", FILED, OUTPUTS))
        )
        if not choices:
            return
        folder = random.choice(choices)
        if any(self._needs_a_look(note, "rename") for note in self._notes_in(folder)):
            self._let_a_tick_look()

        notes = self._notes_in(folder)
        if not is_watched(folder) and any(note.kin for note in notes):
            return
        for note in notes:
            self._unseen.setdefault(note, set()).add("rename")
            self._given_up.add(self.world.path_of(note))
            note.is_astray |= not is_watched(folder)
        target = self.world.fresh(f"{folder}-")
        self.lab.move(folder, target)
        self.world.tell(f"rename the folder {folder} to {target}")

    def _move(self, note, target):
        path = self.world.path_of(note)
        self.lab.move(path, target)
        self._given_up.add(path)
        self.world.tell(f"move {note.token} from {path} to {target}")

    def _fresh_path(self, note, folder):
        return f"{folder}/{self.world.fresh(f'{note.token}-')}.md"

    def _free_path(self, random):
        """In the watched folder. If another note had it, a tick has seen that one go."""
        folder = random.choice([WATCHED, WATCHED, WATCHED, f"{WATCHED}/Sub"])
        path = f"{folder}/{random.choice(NAMES)}.md"
        if path in self._given_up:
            self._let_a_tick_look()
        if (self.lab.root / path).exists():
            return f"{folder}/{self.world.fresh('Name')}.md"
        return path

    # The choice of a note.

    def _pick(self, random, change, suits=lambda note: True):
        """A note that suits, and to which the change can be made so that a tick can follow it."""
        notes = [note for note in self._inputs() if suits(note)]
        if not notes:
            return None
        note = self.favourite if self.favourite in notes else random.choice(notes)
        if self._needs_a_look(note, change):
            self._let_a_tick_look()
            if not suits(note):
                return None
        self._unseen.setdefault(note, set()).add(change)
        return note

    def _needs_a_look(self, note, change):
        unseen = self._unseen.get(note, set())
        if note.kin:
            return bool(unseen or self._unseen.get(note.kin))
        return bool(unseen - {change})

    def _inputs(self):
        return [note for note in self.world.live_notes() if note is not self.world.hub]

    def _notes_in(self, folder):
        paths = {note: self.world.path_of(note) for note in self._inputs()}
        return [note for note, path in paths.items() if path.startswith(f"{folder}/")]

    def _is_watched(self, note):
        return is_watched(self.world.path_of(note))

    def _has_a_source_of_its_own(self, note):
        return note.source and self._is_alone_and_in_sight(note)

    def _is_known_by_source(self, note):
        return self._has_a_source_of_its_own(note) and self._is_watched(note)


def _text(lines):
    return "".join(f"{line}\n" for line in lines)
