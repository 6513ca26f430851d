"""`reconcile demo`, through the installed command."""

import json
import os
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

SCRIPTS = Path(sysconfig.get_path("scripts"))
NOTE = "---\ntags: [x]\n---\n# Bread\n\nWet dough makes open bread. Rest the dough overnight.\n"


@dataclass
class Demo:
    """A folder for the demo vault, with a home and a cache of its own."""

    root: Path
    said: str = ""

    @property
    def vault(self) -> Path:
        return self.root / "my demo"

    def reconcile(self, *arguments: str) -> str:
        environment = {
            "HOME": str(self.root / "home"),
            "RECONCILE_CACHE_DIR": str(self.root / "cache"),
            "PATH": f"{SCRIPTS}:{os.defpath}",
            "LANG": "C.UTF-8",
        }
        done = subprocess.run(
            [SCRIPTS / "reconcile", *arguments],
            cwd=self.root,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def tick(self, *arguments: str) -> Any:
        return json.loads(self.reconcile("--vault", str(self.vault), "--json", *arguments))

    def notes(self, folder: str) -> dict[str, str]:
        return {note.stem: note.read_text("utf-8") for note in (self.vault / folder).iterdir()}

    def drop(self, name: str, data: bytes) -> None:
        (self.vault / "Ingest/Clippings" / name).write_bytes(data)


@pytest.fixture(scope="module")
def first(tmp_path_factory: pytest.TempPathFactory) -> Demo:
    demo = Demo(tmp_path_factory.mktemp("demo"))
    demo.said = demo.reconcile("demo", str(demo.vault))
    return demo


@pytest.fixture
def demo(first: Demo, tmp_path: Path) -> Demo:
    copy = Demo(tmp_path)
    shutil.copytree(first.vault, copy.vault)
    return copy


def test_the_demo_shows_its_work_and_the_line_to_change(first: Demo) -> None:
    for expected in ("DIG", "CRD", "RND", "Spaced repetition", "orchestrator.yaml"):
        assert expected in first.said


def test_each_clipping_gets_a_digest_and_cards_and_one_roundup_has_them_all(first: Demo) -> None:
    digests, cards = first.notes("AI/Digests"), first.notes("AI/Cards")
    assert set(digests) == {f"{name} - Digest" for name in first.notes("Ingest/Clippings")}
    assert "[[Topics/Learning|Learning]]" in digests["Spaced repetition - Digest"]
    assert [text.count("[!question]") for text in cards.values()] == [3, 3, 3]
    [roundup] = first.notes("AI/Roundups").values()
    assert all(f"|{name}]]" in roundup for name in [*digests, *cards, "Cooking"])


def test_the_next_tick_owes_nothing_and_prints_nothing(first: Demo) -> None:
    tick = first.tick()
    assert [tick[part] for part in ("runs", "jobs", "warnings", "errors")] == [[], [], [], []]
    assert first.reconcile("--vault", str(first.vault)) == ""


def test_a_new_note_goes_through_all_three_nodes_in_one_tick(demo: Demo) -> None:
    demo.drop("Bread.md", NOTE.encode())
    assert [run["node"] for run in demo.tick()["runs"]] == ["DIG", "CRD", "RND"]
    digest = demo.notes("AI/Digests")["Bread - Digest"]
    assert "- Wet dough makes open bread." in digest and "[[Topics/Cooking|" in digest
    roundups = "".join(demo.notes("AI/Roundups").values())
    assert "Bread - Digest" in roundups and "Spaced repetition - Digest" in roundups


def test_a_note_gets_the_same_digest_however_it_was_saved(demo: Demo) -> None:
    windows = NOTE.replace("\n", "\r\n")
    saved = {"A": NOTE.encode(), "B": windows.encode("utf-8-sig"), "C": windows.encode("utf-16")}
    for name, data in saved.items():
        demo.drop(f"{name}.md", data)
    demo.tick()
    digests = demo.notes("AI/Digests")
    [body] = {digests[f"{name} - Digest"].partition("\n")[2] for name in saved}
    assert "Rest the dough overnight." in body and "tags" not in body


def test_notes_in_other_languages_or_without_prose_are_digested(demo: Demo) -> None:
    notes = {
        "메모": "기억은 빨리 사라진다. 복습하면 기억은 오래 남는다.",
        "笔记": "记忆消失得很快。复习让记忆更持久。",
        "-code #1 [draft]": "```\nprint(1)\n```",
    }
    for name, text in notes.items():
        demo.drop(f"{name}.md", text.encode())
    runs = demo.tick()["runs"]
    assert [run["status"] for run in runs] == ["COMPLETED"] * 7
    digests = "".join(demo.notes("AI/Digests").values())
    for expected in ("- 기억은 빨리 사라진다.\n", "- 记忆消失得很快。\n", "no prose to quote"):
        assert expected in digests


def test_deleting_the_marked_line_hands_the_node_to_an_ai_agent(demo: Demo) -> None:
    config = demo.vault / "orchestrator.yaml"
    lines = config.read_text().splitlines(keepends=True)
    [marked] = [line for line in lines if "use an AI agent" in line]
    config.write_text("".join(line for line in lines if line != marked))
    demo.drop("Bread.md", NOTE.encode())
    plan = demo.tick("--dry-run")
    assert not plan["errors"]
    assert [job["input"] for job in plan["jobs"] if job["node"] == "DIG"] == [
        "Ingest/Clippings/Bread.md"
    ]
    arguments = ("run", "DIG", "--input", "Ingest/Clippings/Bread.md", "--dry-run")
    assert "write a digest of it" in demo.reconcile("--vault", str(demo.vault), *arguments)
