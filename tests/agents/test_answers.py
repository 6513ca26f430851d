"""The inbox is filed by a real CLI's structured answer."""

import json

import pytest

from tests.agents.clis import CLAUDE, CODEX, GEMINI
from tests.agents.summariser import CLIPPING, set_up, tick

pytestmark = pytest.mark.agents

ANSWER = {"title": "Why the sea rises", "tags": ["moon", "sea"], "folder": "Resources"}
FILED = "Resources/Why the sea rises.md"


def set_up_inbox(lab, cli, more_fields=None, **keys):
    answer = {
        "title": "text",
        "tags": {"type": "list", "choices_from": "tags", "max": 4},
        "folder": {"choices": ["Areas", "Projects", "Resources"]},
        **(more_fields or {}),
    }
    set_up(
        lab,
        cli,
        top={"orchestrator": {"private": ["Diary/"]}},
        prompt="Give this note a title, tags and a folder.",
        output_path=None,
        answer=answer,
        rename_to="{{answer.title}}",
        add_tags="{{answer.tags}}",
        move_to="{{answer.folder}}",
        **keys,
    )
    lab.write("Areas/Sky.md", "#moon #sea #sun\n")
    lab.write("Diary/Monday.md", "#heartbreak\n")


@pytest.mark.parametrize("cli", [CLAUDE, CODEX, GEMINI])
def test_a_note_gets_its_title_tags_and_folder(lab, stub, cli):
    set_up_inbox(lab, cli)
    stub.script = [{"answer": ANSWER}]
    tick(lab)
    assert lab.task_status() == "COMPLETED"
    assert lab.properties(FILED) == {"tags": ["moon", "sea"]}
    assert lab.read(FILED).endswith("The moon pulls the sea.\n")
    assert not (lab.root / CLIPPING).exists()

    sent = json.dumps([request.body for request in stub.requests])
    # In the prompt its quotes are escaped, so this is the schema itself. Gemini takes none.
    assert ('"enum": ["moon", "sea", "sun"]' in sent) == (cli is not GEMINI)
    assert "heartbreak" not in sent
    assert tick(lab)["runs"] == []


@pytest.mark.parametrize("cli", [CLAUDE, CODEX])
def test_the_cli_takes_the_schema_of_every_kind_of_field(lab, stub, cli):
    fields = {
        "due": "date",
        "rating": {"type": "number", "choices": [1, 2]},
        "done": {"type": "boolean", "description": "Whether it is read."},
        "size": {"choices": ["S", "L"], "optional": True},
        "areas": {"type": "list", "choices_from": "folders", "within": "Areas"},
    }
    values = {"due": "2027-03-01", "rating": 2, "done": True, "size": None, "areas": []}
    set_up_inbox(lab, cli, fields, set_properties={"rating": "{{answer.rating}}"})
    stub.script = [{"answer": ANSWER | values}]
    tick(lab)
    assert lab.properties(FILED)["rating"] == 2
    assert '"enum": ["S", "L", null]' in json.dumps(stub.requests[-1].body)


def test_a_reply_that_gets_past_claude_is_checked_and_retried(lab, stub):
    set_up_inbox(lab, CLAUDE)
    stub.script = [{"text": json.dumps(ANSWER | {"folder": "Oceans"})}]
    [run] = tick(lab)["runs"]
    assert lab.task_status() == "FAILED"
    assert lab.names("Clippings") == ["Tides.md"]

    stub.script = [{"answer": ANSWER}]
    lab.cli("retry", run["id"])
    tick(lab)
    assert "is none of the choices" in stub.requests[-1].text
    assert lab.properties(FILED) == {"tags": ["moon", "sea"]}
