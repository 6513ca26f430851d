"""The vaults under tests/stored/, which earlier releases left."""

import shutil

from tests.support.lab import CHECKOUT

STORED = CHECKOUT / "tests/stored"


def open_sample(lab, name):
    shutil.copytree(STORED / name, lab.root, dirs_exist_ok=True)
    (lab.root / "state").rename(lab.root / ".reconcile")
    if (lab.root / "mcp.json").exists():
        lab.move("mcp.json", ".mcp.json")
    lab.at("2026-12-01T12:30Z")


def nodes_run_by_a_tick(lab):
    """Asks the tick itself: the samples' commands do not report to the lab as test agents do."""
    lab.tick()
    assert lab.summary.errors == []
    return sorted(run.node for run in lab.summary.runs)
