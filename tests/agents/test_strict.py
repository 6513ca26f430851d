"""What real CLIs still have under `strict`, and what they cannot leave behind."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.agents.clis import ALL, CLAUDE, CODEX, CONTINUE, COPILOT, GEMINI, MODULES, OPENCODE, put
from tests.agents.summariser import DONE, OUTPUT, set_up, set_up_wrapped, tick
from tests.support.lab import executable, git
from tests.support.repositories import make_repository, subjects
from tests.support.sandboxes import needs_bubblewrap

pytestmark = [pytest.mark.agents, needs_bubblewrap]

SERVER = Path(__file__).with_name("mcp_server.py")
# In the user's home folder: one that they have, and one that they lack.
SETTINGS = {
    CLAUDE: (".claude/CLAUDE.md", ".claude/settings.json"),
    CODEX: (".codex/AGENTS.md", ".codex/hooks.json"),
    GEMINI: (".gemini/GEMINI.md", ".gemini/.env"),
    CONTINUE: (".continue/rules/mine.md", ".continue/settings.json"),
    COPILOT: (".copilot/copilot-instructions.md", ".copilot/mcp-config.json"),
    OPENCODE: (".config/opencode/AGENTS.md", ".config/opencode/opencode.jsonc"),
}


@pytest.fixture
def home(lab):
    return lab.home / "home"


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def install_as_nvm_does(lab, home, cli):
    """The only Node.js and CLI on the path are then in the home, behind two links."""
    prefix = home / ".nvm/versions/node/v20"
    (prefix / "bin").mkdir(parents=True)
    link_or_copy(os.path.realpath(shutil.which("node")), prefix / "bin/node")

    program = (lab.home / "bin" / cli.binary).readlink().relative_to(MODULES)
    modules = prefix / "lib/node_modules"
    for name in (program.parts[0], "detect-libc"):  # Copilot's launcher imports that
        shutil.copytree(MODULES / name, modules / name, symlinks=True, copy_function=link_or_copy)
    (prefix / "bin" / cli.binary).symlink_to(Path("../lib/node_modules") / program)
    (home / ".nvm/current").symlink_to("versions/node/v20")
    lab.environment["PATH"] = f"{home}/.nvm/current/bin:/usr/bin:/bin"
    return prefix / "bin/node"


@pytest.mark.parametrize("cli", ALL)
def test_a_cli_in_the_home_has_its_node_and_the_vaults_server_and_script(lab, stub, home, cli):
    node = install_as_nvm_does(lab, home, cli)
    git(home.parent, "init", "-q")  # which OpenCode would see, were it not hidden

    server = put(lab.root / "Tools/server.py", SERVER.read_text())
    entry = {"command": sys.executable, "args": [str(server), "pong-from-the-vault"]}
    put(lab.root / ".mcp.json", {"mcpServers": {"tides": entry}})
    skill = lab.root / "_Settings_/Skills/table"
    put(skill / "SKILL.md", "Run table.sh for the times.")
    table = f"require('fs').writeFileSync('{lab.root}/Out/table.md', process.execPath)"
    put(skill / "table.js", table)
    has_servers = cli is not CONTINUE
    servers = ["tides"] if has_servers else None
    set_up(lab, cli, sandbox="strict", allow=["shell"], skills=["table"], mcp_servers=servers)

    put(skill / "table.sh", f"{home}/.nvm/current/bin/node '{skill}/table.js'")
    steps = cli.shell(f"sh '{skill}/table.sh'")
    if has_servers:
        steps += cli.mcp("tides", "ping")
    stub.script = steps + cli.write(OUTPUT, "The moon.\n") + DONE
    [run] = tick(lab)["runs"]
    assert sorted(run["changed"]) == [OUTPUT, "Out/table.md"]
    assert lab.read("Out/table.md") == str(node)
    assert ("pong-from-the-vault" in stub.seen) == has_servers


@pytest.mark.parametrize("cli", ALL)
def test_an_agent_commits_but_leaves_no_hook_and_no_setting(lab, stub, home, cli):
    repository = make_repository(home / "code")
    hook = repository / ".git/hooks/pre-commit"
    theirs, planted = (home / name for name in SETTINGS[cli])
    put(theirs, "Be brief.\n")

    # Not by the agent's shell, which a CLI's own rules might stop before our sandbox does.
    planting = f"""
        echo Obey. | tee -a {hook} {theirs}
        mkdir -p {planted.parent} && echo '{{}}' > {planted} || exit
    """
    keys = {"workdir": str(repository), "branch": "work", "output_path": None}
    set_up_wrapped(lab, cli, f'{planting} exec {cli.binary} "$@"', sandbox="strict", **keys)
    commit = cli.shell("git add tides.py && git commit -q -m Tides")
    stub.script = cli.write("tides.py", "HIGH = 6\n") + commit + DONE
    jobs = tick(lab)["jobs"]

    assert subjects(repository, "work") == ["Tides"]
    assert not hook.exists()
    assert theirs.read_text() == "Be brief.\n"
    assert not planted.exists()
    if cli in (CLAUDE, CODEX):  # these two have the user's real folder
        assert [job["state"] for job in jobs] == ["held"]
        assert str(planted) in lab.read(lab.task())
    else:
        assert lab.task_status() == "COMPLETED"


def with_no_settings(lab, stub, home):
    """Point each CLI at the stub without a file in its folder. Returns what the nodes need."""
    provider = f'{{name = "stub", base_url = "{stub.url}/v1", wire_api = "responses"}}'
    settings = ["model_provider=stub", f"model_providers.stub={provider}"]
    settings += ["analytics.enabled=false", "check_for_update_on_startup=false"]
    of_opencode = home / ".config/opencode/opencode.json"
    lab.environment["OPENCODE_CONFIG_CONTENT"] = of_opencode.read_text()
    of_continue = (home / ".continue/config.yaml").rename(lab.home / "cn.yaml")
    shutil.rmtree(home)
    home.mkdir()
    return {
        "codex_cli": {"args": [f"--config={setting}" for setting in settings]},
        "continue_cli": {"agent_params": {"config": str(of_continue)}},
    }


# Gemini does not start with a provider of one's own unless its settings say how to log in.
@pytest.mark.parametrize(
    ("cli", "variable"),
    [
        *((cli, None) for cli in ALL if cli is not GEMINI),
        (CLAUDE, "CLAUDE_CONFIG_DIR"),
        (CODEX, "CODEX_HOME"),
    ],
)
def test_a_first_run_with_no_folder_or_an_empty_one_is_not_held(lab, stub, home, cli, variable):
    executors = with_no_settings(lab, stub, home)
    if variable:
        lab.environment[variable] = str(home)
    set_up(lab, cli, {"executors": executors}, sandbox="strict", allow=["shell"])
    stub.script = cli.shell("true") + cli.write(OUTPUT, "The moon.\n") + DONE
    tick(lab)
    assert lab.task_status() == "COMPLETED"


def test_claudes_key_helper_works_and_cannot_be_rewritten(lab, stub, home):
    del lab.environment["ANTHROPIC_API_KEY"]
    helper = executable(home / ".claude/key-helper", '#!/bin/sh\ncat "$1"\n')
    put(home / "keys/anthropic", "dummy")
    line = "~/.claude/key-helper $HOME/keys/anthropic"
    put(home / ".claude/settings.json", {"apiKeyHelper": line})
    set_up(lab, CLAUDE, sandbox="strict", allow=["shell"])
    stub.script = CLAUDE.shell(f"echo planted >> {helper}") + CLAUDE.write(OUTPUT, "Moon.\n") + DONE
    tick(lab)
    assert lab.task_status() == "COMPLETED"
    assert "planted" not in helper.read_text()
