"""How long an executor rests at its subscription's limit, and who stands in for it."""

import math

import pytest
from msgspec import structs

from reconcile.manifest.compaction import RUNS_KEPT, essentials
from reconcile.model.gates import Gate
from reconcile.model.ledger import Ledger
from reconcile.model.records import WHOLE_VAULT, Decided, Limit
from reconcile.report.attention import gather
from tests.support.builders import (
    DAY,
    HOUR,
    MINUTE,
    Sketch,
    by_hand,
    config_of,
    decided,
    finished,
    watcher,
)

COMMAND = {"command": ["true"]}
SPARING = {"fake": COMMAND | {"max_utilization": 0.8}}


def with_files(*nodes, **settings):
    sketch = Sketch.watched(*nodes, **settings)
    for name in "abc":
        sketch.put(f"In/{name}.md")
    return sketch


def reach_limit(sketch, seconds=3 * DAY, executor="fake"):
    """Job a meets a limit that resets so much later. Returns the time of that."""
    job = sketch.job("A:In/a")
    limit = Limit("seven_day", resets_at=sketch.now + seconds, is_reached=True)
    run = sketch.start(job, executor=executor)
    sketch.record(finished("trouble", run, job, sketch.now, message="Limit.", limits=(limit,)))
    return sketch.now


def rests(sketch):
    return {executor: rest.until for executor, rest in sketch.plan().backoffs.items()}


# The reset.


@pytest.mark.parametrize(
    ("reset_in", "rest"),
    [
        (3 * DAY, 3 * DAY),
        (5, MINUTE),
        (-HOUR, MINUTE),
        (400 * DAY, MINUTE),
        (math.inf, MINUTE),
        (math.nan, MINUTE),
    ],
)
def test_it_rests_until_a_reset_that_can_be_believed(reset_in, rest):
    sketch = with_files(watcher())
    met_at = reach_limit(sketch, reset_in)
    assert rests(sketch) == {"fake": met_at + rest}
    assert sketch.plan().not_before <= met_at + rest
    sketch.wait(rest)
    assert sketch.planned("A:In/b").exclusion_keys == ("executor:fake",)
    assert rests(sketch) == {}


def test_a_near_reset_cuts_a_long_backoff_short():
    sketch = with_files(watcher())
    for _ in range(9):
        sketch.run(sketch.job("A:In/a"), "trouble")
    met_at = reach_limit(sketch, 5 * MINUTE)
    assert rests(sketch) == {"fake": met_at + 5 * MINUTE}


def test_no_edit_ends_the_rest_but_a_retry_does():
    sketch = with_files(watcher())
    reach_limit(sketch)
    sketch.put("In/a.md", digest="edited")
    sketch.configure(watcher(prompt="Do better."))
    assert sketch.planned("A:In/a").gate is Gate.BACKOFF
    sketch.record(Decided(sketch.now, WHOLE_VAULT, "", "typed", "retry"))
    assert rests(sketch) == {}


def test_a_retry_for_one_executor_leaves_the_others_resting_also_after_a_compaction():
    sketch = with_files(watcher())
    reach_limit(sketch)
    reach_limit(sketch, executor="other")
    sketch.record(Decided(sketch.now, WHOLE_VAULT, "", "typed", "retry", executors=("fake",)))
    records = essentials(sketch.ledger, sketch.now)
    sketch.ledger = Ledger()
    sketch.record(*records)
    assert list(rests(sketch)) == ["other"]


def test_a_later_success_ends_the_rest_but_not_one_in_parallel():
    sketch = with_files(watcher())
    refused, parallel = sketch.job("A:In/a"), sketch.job("A:In/b")
    limits = (Limit(resets_at=sketch.now + DAY, is_reached=True),)
    first, second = sketch.start(refused), sketch.start(parallel)
    sketch.record(finished("trouble", first, refused, sketch.now + 1, limits=limits))
    sketch.record(finished("ok", second, parallel, sketch.now + 2))
    sketch.wait(HOUR)
    assert list(rests(sketch)) == ["fake"]
    sketch.complete(by_hand(refused))
    assert rests(sketch) == {}


def test_the_dashboard_gives_the_reset():
    sketch = with_files(watcher())
    reach_limit(sketch)
    [item] = gather(sketch.config, sketch.plan(), [], sketch.now)
    assert item.text == "fake is resting: its limit resets at 2027-03-13 12:00 (Limit.)"


# `max_utilization`.


