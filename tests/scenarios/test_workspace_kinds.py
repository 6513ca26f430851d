"""What a copy and an overlay both promise, step by step."""

import os
import shutil
import time
import unicodedata

import pytest

from reconcile.changes.workspaces import attachments, copying, inventory
from reconcile.model.changes import Change
from tests.support.lab import copier, executable
from tests.support.workspaces import KINDS, Runs, skip_without_overlay, trust_fresh_files


@pytest.fixture(params=KINDS)
def runs(request, lab, monkeypatch):
    if request.param == "overlay":
        skip_without_overlay(lab)
    trust_fresh_files(monkeypatch)
    lab.configure(copier(), private=["Private/"])
    lab.write("Notes/a.md", "a")
    lab.write("Notes/Deep/b.md", "b")
    lab.write("Private/p.md", "hidden")
    time.sleep(0.02)  # so that a later write gets another time
    return Runs(lab, request.param)


AS_WRITTEN = {"Notes": "/", "Notes/a.md": "a", "Notes/Deep": "/", "Notes/Deep/b.md": "b"}
A_IS_GONE = {"Notes/a.md": ("a", None)}
B_IS_GONE = {"Notes/Deep/b.md": ("b", None)}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("cat Notes/a.md", {}),
        ("printf x >> Notes/a.md", {"Notes/a.md": ("a", "ax")}),
        ("touch Notes/a.md", {"Notes/a.md": ("a", "a")}),
        ("rm Notes/a.md", A_IS_GONE),
        ("mv Notes/a.md c.md", A_IS_GONE | {"c.md": (None, "a")}),
        ("rm -r Notes", A_IS_GONE | B_IS_GONE),
        ("rm -r Notes; mkdir -p Notes/Deep", A_IS_GONE | B_IS_GONE),
        ("rm -r Notes; mkdir Notes; printf x > Notes/a.md", B_IS_GONE | {"Notes/a.md": ("a", "x")}),
        ("mv Notes/Deep Up", B_IS_GONE | {"Up/b.md": (None, "b")}),
        ("rm -r Notes/Deep; printf x > Notes/Deep", B_IS_GONE | {"Notes/Deep": (None, "x")}),
        (
            "rm Notes/a.md; mkdir Notes/a.md; printf x > Notes/a.md/c.md",
            A_IS_GONE | {"Notes/a.md/c.md": (None, "x")},
        ),
        ("mkdir -p .git/x Empty; touch .git/x/y", {}),
        ("printf x > Notes/c.md; chmod 0 Notes/c.md Notes/Deep Notes", {"Notes/c.md": (None, "x")}),
    ],
)
def test_a_change_set_has_what_the_run_did_and_the_next_run_finds_no_trace(runs, script, expected):
    run = runs.start()
    run.do(script)
    assert run.texts() == expected
    assert run.dropped == ()
    assert runs.look() == AS_WRITTEN
    runs.new_pass()
    assert runs.look() == AS_WRITTEN


def test_a_later_pass_removes_what_came_into_a_workspace_after_its_run(runs):
    run = runs.start()
    run.collect()
    run.do("printf x > Notes/a.md; touch resumed.md")
    runs.new_pass()
    assert runs.look() == AS_WRITTEN


def test_folders_nested_without_end_do_not_stop_the_next_run(linux_lab, runs):
    run = runs.start()
    run.do("perl -e 'for (1..1200) { mkdir q(nested); chdir q(nested) }'")
    with pytest.raises(OSError, match="too long"):
        run.collect()
    runs.in_use.clear()
    assert runs.look() == AS_WRITTEN


def test_a_script_keeps_its_mode_and_its_time_and_can_be_found_before_the_run(lab, runs):
    os.utime(executable(lab.root / "bin/tool", "#!/bin/sh\necho ran\n"), (1000, 1000))
    (lab.root / "alias").symlink_to("bin/tool")
    run = runs.prepare()
    locate = run.workspace.locate
    assert os.access(locate("bin/tool"), os.X_OK)
    assert locate("bin/tool").stat().st_mtime == 1000
    assert locate("alias").read_text() == lab.read("bin/tool")
    assert locate("alias").name == "alias"
    assert locate("bin").is_dir()
    assert not os.path.lexists(locate("Private/p.md"))
    assert not os.path.lexists(locate("x" * 300))
    assert run.start().do("./alias") == "ran\n"


def test_a_decomposed_name_is_composed_in_the_workspace_and_in_the_change_set(linux_lab, runs):
    decomposed = unicodedata.normalize("NFD", "Café/é.md")
    linux_lab.write(decomposed, "old")
    run = runs.start()
    run.do(f"printf x >> Café/é.md; printf new > {unicodedata.normalize('NFD', 'ü.md')}")
    assert run.texts() == {"Café/é.md": ("old", "oldx"), "ü.md": (None, "new")}


