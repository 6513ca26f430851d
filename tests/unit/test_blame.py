"""Whose fault trouble is, and which job tries an executor next."""

import pytest

from reconcile.model.records import WHOLE_VAULT, Decided, Limit
from reconcile.plan.blame import is_fault_of_job
from tests.support.builders import DAY, HOUR, Sketch, agent, finished, job_state, label, watcher

OUTCOMES = {"!": "trouble", "+": "ok", "-": "failed", "#": "trouble"}
PAUSES = {"hours": 2 * HOUR, "day": DAY}


def is_last_job_blamed(story):
    """In a story, `a!` is trouble for job a, `a+` its success, and `a-` its failure.

    `a#` is a limit with a known reset. `a<` starts a run, which the job's next word ends.
    """
    sketch = Sketch.watched(watcher(max_retries=9))
    for name in "abcd":
        sketch.put(f"In/{name}.md")
    going = {}
    words = story.split()
    for number, word in enumerate(words, start=1):
        if word in PAUSES:
            sketch.wait(PAUSES[word])
            continue
        if word == "retry":
            sketch.record(Decided(sketch.now, WHOLE_VAULT, "", "typed", "retry"))
            continue
        name, sign = word
        if sign == "~":
            sketch.put(f"In/{name}.md", digest="edited")
            continue
        job = sketch.job(f"A:In/{name}")
        run = going.pop(name, None) or sketch.start(job)
        sketch.wait(1)
        if sign == "<":
            going[name] = run
            continue
        limits = (Limit(resets_at=sketch.now + 60, is_reached=True),) if sign == "#" else ()
        if number == len(words):
            break
        sketch.record(finished(OUTCOMES[sign], run, job, at=sketch.now, limits=limits))
    return is_fault_of_job(sketch.ledger, sketch.ledger.runs[run].started, limits)


BLAMED = {
    "it meets trouble again after another's success": "a! b+ a!",
    "its retries need no further success": "a! b+ a- day a!",
    "the others met only the first outage": "a! b! c! b+ a!",
    "another job fails for a reason of its own": "a! b+ c- a!",
    "the success ends while it runs": "a! b< a< b+ a!",
    "the provider was flaky, but long ago": "b! c+ b- b+ day a! d+ a!",
    "several bad notes outlast any limit": "a! b! c+ a- b! day a! b!",
    "several bad notes, and one has failed for good": "a! b! c+ a- b! day a- a- b!",
}
NOT_BLAMED = {
    "a lone job": "a! a! day a! day a!",
    "an outage of all": "a! b! c! a!",
    "its first trouble": "b+ a!",
    "the success came before its trouble": "b+ a! a!",
    "the success began before its trouble": "b< a< a! b+ a!",
    "the success is long past": "a! b+ hours a!",
    "the other only failed": "a! b- a!",
    "a job that was never refused meets it too": "a! b+ c! a!",
    "and that holds for days": "a! b+ a- c! day a!",
    "a queue runs into a limit twice": "a! b! c+ a- b! hours a!",
    "the provider is flaky": "a! b! c+ b- b+ a!",
    "this is a limit with a known reset": "a! b+ a#",
    "the first was a limit with a known reset": "a# b+ a!",
    "its note was edited": "a! b+ a~ a!",
    "a person has asked for a retry": "a! b+ a- retry a!",
}


@pytest.mark.parametrize("story", BLAMED.values(), ids=BLAMED)
def test_a_job_is_blamed(story):
    assert is_last_job_blamed(story)


@pytest.mark.parametrize("story", NOT_BLAMED.values(), ids=NOT_BLAMED)
def test_a_job_is_not_blamed(story):
    assert not is_last_job_blamed(story)


def test_no_job_fails_for_good_where_a_provider_lets_one_run_through_in_an_hour():
    sketch = Sketch.watched(watcher())
    for number in range(20):
        sketch.put(f"In/{number}.md")
    opens_at = sketch.now
    while (plan := sketch.tick()).jobs:
        job = next((planned.job for planned in plan.jobs if planned.state == "ready"), None)
        if job is None:
            sketch.now = plan.not_before
        elif sketch.now >= opens_at:
            sketch.complete(job)
            opens_at = sketch.now + HOUR
        else:
            run = sketch.start(job)
            is_blamed = is_fault_of_job(sketch.ledger, sketch.ledger.runs[run].started, ())
            sketch.record(finished("failed" if is_blamed else "trouble", run, job, sketch.now))
            state = job_state(sketch.ledger.history_of(job.key), sketch.config.nodes["A"])
            assert state["step"] == "work"


def tries(sketch, times):
    """The jobs that try an executor which stays in trouble, an hour apart."""
    labels = []
    for _ in range(times):
        job = next(planned.job for planned in sketch.tick().jobs if planned.state == "ready")
        labels.append(label(job))
        sketch.run(job, "trouble")
        sketch.wait(HOUR)
    return labels


def test_jobs_take_turns_at_trying_whatever_their_priority():
    sketch = Sketch.watched(watcher(task_priority="high"), watcher("B", input_path="Other"))
    for path in ("In/a.md", "In/b.md", "Other/c.md"):
        sketch.put(path)
    assert tries(sketch, 5) == [
        "A:In/a.md",
        "B:Other/c.md",
        "A:In/b.md",
        "B:Other/c.md",
        "A:In/a.md",
    ]


def test_a_schedule_does_not_take_every_try_with_ever_new_slots():
    sketch = Sketch.watched(agent(cron="* * * * *"), watcher("B"))
    sketch.put("In/a.md")
    sketch.wait(HOUR)
    assert [tried[0] for tried in tries(sketch, 4)] == ["A", "B", "A", "B"]


def test_late_slots_keep_their_order_through_an_outage_of_a_day_and_no_longer():
    sketch = Sketch.watched(agent(cron="0 13 10 * *"), agent("B", cron="0 14 10 * *"))
    sketch.wait(3 * HOUR)
    assert [tried[0] for tried in tries(sketch, 26)] == ["A"] * 25 + ["B"]
