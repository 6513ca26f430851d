"""`run --dry-run` prints the very prompt that the run then gets."""

import re

import pytest

from tests.support.lab import executable, git, script

WRITE = 'echo done > "$RECONCILE_WORKSPACE/$RECONCILE_OUTPUT"'
NOTE = "---\nauthor: by @someone\nmodel: {model}\n---\ntext\n"


def configure(lab, settings=None, **keys):
    """A has a declared command by default, and may pick one that prints, or an agent CLI."""
    cli = executable(lab.home / "cli", '#!/bin/sh\ncat > "$LAB/prompt-A"\n')
    executors = {
        "writer": {"command": script(WRITE)},
        "printer": {"command": script("echo done"), "output_from": "stdout"},
        "cli": {"base": "claude_code", "binary": str(cli)},
    }
    choices = {"executor_property": "model", "executor_choices": ["printer", "cli"]}
    node = {"name": "A", "prompt": "Do it.", "executor": "writer", "output_path": "Out"}
    lab.configure(node | choices | keys, executors=executors, **(settings or {}))
    lab.write("In/a.md", NOTE.format(model="writer"))


def without_the_minute(prompt):
    return re.sub(r"(?m)^- Now: .*$", "", prompt)


def assert_preview_is_the_prompt(lab):
    [preview] = lab.json("run", "A", "--input", "In/a.md", "--dry-run")["prompts"]
    lab.cli("run", "A", "--input", "In/a.md", code={0, 1})
    assert without_the_minute(preview["prompt"]) == without_the_minute(lab.prompt())


@pytest.mark.parametrize("model", ["writer", "printer", "cli"])
def test_for_the_executor_that_the_note_picks(lab, model):
    configure(lab)
    lab.write("In/a.md", NOTE.format(model=model))
    assert_preview_is_the_prompt(lab)


def test_when_an_earlier_run_has_the_task_notes_name(lab):
    configure(lab)
    lab.cli("run", "A", "--input", "In/a.md")
    assert_preview_is_the_prompt(lab)


def test_when_attachments_are_left_out(lab):
    configure(lab, {"workspace_attachment_mb": 0})
    lab.write("photo.jpg", b"\xff\xd8")
    assert_preview_is_the_prompt(lab)


def test_in_a_worktree(lab):
    repository = lab.home / "code"
    repository.mkdir()
    git(repository, "init")
    git(repository, "commit", "--allow-empty", "-m", "first")
    configure(lab, workdir=str(repository))
    assert_preview_is_the_prompt(lab)


def test_a_note_that_picks_an_executor_that_it_may_not_has_no_prompt(lab):
    configure(lab)
    lab.write("In/a.md", NOTE.format(model="other"))
    said = lab.cli("run", "A", "--input", "In/a.md", "--dry-run", code=1)
    assert 'model is "other"; use one of: writer, printer, cli' in said


def test_a_preview_copies_nothing_and_writes_nothing_in_the_vault(lab):
    configure(lab)
    before = lab.everything()
    lab.cli("run", "A", "--input", "In/a.md", "--dry-run")
    assert lab.everything() == before
    assert not (lab.vault.cache / "workspaces").exists()
