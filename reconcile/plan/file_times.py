"""Whether a file has changed since a run of AI4PKM's, whose task note names no content.

Only times can tell, and each of them can mislead:

- The run's own agent may edit its input. So it is the end of the run that counts, not `created`.
- The times in the note have no zone. The note's modification time needs none, but is the end of
  the run only if nobody has saved the note since.
- A clone or a copy gives every file the time at which it was made, which is after every run. Such
  a time says nothing, and the file then counts as unchanged.
"""

from collections import Counter
from collections.abc import Collection
from datetime import datetime
from functools import cached_property

from reconcile.config.types import Config
from reconcile.model.snapshot import File, Snapshot, TaskNote

# All in seconds.
SAME_MOMENT = 2.0  # a log has whole seconds, and some file systems have only even ones
LONGEST_RUN = 30 * 60.0  # AI4PKM's default time limit
ZONE_STEP = 15 * 60.0  # any two zones differ by a multiple of this
WIDEST_ZONE_GAP = 26 * 3600.0
LONGEST_PAUSE_IN_COPY = 30.0  # between two of its files

# Up to so many files that were saved together may be a person's work, even if they are most.
FEW_FILES = 3


def stated_end(config: Config, note: TaskNote) -> float:
    """The last time that a note gives, read in the vault's zone; 0 if it gives none."""
    return max(_in_zone(config, note.created), _in_zone(config, note.last_logged))


def _in_zone(config: Config, written: str) -> float:
    if not written:
        return 0.0
    time = datetime.fromisoformat(written)
    return time.replace(tzinfo=time.tzinfo or config.zone).timestamp()


class FileTimes:
    """The modification times of a vault. `inputs` are the paths that task notes name."""

    def __init__(self, config: Config, snapshot: Snapshot, inputs: Collection[str]) -> None:
        self._config = config
        self._snapshot = snapshot
        self._inputs = [snapshot.files[path] for path in inputs if path in snapshot.files]

    def has_changed_since(self, file: File, task_file: File) -> bool:
        """Whether the times show that the file was saved after the task note's run had ended."""
        note = task_file.task or TaskNote()
        stated = stated_end(self._config, note)
        if not stated:
            return False
        created = _in_zone(self._config, note.created)
        end = _end_of_run(created=created, stated=stated, saved=task_file.mtime)
        if file.mtime <= end + SAME_MOMENT:
            return False
        has_kept_its_time = abs(task_file.mtime - stated) <= SAME_MOMENT
        return has_kept_its_time or not self._has_time_of_copy(file, task_file)

    def _has_time_of_copy(self, file: File, task_file: File) -> bool:
        if self._has_an_old_input:
            return False
        burst = self._bursts[file.mtime]
        if burst == self._bursts[task_file.mtime]:
            return True
        # A slow copy may spend long on folders that we do not look at, between inputs and notes.
        return self._inputs_by_burst[burst] > max(FEW_FILES, len(self._inputs) / 2)

    @cached_property
    def _has_an_old_input(self) -> bool:
        """Whether one is older than the last run, in any zone. After a copy none would be."""
        notes = [file.task for file in self._snapshot.tasks.values() if file.task]
        last_run = max((stated_end(self._config, note) for note in notes), default=0.0)
        return any(file.mtime < last_run - WIDEST_ZONE_GAP for file in self._inputs)

    @cached_property
    def _bursts(self) -> dict[float, float]:
        """For each modification time, the first in its series of writes without a pause."""
        files = [*self._snapshot.files.values(), *self._snapshot.tasks.values()]
        bursts = {}
        first = previous = float("-inf")
        for time in sorted(file.mtime for file in files):
            if time - previous > LONGEST_PAUSE_IN_COPY:
                first = time
            bursts[time] = first
            previous = time
        return bursts

    @cached_property
    def _inputs_by_burst(self) -> Counter[float]:
        return Counter(self._bursts[file.mtime] for file in self._inputs)


def _end_of_run(*, created: float, stated: float, saved: float) -> float:
    """When a run ended, from the last time in its note and the time at which that was saved."""
    gap = saved - stated
    if gap <= LONGEST_RUN:
        return saved
    if stated - created <= SAME_MOMENT:
        # Only the start is stated, so any zone could explain the gap.
        return saved if gap <= WIDEST_ZONE_GAP else stated + LONGEST_RUN
    beside_a_zone = abs(gap - round(gap / ZONE_STEP) * ZONE_STEP)
    is_in_another_zone = gap <= WIDEST_ZONE_GAP and beside_a_zone <= SAME_MOMENT
    return saved if is_in_another_zone else stated
