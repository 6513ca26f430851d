"""A temporary vault and user, driven through the installed command."""

import json
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import frontmatter
import yaml

from tests.agents.clis import Cli, put
from tests.agents.model_stub import Json, ModelStub

RECONCILE = Path(sysconfig.get_path("scripts"), "reconcile")
DONE: list[Json] = [{"text": "Done."}]
CLIPPING = "Clippings/Tides.md"
OUTPUT = "Out/Tides - SUM.md"


@dataclass
class Rig:
    """`root` holds the vault, the user's home and the cache."""

    root: Path
    vault: Path
    home: Path
    stub: ModelStub
    environment: dict[str, str]

    def configure(self, cli: Cli, top: Json | None = None, **keys: Any) -> None:
        """Write a config with one node, SUM, from Clippings to Out. None leaves a key out."""
        node = {
            "name": "Summarise (SUM)",
            "prompt": "Summarise the clipping.",
            "executor": cli.executor,
            "agent_params": {"model": cli.model} if cli.model else None,
            "input_path": "Clippings",
            "output_path": "Out",
            **keys,
        }
        config = {
            "defaults": {"settle_seconds": 0, "timeout_minutes": 2},
            "nodes": [{key: value for key, value in node.items() if value is not None}],
            **(top or {}),
        }
        put(self.vault / "orchestrator.yaml", yaml.safe_dump(config))

    def tick(self, *arguments: str) -> Json:
        """Run the command, and return what it prints with `--json`."""
        done = subprocess.run(
            [RECONCILE, "--vault", self.vault, "--json", *arguments],
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode in (0, 1) and done.stdout, done.stdout + done.stderr
        result: Json = json.loads(done.stdout)
        return result

    def read(self, path: str) -> str:
        """The text of a file in the vault."""
        return (self.vault / path).read_text(encoding="utf-8")

    def task_note(self) -> Path:
        """The only task note."""
        (path,) = (self.vault / "_Settings_/Tasks").glob("*.md")
        return path

    def task(self) -> Json:
        """Its properties."""
        return dict(frontmatter.load(str(self.task_note())).metadata)