def test_earlier_work_is_there_and_counts_as_this_runs_too(runs):
    run = runs.prepare()
    run.workspace.inherit(Change("Notes/Deep/b.md", "b0", ""), None)
    run.workspace.inherit(Change("Notes/a.md", "a0", ""), None)
    run.workspace.inherit(Change("Notes/a.md/c.md", "", "c1"), b"c")
    assert not os.path.lexists(run.workspace.locate("Notes/Deep/b.md"))
    run.start()
    assert run.sees() == {
        "Notes": "/",
        "Notes/Deep": "/",
        "Notes/a.md": "/",
        "Notes/a.md/c.md": "c",
    }
    changes, blobs = run.collect()
    found = [(each.path, each.before, blobs.get(each.after)) for each in changes.changes]
    assert found == [
        ("Notes/Deep/b.md", "b0", None),
        ("Notes/a.md", "a0", None),
        ("Notes/a.md/c.md", "", b"c"),
    ]


def test_what_is_put_into_a_deleted_folder_does_not_bring_the_folder_back(runs):
    run = runs.start()
    run.do("rm -r Notes")
    run.workspace.put("Notes/Deep/printed.md", b"x")
    assert run.workspace.read("Notes/a.md") is None
    assert run.texts() == A_IS_GONE | B_IS_GONE | {"Notes/Deep/printed.md": (None, "x")}


def test_an_embedded_attachment_comes_along_for_its_run_alone(lab, runs, monkeypatch):
    monkeypatch.setattr(attachments, "clone_file", lambda source, target: False)
    lab.configure(copier(), workspace_attachment_mb=0.001)
    for age, name in enumerate(["new.png", "old.png", "oldest.png"]):
        lab.write(name, "x" * 1000)
        os.utime(lab.root / name, (9000 - age, 9000 - age))
    lab.write("In/a.md", "![[oldest.png]]")

    run = runs.start("In/a.md")
    assert {path for path in run.sees() if ".png" in path} == {"new.png", "oldest.png"}
    assert run.left_out.attachments == 1
    assert {path for path in runs.look() if ".png" in path} == {"new.png"}


def test_an_evicted_file_is_named_and_its_old_text_is_not_shown(lab, runs):
    held = runs.start()
    lab.move("Notes/a.md", "Notes/.a.md.icloud")
    lab.write("Private/.q.md.icloud", "")
    run = runs.start()
    assert run.left_out.evicted == ["Notes/a.md"]
    assert "Notes/a.md" not in run.sees()
    assert held.sees() == AS_WRITTEN


def test_an_old_text_is_not_shown_for_a_file_that_cannot_be_read(lab, runs, monkeypatch):
    def refuse(location):
        raise PermissionError

    runs.start()
    lab.write("Notes/a.md", "changed")
    monkeypatch.setattr(copying, "read_regular_file", refuse)
    runs.new_pass()
    assert "Notes/a.md" not in runs.look()


def test_a_lost_workspace_gives_no_change_set_and_is_made_again(lab, runs):
    run = runs.start()
    shutil.rmtree(lab.vault.cache / "workspaces")
    assert run.collect() is None
    assert runs.look() == AS_WRITTEN


def test_files_that_a_cache_cleaner_has_removed_are_copied_again(lab, runs):
    runs.look()
    time.sleep(0.02)
    [copied] = lab.vault.cache.glob("workspaces/*/vault/Notes/a.md")
    copied.unlink()
    runs.new_pass()
    assert runs.look() == AS_WRITTEN


# Who sees what.


def test_a_folder_that_becomes_private_is_hidden_though_an_earlier_run_still_has_it(lab, runs):
    earlier = runs.start()
    lab.configure(copier(), private=["Private/", "Deep/"])
    runs.new_pass()
    assert runs.look() == {"Notes": "/", "Notes/a.md": "a"}
    assert earlier.sees() == AS_WRITTEN

    earlier.collect()
    runs.new_pass()
    runs.look()
    assert not list(lab.vault.cache.glob("workspaces/base/vault/Notes/Deep"))
    assert not list(lab.vault.cache.glob("workspaces/**/p.md"))


def test_each_node_gets_only_its_own_selection(lab, runs):
    lab.configure(
        copier(),
        copier("DOT", input_path=".hidden/In"),
        copier("FEW", reads=["Deep/"]),
        private=["Private/"],
    )
    lab.write(".hidden/x.md", "x")
    for _ in range(2):
        assert runs.look(node="DOT") == AS_WRITTEN | {".hidden": "/", ".hidden/x.md": "x"}
        assert runs.look() == AS_WRITTEN
        assert set(runs.look(node="FEW")) == {"Notes", "Notes/Deep", "Notes/Deep/b.md"}


# The walk that the runs of a pass share.


def test_a_further_run_sees_what_has_come_gone_or_become_private(lab, runs):
    runs.look()
    lab.move("Notes/a.md", "Private/a.md")
    lab.write("New/c.md", "c")
    assert set(runs.look()) == {"Notes", "Notes/Deep", "Notes/Deep/b.md", "New", "New/c.md"}


def test_an_input_is_as_it_is_at_the_start_of_its_run(lab, runs):
    runs.look()
    lab.write("Notes/a.md", "typed")
    assert runs.look("Notes/a.md")["Notes/a.md"] == "typed"


