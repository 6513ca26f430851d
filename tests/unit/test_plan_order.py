"""Which job goes first, and which runs may not go together."""

import pytest
from msgspec import structs

from reconcile.model.plan import ALONE
from reconcile.model.records import Backlog
from tests.support.builders import HOUR, Sketch, agent, by_hand, decided, overlapped, watcher


def test_the_oldest_file_goes_first_with_nodes_in_turn():
    sketch = Sketch.watched(watcher("A"), watcher("B", input_path="Other"))
    sketch.put("In/z.md", age=40)
    sketch.put("In/b.md", age=30)
    sketch.put("In/a.md", age=30)
    sketch.put("Other/new.md", age=10)
    assert sketch.owed() == ["A:In/z.md", "B:Other/new.md", "A:In/a.md", "A:In/b.md"]


def test_priority_goes_before_slots_and_slots_before_files():
    sketch = Sketch.watched(
        watcher("LOW", task_priority="low"),
        watcher("MID"),
        agent("SLOT", cron="0 13 * * *"),
        watcher("HIGH", task_priority="high"),
    )
    sketch.put("In/a.md")
    sketch.wait(HOUR)
    assert sketch.owed() == ["HIGH:In/a.md", "SLOT:10 13:00", "MID:In/a.md", "LOW:In/a.md"]


def test_a_review_goes_before_any_priority():
    reviewed = watcher("LOW", task_priority="low", review={"prompt": "Check it."})
    sketch = Sketch.watched(watcher("HIGH", task_priority="high"), reviewed)
    sketch.put("In/a.md")
    sketch.run(sketch.job("LOW"), "ok")
    assert sketch.owed() == ["LOW:In/a.md", "HIGH:In/a.md"]


def test_so_does_a_run_that_a_person_has_typed():
    sketch = Sketch.watched(
        watcher("HIGH", task_priority="high"), agent("LOW", task_priority="low")
    )
    sketch.put("In/a.md")
    typed = by_hand(structs.replace(sketch.job(), node="LOW"))
    sketch.record(structs.replace(decided("request", typed), job=typed))
    assert sketch.owed() == ["LOW:In/a.md", "HIGH:In/a.md"]


def test_backfill_goes_after_new_work_and_held_backlog_last():
    sketch = Sketch(watcher(), backlog_limit=0)
    sketch.put("In/held.md", age=20)
    sketch.put("In/released.md", age=10)
    released = sketch.job("A:In/released.md")
    sketch.record(Backlog(sketch.now, "A", "released", {released.subject: ""}))
    sketch.put("In/new.md")
    assert sketch.owed() == ["A:In/new.md", "A:In/released.md", "A:In/held.md"]
    assert sketch.job("A:In/released.md").by_hand


@pytest.mark.parametrize(
    ("keys", "shared"),
    [
        ({}, ()),
        ({"output_type": "update_file"}, ("input:ID",)),
        ({"set_properties": {"done": True}}, ("input:ID",)),
        ({"move_to": "Done"}, ("input:ID",)),
        ({"isolation": "none"}, ("output:Out",)),
        ({"isolation": "none", "output_naming": "{title}.md"}, ()),
        ({"input_type": "daily_file", "cron": "0 13 * * *"}, ("batch:A",)),
    ],
)
def test_what_a_run_cannot_share(keys, shared):
    sketch = Sketch.watched(watcher(**keys))
    sketch.put("In/a.md")
    sketch.wait(HOUR)
    planned = sketch.planned()
    assert planned.exclusion_keys == tuple(key.replace("ID", planned.job.file_id) for key in shared)


def test_a_job_whose_changes_overlapped_runs_alone():
    sketch = Sketch.watched(watcher())
    sketch.put("In/a.md")
    job = sketch.job()
    run = sketch.run(job, "ok")
    sketch.record(overlapped(run, job))
    assert sketch.planned().exclusion_keys == (ALONE,)
