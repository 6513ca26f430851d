"""What schedules and batches owe. Every sketch begins at noon on the 10th."""

from datetime import datetime

import pytest

from reconcile.model import subjects
from reconcile.model.gates import Gate
from reconcile.model.records import Backlog
from tests.support.builders import (
    DAY,
    HOUR,
    MINUTE,
    Sketch,
    agent,
    label,
    timestamp,
    watcher,
)


@pytest.mark.parametrize(
    ("catch_up", "later", "owed"),
    [
        ("latest", 0, []),
        ("latest", HOUR - MINUTE, []),
        ("latest", HOUR, ["A:10 13:00"]),
        ("latest", 3 * DAY, ["A:12 13:00"]),
        ("all", 3 * DAY, ["A:10 13:00", "A:11 13:00", "A:12 13:00"]),
        ("none", HOUR + 4 * MINUTE, ["A:10 13:00"]),
        ("none", HOUR + 6 * MINUTE, []),
    ],
)
def test_which_slots_are_owed(catch_up, later, owed):
    sketch = Sketch.watched(agent(cron="0 13 * * *", catch_up=catch_up))
    sketch.wait(later)
    assert sketch.owed() == owed
    sketch.complete_all()
    assert sketch.owed() == []


def test_at_most_31_slots_are_caught_up():
    sketch = Sketch.watched(agent(cron="0 13 * * *", catch_up="all"))
    sketch.wait(50 * DAY)
    assert len(sketch.owed()) == 31


def test_a_changed_schedule_owes_no_past_slot_and_wakes_the_next_tick():
    sketch = Sketch.watched(agent(cron="0 13 * * *"))
    sketch.wait(DAY)
    sketch.configure(agent(cron="0 14 * * *"))
    plan = sketch.tick()
    assert plan.jobs == []
    assert plan.next_slots == {"A": timestamp("2027-03-11T14:00Z")}
    assert plan.not_before == timestamp("2027-03-11T14:00Z")


@pytest.mark.parametrize(
    ("catch_up", "outcome", "owed"),
    [
        ("latest", "failed", ["A:11 13:00"]),
        ("latest", "ok", ["A:10 13:00", "A:11 13:00"]),
        ("all", "failed", ["A:10 13:00", "A:11 13:00"]),
    ],
)
def test_a_new_slot_takes_the_place_of_an_idle_one(catch_up, outcome, owed):
    sketch = Sketch.watched(agent(cron="0 13 * * *", catch_up=catch_up))
    sketch.wait(DAY)
    sketch.run(sketch.job(), outcome)
    sketch.wait(DAY)
    assert sorted(sketch.owed()) == owed


def test_a_slot_that_ran_under_a_wrong_clock_is_owed_when_it_really_comes():
    sketch = Sketch.watched(agent(cron="0 13 * * *"))
    sketch.wait(3 * DAY)
    sketch.complete_all()
    sketch.wait(-3 * DAY)
    sketch.tick()
    sketch.wait(3 * DAY)
    assert sketch.owed() == ["A:12 13:00"]


def test_a_past_slot_that_backfill_has_released_is_owed():
    sketch = Sketch.watched(agent(cron="0 13 * * *"))
    slot = datetime.fromisoformat("2027-03-01T13:00Z")
    released = {subjects.of_slot("0 13 * * *", slot): slot.isoformat()}
    sketch.record(Backlog(sketch.now, "A", "released", released))
    assert sketch.owed() == ["A:01 13:00"]


def test_a_node_with_a_schedule_and_a_folder_fires_on_both():
    sketch = Sketch.watched(watcher(cron="0 13 * * *"))
    sketch.put("In/a.md")
    sketch.wait(HOUR)
    assert sketch.owed() == ["A:10 13:00", "A:In/a.md"]


def batches(sketch):
    jobs = [planned.job for planned in sketch.tick().jobs]
    return {label(job): [item.path for item in job.inputs] for job in jobs}


def test_a_batch_gives_each_file_to_the_first_slot_after_its_date():
    sketch = Sketch.watched(watcher(cron="0 13 * * *", input_type="daily_file", catch_up="all"))
    sketch.wait(4 * DAY)
    sketch.put("In/2027-03-10.md")
    sketch.put("In/changed on the 11th.md", age=3 * DAY)
    sketch.put("In/changed after the last slot.md")
    sketch.put("In/empty.md", not_ready="it is empty")
    assert batches(sketch) == {
        "A:10 13:00": ["In/2027-03-10.md"],
        "A:11 13:00": ["In/changed on the 11th.md"],
        "A:13 13:00": ["In/changed after the last slot.md"],
    }


def test_a_slot_without_files_is_skipped_for_good():
    sketch = Sketch.watched(watcher(cron="0 13 * * *", input_type="daily_file"))
    sketch.wait(HOUR)
    assert sketch.owed() == []
    sketch.put("In/a.md")
    assert sketch.owed() == []


def test_a_slot_without_files_waits_for_what_its_upstream_may_bring():
    batch = agent("B", cron="0 13 * * *", input_type="daily_file", input_path="Out")
    sketch = Sketch.watched(watcher("A"), batch | {"trigger_wait_for": ["A"]})
    sketch.put("In/a.md")
    sketch.wait(HOUR)
    assert sketch.planned("B").gate is Gate.FAN_IN
    sketch.complete(sketch.job("A"))
    assert sketch.owed() == []


def test_a_running_batch_keeps_its_files():
    sketch = Sketch.watched(watcher(cron="0 13 * * *", input_type="daily_file"))
    sketch.put("In/a.md")
    sketch.wait(HOUR)
    sketch.start(sketch.job())
    sketch.put("In/b.md")
    sketch.wait(DAY)
    assert batches(sketch) == {"A:10 13:00": ["In/a.md"], "A:11 13:00": ["In/b.md"]}


def test_a_vault_wide_batch_gets_every_file_each_time():
    sketch = Sketch.watched(agent(cron="0 13 * * *", input_type="vault_wide"))
    sketch.put("In/a.md")
    sketch.put("b.md")
    sketch.wait(HOUR)
    sketch.complete_all()
    sketch.wait(DAY)
    assert batches(sketch) == {"A:11 13:00": ["In/a.md", "b.md"]}
