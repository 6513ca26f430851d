"""`hours`: their spelling, the clock changes, and what waits for them."""

from zoneinfo import ZoneInfo

import pytest

from reconcile.model import hours
from reconcile.model.gates import Gate
from tests.support.builders import HOUR, MINUTE, Sketch, agent, timestamp, watcher

BERLIN = ZoneInfo("Europe/Berlin")
NIGHT = "22:00-06:00"


@pytest.mark.parametrize(
    ("written", "now", "is_within", "change"),
    [
        (NIGHT, "2027-01-10T21:59:59+01", False, "2027-01-10T22:00+01"),
        (NIGHT, "2027-01-10T22:00+01", True, "2027-01-11T06:00+01"),
        (NIGHT, "2027-01-11T06:00+01", False, "2027-01-11T22:00+01"),
        (" 9:30 \u2013 24:00", "2027-01-10T10:00+01", True, "2027-01-11T00:00+01"),
        ("00:00-24:00", "2027-01-10T10:00+01", True, None),
        # Spring skips 02:00 to 03:00, and autumn repeats it.
        (NIGHT, "2027-03-27T23:00+01", True, "2027-03-28T06:00+02"),
        ("02:30-05:00", "2027-03-28T01:00+01", False, "2027-03-28T03:00+02"),
        ("02:10-02:50", "2027-03-28T01:00+01", False, "2027-03-29T02:10+02"),
        ("22:00-02:30", "2027-10-31T02:40+02", False, "2027-10-31T02:00+01"),
    ],
)
def test_they_go_by_the_wall_clock(written, now, is_within, change):
    span = hours.parse(written)
    assert span.include(timestamp(now), BERLIN) == is_within
    assert span.next_change(timestamp(now), BERLIN) == (change and timestamp(change))


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("22-6", "not two times of day"),
        ("10pm-6am", "not two times of day"),
        ("22:00", "not two times of day"),
        ("22:60-06:00", "not two times of day"),
        ("22:00-25:00", "no day has"),
        ("06:00-06:00", "ends when it begins"),
        ("09:00-17:00", f"outside those of fake, {NIGHT}"),
    ],
)
def test_hours_that_cannot_work_set_their_node_aside(lab, written, cause):
    executors = {"fake": {"command": ["true"], "hours": NIGHT}}
    lab.configure(watcher(hours=written), watcher("B"), executors=executors)
    config = lab.config()
    [error] = config.errors
    assert cause in error.cause
    assert error.line
    assert list(config.nodes) == ["B"]


def test_an_executors_hours_are_checked_too(lab):
    lab.configure(watcher(), executors={"fake": {"command": ["true"], "hours": "22-6"}})
    assert 'hours: "22-6": it is not two times of day' in lab.cli(code=2)


def test_a_run_needs_the_hours_of_both_node_and_executor_in_the_vaults_zone():
    executors = {"fake": {"command": ["true"], "hours": "05:00-09:00"}}
    sketch = Sketch.watched(watcher(hours=NIGHT), executors=executors, timezone="Asia/Tokyo")
    sketch.put("In/a.md")
    reason = f"A's hours are {NIGHT} and fake's hours are 05:00-09:00"
    assert sketch.planned().reason == f"{reason}; it runs from 2027-03-11 05:00"

    sketch.now = timestamp("2027-03-11T04:59+09")
    assert sketch.plan().not_before == sketch.now + MINUTE
    sketch.wait(MINUTE)
    assert sketch.plan().jobs[0].state == "ready"
    assert sketch.plan().not_before == sketch.now + HOUR


def test_a_slot_outside_the_hours_is_deferred_and_not_dropped():
    sketch = Sketch.watched(agent(cron="0 13 * * *", catch_up="none", hours=NIGHT))
    sketch.wait(HOUR)
    assert sketch.gates() == {"A:10 13:00": Gate.HOURS}
    sketch.wait(9 * HOUR)
    assert sketch.gates() == {"A:10 13:00": None}


def test_a_wait_for_upstreams_counts_only_the_time_within_the_hours():
    roundup = agent("B", cron="0 13 * * *", catch_up="none", trigger_wait_for="A")
    roundup |= {"wait_timeout_minutes": 30, "hours": NIGHT}
    sketch = Sketch.watched(watcher(hours=NIGHT), roundup)
    sketch.put("In/a.md")
    sketch.wait(HOUR)
    assert sketch.planned("B").gate is Gate.HOURS
    sketch.wait(9 * HOUR + 29 * MINUTE)
    assert sketch.planned("B").gate is Gate.FAN_IN
    sketch.wait(MINUTE)
    assert sketch.planned("B").state == "ready"
