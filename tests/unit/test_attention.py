"""The keys of the dashboard's items. Their hashes are stored, to notify of each item only once."""

from msgspec import structs

from reconcile.model.errors import Problem
from reconcile.model.records import Paused
from reconcile.report.attention import gather
from tests.support.builders import HOUR, Sketch, watcher


def keys(sketch, warnings=()):
    items = gather(sketch.config, sketch.tick(), list(warnings), sketch.now)
    return [item.key for item in items]


def test_a_config_error_is_known_by_its_node_and_cause():
    sketch = Sketch.watched(watcher())
    error = Problem("orchestrator.yaml", "the cause", "The remedy.", line=7, node="X")
    sketch.config = structs.replace(sketch.config, errors=[error])
    assert keys(sketch) == [("X", "the cause")]


def test_a_warning_is_known_by_its_file_and_cause():
    warning = Problem("In/a.md", "the cause", "The remedy.")
    assert keys(Sketch.watched(watcher()), [warning]) == [("In/a.md", "the cause")]


def test_a_held_job_is_known_by_its_run_and_the_length_of_its_history():
    sketch = Sketch.watched(watcher())
    sketch.put("In/a.md")
    job = sketch.job()
    run = sketch.run(job, "question")
    sketch.hold(job, "question", run)
    assert keys(sketch) == [("r1", 3)]


def test_an_executor_in_trouble_is_known_by_the_first_run_of_that_trouble():
    sketch = Sketch.watched(watcher())
    sketch.put("In/a.md")
    job = sketch.job()
    for outcome in ("trouble", "interrupted", "trouble", "trouble"):
        sketch.wait(HOUR)
        sketch.run(job, outcome)
    assert keys(sketch) == [("fake", "r3")]


def test_jobs_held_for_one_reason_are_known_by_their_node_and_that_reason():
    sketch = Sketch.watched(watcher())
    sketch.put("In/a.md")
    sketch.put("In/b.md")
    sketch.record(Paused(sketch.now, "A", paused=True))
    assert keys(sketch) == [("A", "paused; `reconcile resume A` ends that")]


def test_a_spent_budget_is_known_by_its_message_and_the_day():
    sketch = Sketch.watched(watcher(max_runs_per_day=1))
    sketch.put("In/a.md")
    sketch.complete_all()
    sketch.put("In/b.md")
    message = "A's max_runs_per_day (1) is reached; it runs after midnight"
    assert keys(sketch) == [(message, "2027-03-10")]
