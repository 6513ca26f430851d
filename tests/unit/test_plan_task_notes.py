"""What task notes ask for and decide."""

import pytest

from tests.support.builders import (
    Sketch,
    agent,
    decisions,
    label,
    watcher,
)

ROUTED = [agent("A", keywords=["tide", "moon"]), agent("B", keywords=["bread"]), agent("R")]


@pytest.mark.parametrize(
    ("note", "router", "owed", "corrected_to"),
    [
        ({"node": "a"}, "", ["A:"], []),
        ({"node": "A", "input": "In/a.md"}, "", ["A:In/a.md"], []),
        ({"node": "A", "input": "In/absent.md"}, "", [], ["FAILED"]),
        ({"node": "Z"}, "", [], ["FAILED"]),
        ({"node": "Z", "age": 0}, "", [], []),
        ({"node": "Z", "has_task_type": True}, "R", [], ["FAILED"]),
        ({"node": "claude", "has_task_type": False}, "R", ["R:"], []),
        ({"question": "Bread?"}, "R", ["B:"], []),
        ({"name": "Moon, tide and bread"}, "R", ["A:"], []),
        ({"question": "Tide or bread?"}, "R", ["R:"], []),
        ({"question": "Breadth?"}, "R", ["R:"], []),
        ({"question": "Breadth?"}, "", [], ["NEEDS_INPUT"]),
    ],
)
def test_where_a_queued_note_goes(note, router, owed, corrected_to):
    sketch = Sketch.watched(*ROUTED, router=router)
    sketch.put("In/a.md")
    sketch.put_task("QUEUED", **note)
    plan = sketch.tick()
    assert [label(planned.job) for planned in plan.jobs] == owed
    assert [correction.status for correction in plan.corrections] == corrected_to


def test_a_request_counts_once_though_sync_restores_its_note():
    sketch = Sketch.watched(agent())
    task = sketch.put_task("QUEUED", node="A")
    sketch.complete(sketch.job(), task=task)
    plan = sketch.tick()
    assert plan.jobs == []
    assert [correction.status for correction in plan.corrections] == ["COMPLETED"]


def test_queued_on_a_finished_note_asks_for_a_run_on_the_input_where_it_is_now():
    sketch = Sketch.watched(watcher())
    sketch.put("In/a.md")
    run = sketch.complete(sketch.job())
    sketch.move("In/a.md", "In/b.md")
    sketch.put_task("QUEUED", node="A", run=run, input="In/a.md")
    assert sketch.owed() == ["A:In/b.md"]


def test_a_request_goes_to_every_worker_and_outlives_the_first_to_finish():
    sketch = Sketch.watched(agent(workers=[{"label": "x"}, {"label": "y"}]))
    sketch.put_task("QUEUED", node="A")
    first, second = sketch.tick().jobs
    sketch.complete(first.job)
    assert sketch.job().node == second.job.node


@pytest.mark.parametrize(
    ("status", "note", "actions"),
    [
        ("NEEDS_INPUT", {}, []),
        ("NEEDS_INPUT", {"ticked": ("approve",)}, ["approve"]),
        ("NEEDS_INPUT", {"ticked": ("revise",)}, ["revise"]),
        ("NEEDS_INPUT", {"ticked": ("reject",)}, ["reject"]),
        ("NEEDS_INPUT", {"ticked": ("approve", "reject")}, []),
        ("NEEDS_INPUT", {"ticked": ("approve",), "asked": "an earlier question"}, []),
        ("NEEDS_INPUT", {"ticked": ("approve",), "age": 0}, []),
        ("IGNORE", {}, ["cancel"]),
        ("QUEUED", {}, ["retry"]),
    ],
)
def test_what_the_note_of_a_held_job_decides(status, note, actions):
    sketch = Sketch.watched(watcher(settle_seconds=5))
    sketch.put("In/a.md")
    job = sketch.job()
    sketch.hold(job, "start", run="h1")
    sketch.put_task(status, **{"run": "h1", "asked": sketch.question_id(job), **note})
    assert decisions(sketch.tick()) == actions
    assert decisions(sketch.tick()) == [], "a decision counts once"