def test_an_edit_in_place_is_missed_only_for_a_while_and_is_not_in_the_base(lab, runs, monkeypatch):
    runs.look()
    lab.write("Notes/a.md", "typed")
    run = runs.start()
    run.do("printf x >> Notes/a.md")
    assert run.texts() == {"Notes/a.md": ("a", "ax")}  # so the merge sees both edits

    lab.write("Notes/Deep/b.md", "typed")
    monkeypatch.setattr(inventory, "LONGEST_SHARED", 0)
    assert runs.look()["Notes/Deep/b.md"] == "typed"


def test_a_fresh_note_is_copied_again_though_its_signature_is_the_same(lab, runs, monkeypatch):
    monkeypatch.setattr(copying, "RACY_SECONDS", 60)
    for module in (copying, inventory):
        monkeypatch.setattr(module, "signature", lambda status: 7)
    lab.write("In/c.md", "c")
    runs.look()
    lab.write("Notes/a.md", "z")
    runs.new_pass()
    assert runs.look()["Notes/a.md"] == "z"


# Links.


def test_the_vaults_own_links_work_and_those_that_lead_out_serve_only_as_inputs(lab, runs):
    (lab.home / "outside").mkdir()
    (lab.home / "outside/o.md").write_text("o")
    (lab.root / "Away").symlink_to(lab.home / "outside")
    (lab.root / "Out").symlink_to(lab.root / "Notes/Deep")
    assert runs.look() == AS_WRITTEN | {"Out": "-> Notes/Deep"}

    run = runs.start("Away/o.md")
    assert run.do("cat Away/o.md Out/b.md") == "ob"
    assert run.workspace.read("Out/b.md") == b"b"
    run.workspace.put("Out/printed.md", b"x")
    assert run.texts() == {"Notes/Deep/printed.md": (None, "x")}


@pytest.mark.parametrize(
    "script",
    [
        'rm Notes/a.md; ln -s "$VAULT/Private/p.md" Notes/a.md',
        "rm Notes/a.md; ln -s Deep/b.md Notes/a.md",
        "rm Notes/a.md; mkfifo Notes/a.md",
    ],
)
def test_a_link_or_a_pipe_that_the_run_made_is_neither_read_nor_written_through(lab, runs, script):
    before = lab.everything()
    run = runs.start()
    run.do(script)
    assert run.workspace.read("Notes/a.md") is None
    changes, blobs = run.workspace.changes(frozenset())
    assert changes.dropped == ("Notes/a.md: links and special files are not applied",)
    assert blobs == {}

    run.workspace.put("Notes/a.md", b"x")
    assert run.texts() == {"Notes/a.md": ("a", "x")}
    assert lab.everything() == before


@pytest.mark.parametrize("folder", ["Notes", "Ours"])
def test_a_folder_or_our_link_that_the_run_replaced_by_a_link_leads_nowhere(lab, runs, folder):
    (lab.root / "Ours").symlink_to("Notes")
    lab.write("Private/a.md", "hidden")
    (lab.root / "Private").chmod(0o555)
    before = lab.everything()
    run = runs.start()
    run.do(f'rm -r {folder}; ln -s "$VAULT/Private" {folder}')

    assert run.workspace.read("Ours/p.md") is None
    with pytest.raises(OSError, match="a file or a link is in its place"):
        run.workspace.put("Ours/p.md", b"x")
    _, blobs = run.collect()
    assert b"hidden" not in blobs.values()
    assert runs.look() == AS_WRITTEN | {"Ours": "-> Notes"}
    assert lab.everything() == before
    assert (lab.root / "Private").stat().st_mode & 0o777 == 0o555


@pytest.mark.parametrize(
    "name",
    ["Diary.md", "DIARY.MD", "Diary 2.md", "Diary (1).md", "Diary (conflicted copy).md", ".git"],
)
def test_a_file_that_no_run_may_see_is_told_from_the_others_in_its_folder(lab, runs, name):
    lab.configure(copier(), private=["Private/", "Diary.md"])
    lab.write(f"Notes/{name}", "hidden")
    assert runs.look() == AS_WRITTEN


def test_a_copy_that_the_run_replaced_by_a_link_to_the_vault_is_lost(lab):
    lab.configure(copier(), private=["Private/"])
    lab.write("Private/p.md", "hidden")
    before = lab.everything()
    runs = Runs(lab, "copy")
    run = runs.start()
    run.do('own="$PWD"; cd /; rm -r "$own"; ln -s "$VAULT" "$own"')

    assert run.workspace.read("Private/p.md") is None
    with pytest.raises(OSError, match="a file or a link is in its place"):
        run.workspace.put("printed.md", b"x")
    assert run.collect() is None
    assert runs.look() == {}
    assert lab.everything() == before


def test_a_file_is_gone_also_if_nothing_can_be_copied_of_the_folder_in_its_place(lab, runs):
    runs.start()
    lab.move("Notes/a.md", "Private/a.md")
    (lab.root / "Notes/a.md").mkdir()
    (lab.root / "Notes/a.md/out").symlink_to(lab.home)
    assert "Notes/a.md" not in runs.look()
