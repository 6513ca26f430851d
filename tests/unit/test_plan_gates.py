"""Each gate: a situation in which it stops a job, and a change that opens it.

A row is a generator. It sets the situation up and yields the job that must stand at the gate. It
then makes the change, and yields the job again, which must now be ready.
"""

import pytest
from msgspec import structs

from reconcile.model.gates import Gate
from reconcile.model.plan import Spend
from reconcile.model.records import WHOLE_VAULT, Backlog, Closed, Paused
from tests.support.builders import (
    DAY,
    HOUR,
    MINUTE,
    Sketch,
    agent,
    by_hand,
    decided,
    finished,
    marker_node,
    watcher,
)

ROWS = []
LINKS = {"property": "needs", "until": {"status": "done"}}


def stops(gate, state, ask=None):
    """Make a function a row of the table."""

    def add(situation):
        ROWS.append(pytest.param(gate, state, ask, situation, id=situation.__name__))
        return situation

    return add


def with_one_file(*nodes, **settings):
    sketch = Sketch.watched(*nodes, **settings)
    sketch.put("In/a.md")
    return sketch


# Gates that look at one job.


@stops(Gate.SET_ASIDE, "held")
def a_request_to_a_disabled_node():
    sketch = Sketch.watched(agent())
    sketch.put_task("QUEUED", node="A")
    sketch.run(sketch.job(), "interrupted")
    sketch.configure(agent(enabled=False))
    yield sketch.planned()
    sketch.configure(agent())
    yield sketch.planned()


@stops(Gate.PERSON, "held")
def an_open_question():
    sketch = with_one_file(watcher())
    job = sketch.job()
    sketch.hold(job, "question")
    yield sketch.planned()
    sketch.record(decided("approve", job))
    yield sketch.planned()


@stops(Gate.FAILED, "failed")
def a_failed_job_until_its_input_changes():
    sketch = with_one_file(watcher())
    sketch.hold(sketch.job(), "failed")
    sketch.wait(30 * DAY)
    yield sketch.planned()
    sketch.put("In/a.md", "mended")
    yield sketch.planned()


@stops(Gate.FAILED, "failed")
def a_failed_job_until_its_prompt_changes():
    sketch = with_one_file(watcher())
    sketch.hold(sketch.job(), "failed")
    sketch.move("In/a.md", "In/renamed.md")
    yield sketch.planned()
    sketch.configure(watcher(prompt="Do it better."))
    yield sketch.planned()


@stops(Gate.BACKLOG, "held")
def a_file_that_was_there_first():
    sketch = Sketch(watcher(), backlog_limit=0)
    sketch.put("In/a.md")
    planned = sketch.planned()
    yield planned
    sketch.record(Backlog(sketch.now, "A", "released", {planned.job.subject: ""}))
    yield sketch.planned()


@stops(Gate.NOT_READY, "waiting")
def an_empty_file():
    sketch = Sketch.watched(watcher())
    sketch.put("In/a.md", not_ready="it is empty")
    yield sketch.planned()
    sketch.put("In/a.md")
    yield sketch.planned()


@stops(Gate.NOT_READY, "waiting")
def a_new_node_that_cannot_list_all_its_folders():
    sketch = Sketch(watcher(input_path=["In", "Locked"]))
    sketch.put("In/a.md")
    sketch.snapshot.unlistable["Locked"] = "permission denied"
    yield sketch.planned()
    sketch.snapshot.unlistable.clear()
    yield sketch.planned()


@stops(Gate.SETTLING, "waiting")
def a_file_that_has_just_changed():
    sketch = with_one_file(watcher(settle_seconds=60))
    planned = sketch.planned()
    yield planned
    assert planned.not_before == sketch.snapshot.files["In/a.md"].since + 60
    sketch.now = planned.not_before
    yield sketch.planned()


