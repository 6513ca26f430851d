"""The command line as a person meets it."""

import json
import os
import pty
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from reconcile import __version__
from tests.support.lab import SCRIPTS, copier, node


@pytest.fixture
def used(lab):
    lab.configure(
        copier(), node("D", "true", cron="0 1 * * *", trigger_wait_for="A"), copier("B", "exit 1")
    )
    lab.write("In/메모 [b] \x1b[31m.md", "text\n")
    lab.tick()
    return lab


def on_a_terminal(lab, *arguments, **environment):
    ours, theirs = pty.openpty()
    environment = lab.environment | {"TERM": "xterm", "COLUMNS": "80"} | environment
    process = subprocess.Popen(
        [SCRIPTS / "reconcile", *arguments],
        cwd=lab.root,
        env=environment,
        stdout=theirs,
        stderr=theirs,
    )
    os.close(theirs)
    shown = b""
    try:
        while piece := os.read(ours, 4096):
            shown += piece
    except OSError:
        pass
    os.close(ours)
    process.wait()
    return shown.decode()


def test_the_vault_is_the_option_else_the_variable_else_the_nearest_one_above(used):
    vault, used.root = used.root, used.home
    assert "reconcile init" in used.cli(code=2)
    assert "no such folder" in used.cli("--vault", "nowhere", code=2)
    assert "Today" in used.cli("status", RECONCILE_VAULT=str(vault))
    assert (
        used.json("--vault", str(vault), "status")["nodes"]
        == used.json("status", "--vault", str(vault))["nodes"]
    )
    used.root = vault / "In"
    assert "Today" in used.cli("status")


@pytest.mark.parametrize(
    "arguments",
    [
        ["status"],
        ["log"],
        ["why", "A"],
        ["graph"],
        ["config"],
        ["doctor"],
        ["pause"],
        ["--version"],
        ["install", "--print"],
    ],
)
def test_json_is_one_object_and_nothing_else(used, arguments):
    used.cli("--json", *arguments)
    assert json.loads(used.stdout)["version"] == 1


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["run", "AA"], 1, 'Did you mean "A"'),
        (["run", "A", "--input", "../x"], 1, "no file in the vault"),
        (["run", "A", "--var", "x"], 2, "NAME=VALUE"),
        (["log", "AA"], 1, 'Did you mean "A"'),
        (["stauts"], 2, "sage"),
        (["show", "zzzz"], 1, "reconcile log"),
        (["approve", "zzzz"], 1, "reconcile status"),
        (["why", "In/nothing.md"], 1, "neither a node nor a file"),
        (["--dry-run", "--at", "soon"], 2, "no date or time"),
        (["--dry-run", "undo", "abc"], 2, "no dry run"),
        (["--only", "X"], 2, 'no node "X"'),
        (["ask", "anything"], 1, "Not routed"),
    ],
)
def test_a_mistake_gets_a_message_also_as_json(used, arguments, code, words):
    assert words in used.cli(*arguments, code=code)
    assert words in used.json(*arguments, code=code)["errors"][0]


def test_the_version_is_printed(lab):
    assert lab.cli("--version") == f"reconcile {__version__}\n"


def test_why_gives_each_nodes_rule(used):
    used.write("Other/a.md", "text")
    [name] = used.names("In")
    verdicts = used.json("why", f"In/{name}")["nodes"]
    assert [v["state"] for v in verdicts] == ["done", "not matching", "waiting"]
    assert "awaits a retry" in verdicts[2]["reason"]
    assert "outside input_path (In)" in used.json("why", "Other/a.md")["nodes"][0]["reason"]
    assert "next slot" in used.json("why", "d")["nodes"][0]["reason"]


def test_tables_fit_80_columns_and_a_file_name_cannot_drive_the_terminal(used):
    used.write(f"In/{'long name ' * 20}.md", "text")
    for arguments in (["status"], ["log"], ["--dry-run"]):
        said = used.cli(*arguments)
        assert max(map(len, said.splitlines())) <= 80 and "\x1b" not in said and "[b]" in said


@pytest.mark.parametrize(
    "console",
    [{"PYTHONIOENCODING": "ascii"}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}],
)
def test_a_console_that_is_not_utf_8_works(used, console):
    used.write("In/둘.md", "more\n")
    assert "COMPLETED" in used.cli("--only", "A", **console) and "둘 - A.md" in used.names("Out")
    assert "Today" in used.cli("status", **console)


