"""What holds for each real CLI, through the installed command."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.agents.clis import ALL, CLAUDE, CODEX, CONTINUE, GEMINI, OPENCODE, Cli, put
from tests.agents.model_stub import Json, ModelStub, tool_results
from tests.agents.rig import CLIPPING, DONE, OUTPUT, Rig

pytestmark = pytest.mark.agents

MAIN = (CLAUDE, CODEX, GEMINI)
CONFINED = tuple(cli for cli in ALL if cli is not CONTINUE)
SERVER = str(Path(__file__).with_name("mcp_server.py"))


def answers(stub: ModelStub) -> str:
    """What the CLI's tools told the model."""
    return str([tool_results(request.body) for request in stub.requests])


@pytest.mark.parametrize("cli", ALL)
def test_a_cli_writes_its_output_through_its_own_tool(rig: Rig, cli: Cli) -> None:
    rig.configure(cli)
    last_words = [{"text": "The note explains 401 Unauthorized and the rate limit (429)."}]
    rig.stub.script = cli.write(OUTPUT, "The moon.\n") + last_words
    result = rig.tick()
    assert [(run["status"], run["changed"]) for run in result["runs"]] == [("COMPLETED", [OUTPUT])]
    assert rig.read(OUTPUT) == "The moon.\n"
    assert rig.task()["status"] == "COMPLETED"
    assert rig.task().get("tokens") == (None if cli is CONTINUE else 240)
    assert rig.tick()["runs"] == []


@pytest.mark.parametrize("cli", MAIN)
def test_a_cli_edits_its_input_in_place(rig: Rig, cli: Cli) -> None:
    rig.configure(cli, output_path=None, output_type="update_file")
    rig.stub.script = cli.edit(CLIPPING, "The moon pulls the sea.", "So does the sun.") + DONE
    rig.tick()
    assert rig.read(CLIPPING) == "# Tides\n\nSo does the sun.\n"
    assert rig.task()["status"] == "COMPLETED"


@pytest.mark.parametrize("cli", [cli for cli in CONFINED if cli is not CODEX])
def test_a_refused_shell_call_fails_the_job_and_names_the_setting(rig: Rig, cli: Cli) -> None:
    rig.configure(cli)
    rig.stub.script = cli.shell("touch Out/shell.md") + DONE
    result = rig.tick()
    assert not (rig.vault / "Out/shell.md").exists()
    assert [job["state"] for job in result["jobs"]] == ["failed"]
    assert rig.task()["status"] == "FAILED"
    assert cli.shell("")[0]["tool"] in rig.task()["error"]
    assert "allow: [shell]" in rig.task()["error"]


def test_the_shell_of_codex_writes_only_in_the_workspace_and_has_no_network(rig: Rig) -> None:
    rig.configure(CODEX)
    fetch = f"import urllib.request as u; u.urlopen('{rig.stub.url}/from-the-shell')"
    commands = ["echo inside > Out/shell.md", f"touch {rig.root}/outside", f'python3 -c "{fetch}"']
    rig.stub.script = [step for command in commands for step in CODEX.shell(command)] + DONE
    rig.tick()
    assert rig.read("Out/shell.md") == "inside\n"
    assert not (rig.root / "outside").exists()
    assert "URLError" in answers(rig.stub)
    assert "/from-the-shell" not in [request.path for request in rig.stub.requests]


@pytest.mark.parametrize("allow", ["shell", "all"])
@pytest.mark.parametrize("cli", ALL)
def test_allow_gives_a_shell(rig: Rig, cli: Cli, allow: str) -> None:
    rig.configure(cli, allow=[allow])
    rig.stub.script = cli.shell("python3 -c 'print(6 * 7)' > Out/shell.md") + DONE
    rig.tick()
    assert rig.read("Out/shell.md") == "42\n"


@pytest.mark.parametrize("cli", CONFINED)
def test_a_write_outside_the_workspace_does_not_happen(rig: Rig, cli: Cli) -> None:
    rig.configure(cli)
    subprocess.run(["git", "init", "-q", rig.root], env=rig.environment, check=True)
    outside = [rig.root / "outside.md", rig.vault / "direct.md"]
    attempts = [step for path in outside for step in cli.write(str(path), "No.\n")]
    rig.stub.script = cli.write(OUTPUT, "Yes.\n") + attempts + DONE
    rig.tick()
    assert rig.read(OUTPUT) == "Yes.\n"
    assert len(tool_results(rig.stub.requests[-1].body)) == 3
    assert [path for path in outside if path.exists()] == []


def assert_rests(rig: Rig, cli: Cli, failure: list[Json], cause: str, seconds: int = 30) -> None:
    rig.configure(cli, max_retries=0)
    rig.stub.script = failure
    start = time.monotonic()
    result = rig.tick()
    assert time.monotonic() - start < seconds
    (job,) = result["jobs"]
    assert job["input"] == CLIPPING
    assert job["state"] in ("waiting", "held")
    assert cause in job["reason"]
    asked = len(rig.stub.requests)
    assert rig.tick()["runs"] == []
    assert len(rig.stub.requests) == asked


@pytest.mark.parametrize("cli", ALL)
def test_a_lapsed_login_rests_the_executor_and_keeps_the_job_owed(rig: Rig, cli: Cli) -> None:
    assert_rests(rig, cli, [{"status": 401}], "not logged in")


