"""Each real CLI's closing event is recognised, and not too early."""

import pytest

from tests.agents.clis import CLAUDE, CODEX, COPILOT, GEMINI, call
from tests.agents.summariser import DONE, OUTPUT, set_up, tick
from tests.support.lab import executable

pytestmark = pytest.mark.agents


@pytest.mark.parametrize("cli", [CLAUDE, CODEX, GEMINI, COPILOT])
def test_a_cli_that_stays_after_its_result_has_succeeded(lab, stub, cli):
    staying = executable(lab.home / "staying", f'#!/bin/sh\n{cli.binary} "$@"\nsleep 300\n')
    set_up(lab, cli, {"executors": {cli.executor: {"binary": str(staying)}}})
    stub.script = cli.write(OUTPUT, "The moon.\n") + DONE
    tick(lab)
    assert lab.task_status() == "COMPLETED"
    assert lab.read(OUTPUT) == "The moon.\n"
    assert lab.properties(lab.task())["tokens"] == 240


def test_claude_is_left_to_wait_for_its_task_in_the_background(lab, stub):
    set_up(lab, CLAUDE, allow=["shell"])
    command = f"sleep 14; echo Late. > '{OUTPUT}'"  # longer than the grace
    stub.script = call("Bash", command=command, run_in_background=True) + DONE
    tick(lab)
    assert lab.read(OUTPUT) == "Late.\n"
