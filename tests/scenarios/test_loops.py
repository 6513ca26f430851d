"""Nothing runs away: every chain of runs comes to an end."""

import pytest

from tests.support.lab import copier, node
from tests.support.nodes import APPEND, appender


def test_two_nodes_that_edit_the_same_note_come_to_rest(lab):
    lab.configure(appender("A"), appender("B"))
    lab.fill(1)
    assert len(lab.tick()) == 3
    assert lab.tick() == []
    lab.write("In/0.md", "afresh\n")
    assert len(lab.tick()) == 3
    assert lab.owed() == []


def test_a_node_never_triggers_itself(lab):
    lab.configure(copier(output_path="In"))
    lab.fill(1)
    assert len(lab.tick()) == 1
    lab.write("In/0 - A.md", "edited by a person\n")
    assert lab.tick() == []
    assert "its own chain" in lab.cli("why", "In/0 - A.md")


def test_a_job_that_runs_out_of_max_visits_is_held(lab):
    lab.configure(copier(output_path="In", max_visits=3))
    lab.fill(1)
    assert len(lab.tick()) == 3
    assert "max_visits (3)" in lab.owed()[0].reason


def test_100_runs_on_one_file_in_a_day_hold_it(lab):
    body = 'echo "$$" >> "$VAULT/In/0.md"'
    lab.configure(node("A", body, input_path="In", input_type="updated_file", task_create=False))
    lab.at("2027-01-05T12:00Z")
    lab.fill(1)
    assert len(lab.tick()) == 100
    assert lab.owed()[0].state == "held"


def test_a_move_keeps_the_chain(lab):
    writer = node("A", 'echo "$$" > "Mid/$$.md"', ai=True, input_path="In", output_path="Mid")
    lab.configure(writer, node("B", "true", input_path="Mid", move_to="In"), max_runs_per_day=5)
    lab.fill(1)
    assert len(lab.tick()) == 2
    assert lab.owed() == []


def test_what_a_failure_leaves_in_a_note_gives_no_job_another_try(lab):
    rules = {"set_properties": {"error": "{{error}}"}}
    failing = [
        copier(name, f"exit {n}", max_retries=0, on_failure=rules) for n, name in enumerate("AB", 1)
    ]
    in_place = node("C", f"{APPEND}; exit 1", input_path="In", isolation="none")
    lab.configure(*failing, in_place, max_concurrent=1)
    lab.fill(1)
    assert sorted(lab.tick()) == ["A:In/0.md", "B:In/0.md", "C:In/0.md"]
    assert lab.tick() == []


@pytest.mark.parametrize("finish", [{}, {"move_to": "In/done"}])
def test_an_agent_that_renames_its_input_does_not_trigger_itself(lab, finish):
    keys = {"input_path": "In", "input_type": "updated_file", **finish}
    lab.configure(
        node("A", 'mv "$RECONCILE_INPUT" "In/$$.md"', ai=True, **keys), max_runs_per_day=4
    )
    lab.fill(1)
    assert len(lab.tick()) == 1
    assert lab.owed() == []
    assert [path.read_text() for path in (lab.root / "In").rglob("*.md")] == ["In 0\n"]
