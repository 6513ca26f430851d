"""No text is lost: workspaces, the merge, guards, finishing edits and undo."""

import os

import pytest

from reconcile.changes import apply
from tests.support.lab import COPY, copier, node


def editor(body, name="A", **keys):
    return node(name, body, **{"input_path": "In", "output_type": "update_file", **keys})


def last_run(lab):
    return lab.summary.runs[-1].id


def test_typing_in_a_note_while_an_agent_edits_it_keeps_both(lab):
    user = 'sed -i "s/one/one, typed/; s/^tags: .a./tags: [a, mine]/" "$VAULT/In/a.md"; '
    lab.configure(editor(user + 'sed -i "s/three/THREE/; s/^tags: .a./tags: [a, ai]/" In/a.md'))
    lab.write("In/a.md", "\ufeff---\r\n# why\r\ntags: [a]\r\n---\r\none two three\r\n")
    assert len(lab.tick()) == 1
    tags = "tags:\r\n  - a\r\n  - mine\r\n  - ai\r\n"
    assert lab.read("In/a.md") == f"\ufeff---\r\n# why\r\n{tags}---\r\none, typed two THREE\r\n"


@pytest.mark.parametrize("topic", ["# Topic\n", None])
def test_nine_parallel_runs_that_each_add_a_line_give_nine_lines(lab, topic):
    together = 'while [ "$(wc -l < "$LAB/runs")" -lt 9 ]; do sleep 0.05; done; '
    body = together + 'echo "- $RECONCILE_INPUT" >> Topic.md; ' + COPY
    lab.configure(copier(body=body, max_parallel=9), max_concurrent=9)
    if topic:
        lab.write("Topic.md", topic)
    for number in range(9):
        lab.write(f"In/{number}.md", f"text {number}\n")
    assert len(lab.tick()) == 9
    lines = lab.read("Topic.md").removeprefix(topic or "").splitlines()
    assert sorted(lines) == [f"- In/{number}.md" for number in range(9)]


@pytest.mark.parametrize("most", [1, 2])
@pytest.mark.parametrize("body", [COPY, 'cat "$RECONCILE_INPUT" > Out/Notes.md'])
def test_two_inputs_of_one_name_get_two_outputs_and_keep_them(lab, body, most):
    lab.configure(copier(body=body, input_type="updated_file"), max_concurrent=most)
    for version in ("", " again"):
        for folder in "xy":
            lab.write(f"In/{folder}/Notes.md", f"{folder}{version}\n")
        assert len(lab.tick()) == 2
        assert sorted(lab.read(f"Out/{n}") for n in lab.names("Out")) == [
            f"x{version}\n",
            f"y{version}\n",
        ]


def test_after_an_overlap_the_job_runs_once_more_on_the_new_text(lab):
    user = 'sed -i "s/^old/mine/" "$VAULT/In/a.md"; '
    lab.configure(
        editor(user + 'sed -i "s/^[a-z]*/& agent/; s/^old agent/theirs/" In/a.md', max_retries=0)
    )
    lab.write("In/a.md", "old\n")
    assert len(lab.tick()) == 2 and lab.read("In/a.md") == "mine agent\n"


def test_a_second_overlap_waits_for_a_person_with_the_agents_version_kept(lab):
    lab.configure(editor('echo "user$$" > "$VAULT/In/a.md"; echo agent > In/a.md'))
    lab.write("In/a.md", "old\n")
    assert len(lab.tick()) == 2 and lab.read("In/a.md").startswith("user")
    assert lab.properties(lab.task())["status"] == "NEEDS_INPUT" and "+agent" in lab.read(
        lab.task()
    )
    lab.cli("approve", last_run(lab))
    [copy] = [name for name in lab.names("In") if name != "a.md"]
    assert lab.read(f"In/{copy}") == "agent\n" and lab.read("In/a.md").startswith("user")
    assert lab.tick() == []


