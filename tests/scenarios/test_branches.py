"""Two notes never share a git branch, and one note keeps its own."""

import re
import shutil

import pytest

from reconcile.manifest import compaction
from reconcile.manifest.file import Manifest
from tests.support.lab import DAY, git
from tests.support.nodes import watcher
from tests.support.notes import note
from tests.support.repositories import make_repository, subjects

COMMIT = 'git commit -q --allow-empty -m "$RECONCILE_INPUT"'


@pytest.fixture
def repository(lab):
    return make_repository(lab.home / "home/code")


def coder(name="A", body=COMMIT, **keys):
    usual = {"workdir": "~/code", "input_type": "updated_file", "remove_worktree": False}
    return watcher(name, body, **usual | keys)


def work_on(lab, path, **properties):
    """Give the note a new text, and have one run for it."""
    lab.write(path, note(f"Text {len(lab.all_runs())}.", kind="work", **properties))
    assert len(lab.tick()) == 1


def work_by_branch(repository):
    branches = git(repository, "branch", "--format=%(refname:short)").split()
    return {branch: subjects(repository, branch) for branch in branches if branch != "main"}


def forget_claims(repository):
    """Leave the repository as the first release would have."""
    for branch in work_by_branch(repository):
        git(repository, "config", "--remove-section", f"branch.{branch}")


@pytest.mark.parametrize("remove_worktree", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "plain"),
    [
        ("Support C++", "Support C", "worktree-Support-C"),
        ("one/Cart", "two/cart", "worktree-Cart"),
        ("one/Cart", "two/Cart", "worktree-Cart"),
        ("x" * 60 + " one", "x" * 60 + " two", "worktree-" + "x" * 51),
    ],
    ids=["signs", "case", "folders", "long"],
)
def test_notes_with_like_titles_each_keep_a_branch(
    lab, repository, first, second, plain, remove_worktree
):
    lab.configure(coder(remove_worktree=remove_worktree))
    for title in (first, second, second, first):
        work_on(lab, f"In/{title}.md")
    work = work_by_branch(repository)
    assert work.pop(plain) == [f"In/{first}.md"] * 2
    [(other, commits)] = work.items()
    assert re.fullmatch(f"(?i){plain}-[0-9a-f]{{6}}", other)
    assert commits == [f"In/{second}.md"] * 2


def test_notes_that_start_together_each_list_their_own_commits(lab, repository):
    lab.configure(coder(commits_property="commits", remove_worktree=True))
    paths = ["In/Support C++.md", "In/Support C.md"]
    for path in paths:
        lab.write(path, note(path, kind="work"))
    assert len(lab.tick()) == 2
    for path in paths:
        assert [commit[8:] for commit in lab.properties(path)["commits"]] == [path]


@pytest.mark.parametrize(
    ("key", "first", "second"),
    [
        ("branch", "a/b", "a-b"),
        ("branch", "a-b", "a/b"),
        ("branch", "Fix", "fix"),
        ("branch", "C++", "C"),
        ("branch", "C", "C++"),
        ("branch", "", ""),
        ("id", "OP-1", "OP-1"),  # a copy of a note
    ],
)
def test_properties_that_come_to_one_name_share_nothing(lab, repository, key, first, second):
    lab.configure(coder(branch=f"{{{{note.{key}}}}}"))
    for _ in range(2):
        work_on(lab, "In/a.md", **{key: first})
        work_on(lab, "In/b.md", **{key: second})
    assert sorted(work_by_branch(repository).values()) == [["In/a.md"] * 2, ["In/b.md"] * 2]


@pytest.mark.parametrize("branch", ["agents", "{{note.epic}}", "The {{note.epic}}!"])
def test_a_branch_that_is_not_named_after_the_note_is_shared(lab, repository, branch):
    lab.configure(coder(branch=branch))
    work_on(lab, "In/a.md", epic="agents")
    work_on(lab, "In/b.md", epic="agents")
    assert list(work_by_branch(repository).values()) == [["In/a.md", "In/b.md"]]


def test_further_work_can_be_sent_to_a_notes_branch(lab, repository):
    lab.configure(coder(), coder("B", input_path="More", branch="{{note.branch}}"))
    work_on(lab, "In/My cart.md")
    work_on(lab, "More/b.md", branch="worktree-My-cart")
    work_on(lab, "In/My cart.md")
    assert list(work_by_branch(repository)) == ["worktree-My-cart"]


