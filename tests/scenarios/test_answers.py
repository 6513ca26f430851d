"""A node's `answer`, from the reply to the finishing edits."""

import json
from datetime import date

import pytest

from tests.support.faults import tick_that_dies_while_applying
from tests.support.lab import DAY
from tests.support.nodes import says, watcher

REPLY = 'cat "$LAB/reply"'
FILING = {
    "answer": {
        "title": "text",
        "tags": {"type": "list", "choices_from": "tags", "max": 4},
        "folder": {"choices": ["Areas/Health", "Projects"]},
    },
    "rename_to": "{{answer.title}}",
    "add_tags": "{{answer.tags}}",
    "move_to": "{{answer.folder}}",
}
FILED = "Areas/Health/Sleep.md"
FILED_TEXT = "---\ntags:\n  - health\n  - to-read\n---\nText.\n"


def reply(lab, **fields):
    (lab.home / "reply").write_text(f"Here it is:\n```json\n{json.dumps(fields)}\n```")


def filing(lab, body=REPLY, settings=None, **keys):
    """The inbox, with one note to file and a reply that fits."""
    lab.configure(watcher(body=body, **FILING | keys), **settings or {})
    lab.write("Notes/old.md", "#health #to-read [[a]]\n")
    lab.write("In/a.md", "Text.\n")
    reply(lab, title="Sleep", tags=["#Health", "to-read"], folder="areas/health")


def test_a_note_is_filed_and_undo_takes_that_back(lab):
    filing(lab, ai=True)
    assert lab.tick() == ["A:In/a.md"]
    assert '"enum": ["health", "to-read"]' in lab.prompt()
    assert lab.read(FILED) == FILED_TEXT
    assert "[[Sleep]]" in lab.read("Notes/old.md")

    lab.command("undo", lab.last_run())
    assert lab.read("In/a.md") == "Text.\n"
    assert lab.names("Areas/Health") == []
    assert lab.tick() == []


def test_a_reply_that_does_not_fit_changes_nothing_and_the_next_prompt_says_why(lab):
    filing(lab, body=f'echo More. >> "$RECONCILE_INPUT"; {REPLY}', ai=True)
    reply(lab, title="Sleep", tags=["helth"], folder="Projects")
    lab.tick()
    assert lab.read("In/a.md") == "Text.\n"
    assert "helth" in lab.cli("show", lab.last_run())

    reply(lab, title="Sleep", tags=[], folder="Projects")
    lab.wait(DAY)
    assert lab.tick() == ["A:In/a.md"]
    assert 'tags: "helth" is none of the choices (the nearest is "health")' in lab.prompt()
    assert lab.read("Projects/Sleep.md") == "Text.\nMore.\n"


def test_an_agent_that_finds_nothing_to_do_needs_no_answer(lab):
    filing(lab, body=says("IGNORE", "It is filed."), ai=True)
    lab.tick()
    assert lab.task_status() == "IGNORE"


def test_with_nothing_to_choose_from_nothing_is_paid_for(lab):
    folder = {"choices_from": "folders", "within": "Areas"}
    filing(lab, ai=True, answer=FILING["answer"] | {"folder": folder}, max_retries=0)
    assert lab.tick() == []
    assert "the vault has no folders within Areas" in lab.properties(lab.task())["error"]


@pytest.mark.parametrize(
    ("title", "name"),
    [("../../etc/x", "etc x"), ("Notes/old", "Notes old"), ("-5°:\nR&amp;D.md", "-5° R&D")],
)
def test_a_title_stays_one_name_and_a_chosen_folder_is_a_path(lab, title, name):
    answer = FILING["answer"] | {"folder": {"choices_from": "folders"}}
    filing(lab, answer=answer, move_to="Archive/{{answer.folder}}")
    lab.write("Areas/C#/b.md", "")
    reply(lab, title=title, tags=[], folder="Areas/C#")
    lab.tick()
    assert lab.names("Archive/Areas/C#") == [f"{name}.md"]


def test_only_the_configs_own_choice_leads_to_a_private_place(lab):
    private = {"private": ["Areas/"]}
    filing(lab, settings=private, answer=FILING["answer"] | {"folder": "text"})
    lab.write("Areas/Health/b.md", "")
    lab.tick()
    assert "which is private" in lab.read(lab.task())

    filing(lab, settings=private)
    lab.write("In/b.md", "Text.\n")
    lab.tick()
    assert lab.read(FILED) == FILED_TEXT


