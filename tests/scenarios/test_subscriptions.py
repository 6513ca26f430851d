"""An executor in trouble: whose fault that is, how long it rests, and who stands in."""

import json

from tests.support.lab import DAY, executable

HOUR = 3600
NODE = {"name": "A", "prompt": "Do it.", "input_path": "In", "output_path": "Out"}

REFUSAL = {"type": "result", "is_error": True, "result": "API Error: 429 rate_limit_error"}
SUCCESS = {"type": "result", "is_error": False, "result": "Done."}
# Speaks as Claude does, whose provider refuses the notes that say "refuse".
CLI = f"""#!/bin/sh
cat > /dev/null
echo "claude:$RECONCILE_INPUT" >> "$LAB/runs"
if grep -q refuse "$RECONCILE_INPUT"; then
    echo '{json.dumps(REFUSAL)}'
    exit 1
fi
cp "$RECONCILE_INPUT" "$RECONCILE_OUTPUT"
echo '{json.dumps(SUCCESS)}'
"""


def configure(lab, **keys):
    cli = executable(lab.home / "cli", CLI)
    lab.configure(NODE | keys, executors={"claude_code": {"binary": str(cli)}})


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
