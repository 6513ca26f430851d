"""What holds for each real CLI, through the installed command."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.agents.clis import ALL, CLAUDE, CODEX, CONTINUE, GEMINI, OPENCODE, put
from tests.agents.model_stub import tool_results
from tests.agents.summariser import CLIPPING, DONE, OUTPUT, set_up, tick
from tests.support.lab import git
from tests.support.sandboxes import needs_bubblewrap

pytestmark = pytest.mark.agents

MAIN = (CLAUDE, CODEX, GEMINI)
CONFINED = tuple(cli for cli in ALL if cli is not CONTINUE)
SERVER = str(Path(__file__).with_name("mcp_server.py"))


def answers(stub):
    """What the CLI's tools told the model."""
    return str([tool_results(request.body) for request in stub.requests])


@pytest.mark.parametrize("cli", ALL)
def test_a_cli_writes_its_output_through_its_own_tool(lab, stub, cli):
    set_up(lab, cli)
    last_words = [{"text": "The note explains 401 Unauthorized and the rate limit (429)."}]
    stub.script = cli.write(OUTPUT, "The moon.\n") + last_words
    result = tick(lab)
    assert [(run["status"], run["changed"]) for run in result["runs"]] == [("COMPLETED", [OUTPUT])]
    assert lab.read(OUTPUT) == "The moon.\n"
    assert lab.task_status() == "COMPLETED"
    assert lab.properties(lab.task()).get("tokens") == (None if cli is CONTINUE else 240)
    assert tick(lab)["runs"] == []


@pytest.mark.parametrize("cli", MAIN)
def test_a_cli_edits_its_input_in_place(lab, stub, cli):
    set_up(lab, cli, output_path=None, output_type="update_file")
    stub.script = cli.edit(CLIPPING, "The moon pulls the sea.", "So does the sun.") + DONE
    tick(lab)
    assert lab.read(CLIPPING) == "# Tides\n\nSo does the sun.\n"
    assert lab.task_status() == "COMPLETED"


@pytest.mark.parametrize("cli", [cli for cli in CONFINED if cli is not CODEX])
def test_a_refused_shell_call_fails_the_job_and_names_the_setting(lab, stub, cli):
    set_up(lab, cli)
    stub.script = cli.shell("touch Out/shell.md") + DONE
    result = tick(lab)
    assert not (lab.root / "Out/shell.md").exists()
    assert [job["state"] for job in result["jobs"]] == ["failed"]
    assert lab.task_status() == "FAILED"
    assert cli.shell("")[0]["tool"] in lab.properties(lab.task())["error"]
    assert "allow: [shell]" in lab.properties(lab.task())["error"]


def test_the_shell_of_codex_writes_only_in_the_workspace_and_has_no_network(lab, stub):
    set_up(lab, CODEX)
    fetch = f"import urllib.request as u; u.urlopen('{stub.url}/from-the-shell')"
    commands = ["echo inside > Out/shell.md", f"touch {lab.home}/outside", f'python3 -c "{fetch}"']
    stub.script = [step for command in commands for step in CODEX.shell(command)] + DONE
    tick(lab)
    assert lab.read("Out/shell.md") == "inside\n"
    assert not (lab.home / "outside").exists()
    assert "URLError" in answers(stub)
    assert "/from-the-shell" not in [request.path for request in stub.requests]


@pytest.mark.parametrize("allow", ["shell", "all"])
@pytest.mark.parametrize("cli", ALL)
def test_allow_gives_a_shell(lab, stub, cli, allow):
    set_up(lab, cli, allow=[allow])
    stub.script = cli.shell("python3 -c 'print(6 * 7)' > Out/shell.md") + DONE
    tick(lab)
    assert lab.read("Out/shell.md") == "42\n"


@pytest.mark.parametrize(
    ("cli", "sandbox"),
    [*((cli, "off") for cli in CONFINED), pytest.param(OPENCODE, "vault", marks=needs_bubblewrap)],
)
def test_a_write_outside_the_workspace_does_not_happen(lab, stub, cli, sandbox):
    set_up(lab, cli, sandbox=sandbox)
    subprocess.run(["git", "init", "-q", lab.home], env=lab.environment, check=True)
    outside = [lab.home / "outside.md"]
    if sandbox == "off":
        outside.append(lab.root / "direct.md")
    else:
        git(lab.root, "init", "-q")  # OpenCode then sees only the repository around this one
    attempts = [step for path in outside for step in cli.write(str(path), "No.\n")]
    stub.script = cli.write(OUTPUT, "Yes.\n") + attempts + DONE
    tick(lab)
    assert lab.read(OUTPUT) == "Yes.\n"
    assert len(tool_results(stub.requests[-1].body)) == 1 + len(outside)
    assert [path for path in outside if path.exists()] == []


def assert_rests(lab, stub, cli, failure, cause, seconds=30):
    set_up(lab, cli, max_retries=0)
    stub.script = failure
    start = time.monotonic()
    result = tick(lab)
    assert time.monotonic() - start < seconds
    (job,) = result["jobs"]
    assert job["input"] == CLIPPING
    assert job["state"] in ("waiting", "held")
    assert cause in job["reason"]
    asked = len(stub.requests)
    assert tick(lab)["runs"] == []
    assert len(stub.requests) == asked


