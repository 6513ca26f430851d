"""What a node takes from its input and the notes around it: worktrees, variables, links."""

import shutil

import pytest

from tests.support.lab import git, node, script
from tests.support.notes import note
from tests.support.repositories import make_repository, subjects

COMMIT = 'echo "$RECONCILE_RUN" >> work.txt; git add .; git commit -qm "Work by $RECONCILE_NODE"'


def editor(name="A", body="true", **keys):
    return node(name, body, **{"input_path": "In", **keys})


@pytest.fixture
def repository(lab):
    return make_repository(lab.home / "home/my code")


@pytest.fixture
def worktree(repository):
    return repository.with_name("my code.worktrees") / "worktree-a"


def coder(name="A", body=COMMIT, **keys):
    return editor(name, body, **{"workdir": "~/my code", **keys})


def test_a_job_commits_on_its_own_branch_and_the_main_checkout_is_untouched(lab, repository):
    (repository / "README").write_text("Half an edit.\n")
    lab.configure(coder(commits_property="commits"))
    lab.write("In/a.md", note(id=1))
    lab.write("In/b.md", note(id=2))
    assert len(lab.tick()) == 2
    for name in "ab":
        commit = git(repository, "log", "-1", "--format=%h %s", f"worktree-{name}")
        assert subjects(repository, f"worktree-{name}") == ["Work by A"]
        assert lab.properties(f"In/{name}.md")["commits"] == [commit]
    assert git(repository, "status", "--porcelain", "--branch") == "## main\n M README"
    assert git(repository, "log", "--format=%s") == "Begin"
    assert [folder.name for folder in repository.parent.iterdir()] == ["my code"]


def test_an_agent_in_a_worktree_can_edit_its_note_and_is_told_where_it_is(lab, repository):
    body = 'git branch --show-current >> "$RECONCILE_WORKSPACE/$RECONCILE_INPUT"'
    lab.configure(coder(body=body, ai=True, branch="fix/{{note.id}} --{{title}}"))
    lab.write("In/a.md", note(id="OP-1"))
    lab.tick()
    assert lab.read("In/a.md").endswith("Text.\nfix/OP-1-a\n")
    assert f"- Vault: {lab.home}/cache/" in lab.prompt()


def test_a_kept_worktree_carries_uncommitted_work_to_the_next_node(lab, repository, worktree):
    first = {"when": {"step": 1}, "set_properties": {"step": 2}, "remove_worktree": False}
    lab.configure(coder("A", "echo half > half.txt", **first), coder("B", when={"step": 2}))
    lab.write("In/a.md", note(step=1))
    assert lab.tick() == ["A:In/a.md", "B:In/a.md"]
    assert git(repository, "show", "worktree-a:half.txt") == "half" and not worktree.exists()


@pytest.mark.parametrize(
    "body",
    [
        "echo more > work.txt",
        "git config status.showUntrackedFiles no; echo more > work.txt",
        "git checkout -q --detach; " + COMMIT,
    ],
)
def test_a_worktree_with_work_that_no_branch_has_is_kept(lab, worktree, body):
    lab.configure(coder(body=body))
    lab.write("In/a.md", "Text.\n")
    lab.tick()
    assert (worktree / "work.txt").exists() and "is kept" in lab.read(lab.task())


def test_a_worktree_that_was_deleted_comes_back_with_its_commits(lab, repository, worktree):
    lab.configure(coder(input_type="updated_file", remove_worktree=False))
    lab.write("In/a.md", "One.\n")
    lab.tick()
    shutil.rmtree(worktree)
    lab.write("In/a.md", "Two.\n")
    lab.tick()
    assert subjects(repository, "worktree-a") == ["Work by A"] * 2


def test_only_its_own_commits_are_listed_when_the_user_switches_branches(lab, repository):
    git(repository, "branch", "old")
    git(repository, "commit", "-qm", "Newer", "--allow-empty")
    body = COMMIT + '; git -C "$HOME/my code" switch -q old'
    lab.configure(coder(body=body, commits_property="commits"))
    lab.write("In/a.md", "Text.\n")
    lab.tick()
    assert [line[8:] for line in lab.properties("In/a.md")["commits"]] == ["Work by A"]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [({"workdir": "~"}, "is not the top of a git repository"), ({"branch": "main"}, "already")],
)
def test_no_agent_starts_without_a_worktree_of_its_own(lab, repository, keys, reason):
    lab.configure(coder(max_retries=0, **keys))
    lab.write("In/a.md", "Text.\n")
    assert lab.tick() == []
    assert reason in lab.properties(lab.task())["error"]