def test_a_save_in_the_instant_before_the_write_is_merged_too(lab, monkeypatch):
    lab.configure(editor("echo agent >> In/a.md"))
    lab.write("In/a.md", "old\n")
    replace = apply.replace

    def save_first(*arguments):
        monkeypatch.setattr(apply, "replace", replace)
        lab.write("In/a.md", "typed\nold\n")
        return replace(*arguments)

    monkeypatch.setattr(apply, "replace", save_first)
    assert len(lab.tick()) == 1 and lab.read("In/a.md") == "typed\nold\nagent\n"


def test_undo_keeps_later_edits_and_triggers_nothing(lab):
    body = "echo agent >> In/a.md; echo new > New.md; rm Old.md"
    lab.configure(
        editor(body, input_type="updated_file"),
        copier("B", input_type="updated_file", input_path="Old.md"),
    )
    lab.write("In/a.md", "first\n\nlast\n")
    lab.write("Old.md", "old\n")
    lab.tick()
    run = lab.json("log", "A")["runs"][0]["id"]
    assert lab.read(".trash/Old.md") == "old\n"
    lab.cli("undo", run)
    assert lab.tick() == [] and lab.names(".") == ["Old.md", "orchestrator.yaml"]
    assert "already" in lab.cli("undo", run, code=1)
    lab.write("In/a.md", "first, again\n\nlast\n")
    lab.tick()
    lab.edit("In/a.md", "first", "later edit")
    lab.cli("undo", lab.json("log", "A")["runs"][0]["id"])
    assert lab.read("In/a.md") == "later edit, again\n\nlast\n"


def test_undo_refuses_an_overlap_and_names_it(lab):
    lab.configure(copier())
    lab.write("In/a.md", "text\n")
    lab.tick()
    lab.write("Out/a - A.md", "text, and my own thoughts\n")
    assert "Out/a - A.md" in lab.cli("undo", last_run(lab), code=1)
    assert lab.names("Out") == ["a - A.md"]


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
    assert lab.read(path) == before and lab.names("Out") == []
    assert reason in lab.owed()[0].reason and reason in lab.read(lab.task())
    assert lab.command("reject", last_run(lab)).ok
    assert lab.read(path) == before and lab.tick() == []


def test_dot_files_other_task_notes_and_links_are_dropped_and_logged(lab):
    deeds = (
        "echo x > .claude/settings.json; echo x > _Settings_/Tasks/old.md; ln -s /etc/passwd link; "
    )
    lab.configure(copier(body=deeds + COPY))
    lab.write(".claude/settings.json", "{}")
    lab.write("_Settings_/Tasks/old.md", "mine")
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert (lab.read(".claude/settings.json"), lab.read("_Settings_/Tasks/old.md")) == (
        "{}",
        "mine",
    )
    assert not os.path.lexists(lab.root / "link") and lab.names("Out") == ["a - A.md"]
    assert lab.read(lab.task("A - a")).count("Dropped ") == 3


def test_a_run_never_sees_what_is_private_or_left_by_an_earlier_run(lab):
    body = '{ grep -Rs hidden .; find . -type f; } > "$LAB/seen"; echo hidden > left.md; exit 1'
    lab.configure(copier(body=body.replace("hidden", "hid''den")), private=["health/"])
    for path in ("Health/h.md", ".stversions/Health/h.md", ".obsidian/x", ".git/x", ".trash/x.md"):
        lab.write(path, "hidden\n")
    lab.write("secrets.yaml", "vars: {a: hidden}")
    lab.write(".claude/settings.json", "{}")
    lab.write("In/a.md", "text\n")
    (lab.root / "link.md").symlink_to("Health/h.md")
    lab.tick()
    lab.wait(61)
    assert len(lab.tick()) == 1
    seen = (lab.home / "seen").read_text()
    assert "hidden" not in seen and "left.md" not in seen and "./.claude/settings.json" in seen
    assert "private" in lab.cli("run", "A", "--input", "Health/h.md", code=1)


