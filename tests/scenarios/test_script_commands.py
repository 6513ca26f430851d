"""What lets scripts serve as commands: `input_var`, `keep_failed`, `logbook` and their context."""

import json

from tests.support.lab import node
from tests.support.notes import note

TELL = 'cp "$RECONCILE_CONTEXT" "$LAB/context"'


def test_a_variable_names_the_input_by_its_whole_id_or_is_refused(lab):
    lab.configure(node("A", "true", input_type="manual", input_path="In", input_var="of"))
    lab.write("In/first.md", note(id="A-1"))
    lab.write("In/A-12 second.md", "Text.")
    lab.write("In/x.md", note(id="A-3"))
    lab.write("In/y.md", note(id="A-3"))
    for name in ("a-1", "A-12"):
        lab.command("run", "A", vars={"of": name})
    assert lab.new_runs() == ["A:In/first.md", "A:In/A-12 second.md"]
    assert "ambiguous" in lab.command("run", "A", vars={"of": "A-3"}).message
    assert "is not the id" in lab.command("run", "A", vars={"of": "A"}).message
    assert lab.new_runs() == []


def test_a_failed_request_is_dropped_but_a_triggers_job_is_kept(lab):
    body = "mkdir -p Log; echo no >> Log/log.md; echo x > other.md; exit 1"
    lab.configure(node("A", body, input_path="In", logbook="Log", keep_failed=False, max_retries=0))
    lab.cli("run", "A", code=1)
    assert lab.owed() == []
    lab.write("In/a.md", "Text.")
    lab.tick()
    assert lab.states() == ["failed"]
    assert lab.read("Log/log.md") == "no\nno\n"
    assert not (lab.root / "other.md").exists()


def test_nodes_with_one_logbook_take_turns(lab):
    body = 'mkdir -p Log; echo "$RECONCILE_NODE" >> Log/log.jsonl'
    lab.configure(*(node(name, body, input_path=name, logbook="Log") for name in "ABC"))
    for name in "ABC":
        lab.write(f"{name}/a.md", name)
    assert len(lab.tick()) == 3
    assert sorted(lab.read("Log/log.jsonl").split()) == ["A", "B", "C"]


def test_a_script_is_told_who_has_changed_its_input_since_its_last_run(lab):
    editor = node("B", 'echo "$RECONCILE_RUN" >> "$RECONCILE_INPUT"', input_type="manual")
    lab.configure(node("A", TELL, input_path="In", input_type="updated_file"), editor)

    def told():
        lab.tick()
        context = json.loads((lab.home / "context").read_text())
        return [each["node"] for each in context["changed_by"]], context["moved_from"]

    lab.write("In/a.md", "Text.\n")
    assert told() == ([None], None)
    for _ in range(2):
        lab.command("run", "B", paths=("In/a.md",))
    assert told() == (["B", "B"], None)
    lab.move("In/a.md", "In/b.md")
    lab.tick()
    lab.edit("In/b.md", "Text", "More text")
    assert told() == ([None], "In/a.md")
    lab.edit("In/b.md", "More", "Less")
    lab.command("run", "B", paths=("In/b.md",))
    assert told() == ([None, "B"], None)


def test_all_of_a_folder_that_python_runs_is_protected(lab):
    program = {"name": "P", "input_type": "manual", "command": ["python3", "-B", "Tool"]}
    lab.write("Tool/__main__.py", "import json\n")
    lab.configure(node("A", "echo x > Tool/json.py", input_path="In"), program)
    lab.write("In/a.md", "Text.")
    lab.tick()
    assert "Tool/json.py, which steers later runs" in lab.owed()[0].reason
