"""Each transition of a job's state: a history of records, and what must then hold."""

import pytest
from msgspec import structs

from reconcile.model.costs import Cost
from tests.support.builders import (
    JOB,
    applying,
    config_of,
    decided,
    finished,
    held,
    job_state,
    noticed,
    overlapped,
    started,
    watcher,
)


def run(outcome, name="r1", **fields):
    return [started(name), finished(outcome, name, **fields)]


def review(outcome, name="v1", **fields):
    return [started(name, role="review"), finished(outcome, name, **fields)]


def times(count, records):
    return records * count


RENAMED = structs.replace(JOB, path="In/b.md")
WORK_DONE = run("ok", has_changes=True)
GIVEN_UP = [*times(3, run("failed")), held("failed")]

# For a node with two retries and no review.
WITHOUT_REVIEW = {
    "nothing yet": ([], {"step": "work", "job": None, "attempts": 0, "must_finish": False}),
    "noticed": ([noticed(at=7.0)], {"step": "work", "job": JOB, "noticed_at": 7.0}),
    "started": (
        [started(task="T.md")],
        {"step": "running", "is_running": True, "must_finish": True, "job": JOB, "task": "T.md"},
    ),
    "ok": (
        WORK_DONE,
        {"step": "merge", "staged_run": "r1", "has_changes": True, "is_running": False},
    ),
    "ok without changes": (run("ok"), {"step": "merge", "has_changes": False}),
    "the agent found nothing to do": (run("ignored"), {"step": "ignore"}),
    "the agent asks": (
        run("question", message="Which?"),
        {"step": "ask", "asks": "question", "feedback": ("You asked: Which?",)},
    ),
    "one failure": (
        run("failed", at=9.0, message="boom"),
        {"step": "work", "failures": 1, "failed_at": 9.0, "message": "boom", "must_finish": False},
    ),
    "the last retry is left": (times(2, run("failed")), {"step": "work", "attempts": 2}),
    "no retry is left": (times(3, run("failed")), {"step": "fail", "failures": 3}),
    "a hopeless failure is not retried": (run("hopeless"), {"step": "fail"}),
    "a success forgets failures": (
        [*run("failed"), *run("ok", "r2")],
        {"step": "merge", "failures": 0, "failed_at": 0.0, "runs": ("r1", "r2")},
    ),
    "a changed input or node forgets failures": (
        [*times(2, run("failed")), started(retry_key="other"), finished("failed")],
        {"step": "work", "failures": 1, "attempts": 3},
    ),
    "a changed input or node forgets interruptions": (
        [*times(4, run("interrupted")), started(retry_key="other"), finished("interrupted")],
        {"step": "work", "interruptions": 1},
    ),
    "trouble costs no attempt": (
        times(6, run("trouble")),
        {"step": "work", "attempts": 0, "failures": 0, "failed_at": 0.0},
    ),
    "four interruptions": (
        times(4, run("interrupted")),
        {"step": "work", "interruptions": 4, "failures": 0, "failed_at": 0.0},
    ),
    "five interruptions in a row": (
        times(5, run("interrupted")),
        {"step": "fail", "message": "it was cut short 5 times in a row"},
    ),
    "five interruptions, not in a row": (
        [*times(4, run("interrupted")), *run("failed"), *run("interrupted")],
        {"step": "work", "interruptions": 1},
    ),
    "cost and tokens add up": (
        [*run("failed", cost=0.25, tokens=10), *run("failed"), *run("ok", cost=0.5, tokens=5)],
        {"cost": Cost(0.75), "tokens": 15},
    ),
    "an unreported cost stays unknown": (run("ok"), {"cost": None, "tokens": None}),
    "the input was renamed between runs": (
        [started(task="T.md"), finished("failed"), started("r2", RENAMED)],
        {"job": RENAMED, "input_paths": ("In/a.md", "In/b.md"), "task": "T.md"},
    ),
    "an overlap drops the changes": (
        [*WORK_DONE, overlapped()],
        {"step": "work", "staged_run": "", "overlaps": 1, "must_finish": False},
    ),
    "the writes have begun": ([*WORK_DONE, applying()], {"step": "commit", "must_finish": True}),
    "on_failure edits of a job that never ran": (
        [applying(hold=held("failed"))],
        {"step": "commit", "job": JOB},
    ),
    "held before any run": (
        [held("start", "h1", task="T.md")],
        {"step": "held", "job": JOB, "runs": ("h1",), "task": "T.md", "must_finish": False},
    ),
    "held with changes": (
        [*WORK_DONE, held("changes")],
        {"step": "held", "held": held("changes"), "question_id": "r1.2", "must_finish": True},
    ),
    "failing takes back all that was allowed": (
        [*GIVEN_UP, decided("retry"), *WORK_DONE, held("failed")],
        {"step": "held", "staged_run": "", "may_start": False, "retry_asked": False},
    ),
    "a failed job starts again": ([*GIVEN_UP, started("r2")], {"step": "running", "held": None}),
    "a retry starts the count afresh": (
        [*GIVEN_UP, decided("retry")],
        {"step": "work", "failures": 0, "failed_at": 0.0, "retry_asked": True, "held": None},
    ),
    "a retry forgets interruptions": (
        [*times(5, run("interrupted")), held("failed"), decided("retry")],
        {"step": "work", "interruptions": 0},
    ),
    "a retry forgets overlaps": (
        [*WORK_DONE, overlapped(), decided("retry")],
        {"step": "work", "overlaps": 0},
    ),
    "an answer reaches the next run": (
        [*run("question", message="Which?"), held("question"), decided("approve", comment="Red.")],
        {"step": "work", "feedback": ("You asked: Which?", "From the person: Red.")},
    ),
    "a yes without an answer": (
        [held("question"), decided("approve")],
        {"step": "work", "feedback": ("From the person: go ahead as you think best.",)},
    ),
    "a yes covers one change set only": (
        [*WORK_DONE, held("changes"), decided("approve"), overlapped(), started("r2")],
        {"approved": None},
    ),
    "rejected, with a reason": (
        [held("start"), decided("reject", comment="No.")],
        {"step": "cancel", "message": "No."},
    ),
    "cancelled while it runs": (
        [started(), decided("cancel")],
        {"step": "cancel", "is_running": True},
    ),
    "a cancelled run is paid for, and not applied": (
        [started(), decided("cancel"), finished("ok", cost=1.0)],
        {"step": "cancel", "is_running": False, "staged_run": "", "cost": Cost(1.0)},
    ),
    "a decision makes the job": (
        [structs.replace(decided("request"), job=JOB)],
        {"step": "work", "job": JOB, "may_start": True, "retry_asked": False},
    ),
    "an undo that never began": (
        [decided("undo", comment="r0")],
        {"step": "cancel", "feedback": ()},
    ),
    "an undo that has begun": ([decided("undo"), applying()], {"step": "commit"}),
}