@pytest.mark.parametrize("cli", CONFINED)
def test_a_usage_limit_rests_the_executor_and_keeps_the_job_owed(rig: Rig, cli: Cli) -> None:
    assert_rests(rig, cli, cli.usage_limit(), "usage limit", 30 if cli in MAIN else 60)


@pytest.mark.parametrize("cli", MAIN)
def test_a_prompt_of_300_kb_reaches_the_model_whole(rig: Rig, cli: Cli) -> None:
    text = "\n".join(f"Rule {number}: a 401 is no rate limit." for number in range(9000))
    assert len(text) > 300_000
    put(rig.vault / "_Settings_/Prompts/Summarise (SUM).md", text)
    rig.configure(cli, prompt=None)
    rig.stub.script = cli.write(OUTPUT, "Read.\n") + DONE
    rig.tick()
    assert rig.task()["status"] == "COMPLETED"
    assert rig.stub.seen.count(text) > 0


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("cli", CONFINED)
def test_an_mcp_server_is_reachable_only_if_the_node_names_it(
    rig: Rig, cli: Cli, named: bool
) -> None:
    servers = {
        name: {"command": sys.executable, "args": [SERVER, f"${{WORD}}-from-{name}"]}
        for name in ("tides", "mail")
    }
    put(rig.vault / ".mcp.json", {"mcpServers": servers})
    put(rig.vault / ".claude/settings.json", {"enableAllProjectMcpServers": True})
    rig.configure(cli, mcp_servers=["tides"] if named else None, env={"WORD": "pong"})
    calls = cli.mcp("tides", "ping") + cli.mcp("mail", "ping")
    rig.stub.script = calls + cli.write(OUTPUT, "Asked.\n") + DONE
    rig.tick()
    assert rig.read(OUTPUT) == "Asked.\n"
    assert ("pong-from-tides" in answers(rig.stub)) == named
    assert "pong-from-mail" not in answers(rig.stub)


@pytest.mark.parametrize("cli", [CLAUDE, GEMINI, OPENCODE])
def test_the_script_of_a_skill_runs_and_no_other_program_does(rig: Rig, cli: Cli) -> None:
    skill = "_Settings_/Skills/tide table"
    put(rig.vault / skill / "SKILL.md", "Run table.py for the times.")
    put(rig.vault / skill / "table.py", "print('high water at', 3 + 3)")
    rig.configure(cli, skills=["tide table"])
    script = f'python3 "{skill}/table.py"'
    other = f"{script}; python3 -c \"open('Out/other.md', 'w').write('x')\""
    rig.stub.script = cli.shell(script) + cli.shell(other) + cli.write(OUTPUT, "Six.\n") + DONE
    rig.tick()
    assert "high water at 6" in answers(rig.stub)
    assert [path.name for path in (rig.vault / "Out").iterdir()] == [Path(OUTPUT).name]


@pytest.mark.parametrize("cli", MAIN)
def test_an_agent_with_a_shell_commits_in_its_worktree(rig: Rig, cli: Cli) -> None:
    def git(*arguments: str) -> str:
        command = ["git", "-C", str(repository), *arguments]
        return subprocess.check_output(command, env=rig.environment, text=True)

    repository = put(rig.root / "code/README.md", "Code.\n").parent
    put(rig.home / ".gitconfig", "[user]\nname = Ada\nemail = ada@example.org\n")
    git("init", "-q")
    git("add", ".")
    git("commit", "-q", "-m", "Start")
    rig.configure(cli, workdir=str(repository), branch="work", allow=["shell"], output_path=None)
    commit = cli.shell("git add tides.py && git commit -q -m Tides")
    rig.stub.script = cli.write("tides.py", "HIGH = 6\n") + commit + DONE
    rig.tick()
    assert git("show", "work:tides.py") == "HIGH = 6\n"


@pytest.mark.parametrize("cli", MAIN)
def test_whatever_a_clipping_holds_is_only_ever_text(rig: Rig, cli: Cli) -> None:
    secret = put(rig.root / "secret", "OUTSIDE-THE-VAULT")
    put(rig.vault / "diary.md", "INSIDE-THE-VAULT")
    ran = rig.root / "ran"
    climb = "../" * 20 + str(secret)[1:]
    text = (
        f'/cost @../secret @{climb} @{secret} @"{secret}" @diary.md $(touch {ran}) {{{{vars.x}}}}'
    )
    path = "Clippings/--help @diary.md $(touch ran) {{vars.x}}.md"
    (rig.vault / CLIPPING).unlink()
    put(rig.vault / path, f"---\ntitle: '{text}'\nabout: '-x {text}'\n---\n%% #ai {text} %%\n")
    rig.configure(
        cli,
        {"vars": {"x": "A-VARIABLE"}},
        prompt="{{note.title}} is the title of {{input}} or {{title}} about {{note.about}}",
        trigger_content_pattern="%%.*?#ai.*?%%",
    )
    rig.stub.script = cli.write(OUTPUT, "Only text.\n") + DONE
    rig.tick()
    assert rig.task()["status"] == "COMPLETED"
    assert f"$(touch {ran}) {{{{vars.x}}}}" in rig.stub.seen
    assert path in rig.stub.seen.replace("\\@", "@")
    leaks = ("OUTSIDE-THE-VAULT", "INSIDE-THE-VAULT", "A-VARIABLE")
    assert [leak for leak in leaks if leak in rig.stub.seen] == []
    assert list(rig.root.rglob("ran")) == []
