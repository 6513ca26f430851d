"""`reconcile demo`, through the installed command."""

import shutil

import pytest

from tests.support.lab import Lab

NOTE = "---\ntags: [x]\n---\n# Bread\n\nWet dough makes open bread. Rest the dough overnight.\n"


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """The lab in which the demo ran, and all that it said."""
    lab = Lab(tmp_path_factory.mktemp("demo"), vault_name="my demo")
    lab.root.rmdir()  # the demo makes its own folder
    process = lab.start("demo", lab.root, cwd=lab.home)
    said = "".join(process.communicate(timeout=120))
    assert process.returncode == 0, said
    return lab, said


@pytest.fixture
def first(shown):
    """That lab, for tests that change nothing in it."""
    lab, _ = shown
    return lab


@pytest.fixture
def demo(first, tmp_path):
    """A copy of it."""
    lab = Lab(tmp_path, vault_name="my demo")
    shutil.copytree(first.root, lab.root, dirs_exist_ok=True)
    return lab


def notes_in(lab, folder):
    return {name.removesuffix(".md"): lab.read(f"{folder}/{name}") for name in lab.names(folder)}


def test_the_demo_shows_its_work_and_the_line_to_change(shown):
    _, said = shown
    for expected in ("DIG", "CRD", "RND", "Spaced repetition", "orchestrator.yaml"):
        assert expected in said


def test_each_clipping_gets_a_digest_and_cards_and_one_roundup_has_them_all(first):
    digests = notes_in(first, "AI/Digests")
    cards = notes_in(first, "AI/Cards")
    assert set(digests) == {f"{name} - Digest" for name in notes_in(first, "Ingest/Clippings")}
    assert "[[Topics/Learning|Learning]]" in digests["Spaced repetition - Digest"]
    assert [text.count("[!question]") for text in cards.values()] == [3, 3, 3]
    [roundup] = notes_in(first, "AI/Roundups").values()
    for name in [*digests, *cards, "Cooking"]:
        assert f"|{name}]]" in roundup


def test_the_next_tick_owes_nothing_and_prints_nothing(first):
    tick = first.json()
    for part in ("runs", "jobs", "warnings", "errors"):
        assert tick[part] == []
    assert first.cli("--vault", first.root, cwd=first.home) == ""


def test_a_new_note_goes_through_all_three_nodes_in_one_tick(demo):
    demo.write("Ingest/Clippings/Bread.md", NOTE.encode())
    assert [run["node"] for run in demo.json()["runs"]] == ["DIG", "CRD", "RND"]
    digest = notes_in(demo, "AI/Digests")["Bread - Digest"]
    assert "- Wet dough makes open bread." in digest
    assert "[[Topics/Cooking|" in digest
    roundups = "".join(notes_in(demo, "AI/Roundups").values())
    assert "Bread - Digest" in roundups
    assert "Spaced repetition - Digest" in roundups


def test_a_note_gets_the_same_digest_however_it_was_saved(demo):
    windows = NOTE.replace("\n", "\r\n")
    saved = {"A": NOTE.encode(), "B": windows.encode("utf-8-sig"), "C": windows.encode("utf-16")}
    for name, data in saved.items():
        demo.write(f"Ingest/Clippings/{name}.md", data)
    demo.json()
    digests = notes_in(demo, "AI/Digests")
    [body] = {digests[f"{name} - Digest"].partition("\n")[2] for name in saved}
    assert "Rest the dough overnight." in body
    assert "tags" not in body


def test_notes_in_other_languages_or_without_prose_are_digested(demo):
    notes = {
        "메모": "기억은 빨리 사라진다. 복습하면 기억은 오래 남는다.",
        "笔记": "记忆消失得很快。复习让记忆更持久。",
        "-code #1 [draft]": "```\nprint(1)\n```",
    }
    for name, text in notes.items():
        demo.write(f"Ingest/Clippings/{name}.md", text.encode())
    runs = demo.json()["runs"]
    assert [run["status"] for run in runs] == ["COMPLETED"] * 7
    digests = "".join(notes_in(demo, "AI/Digests").values())
    for expected in ("- 기억은 빨리 사라진다.\n", "- 记忆消失得很快。\n", "no prose to quote"):
        assert expected in digests


def test_deleting_the_marked_line_hands_the_node_to_an_ai_agent(demo):
    config = demo.root / "orchestrator.yaml"
    lines = config.read_text().splitlines(keepends=True)
    [marked] = [line for line in lines if "use an AI agent" in line]
    config.write_text("".join(line for line in lines if line != marked))
    demo.write("Ingest/Clippings/Bread.md", NOTE.encode())
    plan = demo.json("--dry-run")
    assert not plan["errors"]
    inputs = [job["input"] for job in plan["jobs"] if job["node"] == "DIG"]
    assert inputs == ["Ingest/Clippings/Bread.md"]
    arguments = ("run", "DIG", "--input", "Ingest/Clippings/Bread.md", "--dry-run")
    assert "write a digest of it" in demo.cli(*arguments)