@pytest.mark.parametrize(
    ("used", "reset_in", "rest"),
    [
        (0.79, DAY, None),
        (None, DAY, None),
        (0.8, DAY, DAY),
        (0.9, -5, None),
        (0.9, 400 * DAY, HOUR),
    ],
)
def test_a_share_that_a_success_reports(used, reset_in, rest):
    sketch = with_files(watcher(), executors=SPARING)
    job = sketch.job("A:In/a")
    sketch.complete(job, limits=(Limit("five_hour", sketch.now + reset_in, used),))
    assert rests(sketch) == ({"fake": sketch.now + rest} if rest else {})


def test_a_share_stands_until_the_same_limit_reports_a_lower_one():
    sketch = with_files(watcher(), executors=SPARING)
    job = by_hand(sketch.job("A:In/a"))
    reset = sketch.now + DAY
    sketch.complete(job, limits=(Limit("seven_day", reset, 0.85),))
    sketch.complete(job, limits=(Limit("five_hour", reset, 0.1), Limit("seven_day", reset)))
    assert "85% of its seven_day limit is used" in sketch.planned("A:In/b").reason
    sketch.complete(job, limits=(Limit("seven_day", reset, 0.2),))
    assert rests(sketch) == {}


def test_without_max_utilization_a_success_brings_no_rest():
    sketch = with_files(watcher())
    sketch.complete(sketch.job("A:In/a"), limits=(Limit("", sketch.now + DAY, 1.0, True),))
    assert rests(sketch) == {}


@pytest.mark.parametrize("outcome", ["trouble", "ok"])
def test_a_rest_outlasts_a_compaction_after_days_of_a_fallbacks_work(outcome):
    sketch = with_files(watcher(), executors=SPARING)
    job = sketch.job("A:In/a")
    reset = sketch.now + 20 * DAY
    sketch.run(job, outcome, limits=(Limit("month", reset, 1.0, is_reached=True),))
    for _ in range(2 * RUNS_KEPT):
        sketch.wait(6 * HOUR)
        run = sketch.start(job, executor="other")
        sketch.record(finished("ok", run, job, sketch.now))
    sketch.ledger.open_jobs.clear()

    records = essentials(sketch.ledger, sketch.now)
    sketch.ledger = Ledger()
    sketch.record(*records)
    assert len(sketch.ledger.runs) == RUNS_KEPT + 1
    assert rests(sketch) == {"fake": reset}


# Fallbacks.


def with_fallbacks(other=None, third=None, **keys):
    executors = {"other": COMMAND | (other or {}), "third": COMMAND | (third or {})}
    node = watcher(fallback_executors=["other", "third"], **keys)
    sketch = with_files(node, executors=executors)
    reach_limit(sketch)
    return sketch


def test_fallbacks_take_over_in_order_and_give_the_work_back():
    sketch = with_fallbacks()
    planned = sketch.planned("A:In/b")
    said = "other stands in for fake, which rests until 2027-03-13 12:00: Limit"
    assert planned.executor == "other"
    assert planned.stands_in == f"{said}."
    assert planned.reason.endswith(said)
    assert planned.exclusion_keys == ()

    reach_limit(sketch, HOUR, "other")
    assert sketch.planned("A:In/b").executor == "third"
    reach_limit(sketch, DAY, "third")
    assert "its fallbacks rest too" in sketch.planned("A:In/b").reason
    assert sketch.plan().not_before < sketch.now + HOUR

    sketch.wait(HOUR)
    assert sketch.planned("A:In/b").exclusion_keys == ("executor:other",)
    sketch.wait(3 * DAY)
    planned = sketch.planned("A:In/b")
    assert planned.executor == "fake"
    assert planned.stands_in == ""


def test_a_fallback_outside_its_hours_is_skipped():
    sketch = with_fallbacks(other={"hours": "22:00-06:00"})
    assert sketch.planned("A:In/b").executor == "third"


def test_no_fallback_stands_in_for_an_executor_that_only_awaits_its_hours():
    executors = {"fake": COMMAND | {"hours": "22:00-06:00"}}
    sketch = with_files(watcher(fallback_executors="other"), executors=executors)
    assert sketch.planned("A:In/a").gate is Gate.HOURS


@pytest.mark.parametrize(("is_paid", "gate"), [(True, Gate.BUDGET), (False, None)])
def test_the_budget_goes_by_who_works(is_paid, gate):
    sketch = with_fallbacks(other={"ai": is_paid}, max_runs_per_day=0)
    assert sketch.planned("A:In/b").gate is gate


