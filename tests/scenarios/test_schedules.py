"""Slots, batches and fan-in."""

import pytest
from freezegun import freeze_time

from tests.support.lab import COPY, copier, node

DAY = 86400
LIST = 'cat "$RECONCILE_CONTEXT" > "$RECONCILE_OUTPUT"'


def daily(**keys):
    return node("D", LIST, **{"cron": "0 1 * * *", "output_path": "Days", **keys})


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
    assert len(skipped) == 2 and lab.tick() == [f"D:{slot[:10]}" for slot in skipped]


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


def test_fan_in_alone_runs_once_for_each_burst_and_is_told_the_outputs(lab):
    lab.configure(copier(), node("F", LIST, trigger_wait_for="A", output_path="Sum"))
    assert lab.tick() == []
    for names in ("ab", "c"):
        for name in names:
            lab.write(f"In/{name}.md", name)
        assert [run[0] for run in lab.tick()] == [*"A" * len(names), "F"]
        assert [n for n in "abc" if f"Out/{n} - A.md" in lab.prompt("F")] == list(names)
    assert lab.tick() == []


def test_fan_in_waits_for_a_retry_and_goes_ahead_after_its_awake_time(lab):
    lab.configure(
        copier(body="exit 1", max_retries=9), daily(trigger_wait_for="A", wait_timeout_minutes=3)
    )
    lab.at("2027-01-05T00:59:00Z")
    lab.tick()
    lab.wait(65)
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md"]
    assert lab.owed()[0].reason == "waits for A: 1 job awaits a retry at 01:01"
    lab.wait(3600, asleep=True)
    assert lab.tick() == ["A:In/a.md"]
    lab.wait(185)
    assert lab.tick() == ["D:2027-01-05"] and "Missing: In/a.md is waiting" in lab.prompt("D")


def test_a_failed_upstream_job_does_not_block(lab):
    lab.configure(copier(body="exit 1", max_retries=0), daily(trigger_wait_for="A"))
    lab.tick()
    lab.wait(DAY)
    lab.write("In/a.md", "text\n")
    assert [run[0] for run in lab.tick()] == ["A", "D"]


def test_workers_each_have_an_output_and_a_fan_in_node_gets_them_all(lab):
    workers = [{"executor": "fake", "label": label} for label in ("X", "Y")]
    lab.configure(
        copier(ai=True, workers=workers), node("F", LIST, trigger_wait_for="A", output_path="Sum")
    )
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 3 and lab.names("Out") == ["a - A-X.md", "a - A-Y.md"]
    assert "Out/a - A-X.md" in lab.prompt("F") and "Out/a - A-Y.md" in lab.prompt("F")


def test_a_late_slot_over_its_budget_blocks_no_other_and_keeps_its_turn(lab):
    lab.configure(
        daily(ai=True, catch_up="all", max_runs_per_day=1), node("S", "true", cron="0 2 * * *")
    )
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
    assert len(lab.all_runs()) == len(lab.names("Days")) == 2


def test_a_fan_in_job_that_failed_waits_for_the_next_burst_to_end(lab):
    lab.configure(copier(max_parallel=1), node("F", "exit 1", trigger_wait_for="A", max_retries=0))
    for names in ("a", "bcd"):
        for name in names:
            lab.write(f"In/{name}.md", name)
        assert [run[0] for run in lab.tick()] == [*"A" * len(names), "F"]


def test_a_tick_for_one_node_does_not_wait_for_anothers_late_slot(lab):
    lab.configure(daily(), node("S", "true", cron="0 2 * * *"))
    lab.at("2027-01-01T12:00Z")
    lab.tick()
    lab.wait(DAY)
    assert lab.tick(only=("S",)) == ["S:2027-01-02"]