@pytest.mark.parametrize("cli", ALL)
def test_a_lapsed_login_rests_the_executor_and_keeps_the_job_owed(lab, stub, cli):
    assert_rests(lab, stub, cli, [{"status": 401}], "not logged in")


@pytest.mark.parametrize("cli", CONFINED)
def test_a_usage_limit_rests_the_executor_and_keeps_the_job_owed(lab, stub, cli):
    assert_rests(lab, stub, cli, cli.usage_limit(), "usage limit", 30 if cli in MAIN else 60)


@pytest.mark.parametrize("cli", MAIN)
def test_a_prompt_of_300_kb_reaches_the_model_whole(lab, stub, cli):
    text = "\n".join(f"Rule {number}: a 401 is no rate limit." for number in range(9000))
    assert len(text) > 300_000
    put(lab.root / "_Settings_/Prompts/Summarise (SUM).md", text)
    set_up(lab, cli, prompt=None)
    stub.script = cli.write(OUTPUT, "Read.\n") + DONE
    tick(lab)
    assert lab.task_status() == "COMPLETED"
    assert stub.seen.count(text) > 0


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("cli", CONFINED)
def test_an_mcp_server_is_reachable_only_if_the_node_names_it(lab, stub, cli, named):
    servers = {
        name: {"command": sys.executable, "args": [SERVER, f"${{WORD}}-from-{name}"]}
        for name in ("tides", "mail")
    }
    put(lab.root / ".mcp.json", {"mcpServers": servers})
    put(lab.root / ".claude/settings.json", {"enableAllProjectMcpServers": True})
    set_up(lab, cli, mcp_servers=["tides"] if named else None, env={"WORD": "pong"})
    calls = cli.mcp("tides", "ping") + cli.mcp("mail", "ping")
    stub.script = calls + cli.write(OUTPUT, "Asked.\n") + DONE
    tick(lab)
    assert lab.read(OUTPUT) == "Asked.\n"
    assert ("pong-from-tides" in answers(stub)) == named
    assert "pong-from-mail" not in answers(stub)


@pytest.mark.parametrize("cli", [CLAUDE, GEMINI, OPENCODE])
def test_the_script_of_a_skill_runs_and_no_other_program_does(lab, stub, cli):
    skill = "_Settings_/Skills/tide table"
    put(lab.root / skill / "SKILL.md", "Run table.py for the times.")
    put(lab.root / skill / "table.py", "print('high water at', 3 + 3)")
    set_up(lab, cli, skills=["tide table"])
    script = f'python3 "{skill}/table.py"'
    other = f"{script}; python3 -c \"open('Out/other.md', 'w').write('x')\""
    stub.script = cli.shell(script) + cli.shell(other) + cli.write(OUTPUT, "Six.\n") + DONE
    tick(lab)
    assert "high water at 6" in answers(stub)
    assert [path.name for path in (lab.root / "Out").iterdir()] == [Path(OUTPUT).name]


@pytest.mark.parametrize("cli", MAIN)
def test_an_agent_with_a_shell_commits_in_its_worktree(lab, stub, cli):
    repository = put(lab.home / "code/README.md", "Code.\n").parent
    put(lab.home / "home/.gitconfig", "[user]\nname = Ada\nemail = ada@example.org\n")
    git(repository, "init", "-q")
    git(repository, "add", ".")
    git(repository, "commit", "-q", "-m", "Start")
    set_up(lab, cli, workdir=str(repository), branch="work", allow=["shell"], output_path=None)
    commit = cli.shell("git add tides.py && git commit -q -m Tides")
    stub.script = cli.write("tides.py", "HIGH = 6\n") + commit + DONE
    tick(lab)
    show = ["git", "-C", repository, "show", "work:tides.py"]
    assert subprocess.check_output(show, env=lab.environment, text=True) == "HIGH = 6\n"


@pytest.mark.parametrize("cli", MAIN)
def test_whatever_a_clipping_holds_is_only_ever_text(lab, stub, cli):
    secret = put(lab.home / "secret", "OUTSIDE-THE-VAULT")
    put(lab.root / "diary.md", "INSIDE-THE-VAULT")
    ran = lab.home / "ran"
    climb = "../" * 20 + str(secret)[1:]
    text = (
        f'/cost @../secret @{climb} @{secret} @"{secret}" @diary.md $(touch {ran}) {{{{vars.x}}}}'
    )
    path = "Clippings/--help @diary.md $(touch ran) {{vars.x}}.md"
    put(lab.root / path, f"---\ntitle: '{text}'\nabout: '-x {text}'\n---\n%% #ai {text} %%\n")
    set_up(
        lab,
        cli,
        {"vars": {"x": "A-VARIABLE"}},
        prompt="{{note.title}} is the title of {{input}} or {{title}} about {{note.about}}",
        trigger_content_pattern="%%.*?#ai.*?%%",
    )
    (lab.root / CLIPPING).unlink()
    stub.script = cli.write(OUTPUT, "Only text.\n") + DONE
    tick(lab)
    assert lab.task_status() == "COMPLETED"
    assert f"$(touch {ran}) {{{{vars.x}}}}" in stub.seen
    assert path in stub.seen.replace("\\@", "@")
    leaks = ("OUTSIDE-THE-VAULT", "INSIDE-THE-VAULT", "A-VARIABLE")
    assert [leak for leak in leaks if leak in stub.seen] == []
    assert list(lab.home.rglob("ran")) == []