def test_what_was_left_out_of_a_workspace_is_not_read_as_deleted(lab):
    lab.configure(
        copier(body='find . -type f > "$RECONCILE_OUTPUT"', reads=["Topics/", "*.png"]),
        workspace_attachment_mb=0.001,
    )
    for path in ("Topics/t.md", "Diary/d.md", "old.png", "shown.png"):
        lab.write(path, "x" * 2000)
    lab.write("In/a.md", "![[shown.png]]\n")
    lab.tick()
    listed = lab.read("Out/a - A.md")
    assert [name in listed for name in ("t.md", "d.md", "shown.png", "In/a.md")] == [
        True,
        False,
        True,
        True,
    ]
    assert ("old.png" in listed) != ("1 older attachments" in lab.prompt())
    assert lab.names("Diary") == ["d.md"] and "old.png" in lab.names(".")


def test_finishing_edits_leave_every_other_byte(lab):
    finish = {"status": "done", "draft": None, "on": "{{date}}", "time": "17:30"}
    lab.configure(
        copier(set_properties=finish, move_to="../Done", input_path="P/In"),
        copier("B", input_path="P/Done"),
    )
    lab.at("2027-01-05T12:00Z")
    lab.write(
        "P/In/a.md", "\ufeff---\r\n# c\r\nStatus:   new\r\ndraft: yes\r\nz: 'q'\r\n---\r\nText"
    )
    assert lab.tick() == ["A:P/In/a.md", "B:P/Done/a.md"] and lab.names("P/In") == []
    header = '# c\r\nStatus: done\r\nz: \'q\'\r\n"on": 2027-01-05\r\ntime: "17:30"\r\n'
    assert lab.read("P/Done/a.md") == f"\ufeff---\r\n{header}---\r\nText"
    assert not (lab.root / ".trash").exists()


@pytest.mark.parametrize("input_type", ["new_file", "updated_file"])
def test_on_failure_edits_the_input_and_that_is_no_reason_to_try_again(lab, input_type):
    rules = {"set_properties": {"problem": "{{error}}"}}
    lab.configure(copier(body="exit 7", max_retries=0, on_failure=rules, input_type=input_type))
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 1 and lab.tick() == []
    assert lab.properties("In/a.md") == {"problem": "exit code 7"}
    assert [entry.state for entry in lab.owed()] == ["failed"]


def test_a_failed_job_stays_in_sight_when_on_failure_moves_its_input_away(lab):
    body = 'test -e "$LAB/mended" && ' + COPY
    lab.configure(copier(body=body, max_retries=0, on_failure={"move_to": "Failed"}))
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert [(entry.job.path, entry.state) for entry in lab.owed()] == [("Failed/a.md", "failed")]
    (lab.home / "mended").touch()
    lab.command("retry")
    assert lab.tick() == ["A:Failed/a.md"] and lab.owed() == []


def test_isolation_none_runs_in_the_vault_and_may_write_outside_it(lab):
    outside = str(lab.home / "outside")
    lab.configure(copier(output_path=outside))
    assert "isolation: none" in lab.cli(code=2)
    lab.configure(
        copier(output_path=outside, isolation="none"),
        editor("echo more >> In/a.md", name="B", isolation="none", input_type="updated_file"),
        max_concurrent=1,
    )
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 2 and lab.tick() == []
    assert os.listdir(outside) == ["a - A.md"] and lab.read("In/a.md") == "text\nmore\n"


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


@pytest.mark.parametrize("command", ["sh tidy", "sh -c 'sh tidy --all'", "sh {vault}/tidy"])
def test_a_script_is_guarded_however_its_command_names_it_but_its_data_is_not(lab, command):
    tool = {"name": "T", "command": f"{command.format(vault=lab.root)} data.csv"}
    lab.configure(editor("echo x | tee -a tidy data.csv In/a.md"), tool)
    for path in ("tidy", "data.csv", "In/a.md"):
        lab.write(path, "true\n")
    lab.tick()
    assert "it changes tidy" in lab.owed()[0].reason and "data.csv" not in lab.owed()[0].reason


def test_a_note_too_large_for_text_can_be_changed(lab):
    lab.configure(node("A", "echo x >> big.md"))
    lab.write("big.md", "line of text\n" * 2_700_000)
    lab.command("run", "A")
    assert len(lab.all_runs()) == 1 and lab.read("big.md").endswith("text\nx\n")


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
    assert "my remark" in lab.read(output) and len(lab.names("Out")) == 3
