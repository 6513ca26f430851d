"""The log, the metrics and the config's snapshot in `logs_dir/orchestrator/`."""

import itertools
import json
import shutil

from reconcile.manifest import compaction
from reconcile.tick import log_file, overviews
from tests.scenarios.test_idle import rest, skips
from tests.support.faults import faulty_tick
from tests.support.lab import COPY, DAY, copier, executable, node
from tests.support.servers import closed_port

FOLDER = "_Settings_/Logs/orchestrator"
LOG = f"{FOLDER}/orchestrator.log"
METRICS = f"{FOLDER}/metrics.json"
SNAPSHOT = f"{FOLDER}/agent_config_snapshot.json"


def events(lab):
    """The log's lines as the node and the first word of what happened."""
    words = [line.split(" ") for line in lab.read(LOG).splitlines()]
    return [f"{node_id} {word.rstrip(':')}" for _, node_id, _, word, *_ in words]


def metrics(lab, node_id="A"):
    return json.loads(lab.read(METRICS))["nodes"][node_id]


def overview_files(lab):
    return {path: state for path, state in lab.everything().items() if FOLDER in str(path)}


def test_the_log_tells_each_event_and_the_metrics_add_the_runs_up(lab):
    result = {
        "type": "result",
        "result": "Done.",
        "total_cost_usd": 0.25,
        "modelUsage": {"m": {"inputTokens": 100, "outputTokens": 20}},
    }
    claude = executable(lab.home / "claude", f"#!/bin/sh\necho '{json.dumps(result)}'\n")
    paid = {"name": "P", "prompt": "Do it.", "output_type": "none"}
    lab.configure(
        copier(body=f'grep -q good "$RECONCILE_INPUT" && {COPY}', max_retries=0),
        paid,
        copier("IDLE", input_path="Empty"),
        executors={"claude_code": {"binary": str(claude)}},
    )
    lab.at("2030-01-01T12:00:00Z")
    for name in ("good", "bad"):
        lab.write(f"In/{name}.md", f"{name}\n")
        lab.tick()
    lab.command("run", "P")
    lab.wait(3600)
    lab.command("run", "P")
    lab.command("pause")

    assert events(lab) == [
        *["A started", "A ended", "A writes", "A done"],
        *["A started", "A ended", "A needs"],
        *["P started", "P ended", "P done"] * 2,
        "- paused",
    ]
    assert "started: work by A's command on In/good.md (created)" in lab.read(LOG)
    assert "120 tokens, $0.2500): Done." in lab.read(LOG)
    assert metrics(lab)["outcomes"] == {"failed": 1, "ok": 1}
    assert metrics(lab)["cost_usd"] is None
    assert 0 < metrics(lab)["duration_seconds"]["mean"] < metrics(lab)["duration_seconds"]["total"]
    assert (metrics(lab, "P")["tokens"], metrics(lab, "P")["cost_usd"]) == (240, 0.5)
    assert metrics(lab, "IDLE")["runs"] == 0
    span = json.loads(lab.read(METRICS))
    assert (span["since"][:16], span["until"][:16]) == ("2030-01-01T12:00", "2030-01-01T13:00")


def test_what_does_nothing_touches_none_of_them(lab):
    lab.configure(copier(input_path=None, input_type="new_file", input_pattern="*.md|*.json|*.log"))
    lab.write("In/a.md", "text\n")
    lab.cli("--dry-run")
    assert not (lab.root / FOLDER).exists()
    assert lab.tick() == ["A:In/a.md"]
    before = overview_files(lab)
    assert len(before) == 3
    rest(lab)
    assert skips(lab)
    lab.wait(3600)
    shutil.rmtree(lab.vault.cache)
    lab.tick()
    assert overview_files(lab) == before


def test_a_poll_that_finds_nothing_leaves_no_line_and_is_not_counted(lab):
    poll = 'test ! -e "$LAB/news" || echo news > "$RECONCILE_OUTPUT"'
    lab.configure(node("A", poll, cron="*/5 * * * *", output_path="Out", quiet=True))
    lab.tick()
    before = overview_files(lab)
    lab.wait(1800)
    assert len(lab.tick()) == 1
    lab.command("run", "A")
    assert overview_files(lab) == before

    (lab.home / "news").touch()
    lab.wait(300)
    lab.tick()
    assert events(lab) == ["A started", "A ended", "A writes", "A done"]
    assert metrics(lab)["runs"] == 1


def test_a_long_tick_can_be_followed_while_it_runs(lab, monkeypatch):
    monkeypatch.setattr(overviews, "PAUSE", 0)
    wait = f'until grep -q started "$VAULT/{LOG}"; do sleep 0.05; done; '
    lab.configure(copier(body=wait + COPY, timeout_minutes=0.5))
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert metrics(lab)["outcomes"] == {"ok": 1}


