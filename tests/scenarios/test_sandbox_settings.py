"""Under `strict`, a setting that is added where none was holds the job."""

import time

import pytest

from reconcile import system
from tests.support.lab import BLOCK, COPY, script, until
from tests.support.repositories import make_repository
from tests.support.sandboxes import (
    CLAUDE_NODE,
    confined,
    needs_bubblewrap,
    put,
    put_first_on_path,
    reaching_lab,
)

pytestmark = needs_bubblewrap


# A worktree's own config is one that a script can add.

PLANT = 'echo "# planted" > "$(git rev-parse --git-dir)/config.worktree"; '
WORK = 'echo work > "$RECONCILE_WORKSPACE/$RECONCILE_OUTPUT"; '


@pytest.mark.parametrize(
    ("work", "review"),
    [
        (PLANT + WORK, None),
        (PLANT + "exit 1", None),
        (PLANT, None),
        (PLANT + WORK, "echo VERDICT: pass"),
        (WORK, PLANT + "echo VERDICT: pass"),
        (WORK, PLANT + "echo VERDICT: revise"),
        (WORK, PLANT + "exit 1"),
    ],
)
def test_a_run_that_adds_a_setting_is_held_with_its_name_however_it_ends(lab, work, review):
    repository = make_repository(lab.home / "home/code")
    keys = {"review": {"executor": "critic"}} if review else {}
    node = confined(lab, "strict", work, workdir=str(repository), **keys)
    lab.configure(node, executors={"critic": {"command": script(review or "")}})
    lab.write("In/a.md", "text\n")
    lab.tick()
    [planned] = lab.owed()
    setting = repository / ".git/worktrees/worktree-a/config.worktree"
    assert (planned.state, lab.names("Out")) == ("held", [])
    assert str(setting) in planned.reason
    assert not setting.exists()


def test_the_work_of_such_a_run_is_not_paid_for_again(lab):
    repository = make_repository(lab.home / "home/code")
    lab.configure(confined(lab, "strict", PLANT + WORK, workdir=str(repository)))
    lab.write("In/a.md", "text\n")
    lab.tick()
    lab.tick_box("Approve")
    assert lab.tick() == []
    assert lab.read("Out/a - A.md") == "work\n"


def start_claude(lab, body, notes):
    put_first_on_path(lab, "claude", f"#!/bin/sh\n{body}\n{COPY}\n")
    lab.configure(CLAUDE_NODE | reaching_lab(lab), defaults={"sandbox": "strict"})
    (lab.home / "home").mkdir()
    lab.fill(notes)
    tick = lab.start()
    lab.until_blocked()
    return tick


def test_the_run_that_adds_a_setting_is_held_though_another_ends_first(lab):
    guilty = (
        'until [ -e "$LAB/other" ]; do sleep 0.05; done; echo a > ~/.claude/CLAUDE.md; ' + BLOCK
    )
    other = 'touch "$LAB/other"; until [ -e "$LAB/began" ]; do sleep 0.05; done; '
    tick = start_claude(
        lab, f'if [ "$RECONCILE_INPUT" = In/0.md ]; then {guilty} else {other} fi', 2
    )
    until(lambda: list(lab.home.glob("home/.claude/CLAUDE.md.held-*")))
    lab.unblock()
    tick.communicate(timeout=60)
    assert lab.names("Out") == []
    assert ["CLAUDE.md" in planned.reason for planned in lab.owed()] == [True, True]


def test_a_setting_that_a_person_makes_after_the_run_has_ended_is_left_alone(lab):
    tick = start_claude(lab, BLOCK, 1)
    tick.kill()
    tick.communicate()
    lab.unblock()
    [status] = lab.vault.cache.glob("runs/*/status")
    until(lambda: not system.is_locked(status))
    time.sleep(0.05)  # file times move in steps
    setting = put(lab.home / "home/.claude/settings.json", "{}")
    lab.tick()
    assert setting.exists()
    [planned] = lab.owed()  # the run may have made it, and the person only saved it again
    assert "Unless it is yours, remove it" in planned.reason
