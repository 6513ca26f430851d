"""A file that is not valid UTF-8 is worked on like any other, and turns no safeguard off."""

import re

import pytest
import yaml

from tests.support.lab import copier, node
from tests.support.stored import nodes_run_by_a_tick, open_sample


def test_a_note_runs_once_and_again_when_only_a_stray_byte_changes(lab):
    lab.configure(copier(input_type="updated_file"))
    lab.write("In/a.md", b"---\ntitle: Caf\xe9\n---\nCaf\xe9\n")
    assert lab.tick() == ["A:In/a.md"]
    assert lab.tick() == []

    lab.write("In/a.md", b"---\ntitle: Caf\xe9\n---\nCaf\xe8\n")
    assert lab.tick() == ["A:In/a.md"]


def test_a_marker_with_a_stray_byte_runs_once_and_is_removed(lab):
    keys = {
        "trigger_content_pattern": "%%.*#ai.*%%",
        "post_process_action": "remove_trigger_content",
    }
    lab.configure(node("A", "true", ai=True, input_path="In", **keys))
    lab.write("In/a.md", b"Caf\xe9\n%% #ai r\xe9sum\xe9 %%\n")
    assert lab.tick() == ["A:In/a.md"]
    assert r"%% #ai r\xe9sum\xe9 %%" in lab.prompt()
    assert (lab.root / "In/a.md").read_bytes() == b"Caf\xe9\n"
    assert lab.tick() == []


def save_as_windows_1252(lab, path):
    """The lab's config is ASCII with YAML's escapes, which a person's editor would not use."""
    text = lab.read(path)
    if path.endswith(".yaml"):
        text = yaml.safe_dump(yaml.safe_load(text), allow_unicode=True, sort_keys=False)
    lab.write(path, text.encode("cp1252"))


def test_a_config_with_a_stray_byte_in_its_prose_runs_and_is_named(lab):
    lab.configure(copier("Résumé (SUM)", ai=True, prompt="Résumé it."))
    save_as_windows_1252(lab, "orchestrator.yaml")
    lab.write("In/a.md", "text\n")
    assert re.search(r"warning: orchestrator.yaml:\d+: .*Save it as UTF-8", lab.cli())
    assert lab.names("Out") == ["a - SUM.md"]


def test_a_private_folder_with_a_stray_byte_stays_hidden(lab):
    lab.configure(copier(body='grep -r secret . > "$RECONCILE_OUTPUT"; true'), private=["Santé/"])
    save_as_windows_1252(lab, "orchestrator.yaml")
    lab.write("In/Santé/diary.md", "secret\n")
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md"]
    assert "diary" not in lab.read("Out/a - A.md")


def test_a_line_of_the_ignore_file_with_a_stray_byte_still_ignores(lab):
    lab.configure(copier())
    lab.write(".reconcileignore", "Santé/\n".encode("cp1252"))
    lab.write("In/Santé/diary.md", "text\n")
    assert lab.tick() == []


@pytest.mark.parametrize(
    "keys",
    [
        {"name": "Résumé"},
        {"input_path": "Entrées"},
        {"output_path": "Résumés"},
        {"move_to": "Classé"},
        {"when": {"status": {"not": "terminé"}}},
        {"approval": "before_run", "approval_when": {"level": "privé"}},
        {"set_properties": {"state": "traité"}},
    ],
    ids=lambda keys: list(keys)[-1],
)
def test_a_node_that_would_act_on_a_garbled_value_is_set_aside(lab, keys):
    lab.configure(copier(**keys), copier("B"))
    save_as_windows_1252(lab, "orchestrator.yaml")
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["B:In/a.md"]
    [error] = lab.summary.errors
    assert "UTF-8" in error.remedy


def test_a_garbled_folder_of_our_own_stops_the_tick(lab):
    lab.configure(copier(), tasks_dir="Tâches")
    save_as_windows_1252(lab, "orchestrator.yaml")
    assert "UTF-8" in lab.cli(code=2)


@pytest.mark.parametrize("approval", ["before_run", "before_apply"])
def test_a_value_with_a_stray_byte_is_asked_about_since_it_might_match(lab, approval):
    lab.configure(copier(approval=approval, approval_when={"level": "privé"}))
    lab.write("In/a.md", b"---\nlevel: priv\xe9\n---\ntext\n")
    lab.write("In/b.md", b"---\nlevel: public\ntitle: Caf\xe9\n---\ntext\n")
    lab.tick()
    assert [(planned.job.path, planned.gate) for planned in lab.owed()] == [("In/a.md", "person")]
    assert lab.names("Out") == ["b - A.md"]


def test_a_job_that_failed_under_the_first_release_with_such_a_prompt_stays_failed(lab):
    open_sample(lab, "format-1-failures")
    lab.write("_Settings_/Prompts/Every Key (RICH).md", b"R\xe9sum\xe9 it.\n")
    assert nodes_run_by_a_tick(lab) == []
    lab.write("_Settings_/Prompts/Every Key (RICH).md", "Résumé it.\n")
    assert nodes_run_by_a_tick(lab) == ["RICH"]