@pytest.mark.parametrize("picked", ["fake", "third"])
def test_a_note_that_picks_its_executor_goes_to_no_other(picked):
    sketch = with_fallbacks(executor_property="by", executor_choices=["third"])
    reach_limit(sketch, executor="third")
    sketch.put("In/b.md", properties={"by": picked})
    planned = sketch.planned("A:In/b")
    assert planned.gate is Gate.BACKOFF
    assert planned.executor == picked
    assert sketch.planned("A:In/c").executor == "other"


def test_nor_does_one_whose_workflow_note_picks():
    sketch = with_fallbacks()
    sketch.snapshot.executors["A", ""] = "fake"
    assert sketch.planned("A:In/b").gate is Gate.BACKOFF


@pytest.mark.parametrize(("reviewer", "executor"), [("fake", "other"), ("third", "third")])
def test_a_review_falls_back_only_from_the_nodes_own_executor(reviewer, executor):
    sketch = with_fallbacks(review={"prompt": "Check it.", "executor": reviewer})
    reach_limit(sketch, executor="third")
    job = sketch.job("A:In/b")
    sketch.record(finished("ok", sketch.start(job, executor="other"), job, sketch.now))
    planned = sketch.planned("A:In/b")
    assert planned.role == "review"
    assert planned.executor == executor


def test_a_run_by_hand_tries_the_first_and_then_its_fallback_at_any_hour():
    sketch = with_fallbacks(hours="22:00-06:00")
    typed = by_hand(sketch.job("A:In/b"))
    sketch.record(structs.replace(decided("request", typed), job=typed))
    for executor in ("fake", "other"):
        planned = sketch.plan().jobs[0]
        assert planned.state == "ready"
        assert planned.executor == executor
        sketch.run(typed, "trouble")


def with_refused_note(**fields):
    sketch = with_files(watcher(fallback_executors="other"))
    sketch.run(sketch.job("A:In/a"), "trouble", **fields)
    return sketch


def test_one_refusal_moves_only_its_own_job_until_another_has_tried():
    sketch = with_refused_note()
    assert sketch.planned("A:In/a").executor == "other"
    assert "until a second job is refused" in sketch.planned("A:In/b").reason
    sketch.wait(MINUTE)
    probe = sketch.planned("A:In/b")
    assert probe.executor == "fake"
    sketch.run(probe.job, "trouble")
    assert sketch.planned("A:In/c").executor == "other"


def test_trouble_that_no_note_can_cause_needs_no_second_try():
    assert with_refused_note(scope="executor").planned("A:In/b").executor == "other"


def fail_as_stand_in(sketch, executor, outcome):
    planned = sketch.planned("A:In/b")
    assert (planned.state, planned.executor) == ("ready", executor)
    run = sketch.start(planned.job, executor=executor)
    sketch.record(finished(outcome, run, planned.job, sketch.now, stood_in=True))


def test_a_stand_in_without_tries_passes_the_job_on_and_at_last_back():
    sketch = with_fallbacks(max_retries=1)
    fail_as_stand_in(sketch, "other", "failed")
    assert sketch.planned("A:In/b").gate is Gate.RETRY
    sketch.wait(MINUTE)
    fail_as_stand_in(sketch, "other", "failed")
    fail_as_stand_in(sketch, "third", "hopeless")
    sketch.wait(DAY)
    assert "other and third could not do it" in sketch.planned("A:In/b").reason

    sketch.wait(2 * DAY)
    planned = sketch.planned("A:In/b")
    assert (planned.state, planned.executor) == ("ready", "fake")
    sketch.run(planned.job, "failed")
    assert sketch.planned("A:In/b").gate is Gate.RETRY


def test_an_edit_gives_a_stand_in_new_tries():
    sketch = with_fallbacks()
    fail_as_stand_in(sketch, "other", "hopeless")
    sketch.put("In/b.md", digest="shorter")
    fail_as_stand_in(sketch, "other", "failed")
    assert sketch.planned("A:In/b").executor == "other"


def test_a_worker_that_names_its_executor_has_no_fallback():
    workers = [{"executor": "fake"}, {"label": "Any"}]
    nodes = config_of(watcher(fallback_executors="other", workers=workers)).nodes
    assert nodes["A-fake"].fallback_executors == ()
    assert nodes["A-Any"].fallback_executors == ("other",)
