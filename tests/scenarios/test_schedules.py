"""Slots and batches."""

import pytest
from freezegun import freeze_time

from tests.support.lab import COPY, DAY, copier, node
from tests.support.nodes import daily


@pytest.mark.parametrize(
    ("catch_up", "dates"), [("latest", ["08"]), ("all", ["06", "07", "08"]), ("none", [])]
)
def test_slots_missed_for_three_days_run_by_catch_up_after_their_upstreams(lab, catch_up, dates):
    lab.configure(
        daily(catch_up=catch_up, trigger_wait_for=["B"]),
        copier("A", "sleep 0.2; " + COPY),
        copier("B", input_path="Out", output_path="End"),
    )
    lab.at("2027-01-05T12:00Z")
    assert lab.tick() == []
    lab.wait(3 * DAY, asleep=True)
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md", "B:Out/a - A.md", *(f"D:2027-01-{day}" for day in dates)]
    assert lab.names("Days") == [f"2027-01-{day} - D.md" for day in dates]
    assert lab.tick() == []


def test_a_tick_goes_by_the_system_clock(lab):
    lab.configure(daily())
    for moment in ("2027-01-05T00:59:00Z", "2027-01-05T01:00:00Z", "2027-01-05T01:01:00Z"):
        with freeze_time(moment, tick=True):
            lab.tick_by_the_system_clock()
    assert lab.all_runs() == ["D:2027-01-05"]


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 1 * * *", "2027-11-07T04:00Z", 1),
        ("30 2 * * *", "2027-03-14T05:00Z", 1),
        ("30 * * * *", "2027-11-07T04:00Z", 4),
    ],
)
def test_a_fixed_hour_fires_once_on_both_clock_changes(lab, cron, start, expected):
    lab.configure(node("D", "true", cron=cron, catch_up="all"), timezone="America/New_York")
    lab.at(start)
    for _ in range(17):
        lab.tick()
        lab.wait(900)
    assert len(lab.all_runs()) == expected


def test_a_changed_schedule_owes_no_past_slot(lab):
    lab.configure(daily())
    lab.at("2027-01-05T12:00Z")
    lab.tick()
    lab.wait(3600)
    lab.configure(daily(cron="30 12 * * *"))
    assert lab.tick() == []


def test_a_slot_recorded_under_a_wrong_clock_silences_nothing(lab):
    lab.configure(daily())
    lab.at("2027-01-05T12:00Z")
    lab.tick()
    lab.at("2027-01-07T12:00Z")
    assert lab.tick() == ["D:2027-01-07"]
    for day in ("06", "07"):
        lab.at(f"2027-01-{day}T01:00:30Z")
        assert lab.tick() == [f"D:2027-01-{day}"]


def test_skipped_slots_are_listed_and_backfill_runs_them(lab):
    lab.configure(daily())
    lab.wait(-3 * DAY)
    lab.tick()
    lab.wait(3 * DAY)
    assert len(lab.tick()) == 1
    skipped = lab.json("status")["nodes"][0]["skipped_slots"]
    lab.cli("backfill", "D", "--since", skipped[0][:10], "--yes")
    assert len(skipped) == 2
    assert lab.tick() == [f"D:{slot[:10]}" for slot in skipped]


def test_under_the_timer_a_late_slot_waits_for_sync_after_a_wake(lab):
    lab.configure(daily())
    lab.at("2027-01-05T23:00Z")
    lab.tick(timer=True)
    lab.wait(8 * 3600, asleep=True)
    assert lab.tick(timer=True) == []
    lab.wait(185)
    assert lab.tick(timer=True) == ["D:2027-01-06"]


def test_a_batch_shares_its_files_among_slots_by_date_and_skips_an_empty_slot(lab):
    lab.configure(daily(input_path="Log", input_type="daily_file", catch_up="all"))
    lab.at("2027-01-05T12:00Z")
    lab.tick()
    lab.write("Log/2027-01-05.md", "five\n")
    lab.write("Log/2027-01-07.md", "seven\n")
    assert lab.tick() == []
    lab.wait(3 * DAY)
    assert lab.tick() == ["D:2027-01-06", "D:2027-01-08"]
    assert '"inputs":["Log/2027-01-05.md"]' in lab.read("Days/2027-01-06 - D.md")
    lab.write("Log/2027-01-05.md", "five, edited\n")
    lab.wait(DAY)
    assert lab.tick() == ["D:2027-01-09"]
    assert '"inputs":["Log/2027-01-05.md"]' in lab.read("Days/2027-01-09 - D.md")


def test_a_node_with_cron_and_an_input_path_fires_on_both(lab):
    lab.configure(daily(input_path="In"))
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["D:In/a.md"]
    lab.wait(DAY)
    assert len(lab.tick()) == 1


def test_a_late_slot_over_its_budget_blocks_no_other_and_keeps_its_turn(lab):
    limited = daily(ai=True, catch_up="all", max_runs_per_day=1)
    lab.configure(limited, node("S", "true", cron="0 2 * * *"))
    lab.at("2027-01-01T12:00Z")
    lab.tick()
    lab.wait(3 * DAY)
    assert lab.tick() == ["D:2027-01-02", "S:2027-01-04"]
    lab.wait(DAY)
    assert lab.tick() == ["D:2027-01-03", "S:2027-01-05"]


def test_two_slots_of_a_batch_on_one_day_have_two_outputs(lab):
    lab.configure(daily(cron="0 * * * *", input_path="In", input_type="daily_files"))
    lab.at("2027-01-01T12:30Z")
    for name in "abc":
        lab.write(f"In/{name}.md", name)
        lab.tick()
        lab.wait(3600)
    assert len(lab.all_runs()) == 2
    assert len(lab.names("Days")) == 2


def test_a_tick_for_one_node_does_not_wait_for_anothers_late_slot(lab):
    lab.configure(daily(), node("S", "true", cron="0 2 * * *"))
    lab.at("2027-01-01T12:00Z")
    lab.tick()
    lab.wait(DAY)
    assert lab.tick(only=("S",)) == ["S:2027-01-02"]