def test_a_terminal_shows_progress_and_colour_unless_told_not_to(used):
    assert "\x1b[36m" in on_a_terminal(used, "status")
    assert "\x1b[36m" not in on_a_terminal(used, "status", NO_COLOR="1")
    used.configure(node("S", "sleep 0.5"))
    assert "running: S" in on_a_terminal(used, "run", "S")


def test_the_shell_completes_commands_and_nodes(used):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return used.cli(_RECONCILE_COMPLETE="complete_bash", **words).split()

    assert complete("reconcile back") == ["backfill"] and complete("reconcile run ") == [
        "A",
        "D",
        "B",
    ]


def test_the_dashboard_shows_trouble_and_is_rewritten_only_when_that_changes(used):
    used.configure(copier("B", "exit 1", max_retries=0), copier("F", cron="x"))
    used.tick()
    text, before = used.read("_Settings_/Reconcile.md"), used.everything()
    assert "B on In/" in text and "Faulty config" in text and "```mermaid" in text
    used.wait(2 * 86400)
    used.tick()
    assert used.everything() == before


def test_a_users_own_note_at_the_dashboards_path_is_left_alone(lab):
    lab.configure(copier(), dashboard="Mine")
    lab.write("Mine.md", "my text")
    assert "a note of yours" in lab.cli() and lab.read("Mine.md") == "my text"


def test_notify_tells_of_each_trouble_once(lab):
    told = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            told.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        lab.configure(
            copier(body="exit 1", max_retries=0), notify=f"json://127.0.0.1:{server.server_port}"
        )
        for name in "aab":
            lab.write(f"In/{name}.md", name)
            lab.cli(code=int(not any(f"In/{name}" in item["message"] for item in told)))
        server.shutdown()
    assert [item["message"].partition(":")[0] for item in told] == [
        "A on In/a.md failed",
        "A on In/b.md failed",
    ]


def test_doctor_gives_each_finding_its_remedy(used):
    used.configure({"name": "R", "prompt": "Search the web for it.", "input_path": "Gone"})
    used.edit(".reconcile/manifest.jsonl", f'"host":"{os.uname().nodename}"', '"host":"laptop"')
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
    assert lab.read("Welcome.md") == "mine" and "executor: codex_cli" in lab.read(
        "orchestrator.yaml"
    )
    assert lab.json("init")["created"] == [] and lab.json("--dry-run")["errors"] == []


def test_the_demo_refuses_a_folder_that_holds_something_else(used):
    before = used.everything()
    assert "Name a new folder" in used.cli("demo", ".", code=1) and used.everything() == before


def test_the_schema_describes_every_node_key(lab):
    keys = json.loads(lab.cli("config", "--schema"))["$defs"]["NodeKeys"]["properties"]
    assert "input_path" in keys and all("description" in json.dumps(key) for key in keys.values())


@pytest.mark.parametrize(("output", "code"), [(">&-", 0), ("| true", 0), (">/dev/full", 2)])
def test_an_output_that_cannot_be_written_gives_no_traceback(used, output, code):
    command = ["bash", "-o", "pipefail", "-c", f"reconcile status --json {output}"]
    done = subprocess.run(command, cwd=used.root, env=used.environment, capture_output=True)
    assert (done.returncode, done.stderr) == (code, b"")


@pytest.mark.parametrize("template", ["pkm", "projects"])
def test_doctor_finds_no_fault_in_what_init_made(lab, template):
    (lab.home / "claude").touch(mode=0o755)
    lab.environment["PATH"] += f":{lab.home}"
    lab.cli("init", "--template", template)
    assert [warning.partition(":")[0] for warning in lab.json("doctor")["warnings"]] == ["timer"]


@pytest.mark.parametrize(
    "head", ["", "orchestrator:  # mine\r\n    # why\r\n    max_concurrent: 2\r\n"]
)
def test_install_can_set_runs_on_and_keeps_the_rest_of_the_config(lab, head):
    for tool in ("systemctl", "loginctl", "launchctl"):
        (lab.home / tool).write_text("#!/bin/sh\n")
        (lab.home / tool).chmod(0o755)
    lab.write("orchestrator.yaml", before := f"{head}nodes: []  # none yet\r\n")
    lab.cli("install", "--runs-on", PATH=str(lab.home))
    assert lab.json("config")["orchestrator"]["runs_on"] == os.uname().nodename.partition(".")[0]
    after = lab.read("orchestrator.yaml").splitlines(keepends=True)
    assert set(before.splitlines(keepends=True)) < set(after)
