"""What new, changed and deleted files owe."""

import pytest

from reconcile.model.jobs import QUIET
from tests.support.builders import (
    Sketch,
    agent,
    marker_node,
    watcher,
)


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