@stops(Gate.SETTLING, "waiting")
def a_fresh_file_but_not_in_ci():
    sketch = with_one_file(watcher(settle_seconds=60))
    yield sketch.planned()
    yield sketch.planned(ci=True)


@stops(Gate.SETTLING, "waiting")
def a_fresh_file_but_not_one_from_a_run():
    sketch = with_one_file(watcher(settle_seconds=60))
    yield sketch.planned()
    sketch.put_by_run("In/b.md", chain=("B",))
    yield sketch.planned("A:In/b.md")


@stops(Gate.SETTLING, "waiting")
def a_fresh_file_but_not_one_dated_by_a_wrong_clock():
    sketch = with_one_file(watcher(settle_seconds=60))
    yield sketch.planned()
    sketch.wait(-DAY)
    yield sketch.planned()


@stops(Gate.SETTLING, "waiting")
def a_fresh_marker_but_not_typing_elsewhere():
    sketch = Sketch.watched(marker_node(settle_seconds=60))
    sketch.put("In/a.md", markers=["one"])
    yield sketch.planned()
    sketch.wait(60)
    sketch.snapshot.files["In/a.md"].since = sketch.now
    yield sketch.planned()


@stops(Gate.SETTLING, "waiting")
def a_fresh_deletion():
    sketch = with_one_file(watcher(input_type="deleted_file", settle_seconds=60))
    sketch.tick()
    sketch.wait(HOUR)
    sketch.remove("In/a.md")
    yield sketch.planned()
    sketch.wait(60)
    yield sketch.planned()


@stops(Gate.SETTLING, "waiting")
def a_fresh_request_for_20_seconds_at_most():
    sketch = Sketch.watched(agent(settle_seconds=600))
    sketch.put_task("QUEUED", node="A", age=19)
    yield sketch.planned()
    yield sketch.planned()


@stops(Gate.SETTLING, "waiting")
def a_file_in_a_folder_where_a_run_writes_in_place():
    sketch = with_one_file(watcher(isolation="none"), agent("B", input_path="Out"))
    job = sketch.job()
    run = sketch.start(job)
    sketch.put("Out/half.md")
    yield sketch.planned("B")
    sketch.record(finished("ok", run, job))
    yield sketch.planned("B")


@stops(Gate.INTERVAL, "waiting")
def an_edit_soon_after_a_run():
    sketch = with_one_file(watcher(input_type="updated_file", min_interval_minutes=30))
    sketch.complete_all()
    sketch.put("In/a.md", "edited")
    sketch.wait(30 * MINUTE - 1)
    yield sketch.planned()
    yield sketch.planned()


@stops(Gate.DUPLICATE_MARKER, "waiting")
def the_second_of_two_equal_markers():
    sketch = Sketch.watched(marker_node())
    sketch.put("In/a.md", markers=["same", "same"])
    first, second = sketch.tick().jobs
    assert first.state == "ready"
    yield second
    sketch.complete(first.job)
    yield sketch.planned()


@stops(Gate.DUPLICATE_MARKER, "waiting")
def the_second_of_two_equal_markers_unless_the_first_has_failed():
    sketch = Sketch.watched(marker_node())
    sketch.put("In/a.md", markers=["same", "same"])
    first, second = sketch.tick().jobs
    yield second
    sketch.hold(first.job, "failed")
    yield sketch.tick().jobs[1]


@stops(Gate.LINKS, "waiting")
def a_linked_note_that_does_not_match_yet():
    sketch = Sketch.watched(watcher(wait_for_links=LINKS))
    sketch.put("In/a.md", properties={"needs": "[[B]]"})
    sketch.put("In/b.md", properties={"status": "open"})
    yield sketch.planned("A:In/a.md")
    sketch.put("In/b.md", properties={"status": "done"})
    yield sketch.planned("A:In/a.md")


