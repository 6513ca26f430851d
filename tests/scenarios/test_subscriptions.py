"""An executor in trouble: whose fault that is, how long it rests, and who stands in."""

import json
import time
from datetime import UTC, datetime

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


def configure(lab, **keys):
    cli = executable(lab.home / "cli", CLI)
    executors = {"claude_code": {"binary": str(cli)}, "spare": {"command": script(COPY)}}
    lab.configure(NODE | keys, executors=executors)


def reach_limit(lab):
    """Returns the time of its reset, as it is shown."""
    reset = int(time.time()) + 3 * DAY
    info = {"status": "rejected", "rateLimitType": "seven_day", "resetsAt": reset}
    event = {"type": "rate_limit_event", "rate_limit_info": info}
    (lab.home / "limit").write_text(f"{json.dumps(event)}\n")
    return f"{datetime.fromtimestamp(reset, UTC):%Y-%m-%d %H:%M}"


def test_a_note_that_is_always_refused_fails_and_starves_no_other(lab):
    configure(lab)
    lab.write("In/bad.md", "refuse\n")
    lab.tick()
    lab.fill(3)
    for _ in range(10):
        lab.wait(DAY)
        lab.tick()

    assert lab.names("Out") == ["0 - A.md", "1 - A.md", "2 - A.md"]
    assert lab.states() == ["failed"]
    error = lab.properties(lab.task("bad"))["error"]
    assert "429" in error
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
