"""Settings that an executor cannot be started with cost no run, and no job its retries."""

import json

import pytest

from tests.support.lab import executable

NODE = {"name": "A", "prompt": "Do it.", "input_path": "In", "executor": "cli", "max_retries": 0}


def configure(lab, base, **keys):
    cli = executable(lab.home / "cli", '#!/bin/sh\necho started >> "$LAB/runs"\n')
    lab.configure(NODE | keys, executors={"cli": {"base": base, "binary": str(cli)}})
    lab.write("In/a.md", "text\n")


def test_a_users_broken_settings_are_the_executors_trouble_and_not_the_jobs(lab):
    configure(lab, "claude_code")
    settings = lab.home / "home/.claude/settings.json"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"permissions": {"deny": ["Read(./Journal/**)"]')
    assert lab.tick() == []
    assert lab.gates() == ["backoff"]
    assert "settings.json" in lab.owed()[0].reason

    settings.write_text("{}")
    lab.wait(61)
    assert lab.tick() == ["started"]


def test_a_server_that_cannot_be_passed_on_fails_only_its_own_job(lab):
    configure(lab, "codex_cli", mcp_servers=["search"])
    lab.write(".mcp.json", json.dumps({"mcpServers": {"search": {"command": "s", "args": [None]}}}))
    assert lab.tick() == []
    assert lab.gates() == ["failed"]


@pytest.mark.parametrize("key", ["env", "headers"])
def test_a_server_whose_variables_or_headers_are_no_mapping_is_named(lab, key):
    configure(lab, "codex_cli", mcp_servers=["search"])
    server = {"command": "s"} if key == "env" else {"url": "http://localhost/mcp"}
    lab.write(".mcp.json", json.dumps({"mcpServers": {"search": server | {key: ["A=b"]}}}))
    assert f'the {key} of the server "search"' in lab.cli(code=2)
