"""What the markers in a note owe."""

import pytest
from msgspec import structs

from reconcile.model.gates import Gate
from reconcile.model.jobs import QUIET
from reconcile.model.records import MarkerOrigin
from tests.support.builders import (
    Sketch,
    decisions,
    marker_node,
    watcher,
)


@pytest.mark.parametrize(
    ("versions", "owed"),
    [
        ([[]], []),
        ([["one", "two"]], ["A:one", "A:two"]),
        ([["one"], ["one"]], []),
        ([["one"], ["two", "one"]], ["A:two"]),
        ([["one"], ["one", "one"]], ["A:one"]),
        ([["one"], [], ["one"]], ["A:one"]),
    ],
    ids=["none", "two", "answered", "another", "the same twice", "typed again"],
)
def test_each_marker_is_owed_once(versions, owed):
    sketch = Sketch.watched(marker_node())
    for number, markers in enumerate(versions):
        sketch.complete_all()
        sketch.put("In/a.md", f"version {number}", markers=markers)
    assert sorted(sketch.owed()) == owed


def test_a_marker_that_sync_puts_back_is_not_owed():
    sketch = Sketch.watched(marker_node())
    sketch.put("In/a.md", "asked", markers=["one"])
    sketch.complete_all()
    sketch.put("In/a.md", "answered")
    sketch.tick()
    sketch.put("In/a.md", "asked", markers=["one"])
    assert sketch.owed() == []


def test_a_marker_that_an_ai_run_wrote_is_not_owed():
    sketch = Sketch.watched(marker_node())
    sketch.put_by_run("In/a.md", chain=("B",), markers=["one"])
    [[marker]] = sketch.snapshot.files["In/a.md"].markers.values()
    origins = {marker.key: MarkerOrigin(sketch.now, QUIET)}
    sketch.record(structs.replace(sketch.ledger.provenance["In/a.md"], markers=origins))
    assert sketch.owed() == []


def test_a_marker_that_comes_with_a_clipping_is_held_but_not_one_typed_later():
    sketch = Sketch.watched(marker_node())
    sketch.put("In/a.md", markers=["theirs"], source="https://example.com/a")
    sketch.tick()
    sketch.put("In/a.md", markers=["theirs", "mine"], source="https://example.com/a")
    assert sketch.gates() == {"A:theirs": Gate.BACKLOG, "A:mine": None}


def test_so_is_one_that_comes_when_a_note_turns_into_a_clipping():
    sketch = Sketch.watched(marker_node())
    sketch.put("In/a.md", markers=["mine"])
    sketch.tick()
    sketch.put("In/a.md", markers=["mine", "theirs"], source="https://example.com/a")
    assert sketch.gates() == {"A:theirs": Gate.BACKLOG, "A:mine": None}


def test_so_is_one_that_a_new_node_finds_in_an_old_clipping():
    sketch = Sketch.watched(watcher("B"))
    sketch.put("In/a.md", markers=["theirs"], source="https://example.com/a")
    sketch.complete_all()
    sketch.configure(watcher("B"), marker_node())
    assert sketch.gates() == {"A:theirs": Gate.BACKLOG}


@pytest.mark.parametrize(
    ("keys", "file", "actions"),
    [
        ({}, {"markers": ["edited"]}, ["cancel"]),
        ({}, {}, ["cancel"]),
        ({}, {"markers": ["one", "two"]}, []),
        ({}, {"not_ready": "it is empty"}, []),
        ({}, {"flaw": "it is too large", "over_limit": True}, []),
        ({"isolation": "none"}, {}, []),
    ],
    ids=["edited", "deleted", "kept", "unreadable", "too large", "perhaps by the run"],
)
def test_a_marker_that_leaves_its_note_cancels_its_run(keys, file, actions):
    sketch = Sketch.watched(marker_node(**keys))
    sketch.put("In/a.md", markers=["one"])
    sketch.start(sketch.job())
    sketch.put("In/a.md", "changed", **file)
    assert decisions(sketch.tick()) == actions