def test_undo_takes_back_the_note_and_leaves_the_commits(lab, repository):
    lab.configure(coder(commits_property="commits"))
    lab.write("In/a.md", note(id=1))
    lab.tick()
    assert lab.command("undo", lab.properties(lab.task())["run"]).ok
    assert lab.read("In/a.md") == note(id=1) and subjects(repository, "worktree-a") == ["Work by A"]


def test_variables_resolve_as_launch_project_vault_module_and_the_preview_says_so(lab):
    names = ["module", "vault", "project", "note", "launch"]

    def level(name):
        return [f"{other}={name}" for other in names[names.index(name) :]]

    keys = {"modules": ["style"], "vars_from": "STATUS.md", "vars_property": "launch_vars"}
    lab.configure(editor(ai=True, **keys), vars=dict.fromkeys(names[1:], "vault"))
    words = " ".join(f"{{{{vars.{name}}}}}" for name in names)
    lab.write("_Settings_/Modules/style.md", note(words, vars=level("module")))
    lab.write("STATUS.md", note(vars=level("project")))
    lab.write("In/a.md", note(launch_vars=level("note")))
    run = ("run", "A", "--input", "In/a.md", "--var", "launch=launch")
    before = lab.everything()
    shown = lab.cli(*run, "--dry-run")
    assert " ".join(names) in shown and lab.everything() == before
    assert "vars.module = module (from default of _Settings_/Modules/style.md)" in shown
    assert "vars.vault = vault (from the vault)" in shown
    assert "vars.project = project (from STATUS.md)" in shown
    assert "vars.note = note (from the note's launch_vars)" in shown
    assert "vars.launch = launch (from the command line)" in shown
    lab.cli(*run)
    assert " ".join(names) in lab.prompt()


def test_the_nearest_note_gives_the_repository_and_none_holds_the_job(lab, repository):
    keys = {"input_path": "P/*/In", "workdir": "{{vars.repo_path}}", "vars_from": "STATUS.md"}
    lab.configure(coder(**keys))
    lab.write("P/x/STATUS.md", note(repo_path="~/my code"))
    lab.write("P/x/In/a.md", "One.\n")
    lab.write("P/y/In/b.md", "Two.\n")
    assert lab.tick() == ["A:P/x/In/a.md"]
    assert "vars.repo_path has no value; set it in STATUS.md" in lab.owed()[0].reason
    lab.write("P/y/STATUS.md", note(repo_path=repository))
    assert lab.tick() == ["A:P/y/In/b.md"] and subjects(repository, "worktree-b") == ["Work by A"]


def test_a_module_near_the_input_hides_the_shared_one_and_a_file_name_is_optional(lab):
    lab.configure(editor(ai=True, input_path="P/*/In", modules=["style", "POLICY.md"]))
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
    lab.configure(editor(ai=True, modules=["style"]))
    lab.write("In/a.md", "Text.\n")
    assert lab.tick() == [] and "_Settings_/Modules/style.md" in lab.owed()[0].reason
    lab.write("_Settings_/Modules/style.md", "Be brief.\n")
    assert lab.tick() == ["A:In/a.md"]


def test_a_note_picks_its_executor_among_the_choices_only(lab):
    executors = {name: {"command": script(f'touch "$LAB/{name}"')} for name in ("two", "three")}
    keys = {"executor_property": "by", "executor_choices": ["two"]}
    lab.configure(editor(ai=True, **keys), executors=executors)
    lab.write("In/a.md", note(by="Two"))
    lab.write("In/b.md", note(by="three"))
    lab.write("In/c.md", "Text.\n")
    assert sorted(lab.tick()) == ["A:In/a.md", "A:In/c.md"]
    assert (lab.home / "two").exists() and not (lab.home / "three").exists()
    assert 'by is "three"; use one of: fake, two' in lab.owed()[0].reason


@pytest.mark.parametrize(
    ("move_to", "folder"),
    [("../Done", "P/x/Done"), ("{{folder}}/Done", "P/x/In/Done"), ("../../../../Done", "P/x/In")],
)
def test_a_note_is_dated_and_moved_from_its_own_folder_but_not_out_of_the_vault(
    lab, move_to, folder
):
    lab.configure(editor(input_path="P/*/In", move_to=move_to, set_properties={"on": "{{date}}"}))
    lab.at("2031-03-04T12:00:00+00:00")
    lab.write("P/x/In/a.md", note(id=1))
    assert len(lab.tick()) == 1 and lab.tick() == []
    assert "2031-03-04" in lab.read(f"{folder}/a.md")


