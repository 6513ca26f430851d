"""A vault shaped like a real AI4PKM one."""

import pytest

CONFIG = """\
version: 0.0.30
id: my-vault
orchestrator:
  prompts_dir: "_Settings_/Prompts"
  bases_dir: "_Settings_/Bases"
  poll_interval: 1.0
  file_extensions: [.md, .pdf]
  ambient_mode: true
  stt_provider: google
  wakeword_enabled: false
  system_prompt_file: Voice.md
defaults:
  executor: claude_code
  timeout_minutes: 30
  task_priority: medium
nodes:
  - type: agent
    name: Enrich Ingested Content (EIC)
    input_path: [Ingest/Web Clippings]
    output_path: AI/My Articles
    output_type: new_files
    log_prefix: EIC
  - type: agent
    name: Daily Roundup (GDR)
    cron: 0 1 * * *
    input_path: null
    prompt: Sum up yesterday, {{YYYY-MM-DD}}, in five lines.
  - type: agent
    name: Handle Comments (HTC)
    trigger_content_pattern: '(?i)%%.*?#ai\\b.*?%%'
    post_process_action: remove_trigger_content
    output_type: ""
  - type: agent
    name: Forgotten (FGT)
pollers:
  limitless: {enabled: false, target_dir: Ingest/Limitless}
  gobi: {enabled: true, target_dir: Ingest/Gobi}
"""
TASK = """\
---
title: "EIC - {name}"
created: 2026-03-17T10:00:00.123456
archived: "false"
worker: "claude_code"
status: "{status}"
output: "[[AI/My Articles/{name} - EIC]]"
task_type: "EIC"
generation_log: "[[_Settings_/Logs/2026-03-17-100000-EIC]]"
trigger_data_json: "{{\\"path\\": \\"x\\"}}"
---

## Input

Target file: `[[Ingest/Web Clippings/{name}.md]]`

## Output

## Instructions

## Input
The [[prompt]] has its own.

## Output

## Process Log

## Evaluation Log
"""


@pytest.fixture
def old(lab):
    lab.write("orchestrator.yaml", CONFIG)
    lab.write("secrets.yaml", "pollers:\n  limitless:\n    api_key: sk-not-real\n")
    lab.write("_Settings_/Prompts/System Prompt.md", "---\ntitle: S\n---\nBe brief.")
    for name in ("Enrich (EIC)", "Comments (HTC)"):
        lab.write(f"_Settings_/Prompts/{name}.md", f"---\ntitle: x\n---\nThe prompt of {name}.")
    for number in range(500):
        name = f"Clip [{number}] of #5"
        status = "COMPLETED" if number % 2 else "PROCESSED"
        lab.write(f"Ingest/Web Clippings/{name}.md", f"---\nauthor: [[A]]\n---\n{number}\n")
        lab.write(
            f"_Settings_/Tasks/2026-03-17 EIC - {number}.md", TASK.format(name=name, status=status)
        )
    return lab


def test_it_opens_unchanged_and_reruns_none_of_500_clippings(old):
    before = old.everything()
    result = old.json(code=2)
    assert result["runs"] == []
    assert result["jobs"] == []
    [error] = result["errors"]
    [warning] = result["warnings"]
    assert "FGT: it has no prompt file" in error
    assert "poller gobi is not run" in warning
    assert before.items() <= old.everything().items()
    old.write("Ingest/Web Clippings/new.md", "new\n")
    old.edit(old.task("EIC - 7.md"), "COMPLETED", "QUEUED")
    owed = sorted(planned.job.path for planned in old.owed())
    assert owed == ["Ingest/Web Clippings/Clip [7] of #5.md", "Ingest/Web Clippings/new.md"]


def test_the_prompt_has_ai4pkms_parts_in_its_order(old):
    old.cli("run", "EIC", "--input", "Clip [3] of #5", "--dry-run")
    parts = [
        "Be brief.",
        "The prompt of Enrich",
        "# Trigger Context",
        "- Task File: [[",
        "# Output Configuration",
        "- Output Directory: AI/My Articles",
        "# File Metadata\n\n- author: [[A]]",
    ]
    places = [old.stdout.index(part) for part in parts]
    assert places == sorted(places)


def test_its_flags_still_work(old):
    folder = ("-w", str(old.root))
    assert "HTC" in old.cli(*folder, "--orchestrator-status")
    assert "GDR" in old.cli("--list-agents")
    assert '"Ingest/Web Clippings"' in old.cli("--show-config", code=2)
    assert "{{YYYY-MM-DD}}" in old.cli("-t", "GDR", "--dry-run")
    assert "reconcile install" in old.cli("-o", "-d", code=2)