@stops(Gate.LINKS, "held")
def a_link_to_an_id_that_no_note_has():
    sketch = Sketch.watched(watcher(wait_for_links=LINKS))
    sketch.put("In/a.md", properties={"needs": "X-1"})
    sketch.put("In/b.md", properties={"id": "X-10", "status": "done"})
    yield sketch.planned("A:In/a.md")
    sketch.put("In/b.md", properties={"id": "X-1", "status": "done"})
    yield sketch.planned("A:In/a.md")


@stops(Gate.PROMPT, "held")
def a_prompt_that_cannot_be_made():
    sketch = with_one_file(watcher())
    sketch.snapshot.prompt_errors["A", ""] = "a module is missing"
    yield sketch.planned()
    sketch.snapshot.prompt_errors.clear()
    yield sketch.planned()


@stops(Gate.PROMPT, "held")
def a_variable_without_a_value():
    sketch = with_one_file(watcher(vars_property="vars"))
    sketch.snapshot.unset_vars["A", ""] = frozenset({"tone"})
    yield sketch.planned()
    sketch.put("In/a.md", properties={"vars": {"tone": "dry"}})
    yield sketch.planned()


@stops(Gate.PROMPT, "held")
def an_executor_that_is_not_among_the_choices():
    sketch = Sketch.watched(watcher(executor_property="agent", executor_choices=["other"]))
    sketch.put("In/a.md", properties={"agent": "claude_code"})
    yield sketch.planned()
    sketch.put("In/a.md", properties={"agent": "Other"})
    planned = sketch.planned()
    assert planned.executor == "other"
    yield planned


@stops(Gate.SANDBOX, "held")
def a_sandbox_that_cannot_be_had():
    sketch = with_one_file(watcher(sandbox="vault"))
    sketch.snapshot.sandbox_obstacles["A", sketch.planned().executor] = "bwrap was not found"
    yield sketch.planned()
    sketch.snapshot.sandbox_obstacles.clear()
    yield sketch.planned()


@stops(Gate.PAUSE, "held")
def a_paused_node_but_no_other():
    sketch = with_one_file(watcher("A"), watcher("B"))
    sketch.record(Paused(sketch.now, "A", paused=True))
    yield sketch.planned("A")
    yield sketch.planned("B")


@stops(Gate.PAUSE, "held")
def a_review_in_a_paused_vault():
    sketch = with_one_file(watcher(review={"prompt": "Check it.", "executor": "other"}))
    sketch.run(sketch.job(), "ok")
    sketch.record(Paused(sketch.now, WHOLE_VAULT, paused=True))
    yield sketch.planned()
    sketch.record(Paused(sketch.now, WHOLE_VAULT, paused=False))
    planned = sketch.planned()
    assert planned.role == "review"
    assert planned.executor == "other"
    yield planned


@stops(Gate.RETRY, "waiting")
def a_failure_for_a_minute():
    sketch = with_one_file(watcher())
    sketch.run(sketch.job(), "failed")
    sketch.wait(MINUTE - 1)
    yield sketch.planned()
    yield sketch.planned()


@stops(Gate.RETRY, "waiting")
def a_failure_unless_the_input_changes():
    sketch = with_one_file(watcher())
    sketch.run(sketch.job(), "failed")
    yield sketch.planned()
    sketch.put("In/a.md", "mended")
    yield sketch.planned()


@stops(Gate.CLIP_FIRST, "waiting")
def a_shared_link_that_is_yet_to_be_clipped_but_no_other_note():
    page = {"name": "P", "source": {"type": "page"}, "input_path": "In", "move_to": "Clips"}
    sketch = with_one_file(watcher("A"), page | {"settle_seconds": 0})
    assert sketch.planned("A").state == "ready"
    sketch.put("In/a.md", "a link", is_shared_link=True)
    assert sketch.planned("P").state == "ready"
    yield sketch.planned("A")
    sketch.complete(sketch.job("P"))
    yield sketch.planned("A")


