"""Changes that need a yes, and changes that are never applied."""

import os

import pytest

from tests.support.lab import COPY, copier
from tests.support.nodes import editor


@pytest.mark.parametrize(
    ("deed", "path", "reason"),
    [
        ("echo x >> orchestrator.yaml", "orchestrator.yaml", "steers later runs"),
        ('echo x > "_Settings_/Prompts/P (A).md"', "_Settings_/Prompts/P (A).md", "steers later"),
        ("echo x > CLAUDE.md", "CLAUDE.md", "steers later runs"),
        ("echo x > tools/t.sh", "tools/t.sh", "steers later runs"),
        ("echo x > secrets.yaml", "secrets.yaml", "steers later runs"),
        ("mkdir Health; echo x > Health/h.md", "Health/h.md", "is private"),
        ("echo x > Elsewhere.md", "Elsewhere.md", "outside the node's writes"),
        (": > Notes/0.md", "Notes/0.md", "empties Notes/0.md"),
        ("rm Notes/*", "Notes/0.md", "deletes 6 files"),
    ],
)
def test_a_guarded_change_needs_a_yes(lab, deed, path, reason):
    writes = {"writes": ["Out/"]} if "writes" in reason else {}
    lab.configure(
        copier(body=f"{deed}; {COPY}", **writes),
        {"name": "T", "command": "sh tools/t.sh"},
        private=["Health/"],
    )
    for name in (
        "_Settings_/Prompts/P (A).md",
        "CLAUDE.md",
        "tools/t.sh",
        "Health/h.md",
        "Elsewhere.md",
        "In/a.md",
    ):
        lab.write(name, "text\n")
    lab.write("secrets.yaml", "# none\n")
    for number in range(6):
        lab.write(f"Notes/{number}.md", "text\n")
    before = lab.read(path)
    lab.tick()
    assert lab.read(path) == before
    assert lab.names("Out") == []
    assert reason in lab.owed()[0].reason
    assert reason in lab.read(lab.task())
    assert lab.command("reject", lab.last_run()).ok
    assert lab.read(path) == before
    assert lab.tick() == []


def test_dot_files_other_task_notes_and_links_are_dropped_and_logged(lab):
    deeds = (
        "echo x > .claude/settings.json; echo x > _Settings_/Tasks/old.md; ln -s /etc/passwd link; "
    )
    lab.configure(copier(body=deeds + COPY))
    lab.write(".claude/settings.json", "{}")
    lab.write("_Settings_/Tasks/old.md", "mine")
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.read(".claude/settings.json") == "{}"
    assert lab.read("_Settings_/Tasks/old.md") == "mine"
    assert not os.path.lexists(lab.root / "link")
    assert lab.names("Out") == ["a - A.md"]
    assert lab.read(lab.task("A - a")).count("Dropped ") == 3


@pytest.mark.parametrize("command", ["sh tidy", "sh -c 'sh tidy --all'", "sh {vault}/tidy"])
def test_a_script_is_guarded_however_its_command_names_it_but_its_data_is_not(lab, command):
    tool = {"name": "T", "command": f"{command.format(vault=lab.root)} data.csv"}
    lab.configure(editor("echo x | tee -a tidy data.csv In/a.md"), tool)
    for path in ("tidy", "data.csv", "In/a.md"):
        lab.write(path, "true\n")
    lab.tick()
    assert "it changes tidy" in lab.owed()[0].reason
    assert "data.csv" not in lab.owed()[0].reason
