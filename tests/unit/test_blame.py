"""Whose fault trouble is, and which job tries an executor next."""

import itertools

import pytest

from reconcile.model.records import WHOLE_VAULT, Backlog, Decided, Limit
from reconcile.plan.blame import case_of_suspect
from reconcile.report.attention import gather
from tests.support.builders import DAY, HOUR, MINUTE, Sketch, agent, finished, label, watcher

SCOPES = {"!": "unknown", "#": "unknown", "x": "executor", "?": "node"}
PAUSES = {"hours": 2 * HOUR, "day": DAY}


def end_in_trouble(sketch, job, run, **fields):
    """As a tick ends such a run."""
    trouble = finished("trouble", run, job, sketch.now, **fields)
    case = case_of_suspect(sketch.ledger, trouble)
    if case and case.is_proven:
        sketch.record(finished("hopeless", run, job, sketch.now))
        sketch.hold(job, "failed", run)
    else:
        sketch.record(trouble)


def after(story):
    """In a story, `a!` is a refusal of job a, `a+` its success, and `a-` its failure.

    `a#` is a limit with a known reset, `ax` no connection, and `a?` an unknown model. `a~` is an
    edit. `a<` starts a run, which the job's next word ends. The jobs w to z are another node's.
    """
    sketch = Sketch.watched(watcher(max_retries=9), watcher("B", input_path="Other"))
    for name in "abcdef":
        sketch.put(f"In/{name}.md")
    for name in "wxyz":
        sketch.put(f"Other/{name}.md")
    going = {}
    for word in story.split():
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
        job = sketch.job(f"B:Other/{name}" if name >= "w" else f"A:In/{name}")
        run = going.pop(name, None) or sketch.start(job)
        sketch.wait(1)
        if sign == "<":
            going[name] = run
        elif sign in SCOPES:
            limits = (Limit(resets_at=sketch.now + 60, is_reached=True),) if sign == "#" else ()
            end_in_trouble(sketch, job, run, limits=limits, scope=SCOPES[sign])
        else:
            sketch.record(finished("ok" if sign == "+" else "failed", run, job, sketch.now))
    return sketch


EXECUTOR_RESTS = {
    "a lone job": "a! a! day a! day a!",
    "an outage of all": "a! b! c! a!",
    "the success came before its trouble": "b+ a! a!",
    "the success began before its trouble": "b< a< a! b+ a!",
    "the success is long past": "a! b+ hours a!",
    "the other only failed": "a! b- a!",
    "the other had been refused too": "a! b! b+ a!",
    "a job that was never refused meets it too": "a! b+ c! a!",
    "and that holds for days": "a! b+ a! c! a! a! a! a! a! day a!",
    "a job that was refused alike has succeeded": "a! b! c+ a! b! b+ a!",
    "this is a limit with a known reset": "a! b+ a#",
    "the first was a limit with a known reset": "a# b+ a!",
    "there is no connection": "ax b+ ax c+ ax d+ ax",
    "a suspect has no connection": "a! b+ a! ax",
    "its note was edited": "a! b+ a~ a!",
    "a person has asked for a retry": "a! b+ a! retry a!",
    "an unknown model, while no other node has run": "a? b? a?",
}
ONLY_THE_JOB_WAITS = {
    "it is refused again after another's success": "a! b+ a!",
    "the success ends while it runs": "a! b< a< b+ a!",
    "the others met only the first outage": "a! b! c! d+ a!",
    "several notes are refused": "a! b! c+ b! a!",
    "another job fails for a reason of its own": "a! b+ c- a!",
    "a second outage lasts for hours": "a! b+ a! a! a! hours a! a! a! a!",
    "the machine was off for a day": "a! b+ a! day a!",
    "one success was followed by an outage": "a! b+ a! c! d+ a! e+ a!",
    "its node's model is unknown": "b? w+ b? x+ b? y+ b? z+ b? b? b? day b?",
}
THE_JOB_FAILS = {
    "it is refused after three successes": "a! b+ a! c+ a! d+ a!",
    "so are others": "a! b! c+ a! b! d+ a! b! e+ b! a!",
    "the network was down in between": "a! b+ a! ax c+ a! d+ a!",
    "it is refused for a day": "a! b+ a! a! a! a! day a!",
}


@pytest.mark.parametrize("story", EXECUTOR_RESTS.values(), ids=EXECUTOR_RESTS)
def test_the_executor_rests(story):
    sketch = after(story)
    assert list(sketch.plan().backoffs) == ["fake"]
    assert sketch.planned("A:In/a").state == "waiting"