@stops(Gate.NODE_STATE, "waiting")
def a_script_whose_state_is_staged_by_another_job():
    sketch = with_one_file(watcher())
    first = sketch.job()
    sketch.hold(first, "changes", sketch.run(first, "ok", changes_node_state=True))
    sketch.put("In/b.md")
    yield sketch.planned("A:In/b.md")
    sketch.record(Closed(sketch.now, *first.key, "done", version=first.version))
    yield sketch.planned("A:In/b.md")


@stops(Gate.APPROVAL, "held", ask="start")
def a_node_that_asks_before_it_runs():
    sketch = with_one_file(watcher(approval="before_run"))
    planned = sketch.planned()
    yield planned
    sketch.hold(planned.job, "start")
    sketch.record(decided("approve", planned.job))
    yield sketch.planned()


@stops(Gate.APPROVAL, "held", ask="start")
def an_input_that_meets_approval_when():
    sketch = Sketch.watched(watcher(approval="before_run", approval_when={"risk": "high"}))
    sketch.put("In/a.md", properties={"risk": "high"})
    yield sketch.planned()
    sketch.put("In/a.md", properties={"risk": "low"})
    yield sketch.planned()


@stops(Gate.APPROVAL, "held", ask="start")
def an_agents_request_that_may_request_does_not_cover():
    sketch = Sketch.watched(agent("A"), agent("B"))
    task = sketch.put_task("QUEUED", node="B")
    sketch.put_by_run(task, chain=("A",), digest=sketch.snapshot.tasks[task].digest)
    sketch.remove(task)  # from the ordinary files, among which a scan lists no task note
    yield sketch.planned()
    sketch.configure(agent("A", may_request=["B"]), agent("B"))
    yield sketch.planned()


@stops(Gate.APPROVAL, "held", ask="loop")
def a_chain_that_has_used_its_visits():
    sketch = Sketch.watched(watcher(max_visits=2))
    sketch.put_by_run("In/a.md", chain=("A", "B", "A", "B"))
    yield sketch.planned()
    sketch.configure(watcher(max_visits=3))
    yield sketch.planned()


@stops(Gate.APPROVAL, "held", ask="loop")
def a_hundred_runs_on_one_file_in_a_day():
    sketch = with_one_file(watcher(input_type="updated_file"), max_runs_per_day=1000)
    job = sketch.job()
    for _ in range(100):
        sketch.complete(job)
    sketch.put("In/a.md", "edited")
    yield sketch.planned()
    sketch.wait(DAY)
    yield sketch.planned()


@stops(Gate.BACKOFF, "waiting")
def an_executor_in_trouble_but_no_other():
    sketch = with_one_file(watcher("A"), watcher("B"), watcher("C", executor="other"))
    sketch.run(sketch.job("A"), "trouble")
    yield sketch.planned("B")
    yield sketch.planned("C")


@stops(Gate.BACKOFF, "waiting")
def an_executor_in_trouble_for_a_minute_and_then_one_run_tries():
    sketch = with_one_file(watcher())
    sketch.run(sketch.job(), "trouble")
    sketch.wait(MINUTE - 1)
    yield sketch.planned()
    planned = sketch.planned()
    assert planned.exclusion_keys == ("executor:fake",)
    yield planned


@stops(Gate.BACKOFF, "waiting")
def an_executor_in_trouble_until_the_node_is_mended():
    sketch = with_one_file(watcher())
    sketch.run(sketch.job(), "trouble")
    yield sketch.planned()
    sketch.configure(watcher(env={"TOKEN": "new"}))
    yield sketch.planned()


@stops(Gate.HOURS, "waiting")
def a_node_that_works_at_night():
    sketch = with_one_file(watcher(hours="22:00-06:00"))
    yield sketch.planned()
    sketch.wait(10 * HOUR)
    yield sketch.planned()


# Gates that compare a job with the others.


@stops(Gate.REQUEST_FIRST, "waiting")
def a_file_that_a_request_names_too():
    sketch = with_one_file(watcher())
    sketch.put_task("QUEUED", node="A", input="In/a.md")
    jobs = {planned.job.event: planned for planned in sketch.tick().jobs}
    yield jobs["created"]
    yield jobs["manual"]


