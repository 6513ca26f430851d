"""The vault that most of these tests use: one clipping, and one node that summarises it."""

import yaml

from tests.agents.clis import MODULES
from tests.support.lab import executable

DONE = [{"text": "Done."}]
CLIPPING = "Clippings/Tides.md"
OUTPUT = "Out/Tides - SUM.md"


def set_up(lab, cli, top=None, **keys):
    """Write the clipping and the config. `top` adds sections to it; None leaves a key out."""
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
    lab.write("orchestrator.yaml", yaml.safe_dump(config))
    lab.write(CLIPPING, "# Tides\n\nThe moon pulls the sea.\n")


def set_up_wrapped(lab, cli, script, **keys):
    """As `set_up`, with a shell, and with a shell script that starts the CLI."""
    program = executable(lab.home / "wrapper", f"#!/bin/sh\n{script}\n")
    top = {"executors": {cli.executor: {"binary": str(program)}}}
    behind_it = [str(lab.home / "bin"), str(MODULES)]
    set_up(lab, cli, top, allow=["shell"], sandbox_read=behind_it, **keys)


def tick(lab, *arguments):
    """The command's JSON, whether or not a run fails. As under a timer, it starts elsewhere."""
    return lab.json("--vault", lab.root, *arguments, code={0, 1}, cwd=lab.home)
