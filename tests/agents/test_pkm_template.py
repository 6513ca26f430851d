"""The `pkm` template, from `reconcile init` onwards, with the real claude against the stub."""

import base64
import json
import re
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import pytest

from tests.agents import clis
from tests.agents.clis import CLAUDE, put
from tests.agents.model_stub import Json, ModelStub, Request

pytestmark = pytest.mark.agents

RECONCILE = Path(sysconfig.get_path("scripts"), "reconcile")
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "YPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)
# Where the stub has each node write.
OUTPUTS = {
    "EIC": "AI/Articles/Tides - EIC.md",
    "PLL": "AI/Lifelog/A walk.md",
    "PPP": "AI/Photolog/The harbour.md",
    "GES": "AI/Events/Planning.md",
    "GDR": "AI/Roundup/The day.md",
    "CTP": "AI/Sharable/On tides.md",
    "ARP": "AI/Research/Neap tides.md",
    "HEY": "AI/Requests/Tide table.md",
}


@dataclass
class Pkm:
    """A new vault, and the stub that its agents talk to."""

    vault: Path
    stub: ModelStub
    environment: dict[str, str]

    def reconcile(self, *arguments: str) -> str:
        done = subprocess.run(
            [RECONCILE, *arguments],
            cwd=self.vault,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def tick(self, *arguments: str) -> Any:
        return json.loads(self.reconcile("--json", *arguments))

    def configure(self, pattern: str, replacement: str) -> None:
        config = self.vault / "orchestrator.yaml"
        config.write_text(re.sub(pattern, replacement, config.read_text()))

    def node_of(self, request: Request) -> str:
        """The node whose prompt file a request holds."""
        for prompt in self.vault.glob("_Settings_/Prompts/*).md"):
            if prompt.read_text().split("---\n")[2].splitlines()[0] in request.text:
                node = prompt.stem[-4:-1]
                return "HEY" if node == "HTC" and "Ingest/Transcripts/2" in request.text else node
        return ""

    def prompt(self, node: str) -> str:
        return next(r.text for r in self.stub.requests if self.node_of(r) == node)

    def play(self, request: Request) -> list[Json]:
        steps = []
        if (node := self.node_of(request)) == "HTC":
            steps = CLAUDE.edit("Plans.md", "A long sentence.", "Short.")
        elif node:
            steps = CLAUDE.write(OUTPUTS[node], f"Written by {node}.\n")
        return [*steps, {"text": "Done."}]


@pytest.fixture
def pkm(tmp_path: Path) -> Iterator[Pkm]:
    with ModelStub() as stub:
        environment = clis.environment(tmp_path / "home", clis.make_bin(tmp_path / "bin"), stub.url)
        environment |= {"RECONCILE_CACHE_DIR": str(tmp_path / "cache"), "TZ": "UTC"}
        pkm = Pkm(tmp_path / "vault", stub, environment)
        pkm.vault.mkdir()
        pkm.reconcile("init", str(pkm.vault), "--template", "pkm")
        pkm.configure(r"\ndefaults:\n", r"\g<0>  settle_seconds: 0\n")
        stub.script = pkm.play
        yield pkm


def test_a_new_vault_has_no_complaint_and_owes_nothing(pkm: Pkm) -> None:
    tick = pkm.tick()
    assert [tick[part] for part in ("runs", "jobs", "warnings", "errors")] == [[], [], [], []]
    assert (pkm.vault / "Ingest/Clippings").is_dir() and not list(pkm.vault.rglob(".keep"))


def test_a_clipping_a_transcript_and_photos_become_a_roundup_and_a_thread(pkm: Pkm) -> None:
    slot = (datetime.now(UTC) + timedelta(seconds=70)).replace(second=0, microsecond=0)
    pkm.configure("enabled: false", "enabled: true")
    pkm.configure(r'cron: ".*"', f'cron: "{slot.minute} {slot.hour} * * *"')
    assert pkm.tick()["runs"] == []

    day = (slot - timedelta(days=1)).date()
    transcript = f"Ingest/Transcripts/{day}.md"
    photos = [f"Ingest/Photos/{day} {name}.png" for name in ("boat", "pier")]
    put(pkm.vault / "Ingest/Clippings/Tides.md", "The moon pulls the sea.\n")
    put(pkm.vault / transcript, "- Me (9:00): Off we go.\n- Me (9:05): Hey PKM, when is it low?\n")
    for photo in photos:
        (pkm.vault / photo).write_bytes(PIXEL + photo.encode())
    time.sleep(max(0, slot.timestamp() - time.time()) + 1)
    runs = pkm.tick()["runs"]

    order = [run["node"] for run in runs]
    assert sorted(order[:-2]) == ["EIC", "GES", "HEY", "PLL", "PPP"]
    assert order[-2:] == ["GDR", "CTP"]
    assert {run["status"] for run in runs} == {"COMPLETED"}
    for node in order:
        assert (pkm.vault / OUTPUTS[node]).read_text() == f"Written by {node}.\n"
    assert transcript in pkm.prompt("PLL") and "often misheard" in pkm.prompt("PLL")
    assert all(photo in pkm.prompt("PPP") for photo in photos)
    assert all(OUTPUTS[node] in pkm.prompt("GDR") for node in ("EIC", "PLL", "PPP", "GES"))
    assert OUTPUTS["GDR"] in pkm.prompt("CTP")
    assert pkm.tick()["runs"] == []


def test_a_typed_request_is_carried_out_and_only_its_comment_removed(pkm: Pkm) -> None:
    note = put(pkm.vault / "Plans.md", "%% mine %%\nA long sentence.\n\n%% #ai shorten this %%\n")
    assert [(run["node"], run["status"]) for run in pkm.tick()["runs"]] == [("HTC", "COMPLETED")]
    assert note.read_text() == "%% mine %%\nShort.\n\n"


def test_a_question_gets_a_research_note(pkm: Pkm) -> None:
    pkm.reconcile("run", "ARP", "--question", "When are neap tides?")
    assert "When are neap tides?" in pkm.prompt("ARP")
    assert (pkm.vault / OUTPUTS["ARP"]).read_text() == "Written by ARP.\n"