def test_a_renamed_note_keeps_its_branch_and_its_old_name_gets_another(lab, repository):
    lab.configure(coder())
    work_on(lab, "In/a.md")
    lab.move("In/a.md", "In/b.md")
    assert lab.tick() == []
    work_on(lab, "In/b.md")
    work_on(lab, "In/a.md")
    work = work_by_branch(repository)
    assert work.pop("worktree-a") == ["In/a.md", "In/b.md"]
    assert list(work.values()) == [["In/a.md"]]


def test_nodes_share_a_notes_branch_unless_they_name_others(lab, repository):
    nodes = [coder(name, when={"step": name}) for name in "AB"]
    lab.configure(*nodes, coder("C", when={"step": "C"}, branch="try-{{title}}"))
    work_on(lab, "In/one/a.md", step="A")
    for step in "ABC":
        work_on(lab, "In/two/a.md", step=step)
    work = work_by_branch(repository)
    assert work.pop("worktree-a") == ["In/one/a.md"]
    assert work.pop("try-a") == ["In/two/a.md"]
    assert list(work.values()) == [["In/two/a.md"] * 2]


@pytest.mark.parametrize("compacted", [False, True])
@pytest.mark.parametrize("title", ["Support C++", "Renamed"])
def test_a_worktree_of_the_first_release_stays_its_notes(
    lab, repository, monkeypatch, title, compacted
):
    lab.configure(coder(body=f'echo "$RECONCILE_INPUT" >> unsaved; {COMMIT}'))
    work_on(lab, "In/Support C++.md")
    forget_claims(repository)
    if compacted:
        monkeypatch.setattr(compaction, "RUNS_KEPT", 0)
        monkeypatch.setattr(compaction, "trusted_time", lambda _, now: now)
        monkeypatch.setattr(compaction, "_runs_that_tell_of_executors", lambda *_: set())
        lab.wait(100 * DAY)
        compaction.compact(Manifest(lab.vault.state), lab.clock.now())
        assert lab.survey().plan.ledger.runs == {}
    lab.move("In/Support C++.md", f"In/{title}.md")
    assert lab.tick() == []

    work_on(lab, "In/Support C.md")
    work_on(lab, f"In/{title}.md")
    unsaved = repository.with_name("code.worktrees") / "worktree-Support-C/unsaved"
    assert unsaved.read_text() == f"In/Support C++.md\nIn/{title}.md\n"


def test_a_branch_that_a_person_has_made_for_a_note_is_used(lab, repository):
    git(repository, "branch", "worktree-a")
    lab.configure(coder())
    work_on(lab, "In/a.md")
    assert work_by_branch(repository) == {"worktree-a": ["In/a.md"]}


def test_notes_find_their_branches_after_the_manifest_is_lost(lab, repository):
    lab.configure(coder())
    paths = ["In/one/a.md", "In/two/a.md"]
    for path in paths * 2:
        work_on(lab, path)
    shutil.rmtree(lab.root / ".reconcile")
    assert lab.tick() == []
    for path in reversed(paths):
        work_on(lab, path)
    assert list(work_by_branch(repository).values()) == [[path] * 3 for path in paths]


def test_a_filed_note_keeps_its_branch_when_the_manifest_is_lost(lab, repository):
    lab.configure(coder(move_to="Next"), coder("B", input_path="Next", when={"go": "on"}))
    work_on(lab, "In/a.md")
    shutil.rmtree(lab.root / ".reconcile")
    assert lab.tick() == []
    work_on(lab, "Next/a.md", go="on")
    assert work_by_branch(repository) == {"worktree-a": ["In/a.md", "Next/a.md"]}


@pytest.mark.parametrize(
    ("paths", "keys"),
    [(["In/one/a.md"], {}), (["In/one/a.md", "In/two/a.md"], {"move_to": "Done/{{folder}}"})],
    ids=["its note is in place", "two notes have left"],
)
def test_a_lost_manifest_gives_no_branch_to_a_namesake(lab, repository, paths, keys):
    lab.configure(coder(**keys))
    for path in paths:
        work_on(lab, path)
    shutil.rmtree(lab.root / ".reconcile")
    assert lab.tick() == []
    work_on(lab, "In/a.md")
    assert ["In/a.md"] in work_by_branch(repository).values()


def test_a_deleted_branch_frees_its_name(lab, repository):
    lab.configure(coder(remove_worktree=True))
    work_on(lab, "In/one/a.md")
    git(repository, "branch", "-D", "worktree-a")
    work_on(lab, "In/two/a.md")
    assert work_by_branch(repository) == {"worktree-a": ["In/two/a.md"]}
