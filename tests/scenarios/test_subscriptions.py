"""An executor in trouble: whose fault that is, how long it rests, and who stands in."""

import json
import time
from datetime import UTC, datetime

import pytest

from tests.support.builders import HOUR
from tests.support.lab import COPY, DAY, executable, script

NODE = {"name": "A", "prompt": "Do it.", "input_path": "In", "output_path": "Out"}

REFUSAL = {"type": "result", "is_error": True, "result": "API Error: 429 rate_limit_error"}
SUCCESS = {"type": "result", "is_error": False, "result": "Done."}
# Speaks as Claude does, whose provider refuses the notes that say "refuse", and all at a limit.
CLI = f"""#!/bin/sh
cat > /dev/null
echo "claude:$RECONCILE_INPUT" >> "$LAB/runs"
if grep -q refuse "$RECONCILE_INPUT" || cat "$LAB/limit" 2> /dev/null; then
    echo '{json.dumps(REFUSAL)}'
    exit 1
fi
cp "$RECONCILE_INPUT" "$RECONCILE_OUTPUT"
echo '{json.dumps(SUCCESS)}'
"""


def executors(lab, error=REFUSAL["result"], spare=COPY):
    cli = executable(lab.home / "cli", CLI.replace(REFUSAL["result"], error))
    return {"claude_code": {"binary": str(cli)}, "spare": {"command": script(spare)}}


def configure(lab, **keys):
    lab.configure(NODE | keys, executors=executors(lab))


def reach_limit(lab):
    """Returns the time of its reset, as it is shown."""
    reset = int(time.time()) + 3 * DAY
    info = {"status": "rejected", "rateLimitType": "seven_day", "resetsAt": reset}
    event = {"type": "rate_limit_event", "rate_limit_info": info}
    (lab.home / "limit").write_text(f"{json.dumps(event)}\n")
    return f"{datetime.fromtimestamp(reset, UTC):%Y-%m-%d %H:%M}"


def test_a_note_that_is_always_refused_fails_and_starves_no_other(lab):
    lab.configure(NODE, executors=executors(lab, "Please run /login. API Error: 403"))
    lab.write("In/bad.md", "refuse\n")
    lab.tick()
    lab.fill(3)
    for _ in range(10):
        lab.wait(DAY)
        lab.tick()

    assert lab.names("Out") == ["0 - A.md", "1 - A.md", "2 - A.md"]
    assert lab.states() == ["failed"]
    error = lab.properties(lab.task("bad"))["error"]
    assert "403" in error
    assert "log" not in error
    assert "works for other jobs" in error


def test_a_limit_is_not_tried_before_its_reset_which_is_shown(lab):
    configure(lab)
    reset = reach_limit(lab)
    lab.fill(1)
    assert lab.tick() == ["claude:In/0.md"]
    assert f"rests until {reset}" in lab.cli("status")
    assert f"resets at {reset}" in lab.read(lab.config().settings.dashboard)
    assert f"resets at {reset}" in lab.read(lab.task())

    (lab.home / "limit").unlink()
    lab.wait(3 * DAY - 60)
    assert lab.tick() == []
    lab.wait(60)
    assert lab.tick() == ["claude:In/0.md"]


def test_a_fallback_does_a_run_by_hand_in_the_same_tick(lab):
    configure(lab, fallback_executors="spare")
    reset = reach_limit(lab)
    lab.fill(1)
    lab.cli("run", "A", "--input", "In/0.md")
    assert lab.new_runs() == ["claude:In/0.md", "A:In/0.md"]
    assert lab.properties(lab.task())["worker"] == "spare"

    lab.write("In/next.md", "text\n")
    [job] = lab.json("--dry-run")["jobs"]
    assert f"spare stands in for claude_code, which rests until {reset}" in job["reason"]


