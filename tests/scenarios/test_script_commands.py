"""What lets scripts serve as commands: `input_var`, `keep_failed`, `logbook` and their context."""

import json

import pytest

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
        return [each["node"] for each in context["changed_by"]]

    lab.write("In/a.md", "Text.\n")
    assert told() == [None]
    for _ in range(2):
        lab.command("run", "B", paths=("In/a.md",))
    assert told() == ["B", "B"]
    lab.move("In/a.md", "In/b.md")
    lab.tick()
    lab.edit("In/b.md", "Text", "More text")
    assert told() == [None]
    lab.edit("In/b.md", "More", "Less")
    lab.command("run", "B", paths=("In/b.md",))
    assert told() == [None, "B"]


def test_all_of_a_folder_that_python_runs_is_protected(lab):
    program = {"name": "P", "input_type": "manual", "command": ["python3", "-B", "Tool"]}
    lab.write("Tool/__main__.py", "import json\n")
    lab.configure(node("A", "echo x > Tool/json.py", input_path="In"), program)
    lab.write("In/a.md", "Text.")
    lab.tick()
    assert "Tool/json.py, which steers later runs" in lab.owed()[0].reason


@pytest.mark.parametrize("order", [1, -1])
def test_a_logbook_is_no_input_of_any_node(lab, order):
    body = 'mkdir -p In/Log; echo "$RECONCILE_RUN" > In/Log/log.md; exit 1'
    writer = node("A", body, input_path="In", logbook="In/Log", max_retries=0)
    lab.configure(*[writer, node("B", "true", input_path="In")][::order])
    lab.write("In/a.md", "Text.")
    assert sorted(lab.tick()) == ["A:In/a.md", "B:In/a.md"]
    assert lab.names("In/Log") == ["log.md"]


def test_undo_leaves_only_the_logbook_of_the_runs_own_node(lab):
    lab.configure(
        node("S", "true", input_type="manual", logbook="Log"),
        node("A", "echo junk > Log/mine.md", ai=True, input_type="manual"),
    )
    lab.write("Log/mine.md", "My text.\n")
    lab.command("run", "A")
    assert lab.command("undo", lab.last_run()).ok
    assert lab.read("Log/mine.md") == "My text.\n"


@pytest.mark.parametrize("is_required", [True, False])
def test_a_variable_that_names_no_input_is_refused_unless_the_node_says_otherwise(lab, is_required):
    keys = {"input_var": "of", "input_var_required": is_required, "logbook": "Log"}
    lab.configure(node("A", "true", input_type="manual", input_path="In", **keys))
    assert lab.command("run", "A", vars={"of": "A-1"}).ok != is_required
    assert len(lab.new_runs()) == (0 if is_required else 1)


@pytest.mark.parametrize("quiet", [True, False])
def test_one_run_takes_all_new_files_but_none_that_comes_or_changes_meanwhile(lab, quiet):
    meanwhile = 'echo New > "$VAULT/In/late.md"; echo Changed > "$VAULT/In/2.md"'
    body = f'if [ ! -e "$LAB/context" ]; then {TELL}; {meanwhile}; sleep 0.1; fi'
    keys = {"input_type": "updated_file", "batch_new": True, "quiet": quiet}
    lab.configure(node("A", body, input_path="In", **keys))
    lab.fill(3)
    runs = lab.tick()
    inputs = json.loads((lab.home / "context").read_text())["inputs"]
    assert inputs == ["In/0.md", "In/1.md", "In/2.md"]
    assert runs[0] == "A:In/0.md"
    assert "A:In/2.md" in runs
    assert "A:In/1.md" not in runs
    assert lab.owed() == []


def test_batch_new_is_refused_where_it_would_pass_a_wait(lab):
    lab.configure(node("A", input_path="In", batch_new=True, wait_for_links={"property": "after"}))
    assert "wait for their links" in lab.config().set_aside["A"]