@stops(Gate.AFTER_WAKE, "waiting")
def a_late_slot_for_three_minutes_after_a_wake():
    sketch = Sketch.watched(agent(cron="0 1 * * *"))
    sketch.wait(DAY)
    naps = ((sketch.now - 3 * MINUTE + 1, 20 * HOUR),)
    yield sketch.planned(timer=True, naps=naps)
    yield sketch.planned(timer=True, naps=naps)


@stops(Gate.AFTER_WAKE, "waiting")
def a_late_slot_after_a_wake_only_under_the_timer():
    sketch = Sketch.watched(agent(cron="0 1 * * *"))
    sketch.wait(DAY)
    naps = ((sketch.now, 20 * HOUR),)
    yield sketch.planned(timer=True, naps=naps)
    yield sketch.planned(naps=naps)


@stops(Gate.FAN_IN, "waiting")
def a_job_whose_upstream_is_busy():
    sketch = with_one_file(watcher("A"), watcher("B", trigger_wait_for=["A"]))
    yield sketch.planned("B")
    sketch.complete(sketch.job("A"))
    yield sketch.planned("B")


@stops(Gate.FAN_IN, "waiting")
def a_job_whose_upstream_awaits_a_retry_but_not_a_person():
    sketch = with_one_file(watcher("A"), watcher("B", trigger_wait_for=["A"]))
    job = sketch.job("A")
    sketch.run(job, "failed")
    yield sketch.planned("B")
    sketch.hold(job, "failed")
    yield sketch.planned("B")


@stops(Gate.FAN_IN, "waiting")
def a_job_whose_upstream_stays_busy_for_wait_timeout_minutes_of_awake_time():
    waiter = watcher("B", trigger_wait_for=["A"], wait_timeout_minutes=60)
    sketch = with_one_file(watcher("A"), waiter)
    sketch.tick()
    sketch.wait(HOUR)
    yield sketch.planned("B", naps=((sketch.now, 10 * MINUTE),))
    yield sketch.planned("B")


@stops(Gate.MOVE_LAST, "waiting")
def a_job_that_would_move_a_file_that_another_node_owes():
    sketch = with_one_file(watcher("A", move_to="Done"), watcher("B"))
    yield sketch.planned("A")
    sketch.complete(sketch.job("B"))
    yield sketch.planned("A")


@stops(Gate.BUDGET, "waiting")
def the_vaults_runs_until_midnight():
    sketch = with_one_file(watcher(), max_runs_per_day=1)
    sketch.complete_all()
    sketch.put("In/b.md")
    planned = sketch.planned()
    yield planned
    assert sketch.config.local(planned.not_before).isoformat() == "2027-03-11T00:00:00+00:00"
    sketch.now = planned.not_before
    yield sketch.planned()


@stops(Gate.BUDGET, "waiting")
def a_nodes_runs_counting_those_about_to_start():
    sketch = with_one_file(watcher(max_runs_per_day=1))
    sketch.put("In/b.md")
    yield sketch.planned("A:In/b.md")
    yield sketch.planned("A:In/a.md")


@stops(Gate.BUDGET, "waiting")
def the_cost_cap_but_not_for_a_script():
    script = {"name": "S", "command": ["true"], "input_path": "In"}
    sketch = with_one_file(watcher(), script, max_cost_per_day=1)
    sketch.complete(sketch.job("A"), cost=1.0)
    sketch.put("In/b.md")
    yield sketch.planned("A")
    yield sketch.planned("S:In/b.md")


@stops(Gate.SLOT_ORDER, "waiting")
def the_later_of_two_late_slots():
    sketch = Sketch.watched(agent("A", cron="0 2 * * *"), agent("B", cron="0 1 * * *"))
    sketch.wait(DAY)
    yield sketch.planned("A")
    sketch.complete(sketch.job("B"))
    yield sketch.planned("A")