def test_a_job_that_has_failed_writes_the_reason_into_its_input_and_rests(lab):
    failure = {"set_properties": {"why": "{{error}}", "day": "{{date}}"}}
    lab.configure(editor(body="echo 'no: luck' >&2; exit 3", max_retries=1, on_failure=failure))
    lab.at("2031-03-04T12:00:00+00:00")
    lab.write("In/a.md", note(id=1))
    lab.tick()
    assert lab.read("In/a.md") == note(id=1)
    lab.wait(61)
    lab.tick()
    assert lab.read("In/a.md") == note(id=1, why='"exit code 3: no: luck"', day="2031-03-04")
    lab.wait(3600)
    assert lab.tick() == []


@pytest.mark.parametrize("link", ["OP-1", '"[[OP-1 First|it]]"'])
def test_a_job_waits_for_the_linked_note_and_op_12_is_not_op_1(lab, link):
    links = {"property": "needs", "until": {"status": "done"}, "within": ["Other"]}
    lab.configure(editor(wait_for_links=links))
    lab.write("Other/OP-1 First.md", note(id="OP-1", status="open"))
    lab.write("Other/OP-12 Twelfth.md", note(id="OP-12", status="done"))
    lab.write("In/a.md", note(needs=f"[{link}]"))
    lab.write("In/b.md", note(needs="[OP-12]"))
    assert lab.tick() == ["A:In/b.md"] and "waits for OP-1" in lab.owed()[0].reason
    lab.edit("Other/OP-1 First.md", "open", "done")
    assert lab.tick() == ["A:In/a.md"]


def test_a_link_to_no_note_holds_the_job(lab):
    lab.configure(editor(wait_for_links={"property": "needs", "until": {"status": "done"}}))
    lab.write("In/a.md", note(needs="[OP-7]"))
    assert lab.tick() == [] and "OP-7, and there is no such note" in lab.owed()[0].reason


def test_the_notes_linked_to_op_1_go_to_the_trash_and_those_of_op_12_stay(lab):
    lab.configure(editor(trash_linked={"folder": "../Tasks", "property": "issue"}))
    lab.write("In/OP-1 First.md", note(id="OP-1"))
    links = {"a": "[[OP-1 First]]", "b": "OP-1", "c": "[[OP-12 First]]", "d": "OP-12"}
    for name, link in links.items():
        lab.write(f"Tasks/{name}.md", note(issue=f'"{link}"'))
    lab.tick()
    assert lab.names("Tasks") == ["c.md", "d.md"]
    assert sorted(file.name for file in (lab.root / ".trash").rglob("*.md")) == ["a.md", "b.md"]


def test_only_the_inputs_that_match_approval_when_wait_for_a_yes(lab):
    lab.configure(editor(approval="before_run", approval_when={"mode": "ask"}))
    lab.write("In/a.md", note(mode="ask"))
    lab.write("In/b.md", note(mode="go"))
    assert lab.tick() == ["A:In/b.md"]
    lab.edit(lab.task("A - a"), "[ ] Approve", "[x] Approve")
    assert lab.tick() == ["A:In/a.md"]


def test_a_node_runs_each_time_a_note_comes_to_match(lab):
    lab.configure(editor(when={"status": "ready"}))
    lab.write("In/a.md", note(status="draft"))
    counts = [len(lab.tick())]
    for old, new in [("draft", "ready"), ("Text", "More"), ("ready", "draft"), ("draft", "ready")]:
        lab.edit("In/a.md", old, new)
        counts.append(len(lab.tick()))
    assert counts == [0, 1, 0, 0, 1]


def test_running_out_of_visits_applies_on_failure(lab):
    failure = {"set_properties": {"turn": "blocked", "why": "{{error}}"}}
    lab.configure(
        editor("A", when={"turn": "a"}, set_properties={"turn": "b"}),
        editor("B", when={"turn": "b"}, set_properties={"turn": "a"}),
        defaults={"max_visits": 2, "on_failure": failure},
    )
    lab.write("In/a.md", note(turn="a"))
    assert lab.tick() == ["A:In/a.md", "B:In/a.md"] * 2
    properties = lab.properties("In/a.md")
    assert properties["turn"] == "blocked" and "max_visits (2)" in properties["why"]
    lab.edit("In/a.md", "turn: blocked", "turn: a")
    assert lab.tick() == ["A:In/a.md", "B:In/a.md"] * 2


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
    assert ("Print the finished note" in lab.prompt()) == (picked == "printer")
