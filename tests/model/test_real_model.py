"""The `api` executor against llama.cpp and a real model, through the installed command.

The model is far too small to do the work well. So these tests ask only that what it says, whatever
that is, reaches the right place, and that what goes wrong changes nothing.
"""

import json
import re
from pathlib import Path

import pytest

from tests.model.server import ALIAS, CONTEXT_TOKENS

pytestmark = pytest.mark.model

TEXT = "Mix flour, water, salt and yeast. Let the dough rise overnight, and bake it hot.\n"
FOLDERS = ["Areas", "Projects", "Resources"]
TAGS = ["baking", "finance", "travel"]

FILE_INBOX = {
    "name": "File Inbox (FIL)",
    "prompt": "Give this note a title, tags and a folder.",
    "input_path": "Inbox",
    "answer": {
        "title": "text",
        "tags": {"type": "list", "choices_from": "tags", "max": 4},
        "folder": {"choices": FOLDERS},
    },
    "rename_to": "{{answer.title}}",
    "add_tags": "{{answer.tags}}",
    "move_to": "{{answer.folder}}",
}
SUMMARISE = {
    "name": "SUM",
    "prompt": "Summarise this note in one sentence.",
    "input_path": "Inbox",
    "output_path": "Summaries",
}


def set_up(lab, server, node, text=TEXT, **keys):
    executors = {"local": {"api": server.url, "model": ALIAS}}
    lab.configure({**node, "executor": "local", **keys}, executors=executors)
    lab.write("Inbox/Untitled.md", text)


def only_run(lab, code=0):
    """One tick. Returns all that `show` knows of its run."""
    [run] = lab.json(code=code)["runs"]
    return lab.json("show", run["id"])


def reply_in(run):
    """What the model said, from the server's own response in the run's log."""
    [choice] = json.loads(run["output"])["body"]["choices"]
    reply = choice["message"]["content"]
    print(f"{run['seconds']} s, {run['tokens']} tokens: {reply!r}")  # for pytest's -s
    return reply


def words_of(text):
    """Without the signs, since a file's name cannot have them all."""
    return re.findall(r"\w+", text)


def test_the_inbox_example_files_a_note_and_can_be_undone(lab, server):
    lab.write("Index.md", "[[Inbox/Untitled]] #baking #finance #travel\n")
    set_up(lab, server, FILE_INBOX)
    run = only_run(lab)
    assert run["status"] == "COMPLETED"

    answer = json.loads(reply_in(run))
    [name] = lab.names(answer["folder"])
    filed = f"{answer['folder']}/{name}"
    assert answer["folder"] in FOLDERS
    assert words_of(Path(name).stem) == words_of(answer["title"])
    assert set(answer["tags"]) <= set(TAGS)
    assert set(lab.properties(filed)["tags"]) == set(answer["tags"])
    assert Path(name).stem in lab.read("Index.md")
    assert lab.names("Inbox") == []
    assert lab.read(filed).endswith(TEXT)
    assert lab.json()["runs"] == []

    lab.cli("undo", run["id"])
    assert lab.read("Inbox/Untitled.md") == TEXT


def test_a_reply_becomes_the_output_note_and_costs_nothing(lab, server):
    set_up(lab, server, SUMMARISE)
    run = only_run(lab)
    assert run["status"] == "COMPLETED"
    assert TEXT in run["prompt"]
    assert "2030-03-11 09:0" in run["prompt"]
    note = lab.read("Summaries/Untitled - SUM.md").strip()
    assert note
    assert note in reply_in(run)  # which may have a code fence around it
    assert run["tokens"] > 0
    assert run["cost_usd"] is None


def test_a_reply_that_is_cut_fails(lab, server):
    set_up(lab, server, SUMMARISE, agent_params={"max_tokens": 3})
    run = only_run(lab, code=1)
    assert "its reply was cut" in run["message"]
    assert lab.names("Summaries") == []


def test_a_prompt_past_the_context_fails_its_job_and_no_other(lab, server):
    set_up(lab, server, SUMMARISE, text="flour " * 2 * CONTEXT_TOKENS)
    run = only_run(lab, code=1)
    assert "context" in run["message"]
    assert lab.names("Summaries") == []

    lab.write("Inbox/Short.md", TEXT)
    assert only_run(lab)["status"] == "COMPLETED"


def test_a_job_waits_while_the_server_is_down(lab, server):
    set_up(lab, server, SUMMARISE)
    server.stop()
    try:
        tick = lab.json()
    finally:
        server.start()
    [run] = tick["runs"]
    [job] = tick["jobs"]
    assert run["trouble"]
    assert server.url in run["message"]
    assert job["state"] == "waiting"

    lab.cli("retry")
    lab.cli()
    assert lab.task_status() == "COMPLETED"
    assert lab.names("Summaries") == ["Untitled - SUM.md"]
