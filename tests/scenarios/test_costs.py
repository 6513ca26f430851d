"""A cost that is estimated, or that a subscription covers, binds the cap and says what it is."""

import json

from tests.support.lab import executable, script

LOGS = "_Settings_/Logs/orchestrator"
# With gpt-5, these come to $0.60.
USAGE = {"input_tokens": 80_000, "output_tokens": 50_000}


def configure_codex(lab, model, **keys):
    turn = json.dumps({"type": "turn.completed", "usage": USAGE})
    codex = executable(lab.home / "codex", f"#!/bin/sh\necho A >> \"$LAB/runs\"; echo '{turn}'\n")
    node = {
        "name": "A",
        "prompt": "Do it.",
        "input_path": "In",
        "executor": "codex_cli",
        "agent_params": {"model": model},
        "max_parallel": 1,
        **keys,
    }
    executors = {
        "codex_cli": {"binary": str(codex)},
        "free": {"command": script("true"), "ai": False},
    }
    lab.configure(node, executors=executors, max_cost_per_day=1)


def test_an_estimate_binds_the_cap_and_is_marked_wherever_it_is_shown(lab):
    configure_codex(lab, "gpt-5")
    lab.fill(1)
    assert "($0.60 estimated)" in lab.cli()
    assert "$0.60 of $1.00 (estimated)" in lab.cli("status")
    assert "| $0.60 estimated |" in lab.read("_Settings_/Reconcile.md")
    assert "$0.6000 estimated" in lab.read(f"{LOGS}/orchestrator.log")
    [run] = lab.json("log")["runs"]
    assert "cost_usd: 0.6 estimated\n" in lab.cli("show", run["id"])
    metrics = json.loads(lab.read(f"{LOGS}/metrics.json"))["nodes"]["A"]
    for shown in (run, metrics, lab.properties(lab.task())):
        assert shown["cost_usd"] == 0.6
        assert shown["estimated_usd"] == 0.6
        assert shown.get("notional_usd") is None

    # The user moves to a subscription.
    executable(lab.home / "home/.codex/config.toml", 'forced_login_method = "chatgpt"\n')
    lab.fill(3)
    assert "likely $1.20 by past runs (estimated)" in lab.cli("--dry-run")
    assert "($0.60 estimated, notional)" in lab.cli()
    assert lab.gates() == ["budget"]
    assert "$1.20 of $1.00 (estimated, partly notional)" in lab.cli("status")
    spend = lab.json("status")["spend"]
    assert spend["estimated"] == 1.2
    assert spend["notional"] == 0.6


def test_a_model_without_a_price_has_no_cost_and_no_error(lab):
    configure_codex(lab, "home-made")
    lab.fill(1)
    [run] = lab.json()["runs"]
    assert run["status"] == "COMPLETED"
    assert run["cost_usd"] is None
    assert lab.properties(lab.task())["tokens"] == 130_000


def test_a_fallback_ends_the_trouble_and_has_its_own_price(lab):
    configure_codex(lab, "gpt-5", fallback_executors=["free"])
    lab.fill(1)
    lab.cli()
    (lab.home / "codex").unlink()

    runs = lab.json("run", "A", "--input", "In/0.md", code=0)["runs"]
    assert [run["trouble"] for run in runs] == [True, False]
    lab.fill(2)
    assert lab.json("--dry-run")["likely_cost_usd"] == 0
