"""One vendor's agent writes, another's reviews, and a person has the last word."""

import pytest

from tests.agents.clis import CLAUDE, CODEX, GEMINI, Cli, call
from tests.agents.model_stub import Json, Request, tool_results
from tests.agents.rig import DONE, OUTPUT, Rig

pytestmark = pytest.mark.agents

NOTES = "It leaves out the sun."
DRAFT, REVISED = "Tides: the moon alone.\n", "Tides: the moon and the sun.\n"


def is_claude(request: Request) -> bool:
    return request.path.startswith("/v1/messages")


def script(request: Request) -> list[Json]:
    if is_claude(request):
        text = REVISED if NOTES in request.text else DRAFT
        return call("Read", file_path=OUTPUT) + CLAUDE.write(OUTPUT, text) + DONE
    passes = REVISED.strip() in request.text
    return [{"text": "Good.\n\nVERDICT: pass" if passes else f"{NOTES}\n\nVERDICT: revise"}]


@pytest.mark.parametrize("reviewer", [CODEX, GEMINI])
def test_revised_and_approved_work_lands_once(rig: Rig, reviewer: Cli) -> None:
    review = {
        "executor": reviewer.executor,
        "prompt": "Check that no cause is missing.",
        "agent_params": {"model": reviewer.model},
    }
    rig.configure(CLAUDE, review=review, approval="before_apply")
    rig.stub.script = script

    for _ in range(3):
        result = rig.tick()
    firsts = [r for r in rig.stub.requests if r.body and not tool_results(r.body)]
    assert [is_claude(request) for request in firsts] == [True, False, True, False]
    assert [job["state"] for job in result["jobs"]] == ["held"]
    assert rig.task()["status"] == "NEEDS_INPUT"
    assert not (rig.vault / OUTPUT).exists()

    asked = len(rig.stub.requests)
    note = rig.task_note()
    approved = note.read_text(encoding="utf-8").replace("- [ ] Approve", "- [x] Approve")
    assert NOTES in approved
    note.write_text(approved, encoding="utf-8")
    rig.tick()
    assert rig.read(OUTPUT) == REVISED
    assert rig.task()["status"] == "COMPLETED"

    note.write_text(approved, encoding="utf-8")  # as a sync service might bring it back
    result = rig.tick()
    assert (result["runs"], result["jobs"]) == ([], [])
    assert [path.read_text() for path in (rig.vault / "Out").iterdir()] == [REVISED]
    assert len(rig.stub.requests) == asked
