"""The session that `show` names is the run's own, and its CLI can take it up."""

import shlex
import subprocess

import pytest

from tests.agents.clis import CLAUDE, CODEX, CONTINUE, COPILOT, GEMINI, OPENCODE
from tests.agents.summariser import CLIPPING, DONE, set_up, tick
from tests.support.sandboxes import needs_bubblewrap

pytestmark = pytest.mark.agents

QUESTION = "What did you say?"
# The command opens a terminal's interface. These words before and after it spare the test one.
HEADLESS = {
    CLAUDE: (["--print"], [QUESTION]),
    CODEX: (["exec", "--skip-git-repo-check"], [QUESTION]),
    COPILOT: ([], ["--model", COPILOT.model, "--prompt", QUESTION]),
    OPENCODE: (["run"], [QUESTION]),
}


def run_that_says(lab, stub, words):
    stub.script = [{"text": words}]
    [run] = lab.json("run", "SUM", "--input", CLIPPING)["runs"]
    return lab.json("show", run["id"])


@pytest.mark.parametrize(
    ("cli", "sandbox", "in_vault"),
    [
        *((cli, None, False) for cli in HEADLESS),
        *((cli, "off", True) for cli in (CLAUDE, CODEX)),
        *(pytest.param(cli, "strict", True, marks=needs_bubblewrap) for cli in (CLAUDE, CODEX)),
    ],
)
def test_the_command_of_show_resumes_that_very_run(lab, stub, cli, sandbox, in_vault):
    keys = {"output_type": "none", "input_type": "manual", "set_properties": {"s": "{{session}}"}}
    set_up(lab, cli, sandbox=sandbox, **keys)
    first = run_that_says(lab, stub, "Neap tides.")
    assert lab.properties(CLIPPING)["s"] == lab.properties(lab.task())["session"]
    assert lab.properties(CLIPPING)["s"] == first["session"]
    run_that_says(lab, stub, "Spring tides.")

    stub.script = DONE
    stub.requests.clear()
    program, *arguments = shlex.split(first["resume"]["command"])
    before, after = HEADLESS[cli]
    folder = str(lab.root) if in_vault else first["resume"]["folder"]
    subprocess.run(
        [program, *before, *arguments, *after],
        cwd=folder,
        env=lab.environment | {"PWD": folder},
        stdin=subprocess.DEVNULL,
        check=True,
        timeout=60,
    )
    told = str([request.body for request in stub.requests])
    assert QUESTION in told
    assert "Neap tides." in told
    assert "Spring tides." not in told


@pytest.mark.parametrize(("cli", "has_id"), [(GEMINI, True), (CONTINUE, False)])
def test_no_command_is_given_for_a_session_that_cannot_be_resumed(lab, stub, cli, has_id):
    set_up(lab, cli, output_type="none")
    stub.script = DONE
    [run] = tick(lab)["runs"]
    shown = lab.json("show", run["id"])
    assert bool(shown["session"]) is has_id
    assert shown["resume"] is None
