"""An output has a name of its own, and replaces no text of a person's."""

import pytest

from tests.support.lab import COPY, copier, node


@pytest.mark.parametrize("most", [1, 2])
@pytest.mark.parametrize("body", [COPY, 'cat "$RECONCILE_INPUT" > Out/Notes.md'])
def test_two_inputs_of_one_name_get_two_outputs_and_keep_them(lab, body, most):
    lab.configure(copier(body=body, input_type="updated_file"), max_concurrent=most)
    for version in ("", " again"):
        for folder in "xy":
            lab.write(f"In/{folder}/Notes.md", f"{folder}{version}\n")
        assert len(lab.tick()) == 2
        texts = sorted(lab.read(f"Out/{name}") for name in lab.names("Out"))
        assert texts == [f"x{version}\n", f"y{version}\n"]


def test_an_output_replaces_no_text_of_a_persons(lab):
    journal = node(
        "J", "echo generated", output_from="stdout", output_path="J", output_naming="Day"
    )
    lab.configure(journal)
    lab.write("J/Day.md", "my diary\n")
    for _ in range(2):
        lab.command("run", "J")
    lab.write("J/Day 2.md", "generated, with my remark\n")
    lab.command("run", "J")
    texts = ["generated, with my remark\n", "generated\n", "my diary\n"]
    assert [lab.read(f"J/{name}") for name in lab.names("J")] == texts


@pytest.mark.parametrize("body", [COPY, 'cat "$RECONCILE_INPUT" > Out/taken.md'])
def test_a_rerun_keeps_what_a_person_added_to_its_output_though_a_run_edited_it_since(lab, body):
    tagger = node(
        "T", 'echo tag >> "$RECONCILE_INPUT"', input_path="Out", input_type="updated_file"
    )
    lab.configure(copier(body=body, input_type="updated_file", reads=["In/"]), tagger)
    lab.write("Out/taken.md", "other\n")
    for text in ("one\n", "two\n"):
        lab.write("In/a.md", text)
        lab.tick()
    [output] = [f"Out/{name}" for name in lab.names("Out") if name != "taken.md"]
    assert lab.read(output) == "two\ntag\n"
    lab.write(output, "two\ntag\nmy remark\n")
    lab.tick()
    lab.write("In/a.md", "three\n")
    lab.tick()
    assert "my remark" in lab.read(output)
    assert len(lab.names("Out")) == 3