@pytest.mark.parametrize("story", ONLY_THE_JOB_WAITS.values(), ids=ONLY_THE_JOB_WAITS)
def test_a_suspect_waits_alone(story):
    sketch = after(story)
    assert sketch.plan().backoffs == {}
    assert sketch.planned("A:In/a").state == "waiting"


@pytest.mark.parametrize("story", THE_JOB_FAILS.values(), ids=THE_JOB_FAILS)
def test_the_job_fails(story):
    sketch = after(story)
    assert sketch.plan().backoffs == {}
    assert sketch.planned("A:In/a").state == "failed"


def test_a_suspects_wait_is_on_the_dashboard_and_ends_with_an_edit():
    sketch = after("a! b+ a!")
    [item] = gather(sketch.config, sketch.plan(), [], sketch.now)
    assert item.text.startswith("A, 1 job: fake works for other jobs, but not for this one")
    sketch.put("In/a.md", digest="edited")
    assert sketch.planned("A:In/a").state == "ready"


def test_a_node_with_an_unknown_model_waits_until_it_is_mended():
    sketch = after("a? w+ b?")
    assert sketch.planned("A:In/c").state == "waiting"
    assert sketch.planned("B:Other/x").state == "ready"
    sketch.configure(watcher(env={"MODEL": "right"}), watcher("B", input_path="Other"))
    assert sketch.planned("A:In/c").state == "ready"


# Whole queues.


def work(sketch, seconds, is_refused=lambda job: "bad" in job.path):
    """Run what is ready, one job at a time, for so long. Returns the times of the refusals."""
    end = sketch.now + seconds
    refusals = []
    while sketch.now < end:
        plan = sketch.tick()
        job = next((planned.job for planned in plan.jobs if planned.state == "ready"), None)
        if job is None:
            sketch.now = min(max(plan.not_before, sketch.now), end)
        elif is_refused(job):
            end_in_trouble(sketch, job, sketch.start(job))
            refusals.append(sketch.now)
        else:
            sketch.complete(job)
    return refusals


def with_bad_notes(number, *nodes):
    sketch = Sketch.watched(watcher(), *nodes)
    for each in range(number):
        sketch.put(f"In/bad{each}.md", age=1)
    return sketch


def states(sketch):
    return [planned.state for planned in sketch.plan().jobs]


def test_healthy_notes_are_through_in_an_hour_behind_twenty_bad_ones():
    sketch = with_bad_notes(20)
    for number in range(6):
        sketch.put(f"In/good{number}.md")
    work(sketch, HOUR)
    assert [job for job in sketch.owed() if "good" in job] == []


def test_bad_notes_hold_up_only_the_first_healthy_one_and_fail_a_day_later():
    sketch = with_bad_notes(3)
    work(sketch, 5 * HOUR)
    sketch.put("In/first.md")
    work(sketch, 20 * HOUR)
    sketch.put("In/second.md")
    assert sketch.planned("A:In/second").state == "ready"
    work(sketch, 7 * HOUR)
    assert states(sketch) == ["failed"] * 3


def test_bad_notes_fail_beside_a_daily_schedule():
    sketch = with_bad_notes(2, agent("D", cron="daily@07:00"))
    work(sketch, 2 * DAY)
    assert states(sketch) == ["failed"] * 2


def test_an_outage_is_probed_ever_less_however_long_the_queue():
    sketch = with_bad_notes(100)
    probes = work(sketch, DAY)
    pauses = [later - earlier for earlier, later in itertools.pairwise(probes)]
    assert min(pauses) >= MINUTE
    assert min(pauses[-12:]) >= HOUR
    assert len(probes) < 60


def test_no_job_fails_where_a_provider_lets_one_run_through_in_an_hour():
    sketch = with_bad_notes(20)
    successes = [sketch.now - HOUR]

    def is_refused(_):
        if sketch.now < successes[-1] + HOUR:
            return True
        successes.append(sketch.now)
        return False

    work(sketch, 2 * DAY, is_refused)
    assert states(sketch) == []


def test_a_job_that_has_met_trouble_goes_behind_the_others_but_before_backlog():
    sketch = Sketch(watcher())
    sketch.put("In/old.md", age=DAY)
    old = sketch.job()
    sketch.record(Backlog(sketch.now, "A", "released", {old.subject: old.version}))
    for name in "abc":
        sketch.put(f"In/{name}.md")
    sketch.run(sketch.job("A:In/a"), "trouble")
    sketch.complete(sketch.job("A:In/b"))
    assert sketch.owed() == ["A:In/c.md", "A:In/a.md", "A:In/old.md"]


# Who tries next.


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