@stops(Gate.SLOT_ORDER, "waiting")
def the_later_of_two_late_slots_unless_the_tick_is_limited_to_its_node():
    sketch = Sketch.watched(agent("A", cron="0 2 * * *"), agent("B", cron="0 1 * * *"))
    sketch.wait(DAY)
    yield sketch.planned("A")
    yield sketch.planned("A", only=("A",))


@pytest.mark.parametrize(("gate", "state", "ask", "situation"), ROWS)
def test_a_gate_stops(gate, state, ask, situation):
    stopped, opened = situation()
    assert stopped.gate is gate
    assert stopped.state == state
    assert stopped.ask == ask
    assert stopped.reason
    assert opened.gate is None
    assert opened.state == "ready"


def test_every_gate_has_a_row():
    assert {row.values[0] for row in ROWS} == set(Gate)


def test_the_first_gate_to_stop_a_job_is_the_one_named():
    sketch = Sketch.watched(watcher(settle_seconds=60, approval="before_run"))
    sketch.put("In/a.md", not_ready="it is empty")
    sketch.snapshot.prompt_errors["A", ""] = "a module is missing"
    sketch.record(Paused(sketch.now, "A", paused=True))
    assert sketch.planned().gate is Gate.NOT_READY
    sketch.put("In/a.md")
    assert sketch.planned().gate is Gate.SETTLING
    sketch.wait(60)
    assert sketch.planned().gate is Gate.PROMPT
    sketch.snapshot.prompt_errors.clear()
    assert sketch.planned().gate is Gate.PAUSE
    sketch.record(Paused(sketch.now, "A", paused=False))
    assert sketch.planned().gate is Gate.APPROVAL


@pytest.mark.parametrize(
    ("outcome", "times", "minutes"),
    [
        ("failed", 1, 1),
        ("failed", 2, 5),
        ("failed", 3, 25),
        ("failed", 4, 60),
        ("trouble", 1, 1),
        ("trouble", 2, 2),
        ("trouble", 3, 4),
        ("trouble", 9, 60),
    ],
)
def test_waits_grow_up_to_an_hour(outcome, times, minutes):
    sketch = with_one_file(watcher(max_retries=9))
    job = sketch.job()
    for _ in range(times):
        sketch.wait(1)
        sketch.run(job, outcome)
    plan = sketch.plan()
    assert plan.jobs[0].not_before == sketch.now + minutes * MINUTE
    assert plan.not_before == sketch.now + minutes * MINUTE


def test_a_run_that_a_person_has_typed_passes_all_but_the_cost_cap():
    node = watcher(approval="before_run", max_runs_per_day=0)
    sketch = with_one_file(node, max_cost_per_day=1)
    job = sketch.job()
    sketch.run(job, "trouble")
    sketch.record(Paused(sketch.now, WHOLE_VAULT, paused=True))
    typed = by_hand(job)
    sketch.record(structs.replace(decided("request", typed), job=typed))
    assert sketch.plan().jobs[0].job == typed
    assert sketch.plan().jobs[0].state == "ready"
    sketch.complete(job, cost=1.0)
    assert sketch.planned().gate is Gate.BUDGET


def test_what_counts_as_spent_today():
    sketch = with_one_file(watcher(max_retries=9))
    job = sketch.job()
    sketch.run(job, "failed", cost=8.0)
    sketch.wait(DAY)
    sketch.run(job, "failed", cost=0.5, tokens=10)
    sketch.run(job, "trouble")
    sketch.run(job, "trouble", tokens=5)
    sketch.run(by_hand(job), "failed", cost=0.25)
    sketch.start(job, ai=False)
    spend = sketch.plan().spend
    assert spend["A"] == Spend(runs=2, by_hand=1, cost=0.75, tokens=15)
    assert spend[WHOLE_VAULT] == spend["A"]
