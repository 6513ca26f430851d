"""One vendor's agent writes, another's reviews, and a person has the last word."""

import pytest

from tests.agents.clis import CLAUDE, CODEX, GEMINI, call
from tests.agents.model_stub import tool_results
from tests.agents.summariser import DONE, OUTPUT, set_up, tick

pytestmark = pytest.mark.agents

NOTES = "It leaves out the sun."
DRAFT = "Tides: the moon alone.\n"
REVISED = "Tides: the moon and the sun.\n"


def is_claude(request):
    return request.path.startswith("/v1/messages")


def script(request):
    if is_claude(request):
        text = REVISED if NOTES in request.text else DRAFT
        return call("Read", file_path=OUTPUT) + CLAUDE.write(OUTPUT, text) + DONE
    passes = REVISED.strip() in request.text
    return [{"text": "Good.\n\nVERDICT: pass" if passes else f"{NOTES}\n\nVERDICT: revise"}]


@pytest.mark.parametrize("reviewer", [CODEX, GEMINI])
def test_revised_and_approved_work_lands_once(lab, stub, reviewer):
    review = {
        "executor": reviewer.executor,
        "prompt": "Check that no cause is missing.",
        "agent_params": {"model": reviewer.model},
    }
    set_up(lab, CLAUDE, review=review, approval="before_apply")
    stub.script = script

    for _ in range(3):
        result = tick(lab)
    firsts = [r for r in stub.requests if r.body and not tool_results(r.body)]
    assert [is_claude(request) for request in firsts] == [True, False, True, False]
    assert [job["state"] for job in result["jobs"]] == ["held"]
    assert lab.task_status() == "NEEDS_INPUT"
    assert not (lab.root / OUTPUT).exists()

    asked = len(stub.requests)
    note = lab.root / lab.task()
    approved = note.read_text(encoding="utf-8").replace("- [ ] Approve", "- [x] Approve")
    assert NOTES in approved
    note.write_text(approved, encoding="utf-8")
    tick(lab)
    assert lab.read(OUTPUT) == REVISED
    assert lab.task_status() == "COMPLETED"

    note.write_text(approved, encoding="utf-8")  # as a sync service might bring it back
    result = tick(lab)
    assert result["runs"] == []
    assert result["jobs"] == []
    assert [path.read_text() for path in (lab.root / "Out").iterdir()] == [REVISED]
    assert len(stub.requests) == asked