def test_no_connection_fails_no_job(lab):
    lab.configure(NODE, executors=executors(lab, "API Error: Connection error."))
    lab.write("In/bad.md", "refuse\n")
    for number in range(5):
        lab.tick()
        lab.write(f"In/{number}.md", f"{number}\n")
        lab.wait(HOUR)
    assert len(lab.names("Out")) == 4
    assert lab.task_status("bad") == "QUEUED"


def test_a_note_that_always_times_out_sends_no_other_to_the_fallback(lab):
    keys = NODE | {"fallback_executors": "spare"}
    lab.configure(keys, executors=executors(lab, "Request timed out"), max_concurrent=1)
    lab.write("In/bad.md", "refuse\n")
    lab.tick()
    lab.fill(3)
    lab.tick()
    lab.wait(HOUR)
    lab.tick()

    by_fallback = [run for run in lab.all_runs() if run.startswith("A:")]
    assert by_fallback == ["A:In/bad.md"]
    assert len(lab.names("Out")) == 4


@pytest.mark.parametrize("error", ["Request timed out", "API Error: Connection error."])
def test_a_late_slot_in_trouble_gives_up_its_place_although_other_jobs_succeed(lab, error):
    is_first_slot = '[ "$RECONCILE_NODE:$RECONCILE_DATE" = EARLY:2026-12-02 ]'
    cli = CLI.replace('grep -q refuse "$RECONCILE_INPUT"', is_first_slot)
    cli = cli.replace('cp "$RECONCILE_INPUT"', "echo Text. >")
    binary = executable(lab.home / "cli", cli.replace(REFUSAL["result"], error))
    nightly = {"prompt": "Do it.", "catch_up": "all"}
    early = nightly | {"name": "EARLY", "cron": "0 1 * * *", "output_path": "Early"}
    later = nightly | {"name": "LATER", "cron": "0 2 * * *", "output_path": "Later"}
    lab.configure(NODE, early, later, executors={"claude_code": {"binary": str(binary)}})
    lab.at("2026-12-01T18:00Z")
    lab.tick()

    for day in (2, 3):
        for hour in (9, 12, 15, 18):  # the machine is off at night
            lab.at(f"2026-12-{day:02}T{hour:02}:00Z")
            lab.write(f"In/{day}-{hour}.md", f"{day} {hour}\n")
            lab.tick()
    assert len(lab.names("Later")) == 2


def test_an_unknown_model_fails_no_job_and_holds_up_no_other_node(lab):
    error = "There is an issue with the selected model (opsu)"
    lab.configure(NODE, NODE | {"name": "B", "input_path": "Bad"}, executors=executors(lab, error))
    lab.write("Bad/bad.md", "refuse\n")
    for number in range(5):
        lab.tick()
        lab.write(f"In/{number}.md", f"{number}\n")
        lab.wait(HOUR)
    assert sorted(lab.tick()) == ["claude:Bad/bad.md", "claude:In/4.md"]
    assert lab.task_status("bad") == "QUEUED"
    assert lab.json("status")["resting"] == {}
    assert "unknown model" in lab.read(lab.config().settings.dashboard)


def test_a_retry_ends_the_wait_of_a_suspect(lab):
    configure(lab)
    lab.write("In/bad.md", "refuse\n")
    lab.tick()
    lab.fill(1)
    lab.cli("run", "A", "--input", "In/0.md", code={0, 1})
    lab.tick()
    assert "works for other jobs, but not for this one" in lab.cli("status")
    lab.cli("retry", "A")
    assert lab.tick() == ["claude:In/bad.md"]


def test_a_job_that_its_stand_in_cannot_do_waits_for_its_own_executor(lab):
    node = NODE | {"fallback_executors": "spare", "max_retries": 0}
    lab.configure(node, executors=executors(lab, spare="exit 1"))
    reach_limit(lab)
    lab.fill(1)
    assert lab.tick() == ["claude:In/0.md", "A:In/0.md"]
    assert lab.task_status() == "QUEUED"
    lab.wait(DAY)
    assert lab.tick() == []

    (lab.home / "limit").unlink()
    lab.wait(2 * DAY)
    assert lab.tick() == ["claude:In/0.md"]
    assert lab.task_status() == "COMPLETED"


