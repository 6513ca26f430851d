"""A CLI that prints its successful result and then stays has succeeded."""

import json
import shlex

import pytest

from reconcile.run import process
from tests.support.lab import executable, is_gone

RESULT = {"type": "result", "is_error": False, "result": "Done.", "total_cost_usd": 0.25}
FAILED = RESULT | {"is_error": True, "result": "Interrupted"}
NEW_TURN = {"type": "system", "subtype": "init"}
TASKS = {"type": "system", "subtype": "background_tasks_changed"}
STAY = 'sleep 60 & echo $! > "$LAB/pid"; wait'
A_SECOND = 1 / 60  # in minutes


def say(*events):
    return "".join(f"printf '%s\\n' {shlex.quote(json.dumps(event))}; " for event in events)


def run(lab, body, executor="claude_code", **keys):
    program = executable(lab.home / "cli", f"#!/bin/sh\nmkdir -p Out; echo work > Out/a.md\n{body}")
    node = {"name": "A", "prompt": "Do it.", "input_path": "In", "output_path": "Out"}
    node |= {"executor": executor, "max_retries": 0, "timeout_minutes": 20 * A_SECOND}
    executors = {executor: {"binary": str(program), "env": {"HOME": str(lab.home)}}}
    lab.configure(node | keys, executors=executors)
    lab.write("In/a.md", "text\n")
    lab.tick()


@pytest.fixture
def short_grace(monkeypatch):
    monkeypatch.setattr(process, "LINGER_SECONDS", 0.3)


@pytest.mark.parametrize(
    ("executor", "result"),
    [
        ("claude_code", RESULT),
        ("codex_cli", {"type": "turn.completed"}),
        ("gemini_cli", {"type": "result", "status": "success"}),
        ("copilot_cli", {"type": "result", "exitCode": 0}),
        ("cursor_agent", RESULT),
    ],
)
def test_it_is_ended_after_a_grace_and_its_work_is_kept(lab, short_grace, executor, result):
    body = f'{say(result)} {STAY}; touch "$LAB/stayed"'
    run(lab, body, executor, timeout_minutes=2, sandbox="off")  # or the pid would be the sandbox's
    assert lab.task_status() == "COMPLETED"
    assert lab.read("Out/a.md") == "work\n"
    assert is_gone(lab.home / "pid")
    assert not (lab.home / "stayed").exists()


@pytest.mark.parametrize("limit", ["timeout_minutes", "stall_minutes"])
def test_a_limit_that_ends_it_is_no_failure_whatever_it_answers(lab, limit):
    answer_the_signal = f"trap {shlex.quote(say(FAILED) + 'exit 1')} TERM; "
    run(lab, answer_the_signal + say(RESULT) + STAY, **{limit: A_SECOND})
    assert lab.task_status() == "COMPLETED"
    assert lab.properties(lab.task())["cost_usd"] == 0.25


def test_claude_may_wait_for_a_task_in_the_background_and_go_on(lab, short_grace):
    waiting = say(TASKS | {"tasks": [{"task_id": "1"}]}, RESULT) + "sleep 1; "
    going_on = say(TASKS | {"tasks": []}, NEW_TURN) + "sleep 1; echo more >> Out/a.md; "
    run(lab, waiting + going_on + say(RESULT | {"total_cost_usd": 0.5}) + STAY)
    assert lab.read("Out/a.md") == "work\nmore\n"
    assert lab.properties(lab.task())["cost_usd"] == 0.5


@pytest.mark.parametrize(
    "printing",
    [
        say(RESULT, NEW_TURN),
        say(FAILED),
        say({"type": "user", "input": RESULT, "text": f"\n{json.dumps(RESULT)}\n"}),
        f"({say(RESULT)}) >&2; ",
    ],
    ids=["went on", "failed", "an agent's words", "standard error"],
)
def test_without_a_standing_success_it_times_out(lab, short_grace, printing):
    run(lab, printing + STAY, timeout_minutes=A_SECOND)
    assert lab.task_status() == "FAILED"
    assert "timed out" in lab.properties(lab.task())["error"]
    assert not (lab.root / "Out/a.md").exists()
