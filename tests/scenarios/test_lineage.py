"""The lineage, as `blame` shows it: it lasts, follows files, and holds nothing private."""

import shutil

import pytest

from tests.support.lab import DAY, Lab, copier, git, node, script
from tests.support.nodes import daily, watcher

ADD = 'cat "$RECONCILE_INPUT" >> Page.md'
REPLACE = 'cat "$RECONCILE_INPUT" > Notes/Page.md'


def blamed(lab, note="Page.md"):
    return [
        (line["text"], line["node"], line["source"]) for line in lab.json("blame", note)["lines"]
    ]


def stored(lab):
    return "".join(file.read_text() for file in (lab.root / ".reconcile/lineage").glob("*"))


def live_through(lab, days):
    """Runs on three days vouch for the date, so that what is old may go."""
    lab.wait(days * DAY)
    for day in range(4):
        lab.write(f"Clock/{days}-{day}.md", f"{days} {day}\n")
        lab.wait(DAY + 60)
        lab.tick()


CLOCK = node("T", "true", input_path="Clock")
BY_TWO = [("mine", None, None), ("In 0", "A", "In/0.md"), ("In 1", "A", "In/1.md")]


@pytest.fixture
def page(lab):
    lab.configure(watcher(body=ADD, max_parallel=1), CLOCK)
    lab.write("Page.md", "mine\n")
    lab.fill(2)
    lab.tick()
    return lab


def test_each_line_has_its_node_run_and_source(page):
    first, second = (run.id for run in page.summary.runs)

    lines = page.json("blame", "Page")["lines"]

    assert [line["run"] for line in lines] == [None, first, second]
    assert blamed(page) == BY_TWO
    assert f"{second}  A  1  3  In 1\n" in page.cli("blame", "Page.md")


def test_a_reviewed_line_is_the_work_runs(lab):
    critic = {"command": script("echo VERDICT: pass")}
    lab.configure(copier(ai=True, review={"executor": "critic"}), executors={"critic": critic})
    lab.fill(1)
    lab.tick()

    [work] = [run["id"] for run in lab.json("log")["runs"] if run["role"] == "work"]
    assert [line["run"] for line in lab.json("blame", "Out/0 - A.md")["lines"]] == [work]


def test_a_run_without_an_input_has_no_source(lab):
    lab.configure(daily())
    lab.cli("run", "D")

    assert {line[1:] for line in blamed(lab, f"Days/{lab.names('Days')[0]}")} == {("D", None)}


@pytest.mark.parametrize("addition", ["", "more\n"])
def test_it_follows_renames_of_note_source_and_node(page, addition):
    page.move("In/0.md", "Elsewhere/Zero.md")
    page.move("Page.md", "Moved/Other.md")
    page.write("Moved/Other.md", page.read("Moved/Other.md") + addition)
    page.configure(watcher("B", ADD, was="A"))

    assert blamed(page, "Moved/Other.md")[1:3] == [
        ("In 0", "B", "Elsewhere/Zero.md"),
        ("In 1", "B", "In/1.md"),
    ]


def test_a_copy_of_a_note_is_a_persons(page):
    page.write("Copy.md", page.read("Page.md"))

    assert {line[1] for line in blamed(page, "Copy.md")} == {None}


def test_it_outlasts_the_change_sets_and_a_fresh_clone(page, tmp_path):
    live_through(page, 40)
    assert not list((page.root / ".reconcile/applied").glob("*"))
    git(page.root, "init")
    git(page.root, "add", ".")
    git(page.root, "commit", "-m", "all")
    clone = Lab(tmp_path / "other")
    git(page.root, "clone", ".", clone.root)

    assert blamed(clone) == BY_TWO
    clone.cli("retract", "In/0.md", "--yes")
    assert clone.read("Page.md") == "mine\nIn 1\n"


def test_it_outlasts_a_lost_manifest(page):
    (page.root / ".reconcile/manifest.jsonl").unlink()
    page.tick()

    assert blamed(page) == BY_TWO


def test_it_is_kept_as_long_as_the_history(page):
    live_through(page, 390)
    assert blamed(page) == BY_TWO

    live_through(page, 10)
    assert {line[1] for line in blamed(page)} == {None}


def test_runs_without_an_entry_count_by_their_change_sets_and_then_outlast_them(page):
    shutil.rmtree(page.root / ".reconcile/lineage")
    shutil.rmtree(page.vault.cache)
    assert blamed(page) == BY_TWO

    live_through(page, 40)

    assert not list((page.root / ".reconcile/applied").glob("*"))
    assert blamed(page) == BY_TWO


@pytest.mark.parametrize("damage", ['{"run":"torn', "<<<<<<< HEAD\n", "\xff\n[]\n"])
def test_a_damaged_line_costs_no_other(page, damage):
    page.write(".reconcile/lineage/00001.jsonl", stored(page) + damage)
    page.write("In/2.md", "In 2\n")
    page.tick()
    shutil.rmtree(page.root / ".reconcile/applied")

    assert blamed(page) == [*BY_TWO, ("In 2", "A", "In/2.md")]


def test_added_text_is_not_stored(page):
    assert "In 0" not in stored(page)


@pytest.fixture
def replaced(lab):
    """A run has replaced a line of a note, which the lineage holds."""
    lab.configure(watcher(body=REPLACE), CLOCK, private=["Private/"])
    lab.write("Notes/Page.md", "a secret\n")
    lab.write("In/0.md", "one\ntwo\n")
    lab.tick()
    assert "a secret" in stored(lab)
    return lab


def test_a_note_that_a_pattern_makes_private_is_forgotten(replaced):
    replaced.configure(watcher(body=REPLACE), CLOCK, private=["Notes/"])
    replaced.write("Clock/now.md", "now\n")
    replaced.tick()

    assert "a secret" not in stored(replaced)


def test_a_note_that_a_person_moves_into_a_private_folder_is_forgotten(replaced):
    replaced.move("Notes/Page.md", "Private/Page.md")
    live_through(replaced, 0)

    assert "a secret" not in stored(replaced)


def test_a_note_that_a_job_moves_into_a_private_folder_is_forgotten_at_once(replaced):
    hider = node("H", "true", input_path="Notes", move_to="Private")
    replaced.configure(watcher(body=REPLACE), hider, private=["Private/"])
    replaced.tick()

    assert replaced.names("Private") == ["Page.md"]
    assert "a secret" not in stored(replaced)


def test_a_private_note_whose_links_are_rewritten_leaves_no_trace(lab):
    lab.configure(watcher(rename_to="New"), private=["Private/"])
    lab.write("Private/Diary.md", "a secret about [[0]]\n")
    lab.fill(1)
    lab.tick()

    assert lab.read("Private/Diary.md") == "a secret about [[New]]\n"
    assert "Diary" not in stored(lab)
    assert "secret" not in stored(lab)


@pytest.mark.parametrize(
    ("typed", "said"),
    [("Nothing.md", "is no file"), ("Private/Diary.md", "is private"), ("a.png", "is no text")],
)
def test_what_has_no_lines_to_show_is_refused(lab, typed, said):
    lab.configure(copier(), private=["Private/"])
    lab.write("Private/Diary.md", "a secret\n")
    lab.write("a.png", b"\0")

    assert said in lab.cli("blame", typed, code=1)


def test_stray_bytes_and_escapes_stay_text(page):
    page.write("Page.md", page.read("Page.md").encode() + b"caf\xe9 \x1b[2J\n")

    assert "\x1b" not in page.cli("blame", "Page.md")
    assert blamed(page)[:3] == BY_TWO