# For a node with two retries, and a review of two rounds.
SENT_BACK = [*WORK_DONE, *review("revise", message="Shorter.")]
WITH_REVIEW = {
    "work awaits its review": (
        WORK_DONE,
        {"step": "review", "staged_run": "r1", "must_finish": True},
    ),
    "a review is no attempt": (
        [*WORK_DONE, started("v1", role="review")],
        {"step": "running", "attempts": 1},
    ),
    "passed": (
        [*WORK_DONE, *review("ok", has_changes=True)],
        {"step": "merge", "staged_run": "v1", "has_changes": True},
    ),
    "sent back": (
        SENT_BACK,
        {
            "step": "work",
            "review_rounds": 1,
            "staged_run": "v1",
            "feedback": ("From the review: Shorter.",),
            "must_finish": True,
        },
    ),
    "sent back in the last round": (
        times(2, SENT_BACK),
        {"step": "ask", "asks": "review", "review_rounds": 2},
    ),
    "rejected": ([*WORK_DONE, *review("rejected")], {"step": "ask", "asks": "review"}),
    "a failed review is repeated, not the work": (
        [*WORK_DONE, *review("failed")],
        {"step": "review", "failures": 1, "staged_run": "r1", "has_changes": True},
    ),
    "a verdict forgets failed reviews": (
        [*WORK_DONE, *review("failed"), *review("revise")],
        {"failures": 0},
    ),
    "a person decides if the review keeps failing": (
        [*WORK_DONE, *times(3, review("failed"))],
        {"step": "ask", "asks": "review", "staged_run": "r1"},
    ),
    "or keeps being cut short": (
        [*WORK_DONE, *times(5, review("interrupted"))],
        {"step": "ask", "asks": "review"},
    ),
    "a reviewer's trouble gives no attempt back": (
        [*WORK_DONE, *review("trouble")],
        {"step": "review", "attempts": 1},
    ),
    "an overlap starts the rounds afresh": ([*SENT_BACK, overlapped()], {"review_rounds": 0}),
    "so does a person": (
        [*times(2, SENT_BACK), held("review"), decided("revise")],
        {"step": "work", "review_rounds": 0},
    ),
}

