"""The promises, judged from the vault's files and the agents' receipts alone.

A broken promise is an AssertionError whose message starts with its kind, up to a colon. An
exception to a promise is granted to one note, for one more run, when its cause comes up.
"""

from collections import Counter

from tests.support.histories.world import agents_lines, is_watched, persons_lines, tokens_of


class Oracle:
    def __init__(self, world):
        self.world = world
        self._allowed = {}  # by work, the number of runs, where that is more than one
        self._may_be_missed = set()  # work

    # The exceptions.

    def excuse(self, runs, why):
        """The work of each of these runs may be paid for once more."""
        paid = Counter(run.work for run in self.world.runs)
        for run in runs:
            if self._allowed.get(run.work, 1) <= paid[run.work]:
                self._allowed[run.work] = paid[run.work] + 1
                self.world.tell(f"    may repeat, as {why}: {run}")

    def excuse_open_jobs(self, note, why):
        self.world.catch_up()
        self.excuse([run for run in self.world.runs_for(note) if not run.has_landed], why)

    def excuse_what_no_task_note_proves(self):
        """Without a manifest, a finished task note counts for the content that it names."""
        for note in self.world.live_notes():
            last_runs = {run.work: run for run in self.world.runs_for(note)}
            unproven = [run for run in last_runs.values() if not self._is_proven(run)]
            self.excuse(unproven, "no task note proves it")
            if note.kin and (note.is_copy or note.kin.is_copy):
                # The task note of the one may name the very content of the other.
                self._may_be_missed |= set(self._owed_for(note))
                self.excuse(last_runs.values(), "its task note may count for its copy")

    def _is_proven(self, run):
        """Whether its note is where a scan finds it, and just as the run left it."""
        if not run.has_landed or run.is_undone:
            return False
        path = self.world.paths_of(run.note)[0]
        lines = self.world.lab.read(path).splitlines()
        without_the_run = [line for line in lines if line != run.line]
        return is_watched(path) and without_the_run == run.text.splitlines()

    # What holds whenever no tick is half done.

    def check(self, stale_path=None):
        """`stale_path` has an old version of a note, which sync has brought back."""
        files = self.world.files()
        files.pop(stale_path, None)
        self._check_no_notes_are_fused(files)
        for note in self.world.notes.values():
            self._check_note_is_whole(note, files)
        self.check_nothing_is_paid_for_twice()
        for run in self.world.runs:
            self._check_line_is_in_its_place(run, files)

    def check_nothing_is_paid_for_twice(self):
        paid = Counter()
        for run in self.world.runs:
            paid[run.work] += 1
            assert paid[run.work] <= self._allowed.get(run.work, 1), f"paid twice: {run}"

    def _check_no_notes_are_fused(self, files):
        for path, text in files.items():
            tokens = tokens_of(path, text)
            assert len(tokens) <= 1, f"fused: {path} holds {tokens}"

    def _check_note_is_whole(self, note, files):
        paths = [path for path, text in files.items() if note.token in tokens_of(path, text)]
        if note.is_deleted:
            assert not paths, f"deleted note is back: {note.token} at {paths}"
            return
        assert paths, f"note lost: {note.token}"
        assert len(paths) == 1, f"note doubled: {note.token} at {paths}"

        found = persons_lines(files[paths[0]])
        expected = self._expected_lines(note)
        missing = list(Counter(expected) - Counter(found))
        extra = list(Counter(found) - Counter(expected))
        assert not missing, f"text lost: {paths[0]} lacks {missing}"
        assert not extra, f"text too many: {paths[0]} has {extra}"
        assert found == expected, f"wrong order, or the wrong twin removed: in {paths[0]}"

    def _expected_lines(self, note):
        """The person's lines, with each marker that should still stand under its heading."""
        removed = {
            run.marker
            for run in self.world.runs_for(note)
            if run.agent.removes_marker and run.has_landed and not run.is_undone
        }
        lines = list(note.lines)
        for marker in note.markers:
            if not marker.is_deleted and marker not in removed:
                lines.insert(lines.index(marker.heading) + 1, marker.text)
        return lines

    def _check_line_is_in_its_place(self, run, files):
        places = []  # the note in which each of the run's lines stands; None for an output
        for path, text in files.items():
            tokens = tokens_of(path, text)
            note = self.world.notes[tokens[0]] if tokens else None
            if note is None or run.line not in note.inherited:
                places += [note] * agents_lines(text).count(run.line)

        home = {"input": run.note, "hub": self.world.hub, "output": None}[run.agent.writes_to]
        if run.is_undone:
            assert not places, f"undo left the run's line: {run}"
        elif places:
            assert set(places) == {home}, f"edit in the wrong note: {run}"
            assert len(places) == 1, f"edit applied twice: {run}"
        elif run.has_landed:
            is_deleted = home is not None and home.is_deleted
            assert is_deleted or self._is_output_replaced(run), f"edit lost: {run}"

    def _is_output_replaced(self, run):
        """A later run for the same note may write over its output."""
        later = self.world.runs[self.world.runs.index(run) + 1 :]
        return run.agent.writes_to == "output" and any(other.work == run.work for other in later)

    # What holds once the agents work, time has passed and all is approved.

    def check_nothing_is_missed(self):
        paid = {run.work for run in self.world.runs}
        landed = {run.work for run in self.world.runs if run.has_landed}
        for note in self.world.live_notes():
            if note is self.world.hub or note.is_taken_out:
                continue
            for work, words in self._owed_for(note).items():
                if work not in self._may_be_missed:
                    assert work in paid, f"missed: {words}"
                    assert work in landed, f"never applied: {words}"

    def _owed_for(self, note):
        """The work that the note needs as it is now, as in `Run.work`, each with its name."""
        owed = {}
        for agent in self.world.setup.agents:
            words = f"{agent.name} for {note.token}"
            match agent.once_per:
                case "note":
                    owed[agent, note, None] = words
                case "text":
                    owed[agent, note, tuple(note.lines)] = f"{words}, at its last text"
                case "marker":
                    for marker in note.markers:
                        if not marker.is_deleted:
                            owed[agent, note, marker] = f"{words} {marker.token}"
        return owed
