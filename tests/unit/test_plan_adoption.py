"""Finished task notes stand in for records that the manifest has lost, or never had."""

import pytest

from tests.support.builders import DAY, HOUR, Sketch, agent, marker_node, watcher


@pytest.mark.parametrize(
    ("status", "note", "adopted"),
    [
        ("COMPLETED", {}, True),
        ("IGNORE", {}, True),
        ("PROCESSED", {}, True),  # AI4PKM's last word on a success
        ("PROCESSED", {"run": "ours"}, False),  # ours awaits its review
        ("FAILED", {}, False),
        ("IN_PROGRESS", {}, False),
        ("COMPLETED", {"node": "Z"}, False),
        ("COMPLETED", {"input": "In/a"}, True),
        ("COMPLETED", {"input": "In/other.md"}, False),
        ("COMPLETED", {"input": "In/its old name.md", "digest": "one"}, True),
    ],
)
def test_a_new_node_adopts_what_finished_notes_name(status, note, adopted):
    sketch = Sketch(watcher())
    sketch.put("In/a.md", "one")
    sketch.put_task(status, **{"node": "A", "input": "In/a.md", **note})
    assert sketch.owed() == ([] if adopted else ["A:In/a.md"])


@pytest.mark.parametrize(("digest", "owed"), [("one", []), ("", []), ("older", ["A:In/a.md"])])
def test_a_modified_node_adopts_the_version_that_the_note_names(digest, owed):
    sketch = Sketch(watcher(input_type="updated_file"))
    sketch.put("In/a.md", "one")
    sketch.put_task("COMPLETED", node="A", input="In/a.md", digest=digest)
    assert sketch.owed() == owed


def test_the_newest_of_several_notes_counts():
    sketch = Sketch(watcher(input_type="updated_file"))
    sketch.put("In/a.md", "two")
    sketch.put_task("COMPLETED", "New", node="A", input="In/a.md", digest="two", completed=2.0)
    sketch.put_task("COMPLETED", "Old", node="A", input="In/a.md", digest="one", completed=1.0)
    assert sketch.owed() == []


def test_a_marker_is_adopted_by_its_key():
    sketch = Sketch(marker_node())
    sketch.put("In/a.md", markers=["one", "two"])
    [[first, _]] = sketch.snapshot.files["In/a.md"].markers.values()
    sketch.put_task("COMPLETED", node="A", input="In/a.md", marker=first.key)
    assert sketch.owed() == ["A:two"]


def test_a_slot_that_another_machine_ran_is_adopted():
    sketch = Sketch.watched(agent(cron="0 13 * * *", catch_up="all"))
    sketch.wait(2 * DAY)
    slot = "2027-03-10T14:00:00+01:00"
    sketch.put_task("COMPLETED", node="A", run="theirs", slot=slot, completed=sketch.now - HOUR)
    assert sketch.owed() == ["A:11 13:00"]


@pytest.mark.parametrize(
    ("run", "hours_ago", "adopted"),
    [("unknown", 1, True), ("unknown", 3, False), ("unknown", -1, False), ("", 1, False)],
    ids=["newer than the ledger", "older", "from the future", "written by a person"],
)
def test_a_known_node_adopts_only_runs_that_the_ledger_has_missed(run, hours_ago, adopted):
    sketch = Sketch.watched(watcher())
    sketch.put("In/first.md")
    sketch.complete_all()
    sketch.wait(2 * HOUR)
    sketch.put("In/a.md")
    completed = sketch.now - hours_ago * HOUR
    sketch.put_task("COMPLETED", node="A", input="In/a.md", run=run, completed=completed)
    assert sketch.owed() == ([] if adopted else ["A:In/a.md"])


def test_a_note_is_not_adopted_again_for_a_later_file_of_the_same_name():
    sketch = Sketch(watcher())
    sketch.put("In/a.md", "one")
    sketch.put_task("COMPLETED", node="A", input="In/a.md", run="lost", completed=sketch.now)
    sketch.tick()
    sketch.remove("In/a.md")
    sketch.tick()
    sketch.put("In/a.md", "two")
    assert sketch.owed() == ["A:In/a.md"]


def test_a_note_does_not_close_a_job_that_is_open_here():
    sketch = Sketch.watched(watcher())
    sketch.put("In/a.md")
    sketch.start(sketch.job())
    sketch.put_task("COMPLETED", node="A", input="In/a.md", run="theirs", completed=sketch.now)
    assert sketch.planned().state == "running"