@pytest.mark.parametrize(
    ("default", "own", "fallbacks"),
    [
        ({}, {}, ("codex_cli",)),
        ({}, {"executor": "Claude-Code"}, ("codex_cli",)),
        ({}, {"executor": "spare"}, ()),
        ({"executor": "spare"}, {"executor": "spare"}, ("codex_cli",)),
        ({"executor": "spare"}, {"executor": "claude_code"}, ()),
        ({}, {"executor": "spare", "fallback_executors": "gemini_cli"}, ("gemini_cli",)),
    ],
)
def test_the_default_fallbacks_are_for_the_default_executor(lab, default, own, fallbacks):
    defaults = default | {"fallback_executors": ["codex_cli"]}
    lab.configure(NODE | own, defaults=defaults, executors=executors(lab))
    assert lab.config().nodes["A"].fallback_executors == fallbacks


def test_a_retry_of_one_node_ends_only_the_rests_of_its_executors(lab):
    other = NODE | {"name": "B", "executor": "spare", "input_path": "Other", "max_retries": 0}
    lab.configure(NODE, other, executors=executors(lab, spare="exit 1"))
    reach_limit(lab)
    lab.fill(1)
    lab.write("Other/b.md", "text\n")
    lab.tick()
    lab.cli("retry", "B")
    assert lab.tick() == ["B:Other/b.md"]
    lab.cli("retry", "A")
    assert lab.tick() == ["claude:In/0.md"]


def test_a_retry_of_a_node_with_nothing_to_retry_still_ends_the_rests(lab):
    other = NODE | {"name": "B", "executor": "spare", "input_path": "Other"}
    lab.configure(NODE, other, executors=executors(lab))
    reach_limit(lab)
    lab.fill(1)
    lab.tick()
    assert "will be tried again" in lab.cli("retry", "B")
    assert lab.tick() == ["claude:In/0.md"]


@pytest.mark.parametrize("error", ["API Error: Connection error.", REFUSAL["result"]])
def test_a_job_that_has_met_trouble_gets_its_place_in_the_order_back(lab, error):
    urgent = NODE | {"name": "B", "input_path": "Urgent", "task_priority": "high"}
    lab.configure(NODE, urgent, executors=executors(lab, error), max_runs_per_day=1)
    lab.at("2026-12-01T10:00Z")
    (lab.home / "limit").touch()
    lab.write("Urgent/u.md", "text\n")
    lab.tick()
    (lab.home / "limit").unlink()
    lab.fill(3)
    lab.wait(90)
    lab.tick()
    lab.wait(DAY)
    lab.tick()
    assert "u - B.md" in lab.names("Out")


def test_a_refused_job_waits_for_its_fallbacks_hours_and_is_not_told_to_log_in(lab):
    declared = executors(lab, "Please run /login. API Error: 403")
    declared["spare"]["hours"] = "22:00-06:00"
    lab.configure(NODE | {"fallback_executors": "spare"}, executors=declared)
    lab.at("2026-12-01T09:00Z")
    lab.write("In/bad.md", "refuse\n")
    for number in range(8):
        lab.tick()
        lab.write(f"In/{number}.md", f"{number}\n")
        lab.wait(HOUR)
    lab.tick()
    [suspect] = lab.owed()
    assert suspect.state == "waiting"
    assert "log" not in suspect.reason

    lab.at("2026-12-01T22:01Z")
    lab.tick()
    assert "bad - A.md" in lab.names("Out")


def test_an_empty_account_is_no_jobs_fault(lab):
    lab.configure(NODE, executors=executors(lab, "Credit balance is too low"))
    lab.write("In/bad.md", "refuse\n")
    lab.tick()
    lab.fill(1)
    lab.wait(90)
    lab.tick()
    assert "claude_code rests" in lab.owed()[0].reason
