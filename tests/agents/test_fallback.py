"""Claude is at its subscription's limit, and Codex stands in until the reset."""

import os
import time
from datetime import UTC, datetime
from unittest import mock

import pytest

from tests.agents.clis import CLAUDE, CODEX
from tests.agents.model_stub import tool_results
from tests.agents.summariser import DONE, OUTPUT, set_up, tick
from tests.support.lab import DAY

pytestmark = pytest.mark.agents

IN_UTC = {"orchestrator": {"timezone": "UTC"}}


def is_claude(request):
    return request.path.startswith("/v1/messages")


def serve(stub, *, claude, codex):
    stub.requests.clear()
    stub.script = lambda request: claude if is_claude(request) else codex


def tick_later(lab, seconds):
    """Only a tick in this process has a clock that can be moved. It gets the lab's environment."""
    lab.wait(seconds)
    with mock.patch.dict(os.environ, lab.environment, clear=True):
        lab.tick()


def test_a_job_runs_once_and_work_goes_back_to_claude_after_the_reset(lab, stub):
    reset = int(time.time()) + 3 * DAY
    shown = f"{datetime.fromtimestamp(reset, UTC):%Y-%m-%d %H:%M}"
    CLAUDE.subscribe(lab.environment)
    top = IN_UTC | {"executors": {"codex_cli": {"model": CODEX.model}}}
    set_up(lab, CLAUDE, top, fallback_executors=["codex_cli"])

    serve(stub, claude=CLAUDE.limit_until(reset), codex=CODEX.write(OUTPUT, "By Codex.\n") + DONE)
    assert tick(lab)["jobs"] == []
    assert lab.read(OUTPUT) == "By Codex.\n"
    [to_codex] = [
        r for r in stub.requests if r.body and not is_claude(r) and not tool_results(r.body)
    ]
    assert to_codex.body["model"] == CODEX.model
    properties = lab.properties(lab.task())
    assert properties["status"] == "COMPLETED"
    assert properties["worker"] == "codex_cli"
    assert properties["attempts"] == 1
    assert f"stands in for claude_code, which rests until {shown}" in lab.read(lab.task())
    assert f"claude_code rests until {shown}" in lab.cli("status")

    lab.write("Clippings/Waves.md", "The wind makes them.\n")
    serve(stub, claude=DONE, codex=CODEX.write("Out/Waves - SUM.md", "By Codex.\n") + DONE)
    tick_later(lab, 3 * DAY - 600)
    assert lab.properties(lab.task("Waves"))["worker"] == "codex_cli"
    assert not any(map(is_claude, stub.requests))

    lab.write("Clippings/Salt.md", "The rivers bring it.\n")
    serve(stub, claude=CLAUDE.write("Out/Salt - SUM.md", "By Claude.\n") + DONE, codex=DONE)
    tick_later(lab, 600)
    assert lab.read("Out/Salt - SUM.md") == "By Claude.\n"
    assert lab.properties(lab.task("Salt"))["worker"] == "claude_code"
    assert not any("moon" in request.text for request in stub.requests)
    assert lab.read(OUTPUT) == "By Codex.\n"


def test_a_429_far_from_the_limit_is_no_reason_to_await_the_reset(lab, stub):
    CLAUDE.subscribe(lab.environment)
    set_up(lab, CLAUDE)
    refusal = {"status": 429, "message": "This request cannot be served."}
    [refusal] = CLAUDE.having_used(0.1, time.time() + 3 * DAY, [refusal])
    refusal["headers"]["x-should-retry"] = "false"
    stub.script = [refusal]
    lab.cli()
    rest = lab.json("status")["resting"]["claude_code"]
    assert datetime.fromisoformat(rest["until"]).timestamp() < time.time() + 120


def test_claude_rests_once_its_max_utilization_is_used(lab, stub):
    reset = int(time.time()) + DAY
    CLAUDE.subscribe(lab.environment)
    set_up(lab, CLAUDE, IN_UTC | {"executors": {"claude_code": {"max_utilization": 0.8}}})
    stub.script = CLAUDE.having_used(0.85, reset, CLAUDE.write(OUTPUT, "Tides.\n") + DONE)
    tick(lab)
    assert lab.task_status() == "COMPLETED"

    lab.write("Clippings/Waves.md", "The wind makes them.\n")
    assert tick(lab)["runs"] == []
    rest = lab.json("status")["resting"]["claude_code"]
    assert datetime.fromisoformat(rest["until"]).timestamp() == pytest.approx(reset, abs=1)
    assert "85% of its seven_day limit is used" in rest["reason"]
