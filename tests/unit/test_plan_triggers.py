"""What each trigger owes. Every sketch begins at noon on the 10th."""

from datetime import datetime

import pytest
from msgspec import structs

from reconcile.model import subjects
from reconcile.model.gates import Gate
from reconcile.model.jobs import QUIET
from reconcile.model.records import Backlog, Decided, MarkerOrigin
from tests.support.builders import (
    DAY,
    HOUR,
    MINUTE,
    Sketch,
    agent,
    label,
    marker_node,
    timestamp,
    watcher,
)

# Whole files.


def add(sketch):
    sketch.put("In/b.md")


def add_elsewhere(sketch):
    sketch.put("Other/b.md")


def add_another_type(sketch):
    sketch.put("In/b.pdf")


def edit(sketch):
    sketch.put("In/a.md", "edited")


def touch(sketch):
    sketch.put("In/a.md")


def rename(sketch):
    sketch.move("In/a.md", "In/b.md")


def delete(sketch):
    sketch.remove("In/a.md")


@pytest.mark.parametrize(
    ("input_type", "change", "owed"),
    [
        ("new_file", add, {"In/b.md": "created"}),
        ("new_file", add_elsewhere, {}),
        ("new_file", add_another_type, {}),
        ("new_file", edit, {}),
        ("new_file", rename, {}),
        ("new_file", delete, {}),
        ("updated_file", add, {"In/b.md": "modified"}),
        ("updated_file", edit, {"In/a.md": "modified"}),
        ("updated_file", touch, {}),
        ("updated_file", rename, {}),
        ("updated_file", delete, {}),
        ("deleted_file", add, {}),
        ("deleted_file", edit, {}),
        ("deleted_file", rename, {}),
        ("deleted_file", delete, {"In/a.md": "deleted"}),
        ("manual", add, {}),
    ],
)
def test_what_a_change_to_a_file_owes(input_type, change, owed):
    sketch = Sketch.watched(watcher(input_type=input_type))
    sketch.put("In/a.md")
    sketch.complete_all()
    change(sketch)
    assert {planned.job.path: planned.job.event for planned in sketch.tick().jobs} == owed
    assert len(sketch.owed()) == len(owed), "looking at a job does not do it"
    sketch.complete_all()
    assert sketch.owed() == []


def test_the_planner_changes_none_of_its_inputs_and_a_second_pass_learns_nothing():
    sketch = Sketch(watcher("A"), marker_node("M"), agent("C", cron="@daily"), backlog_limit=0)
    sketch.put("In/a.md", markers=["one"])
    before = repr((sketch.config, sketch.snapshot, sketch.ledger))
    assert sketch.plan().records != []
    assert repr((sketch.config, sketch.snapshot, sketch.ledger)) == before
    sketch.tick()
    assert sketch.plan().records == []


def test_an_edit_during_a_run_stays_owed():
    sketch = Sketch.watched(watcher(input_type="updated_file"))
    sketch.put("In/a.md")
    job = sketch.job()
    sketch.start(job)
    edit(sketch)
    assert sketch.planned().state == "running"
    sketch.complete(job)
    assert sketch.job().version == "edited"


@pytest.mark.parametrize(("outcome", "owed"), [("ok", ["A:In/a.md"]), ("failed", [])])
def test_paid_work_is_seen_through_though_its_input_is_gone(outcome, owed):
    sketch = Sketch.watched(watcher())
    sketch.put("In/a.md")
    sketch.run(sketch.job(), outcome)
    delete(sketch)
    assert sketch.owed() == owed


def test_a_deletion_from_before_the_node_is_not_owed():
    sketch = Sketch.watched(watcher("A"))
    sketch.put("In/a.md")
    sketch.complete_all()
    delete(sketch)
    sketch.tick()
    sketch.configure(watcher("A"), watcher("D", input_type="deleted_file"))
    sketch.tick()
    assert sketch.owed() == []


@pytest.mark.parametrize(
    ("statuses", "runs"),
    [
        (["draft"], 0),
        (["ready"], 1),
        (["draft", "ready"], 1),
        (["ready", "ready"], 1),
        (["ready", "draft", "ready"], 2),
        (["ready", "unreadable", "ready"], 1),
        (["unreadable"], 0),
    ],
)
def test_a_when_owes_a_run_each_time_a_note_comes_to_match(statuses, runs):
    sketch = Sketch.watched(watcher(when={"status": "ready"}))
    for number, status in enumerate(statuses):
        flaw = "its frontmatter is no YAML" if status == "unreadable" else ""
        sketch.put("In/a.md", f"version {number}", properties={"status": status}, flaw=flaw)
        sketch.complete_all()
    assert len(sketch.ledger.runs) == runs


@pytest.mark.parametrize(
    ("chain", "max_visits", "owed_chains"),
    [
        (("B",), 1, [("B",)]),
        (("A",), 1, []),
        (("A", "B"), 1, []),
        (("A", "B"), 2, [("A", "B")]),
        (QUIET, 2, []),
    ],
)
@pytest.mark.parametrize("input_type", ["new_file", "updated_file"])
def test_a_runs_change_carries_its_chain(input_type, chain, max_visits, owed_chains):
    sketch = Sketch.watched(watcher(input_type=input_type, max_visits=max_visits))
    sketch.put_by_run("In/a.md", chain)
    assert [planned.job.chain for planned in sketch.tick().jobs] == owed_chains


def test_a_persons_edit_starts_a_fresh_chain():
    sketch = Sketch.watched(watcher(input_type="updated_file"))
    sketch.put_by_run("In/a.md", chain=("A",))
    sketch.tick()
    edit(sketch)
    assert sketch.job().chain == ()


def test_a_runs_edit_does_not_drop_a_job_that_is_begun():
    sketch = Sketch.watched(watcher(input_type="updated_file"))
    sketch.put("In/a.md")
    sketch.run(sketch.job(), "interrupted")
    sketch.put_by_run("In/a.md", chain=("A",))
    assert sketch.owed() == ["A:In/a.md"]


# Markers.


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


def decisions(plan):
    """The actions that the plan takes people to have decided on."""
    return [record.action for record in plan.records if isinstance(record, Decided)]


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


# Slots and batches.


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


# Upstream work.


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


# Task notes.

ROUTED = [agent("A", keywords=["tide", "moon"]), agent("B", keywords=["bread"]), agent("R")]


@pytest.mark.parametrize(
    ("note", "router", "owed", "corrected_to"),
    [
        ({"node": "a"}, "", ["A:"], []),
        ({"node": "A", "input": "In/a.md"}, "", ["A:In/a.md"], []),
        ({"node": "A", "input": "In/absent.md"}, "", [], ["FAILED"]),
        ({"node": "Z"}, "", [], ["FAILED"]),
        ({"node": "Z", "age": 0}, "", [], []),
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
    rename(sketch)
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
