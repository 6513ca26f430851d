"""A CLI's session id: in the task note, in `show`, and as `{{session}}`."""

import pytest

from tests.support.lab import executable
from tests.support.nodes import watcher

# Stands in for Claude Code. Its session is named for its role.
CLAUDE = """#!/bin/sh
pwd > "$LAB/folder-$RECONCILE_ROLE"
echo '{"type":"system","session_id":"s-'"$RECONCILE_ROLE"'"}'
printf '%s\\n' '{"type":"result","result":"VERDICT: pass"}'
exit "${CODE:-0}"
"""
EDITS = {"set_properties": {"session": "{{session}}"}}


def set_up(lab, **keys):
    executor = {
        "binary": str(executable(lab.home / "my claude", CLAUDE)),
        "env": {"CLAUDE_CONFIG_DIR": "/logins/work", "ANTHROPIC_API_KEY": "dummy"},
    }
    node = {"name": "A", "prompt": "Do it.", "input_path": "In", "output_type": "none"}
    lab.configure(node | keys, executors={"claude_code": executor})
    lab.write("In/a.md", "text\n")


@pytest.mark.parametrize(
    "keys",
    [
        {**EDITS, "review": {"prompt": "Check it."}},
        {"on_failure": EDITS, "env": {"CODE": "1"}, "max_retries": 0},
    ],
)
def test_the_session_of_the_work_is_kept_and_can_be_resumed(lab, keys):
    set_up(lab, **keys)
    lab.tick()
    assert lab.summary.warnings == []
    assert lab.properties("In/a.md")["session"] == "s-work"
    assert lab.properties(lab.task())["session"] == "s-work"

    work = lab.json("log")["runs"][-1]
    assert work["session"] == "s-work"
    command = f"env CLAUDE_CONFIG_DIR=/logins/work '{lab.home}/my claude' --resume s-work"
    resume = lab.json("show", work["id"])["resume"]
    assert resume["command"] == command
    assert resume["folder"] == (lab.home / "folder-work").read_text().strip()
    assert f"{command}\nfolder:   {resume['folder']} on " in lab.cli("show", work["id"])


def test_a_script_has_no_session_whatever_it_prints(lab):
    lab.configure(watcher(body="""echo '{"session_id":"s1"}'""", **EDITS))
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert not lab.properties("In/a.md")["session"]
    assert "session" not in lab.properties(lab.task())
    shown = lab.json("show", lab.last_run())
    assert (shown["session"], shown["resume"]) == (None, None)