# What each answer to each question leads to: the step, and whether the run's changes are kept.
ANSWERS = [
    ("start", "approve", "work", False),
    ("loop", "approve", "work", False),
    ("question", "approve", "work", False),
    ("failed", "approve", "work", False),
    ("review", "approve", "merge", True),
    ("changes", "approve", "merge", True),
    ("overlap", "approve", "merge", True),
    ("torn", "approve", "merge", True),
    ("question", "revise", "work", False),
    ("review", "revise", "work", True),
    ("changes", "revise", "work", True),
    ("overlap", "revise", "work", False),
    ("torn", "revise", "work", False),
    ("review", "retry", "work", False),
    ("changes", "retry", "work", False),
]


def node(**keys):
    return config_of(watcher(max_retries=2, **keys)).nodes["A"]


def assert_holds(state, expected):
    assert {fact: state[fact] for fact in expected} == expected


@pytest.mark.parametrize("case", WITHOUT_REVIEW)
def test_the_state_of_a_job(case):
    history, expected = WITHOUT_REVIEW[case]
    assert_holds(job_state(history, node()), expected)


@pytest.mark.parametrize("case", WITH_REVIEW)
def test_the_state_of_a_job_that_is_reviewed(case):
    history, expected = WITH_REVIEW[case]
    reviewed = node(review={"prompt": "Check it.", "max_rounds": 2})
    assert_holds(job_state(history, reviewed), expected)


@pytest.mark.parametrize(("question", "answer", "step", "keeps_changes"), ANSWERS)
def test_where_an_answer_leads(question, answer, step, keeps_changes):
    state = job_state([*WORK_DONE, held(question), decided(answer)], node())
    assert state["step"] == step
    assert state["held"] is None
    assert bool(state["staged_run"]) == keeps_changes
    assert state["approved"] == (question if step == "merge" else None)
    assert state["may_start"] == (step == "work")


@pytest.mark.parametrize("question", ["start", "question", "review", "changes", "failed"])
@pytest.mark.parametrize("answer", ["reject", "cancel"])
def test_a_no_cancels_whatever_was_asked(question, answer):
    state = job_state([*WORK_DONE, held(question), decided(answer)], node())
    assert state["step"] == "cancel"


@pytest.mark.parametrize(
    ("history", "step"),
    [(WORK_DONE, "merge"), (run("failed"), "fail"), (SENT_BACK, "ask")],
    ids=["ok", "failed", "sent back"],
)
def test_a_node_that_has_left_the_config_gets_no_review_and_no_retry(history, step):
    assert job_state(history, None)["step"] == step
