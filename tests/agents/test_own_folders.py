"""What a run leaves in a real CLI's own folder: no copy of the notes if so told, and its login."""

import json

import pytest

from reconcile.config.builtins import BUILTINS
from tests.agents.clis import ALL, CLAUDE, CODEX, COPILOT, GEMINI, MODULES, put
from tests.agents.summariser import CLIPPING, DONE, OUTPUT, set_up, tick

pytestmark = pytest.mark.agents

SENTINEL = "the-heron-stands-still"
ABLE = [cli for cli in ALL if not BUILTINS[cli.executor].always_keeps_transcript]


def copies_after(lab, stub, cli, ending, **keys):
    """The files outside the vault that hold the note's text, once a run has read and edited it."""
    temporary = lab.home / "tmp"
    temporary.mkdir()
    lab.environment["TMPDIR"] = str(temporary)
    set_up(lab, cli, allow=["shell"], max_retries=0, **keys)
    # So long that a CLI saves the command's output in a file of its own.
    lab.write(CLIPPING, f"First, {SENTINEL}.\n" + f"And {SENTINEL}.\n" * 5000)
    edit = cli.edit(CLIPPING, f"First, {SENTINEL}.", f"Still, {SENTINEL}.")
    stub.script = cli.shell(f"sort {CLIPPING}") + edit + cli.write(OUTPUT, "Read.\n") + ending
    [run] = tick(lab)["runs"]
    assert f"And {SENTINEL}" in stub.seen

    # The cache has the workspace, which is a copy of the vault, and the means to undo.
    folders = [lab.home / "home", temporary, *(lab.home / "cache").glob("*/runs")]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    copies = [path for path in files if SENTINEL.encode() in path.read_bytes()]
    return copies, lab.json("show", run["id"])


@pytest.mark.parametrize("cli", ALL)
def test_without_keep_transcript_no_copy_and_no_session_is_left(lab, stub, cli):
    copies, shown = copies_after(lab, stub, cli, DONE, keep_transcript=False)
    assert lab.task_status() == "COMPLETED"
    if cli in ABLE:
        assert copies == []
        assert (shown["session"], shown["resume"]) == (None, None)
    else:
        assert copies
        assert shown["session"]  # by which the user can delete it


@pytest.mark.parametrize("cli", [CLAUDE, CODEX, COPILOT])
def test_with_keep_transcript_the_search_finds_a_copy(lab, stub, cli):
    copies, _ = copies_after(lab, stub, cli, DONE)
    assert copies


@pytest.mark.parametrize("cli", ABLE)
def test_a_failed_run_leaves_no_copy_either(lab, stub, cli):
    copies, _ = copies_after(lab, stub, cli, [{"status": 400}], keep_transcript=False)
    assert lab.task_status() == "FAILED"
    assert copies == []


def test_nor_does_a_run_of_claude_that_we_end(lab, stub):
    silence = [{"text": "Late.", "delay": 30}]
    copies, _ = copies_after(lab, stub, CLAUDE, silence, keep_transcript=False, stall_minutes=0.1)
    assert "stalled" in lab.properties(lab.task())["error"]
    assert copies == []


# Has Gemini's own code save renewed tokens. A true renewal needs Google, so `fetch` is taken away.
RENEWING = """#!/usr/bin/env node
const gemini = await import(process.env.GEMINI_CODE);
globalThis.fetch = async () => ({ ok: false });
const client = await gemini.getOauthClient("oauth-personal", { getProxy() {} });
const [save] = client.listeners("tokens");
await save({ access_token: "renewed" });
process.exit(0);
"""


def test_tokens_that_gemini_saves_reach_the_users_login_file(lab):
    chunks = (MODULES / GEMINI.program).parent.glob("chunk-*.js")
    code = next(chunk for chunk in chunks if b"function cacheCredentials(" in chunk.read_bytes())
    program = put(lab.home / "renew.mjs", RENEWING)
    program.chmod(0o755)
    # With a ready token, it makes its client without asking anyone.
    env = {"GOOGLE_GENAI_USE_GCA": "true", "GOOGLE_CLOUD_ACCESS_TOKEN": "dummy"}
    executor = {"binary": str(program), "env": env | {"GEMINI_CODE": code.as_uri()}}
    set_up(lab, GEMINI, {"executors": {"gemini_cli": executor}}, output_type="none")
    tokens = {"access_token": "old", "refresh_token": "dummy"}
    login = put(lab.home / "home/.gemini/oauth_creds.json", tokens)
    tick(lab)
    assert lab.task_status() == "COMPLETED"
    assert json.loads(login.read_text()) == tokens | {"access_token": "renewed"}
