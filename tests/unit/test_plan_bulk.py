"""A rewrite of many notes at once waits for a yes."""

import pytest

from reconcile.model import subjects
from reconcile.model.gates import Gate
from reconcile.model.jobs import Job
from reconcile.model.records import Backlog
from tests.support.builders import DAY, Sketch, config_of, label, marker_node, watcher

MODIFIED = {"input_type": "updated_file"}


def write(sketch, count, edition, name="In/note {}.md", **fields):
    for number in range(count):
        sketch.put(name.format(number), f"{edition} {number}", **fields)


def remove(sketch, count):
    for number in range(count):
        sketch.remove(f"In/note {number}.md")


def processed(node, count=4, bulk_limit=3, **fields):
    sketch = Sketch.watched(node, bulk_limit=bulk_limit)
    write(sketch, count, "first", **fields)
    sketch.complete_all()
    return sketch


def outcome(sketch):
    """How many jobs are held, and the labels of those that are not."""
    jobs = sketch.tick().jobs
    flowing = [label(each.job) for each in jobs if each.gate is not Gate.BACKLOG]
    return len(jobs) - len(flowing), sorted(flowing)


@pytest.mark.parametrize(
    ("node", "changed", "held"),
    [
        (watcher(**MODIFIED), 3, 0),
        (watcher(**MODIFIED), 4, 4),
        (watcher(**MODIFIED, bulk_limit=4), 4, 0),
        (watcher(**MODIFIED, bulk_limit=0), 1, 1),
        ({"name": "A", "command": ["true"], "input_path": "In", **MODIFIED}, 4, 0),
    ],
)
def test_changes_over_the_limit_are_held_for_an_ai_node(node, changed, held):
    sketch = processed(node)
    write(sketch, changed, "linted")
    assert outcome(sketch)[0] == held
    assert outcome(sketch)[0] == held, "and so it stays"
    assert len(sketch.owed()) == changed


@pytest.mark.parametrize(("changed", "held"), [(100, 0), (101, 101)])
def test_the_limit_is_100_by_default(changed, held):
    sketch = Sketch.watched(watcher(**MODIFIED))
    write(sketch, changed, "first")
    sketch.complete_all()
    write(sketch, changed, "linted")
    assert outcome(sketch)[0] == held


@pytest.mark.parametrize("keys", [{}, MODIFIED, {"when": {"status": "ready"}}])
@pytest.mark.parametrize("name", ["In/Moved/note {}.md", "In/2027 note {}.md", "In/Moved/x{}.md"])
def test_moved_and_changed_notes_are_held_while_a_new_one_flows(keys, name):
    ready = {"properties": {"status": "ready"}}
    sketch = processed(watcher(**keys), **ready)
    remove(sketch, 4)
    write(sketch, 4, "relinked", name, **ready)
    sketch.put("In/zebra.md", **ready)
    assert outcome(sketch) == (4, ["A:In/zebra.md"])


def test_notes_that_sync_removes_first_and_brings_later_are_held():
    sketch = processed(watcher())
    remove(sketch, 4)
    sketch.tick()
    write(sketch, 4, "relinked", "In/Moved/note {}.md")
    assert outcome(sketch) == (4, [])


def test_new_clippings_flow_although_as_many_old_ones_are_deleted():
    sketch = processed(watcher(), source="https://old")
    remove(sketch, 4)
    write(sketch, 4, "new", "In/clip {}.md", source="https://new")
    assert outcome(sketch)[0] == 0


@pytest.mark.parametrize("keys", [{}, MODIFIED])
@pytest.mark.parametrize("name", ["In/note {}.md", "In/Moved/note {}.md"])
def test_new_notes_flow_although_they_are_rewritten_before_their_turn(keys, name):
    sketch = Sketch.watched(watcher(**keys), bulk_limit=3)
    write(sketch, 4, "first")
    assert outcome(sketch)[0] == 0
    remove(sketch, 4)
    write(sketch, 4, "linted", name)
    assert outcome(sketch)[0] == 0


def test_a_persons_edit_from_before_the_rewrite_still_runs():
    sketch = processed(watcher(**MODIFIED))
    sketch.put("In/note 0.md", "edited")
    sketch.tick()
    write(sketch, 4, "linted")
    assert outcome(sketch) == (3, ["A:In/note 0.md"])


def test_notes_that_come_to_match_at_once_are_held():
    sketch = processed(watcher(when={"status": "ready"}))
    write(sketch, 4, "tagged", properties={"status": "ready"})
    assert outcome(sketch) == (4, [])


