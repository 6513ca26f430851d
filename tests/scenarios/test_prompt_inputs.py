"""What a run takes from its input and the notes around it: variables, modules, its executor."""

import pytest

from tests.support.lab import script
from tests.support.nodes import watcher
from tests.support.notes import note


def test_variables_resolve_as_launch_project_vault_module_and_the_preview_says_so(lab):
    names = ["module", "vault", "project", "note", "launch"]

    def level(name):
        return [f"{other}={name}" for other in names[names.index(name) :]]

    keys = {"modules": ["style"], "vars_from": "STATUS.md", "vars_property": "launch_vars"}
    lab.configure(watcher(ai=True, **keys), vars=dict.fromkeys(names[1:], "vault"))
    words = " ".join(f"{{{{vars.{name}}}}}" for name in names)
    lab.write("_Settings_/Modules/style.md", note(words, vars=level("module")))
    lab.write("STATUS.md", note(vars=level("project")))
    lab.write("In/a.md", note(launch_vars=level("note")))
    run = ("run", "A", "--input", "In/a.md", "--var", "launch=launch")
    before = lab.everything()
    shown = lab.cli(*run, "--dry-run")
    assert " ".join(names) in shown
    assert lab.everything() == before
    assert "vars.module = module (from default of _Settings_/Modules/style.md)" in shown
    assert "vars.vault = vault (from the vault)" in shown
    assert "vars.project = project (from STATUS.md)" in shown
    assert "vars.note = note (from the note's launch_vars)" in shown
    assert "vars.launch = launch (from the command line)" in shown
    lab.cli(*run)
    assert " ".join(names) in lab.prompt()


def test_a_module_near_the_input_hides_the_shared_one_and_a_file_name_is_optional(lab):
    lab.configure(watcher(ai=True, input_path="P/*/In", modules=["style", "POLICY.md"]))
    lab.write("_Settings_/Modules/style.md", "Shared style.\n")
    lab.write("P/x/MODULES/style.md", note("Own style.", type="module"))
    lab.write("P/x/POLICY.md", "Own policy.\n")
    lab.write("P/x/In/a.md", "One.\n")
    lab.tick()
    assert "Do it.\n\nOwn style.\n\nOwn policy.\n\n#" in lab.prompt()
    lab.write("P/y/In/b.md", "Two.\n")
    lab.tick()
    assert "Do it.\n\nShared style.\n\n#" in lab.prompt()


def test_a_missing_module_holds_the_job_until_it_is_written(lab):
    lab.configure(watcher(ai=True, modules=["style"]))
    lab.write("In/a.md", "Text.\n")
    assert lab.tick() == []
    assert "_Settings_/Modules/style.md" in lab.owed()[0].reason
    lab.write("_Settings_/Modules/style.md", "Be brief.\n")
    assert lab.tick() == ["A:In/a.md"]


def test_a_note_picks_its_executor_among_the_choices_only(lab):
    executors = {name: {"command": script(f'touch "$LAB/{name}"')} for name in ("two", "three")}
    keys = {"executor_property": "by", "executor_choices": ["two"]}
    lab.configure(watcher(ai=True, **keys), executors=executors)
    lab.write("In/a.md", note(by="Two"))
    lab.write("In/b.md", note(by="three"))
    lab.write("In/c.md", "Text.\n")
    assert sorted(lab.tick()) == ["A:In/a.md", "A:In/c.md"]
    assert (lab.home / "two").exists()
    assert not (lab.home / "three").exists()
    assert 'by is "three"; use one of: fake, two' in lab.owed()[0].reason


@pytest.mark.parametrize(("default", "picked"), [("printer", "writer"), ("writer", "printer")])
def test_the_output_is_taken_in_the_way_of_the_executor_that_the_note_picks(lab, default, picked):
    executors = {
        "printer": {"command": script("echo By printer."), "output_from": "stdout"},
        "writer": {"command": script('echo By writer. > "$RECONCILE_OUTPUT"; echo Done.')},
    }
    choosing = {
        "name": "A",
        "prompt": "Do it.",
        "input_path": "In",
        "output_path": "Out",
        "executor": default,
        "executor_property": "model",
        "executor_choices": [picked],
    }
    lab.configure(choosing, executors=executors)
    lab.write("In/a.md", f"---\nmodel: {picked}\n---\ntext\n")
    lab.tick()
    assert lab.read("Out/a - A.md") == f"By {picked}.\n"
    assert ("Reply with the finished note" in lab.prompt()) == (picked == "printer")