def test_after_a_kill_at_any_of_their_writes_each_event_is_told_once(lab):
    lab.configure(copier())
    lab.write("In/a.md", "text\n")
    lab.tick()
    for number in itertools.count(1):
        # So it is when a tick has died after its last record.
        shutil.rmtree(lab.root / FOLDER)
        (lab.vault.cache / "logged").unlink()
        has_struck = faulty_tick(lab, number)
        lab.tick()
        assert events(lab) == ["A started", "A ended", "A writes", "A done"], number
        assert metrics(lab)["runs"] == 1
        if not has_struck:
            break
    assert number > 10


def test_compaction_and_the_loss_of_files_change_no_figure_and_repeat_no_line(lab, monkeypatch):
    for name, value in {"SLACK": 10, "RUNS_KEPT": 1, "SLOTS_KEPT": 2}.items():
        monkeypatch.setattr(compaction, name, value)
    lab.configure(node("A", "true", cron="0 1 * * *"), copier("B"), keep_days=0)
    lab.command("pause", "B")
    for _ in range(20):
        lab.wait(DAY)
        lab.tick()
        assert metrics(lab)["runs"] == len(lab.all_runs())
    assert len(lab.names(".reconcile/history")) > 1
    assert events(lab) == ["B paused", *["A started", "A ended", "A done"] * 20]

    whole = {path: lab.read(path) for path in (LOG, METRICS, SNAPSHOT)}
    lab.write(METRICS, b'{"nodes": \xff')
    (lab.root / SNAPSHOT).unlink()
    shutil.rmtree(lab.vault.cache)
    lab.tick()
    assert {path: lab.read(path) for path in whole} == whole


def test_the_log_is_rotated_and_the_oldest_lines_go(lab, monkeypatch):
    monkeypatch.setattr(log_file, "LARGEST_FILE", 100)
    lab.configure(copier())
    for _ in range(6):
        lab.command("pause")
        lab.command("resume")
    logs = sorted((lab.root / FOLDER).glob("orchestrator.log*"), reverse=True)
    assert [log.suffix for log in logs] == [".3", ".2", ".1", ".log"]
    lines = [line for log in logs for line in log.read_text().splitlines()]
    assert [line.split()[-1] for line in lines] == ["paused", "resumed"] * 4
    assert lines == sorted(lines)


def test_foreign_text_forges_no_line(lab):
    forged = r"oops\r2030-01-01T00:00:00.000+00:00 A 1 done\n\342\200\250\033[2K\205x"
    lab.configure(copier(body=f"printf '{forged}' >&2; exit 1", max_retries=0))
    lab.write("In/a\nb.md", "text\n")
    lab.tick()
    assert events(lab) == ["A started", "A ended", "A needs"]
    assert all(line.isprintable() for line in lab.read(LOG).split("\n"))


def test_they_hold_no_secret_also_if_it_stands_in_the_config_itself(lab):
    keys = {
        "env": {"K": "hunter2-env", "PIN": "hunter2"},
        "agent_params": {"model": "small", "max_tokens": 9, "api_key": 123456},
        "vars": {"hook": "https://me:hunter2@example.org/hunter2?hunter2", "x": "hunter2-file"},
        "mcp_servers": ["notes"],
    }
    source = {"type": "limitless", "api_key": "hunter2", "api_base_url": closed_port()}
    feed = {"type": "feed", "urls": [f"{closed_port()}/feed?hunter2"]}
    lab.configure(
        copier(body='echo "$K" >&2; exit 1 # hunter2', **keys),
        {"name": "L", "source": source, "output_path": "Life"},
        {"name": "F", "source": feed, "output_path": "Feeds"},
        executors={"x": {"base": "claude_code", "args": ["-k", "hunter2"], "env": keys["env"]}},
    )
    lab.write(".mcp.json", json.dumps({"mcpServers": {"notes": {"command": "hunter2"}}}))
    lab.write("secrets.yaml", "other: hunter2-file\n")
    lab.write("In/a.md", "text\n")
    lab.tick(only=("A",))
    assert lab.summary.errors == []
    assert "exit code 1: [secret]" in lab.read(LOG)

    lab.command("pause")
    lab.edit("orchestrator.yaml", "orchestrator:", "orchestrator:\n  notify: [none://hunter2]")
    lab.tick()
    snapshot = json.loads(lab.read(SNAPSHOT))
    assert snapshot["orchestrator"]["notify"] == ["[secret]"]
    shown = snapshot["nodes"][0]
    assert shown["agent_params"] == {"model": "small", "max_tokens": 9, "api_key": "[secret]"}
    assert shown["vars"]["hook"] == "https://example.org"
    assert shown["mcp_servers"] == ["notes"]
    assert not any(b"hunter2" in data for data, _ in overview_files(lab).values())


def test_a_failure_to_write_them_stops_no_job_and_is_made_up_for(lab):
    lab.configure(copier())
    lab.write(FOLDER, "a file in the way")
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.task_status() == "COMPLETED"
    assert [warning.file for warning in lab.summary.warnings] == [LOG, METRICS, SNAPSHOT]
    (lab.root / FOLDER).unlink()
    lab.tick()
    assert events(lab) == ["A started", "A ended", "A writes", "A done"]
