"""`init`, `doctor` and `install`."""

import pytest

from reconcile.system import host_name
from tests.support.lab import executable


def test_doctor_gives_each_finding_its_remedy(used):
    used.configure({"name": "R", "prompt": "Search the web for it.", "input_path": "Gone"})
    used.edit(".reconcile/manifest.jsonl", f'"host":"{host_name()}"', '"host":"laptop"')
    said = used.cli("doctor", code=2)
    for words in (
        "claude was not found",
        "`allow: [web]`",
        "Gone: this input folder",
        "Set runs_on",
        "`reconcile install`",
    ):
        assert words in said


def test_init_picks_an_installed_cli_and_never_overwrites(lab):
    (lab.home / "codex").touch(mode=0o755)
    lab.write("Welcome.md", "mine")
    assert "codex_cli" in lab.cli("init", PATH=str(lab.home))
    assert lab.read("Welcome.md") == "mine"
    assert "executor: codex_cli" in lab.read("orchestrator.yaml")
    assert lab.json("init")["created"] == []
    assert lab.json("--dry-run")["errors"] == []


def test_the_demo_refuses_a_folder_that_holds_something_else(used):
    before = used.everything()
    assert "Name a new folder" in used.cli("demo", ".", code=1)
    assert used.everything() == before


@pytest.mark.parametrize("template", ["pkm", "projects", "wiki"])
def test_doctor_finds_no_fault_in_what_init_made(lab, template):
    (lab.home / "claude").touch(mode=0o755)
    lab.environment["PATH"] += f":{lab.home}"
    lab.cli("init", "--template", template)
    assert [warning.partition(":")[0] for warning in lab.json("doctor")["warnings"]] == ["timer"]


@pytest.mark.parametrize(
    "head", ["", "orchestrator:  # mine\r\n    # why\r\n    max_concurrent: 2\r\n"]
)
def test_install_can_set_runs_on_and_keeps_the_rest_of_the_config(lab, head):
    for tool in ("systemctl", "loginctl"):
        executable(lab.home / tool)
    # `launchctl print` fails for a job that is not loaded.
    executable(lab.home / "launchctl", '#!/bin/sh\ntest "$1" != print\n')
    before = f"{head}nodes: []  # none yet\r\n"
    lab.write("orchestrator.yaml", before)
    lab.cli("install", "--runs-on", PATH=str(lab.home))
    assert lab.json("config")["orchestrator"]["runs_on"] == host_name()
    after = lab.read("orchestrator.yaml").splitlines(keepends=True)
    assert set(before.splitlines(keepends=True)) < set(after)
