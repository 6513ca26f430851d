"""What was there before a node was, and so waits for a yes."""

import pytest

from reconcile.model.gates import Gate
from tests.support.builders import HOUR, Sketch, agent, label, marker_node, watcher


def fill(sketch, count, folder="In", **fields):
    for number in range(count):
        sketch.put(f"{folder}/{number}.md", **fields)


def held(sketch):
    return sorted(label(each.job) for each in sketch.tick().jobs if each.gate is Gate.BACKLOG)


@pytest.mark.parametrize(
    ("keys", "settings", "files", "held_files"),
    [
        ({}, {}, 10, 0),
        ({}, {}, 11, 11),
        ({}, {"backlog_limit": 2}, 3, 3),
        ({"backlog_limit": 3}, {"backlog_limit": 2}, 3, 0),
        ({"backlog_limit": 0}, {}, 1, 1),
        ({"input_type": "updated_file"}, {}, 11, 11),
        ({"input_type": "daily_file", "cron": "@daily"}, {}, 11, 11),
        ({"input_type": "vault_wide", "cron": "@daily"}, {}, 11, 0),
    ],
)
def test_a_backlog_over_the_limit_is_held_whole(keys, settings, files, held_files):
    sketch = Sketch(watcher(**keys), **settings)
    fill(sketch, files)
    assert len(held(sketch)) == held_files
    assert len(held(sketch)) == held_files, "and so it stays"


def test_markers_and_requests_are_backlog_too():
    sketch = Sketch(marker_node("M"), agent("R"), backlog_limit=0)
    sketch.put("In/a.md", markers=["one"])
    sketch.put_task("QUEUED", node="R")
    assert held(sketch) == ["M:one", "R:"]


def test_files_that_come_later_flow_however_many():
    sketch = Sketch(watcher(), backlog_limit=0)
    sketch.put("In/old.md")
    sketch.tick()
    fill(sketch, 20)
    assert held(sketch) == ["A:In/old.md"]


def test_adopted_files_do_not_count_toward_the_limit():
    sketch = Sketch(watcher(), backlog_limit=1)
    fill(sketch, 2)
    sketch.put_task("COMPLETED", node="A", input="In/0.md")
    assert sketch.gates() == {"A:In/1.md": None}


@pytest.mark.parametrize(
    ("keys", "newly_held"),
    [
        ({"input_path": ["In", "More"]}, ["A:More/c.md"]),
        ({"input_pattern": "*.md|*.txt"}, ["A:In/b.txt"]),
        ({"input_type": "updated_file"}, ["A:In/a.md"]),
        ({"prompt": "Do it better."}, []),
    ],
)
def test_only_what_a_change_of_the_config_brings_in_is_backlog(keys, newly_held):
    sketch = Sketch.watched(watcher(), backlog_limit=0)
    for path in ("In/a.md", "In/b.txt", "More/c.md"):
        sketch.put(path)
    sketch.configure(watcher(**keys), backlog_limit=0)
    assert held(sketch) == newly_held


def test_a_wider_when_holds_only_the_notes_that_did_not_match_before():
    sketch = Sketch.watched(watcher(when={"status": "ready"}), backlog_limit=0)
    sketch.put("In/a.md", properties={"status": "ready"})
    sketch.put("In/b.md", properties={"status": "draft"})
    sketch.tick()
    sketch.configure(watcher(when={"status": ["ready", "draft"]}), backlog_limit=0)
    assert held(sketch) == ["A:In/b.md"]


def test_a_persons_edit_releases_a_held_note_and_a_runs_edit_does_not():
    sketch = Sketch(watcher(input_type="updated_file"), backlog_limit=0)
    fill(sketch, 2)
    sketch.tick()
    sketch.put("In/0.md", "edited")
    sketch.put_by_run("In/1.md", chain=("B",))
    assert sketch.gates() == {"A:In/0.md": None, "A:In/1.md": Gate.BACKLOG}


def test_a_folder_that_could_not_be_listed_at_first_is_still_backlog():
    sketch = Sketch(watcher(), backlog_limit=0)
    sketch.snapshot.unlistable["In"] = "permission denied"
    sketch.tick()
    sketch.snapshot.unlistable.clear()
    sketch.put("In/a.md")
    assert held(sketch) == ["A:In/a.md"]


@pytest.mark.parametrize(
    ("files", "deleted", "held_files"), [(10, 10, 0), (11, 11, 11), (22, 11, 0), (21, 11, 11)]
)
def test_deletions_are_held_if_over_ten_and_most_files_vanish(files, deleted, held_files):
    sketch = Sketch.watched(watcher(input_type="deleted_file"))
    fill(sketch, files)
    sketch.tick()
    for number in range(deleted):
        sketch.remove(f"In/{number}.md")
    assert len(held(sketch)) == held_files
    assert len(sketch.owed()) == deleted


def test_new_ignore_properties_leave_done_notes_done_and_held_notes_held():
    node = watcher(input_type="updated_file")
    sketch = Sketch(node, backlog_limit=0)
    sketch.put("In/held.md")
    sketch.tick()
    sketch.put("In/done.md")
    sketch.complete(sketch.job("A:In/done.md"))
    sketch.wait(HOUR)
    sketch.configure(node, ignore_properties=["seen"])
    for file in sketch.snapshot.files.values():
        file.digest += ", without that property"
    assert sketch.gates() == {"A:In/held.md": Gate.BACKLOG}
