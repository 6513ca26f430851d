"""The cases, by name."""

from collections.abc import Callable, Iterator

from benchmarks.cases import (
    first_scan,
    idle,
    jobs,
    links,
    merging,
    new_note,
    starting,
    waiting,
    year,
)
from benchmarks.sizes import Sizes
from benchmarks.table import Row

CASES: dict[str, Callable[[Sizes], Iterator[Row]]] = {
    "idle-10k": idle.medium,
    "idle-100k": idle.large,
    "idle-part": idle.partly_watched,
    "idle-links": links.idle,
    "idle-hour": starting.idle_hour,
    "save-to-run": starting.save_to_run,
    "new-10k": new_note.medium,
    "new-100k": new_note.large,
    "move": links.move,
    "first-scan": first_scan.measure,
    "jobs": jobs.measure,
    "merge": merging.measure,
    "year": year.measure,
    "waiting": waiting.measure,
}
