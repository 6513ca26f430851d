"""What other nodes' work owes a node that waits for them."""

from tests.support.builders import (
    Sketch,
    agent,
    watcher,
)


def test_a_node_that_only_waits_runs_once_for_all_the_new_work():
    sketch = Sketch.watched(watcher("A"), agent("B", trigger_wait_for=["A"]))
    sketch.put("In/a.md")
    sketch.put("In/b.md")
    sketch.complete_all()
    assert sketch.job().event == "upstream"
    sketch.complete_all()
    assert sketch.owed() == []


def test_upstream_work_from_before_the_node_owes_it_nothing():
    sketch = Sketch.watched(watcher("A"))
    sketch.put("In/a.md")
    sketch.complete_all()
    sketch.configure(watcher("A"), agent("B", trigger_wait_for=["A"]))
    assert sketch.owed() == []


def test_nor_does_work_from_before_the_node_began_to_wait_for_it():
    sketch = Sketch.watched(watcher("A"), agent("B"))
    sketch.put("In/a.md")
    sketch.complete_all()
    sketch.configure(watcher("A"), agent("B", trigger_wait_for=["A"]))
    assert sketch.owed() == []


def test_upstream_work_that_the_node_itself_caused_owes_it_nothing():
    sketch = Sketch.watched(watcher("A"), agent("B", trigger_wait_for=["A"]))
    sketch.put_by_run("In/a.md", chain=("B",))
    sketch.complete_all()
    assert sketch.owed() == []