@pytest.mark.parametrize(
    ("name", "marker"), [("In/Moved/note {}.md", "see old"), ("In/note {}.md", "see new")]
)
def test_answered_markers_in_rewritten_notes_are_held(name, marker):
    sketch = processed(marker_node(), markers=["see old"])
    remove(sketch, 4)
    write(sketch, 4, "relinked", name, markers=[marker])
    sketch.put("In/zebra.md", markers=["fresh"])
    assert outcome(sketch) == (4, ["A:fresh"])


@pytest.mark.parametrize(("count", "limit", "linted_again"), [(4, 3, 4), (21, 20, 11)])
def test_a_second_pass_releases_nothing_and_a_persons_edit_does(count, limit, linted_again):
    sketch = processed(watcher(**MODIFIED), count, limit)
    write(sketch, count, "linted")
    sketch.tick()
    write(sketch, linted_again, "linted again")
    assert outcome(sketch) == (count, [])
    sketch.put("In/note 0.md", "edited")
    sketch.put_by_run("In/note 1.md", chain=("B",))
    assert outcome(sketch) == (count - 1, ["A:In/note 0.md"])


def test_a_rewrite_neither_releases_backlog_nor_takes_back_a_yes():
    sketch = Sketch(watcher(**MODIFIED), backlog_limit=0, bulk_limit=3)
    write(sketch, 4, "first")
    job = sketch.job("A:In/note 0.md")
    sketch.record(Backlog(sketch.now, "A", "released", {job.subject: job.version}))
    write(sketch, 4, "linted")
    assert outcome(sketch) == (3, ["A:In/note 0.md"])
    assert "before the node" in sketch.planned("A:In/note 1.md").reason


@pytest.mark.parametrize(("chain", "held"), [(("LINT",), 4), (("A",), 0)])
def test_another_nodes_rewrite_is_held_and_its_own_owes_nothing(chain, held):
    sketch = processed(watcher(**MODIFIED))
    for number in range(4):
        sketch.put_by_run(f"In/note {number}.md", chain, f"linted {number}")
    assert outcome(sketch) == (held, [])


def test_a_rewrite_that_is_taken_back_leaves_nothing_held():
    sketch = processed(watcher(**MODIFIED))
    write(sketch, 4, "linted")
    sketch.tick()
    write(sketch, 4, "first")
    assert outcome(sketch) == (0, [])
    sketch.put("In/note 0.md", "linted 0")
    assert outcome(sketch) == (0, ["A:In/note 0.md"])


def test_a_rewrite_earns_failed_jobs_no_new_tries():
    sketch = Sketch.watched(watcher(), bulk_limit=3)
    write(sketch, 4, "first")
    for planned in sketch.tick().jobs:
        sketch.hold(planned.job, "failed", run=planned.job.file_id)
    write(sketch, 4, "linted")
    assert outcome(sketch) == (4, [])


def test_a_batch_does_not_get_the_rewritten_notes():
    sketch = Sketch.watched(watcher(input_type="daily_file", cron="@daily"), bulk_limit=3)
    write(sketch, 4, "first")
    sketch.tick()
    for seen in list(sketch.ledger.files.values()):
        sketch.complete(Job("A", subjects.of_file(seen.id), "modified", seen.digest))
    write(sketch, 4, "linted")
    sketch.put("In/new.md")
    sketch.wait(DAY)
    [slot] = [each.job for each in sketch.tick().jobs if each.job.slot]
    assert [item.path for item in slot.inputs] == ["In/new.md"]
    assert outcome(sketch)[0] == 4


@pytest.mark.parametrize("name", ["In/note {}.md", "In/Moved/note {}.md"])
@pytest.mark.parametrize("records_written", range(10))
def test_a_crash_in_the_middle_of_the_append_loses_no_hold(name, records_written):
    sketch = processed(watcher(**MODIFIED))
    remove(sketch, 4)
    write(sketch, 4, "linted", name)
    sketch.record(*sketch.plan().records[:records_written])
    assert outcome(sketch) == (4, [])


def test_the_limit_earns_no_failed_job_another_try():
    plain = config_of(watcher()).nodes["A"]
    limited = config_of(watcher(bulk_limit=5), bulk_limit=7).nodes["A"]
    assert limited.fingerprint == plain.fingerprint
    assert limited.first_release_fingerprint == plain.first_release_fingerprint
