"""A sandboxed run is stopped, timed and collected like any other, and leaves no process."""

import shlex
import signal

import psutil
import pytest

from reconcile import system
from tests.support.lab import BLOCK, COPY, until
from tests.support.sandboxes import confined, needs_bubblewrap

pytestmark = [needs_bubblewrap, pytest.mark.parametrize("level", ["vault", "strict"])]

# It leaves its session, its outputs and its variables behind. Only its lock tells of it.
DAEMON = (
    'setsid env -i flock "$LAB/daemon" sh -c \'touch "$0/up"; sleep 600\' "$LAB" <&- >&- 2>&- & '
    'until [ -e "$LAB/up" ]; do sleep 0.02; done; '
)
TIDIES_UP = "trap 'sleep 0.5; touch \"$LAB/tidied\"; exit' TERM; "


def start(lab, level, body, **keys):
    lab.configure(confined(lab, level, body, **keys))
    lab.write("In/a.md", "text\n")
    tick = lab.start()
    lab.until_blocked()
    return tick


def test_all_of_a_runs_processes_end_with_it(lab, level):
    tick = start(lab, level, DAEMON + BLOCK + COPY)
    assert system.is_locked(lab.home / "daemon")
    lab.unblock()
    tick.communicate(timeout=60)
    assert lab.task_status() == "COMPLETED"
    assert not system.is_locked(lab.home / "daemon")


def test_they_end_also_when_the_wrapper_is_killed_after_the_tick(lab, level):
    tick = start(lab, level, DAEMON + BLOCK + COPY)
    [wrapper] = psutil.Process(tick.pid).children()
    tick.kill()
    tick.communicate()
    wrapper.kill()
    until(lambda: not system.is_locked(lab.home / "daemon"))


@pytest.mark.parametrize(
    "agent",
    [
        TIDIES_UP + BLOCK,
        f"({TIDIES_UP}{BLOCK}) & wait",
        f"exec timeout 100 sh -c {shlex.quote(TIDIES_UP + BLOCK)}",  # in a group of its own
    ],
)
def test_a_stop_gives_the_agent_its_grace_also_behind_a_launcher(lab, level, agent):
    tick = start(lab, level, agent)
    tick.send_signal(signal.SIGTERM)
    tick.communicate(timeout=60)
    assert (lab.home / "tidied").exists()
    assert lab.task_status() == "QUEUED"


def test_an_agent_that_ignores_its_time_limit_is_killed(lab, level):
    body = 'trap "" TERM; ' + DAEMON + BLOCK
    tick = start(lab, level, body, timeout_minutes=0.04, max_retries=0)
    tick.communicate(timeout=60)
    assert "timed out" in lab.properties(lab.task())["error"]
    assert not system.is_locked(lab.home / "daemon")


def test_a_run_outlives_a_killed_tick_and_is_collected(lab, level):
    tick = start(lab, level, BLOCK + COPY)
    tick.kill()
    tick.communicate()
    lab.unblock()
    assert lab.tick() == ["A:In/a.md"]
    assert lab.read("Out/a - A.md") == "text\n"
