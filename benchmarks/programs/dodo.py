"""doit: one task for each note."""

import glob
from collections.abc import Iterator

DOIT_CONFIG = {"reporter": "executed-only", "backend": "json", "dep_file": "../doit/state"}


def nothing() -> None:
    pass


def task_note() -> Iterator[dict[str, object]]:
    for note in glob.glob("../vault/Notes/*/*/*.md"):
        target = note.removeprefix("../vault/")
        yield {"name": target, "file_dep": [note], "targets": [target], "actions": [nothing]}