def test_values_keep_their_types_and_a_text_stays_text(lab):
    answer = {
        "rating": "number",
        "done": "boolean",
        "due": "date",
        "people": "list",
        "code": "text",
        "owner": {"choices": ["[[Ann]]"]},
        "status": {"optional": True},
    }
    properties = {name: "{{answer." + name + "}}" for name in answer}
    properties["all"] = ["Me", "{{answer.people}}", "{{answer.status}}"]
    properties["line"] = "{{answer.rating}} by {{answer.people}}"
    edits = {"set_properties": properties, "append_to": "Log", "append_text": "- {{answer.status}}"}
    lab.configure(watcher(body=REPLY, answer=answer, **edits))
    lab.write("In/a.md", '---\nrating: "4"\nstatus: open\n---\n')
    given = {"rating": 4, "done": False, "due": "2027-03-01", "code": "007", "owner": "[[Ann]]"}
    reply(lab, **given, people=["Me", "![[x]]"], status=None)
    lab.tick()
    assert lab.properties("In/a.md") == given | {
        "due": date(2027, 3, 1),
        "status": "open",
        "people": ["Me", "![ [x]]"],
        "all": ["Me", "![ [x]]"],
        "line": "4 by Me, ![ [x]]",
    }
    assert not (lab.root / "Log.md").exists()


@pytest.mark.parametrize("fails", [False, True])
def test_a_copied_property_keeps_its_type_and_its_spelling(lab, fails):
    lines = ["n: 4.50", "q: '4'", "b: true", "t: 2027-03-01T09:05", "l: [1, '2']", "m: {k: 1}"]
    edits = {"set_properties": {f"{line[0]}2": "{{note." + line[0] + "}}" for line in lines}}
    edits["set_properties"]["text"] = "{{note.n}} {{note.m}}"
    keys = {"body": "false", "on_failure": edits, "max_retries": 0} if fails else edits
    lab.configure(watcher(**keys))
    lab.write("In/a.md", "\n".join(["---", *lines, "---", ""]))
    lab.tick()
    assert lab.read("In/a.md").splitlines()[7:-1] == [
        "n2: 4.50",
        'q2: "4"',
        "b2: true",
        "t2: 2027-03-01T09:05",
        "l2:",
        "  - 1",
        '  - "2"',
        'm2: {"k": 1}',
        r'text: "4.50 {\"k\":\"1\"}"',
    ]


def test_the_reviewer_sees_the_answer_and_the_person_sees_what_it_will_do(lab):
    body = f'if [ "$RECONCILE_ROLE" = review ]; then echo "VERDICT: pass"; else {REPLY}; fi'
    appending = {"append_to": "Diary/Log", "append_text": "- {{answer.title}}"}
    asking = {"review": True, "approval": "before_apply"}
    filing(lab, body, {"private": ["Diary/"]}, ai=True, **appending, **asking)
    lab.write("Diary/Log.md", "A secret.\n")
    assert lab.tick() == ["A:In/a.md", "A:In/a.md"]
    assert '"folder": "Areas/Health"' in lab.prompt()

    question = lab.read(lab.task())
    assert f"=== then In/a.md (moved to {FILED})" in question
    assert "+  - to-read" in question
    assert "=== then Diary/Log.md (changed)" in question
    assert "A secret." not in question
    assert lab.read("In/a.md") == "Text.\n"

    lab.tick_box("Approve")
    assert lab.tick() == []
    assert lab.read(FILED) == FILED_TEXT
    assert lab.read("Diary/Log.md").endswith("- Sleep\n")


def test_a_field_that_is_added_while_the_job_waits_is_not_made_up(lab):
    filing(lab, approval="before_apply")
    lab.tick()
    answer = FILING["answer"] | {"rating": "number"}
    filing(lab, answer=answer, set_properties={"rating": "{{answer.rating}}"})
    lab.tick_box("Approve")
    lab.tick()
    assert "the run was not asked for rating" in lab.read(lab.task())
    assert lab.read("In/a.md") == "Text.\n"


def test_a_crash_between_the_writes_costs_no_second_run(lab):
    filing(lab, ai=True)
    tick_that_dies_while_applying(lab, files_written=1)
    lab.tick()
    assert lab.all_runs() == ["A:In/a.md"]
    assert lab.read(FILED) == FILED_TEXT
    assert lab.names("In") == []
