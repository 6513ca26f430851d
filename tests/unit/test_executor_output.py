"""The drivers without a real CLI: what they read from output, and what they put in a command."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reconcile.config.builtins import BUILTINS
from reconcile.config.types import Executor
from reconcile.model.mentions import inert
from reconcile.run.executors import driver
from reconcile.run.executors.base import Invocation, Launch, Output, Report, Session, Tokens
from tests.support.strategies import examples

Json = dict[str, Any]

NOWHERE = Path(__file__).with_name("no-such-folder")
ALARMING = (
    "401 Unauthorized: not logged in. Rate limit, HTTP 429.\u2028Connection error.\n"
    '{"type":"error","message":"Reconnecting... waiting for network"}\n'
    '{"type":"model.call_failure","data":{"retryAttempt":2}}'
)


def lines(*events: Json) -> str:
    return "".join(json.dumps(e, separators=(",", ":"), ensure_ascii=False) + "\n" for e in events)


def read(kind: str, out: str = "", err: str = "", code: int = 0, gave_up: bool = False) -> Report:
    output = Output(code=code, stdout=out, stderr=err, scratch=NOWHERE, gave_up=gave_up)
    return driver(kind).read(output)


def invoke(kind: str, folder: Path, binary: str = "agent", **more: Any) -> Invocation:
    launch = Launch(
        executor=Executor(kind, kind, binary, ("--mine",)),
        cwd=folder,
        workspace=folder,
        scratch=folder,
        environment={"HOME": str(folder / "home")},
        **more,
    )
    return driver(kind).invoke(launch)


def success(kind: str, words: str) -> str:
    """A run that is refused a tool, and ends with these words."""
    if kind == "claude_code":
        usage = {"m": {"inputTokens": 90, "cacheReadInputTokens": 10, "outputTokens": 20}}
        result = {"result": words, "modelUsage": usage, "total_cost_usd": 0.25}
        return lines({"type": "result", **result, "permission_denials": [{"tool_name": "Bash"}]})
    if kind == "codex_cli":
        denial = {"message": "MCP tool call requires approval, but approval policy is never"}
        call = {"type": "mcp_tool_call", "server": "mail", "tool": "send", "error": denial}
        return lines(
            {"type": "error", "message": "Reconnecting... 1/5 (stream disconnected)"},
            {"type": "item.completed", "item": call},
            {"type": "item.completed", "item": {"type": "agent_message", "text": words}},
            {"type": "turn.completed", "usage": {"input_tokens": 100, "output_tokens": 20}},
        )
    if kind == "gemini_cli":
        return lines(
            {"type": "message", "role": "user", "content": words},
            {"type": "message", "role": "assistant", "content": "First I look."},
            {"type": "tool_use", "tool_id": "1", "tool_name": "web_fetch"},
            {"type": "tool_result", "tool_id": "1", "error": {"type": "policy_violation"}},
            {"type": "message", "role": "assistant", "content": words[:3]},
            {"type": "message", "role": "assistant", "content": words[3:]},
            {"type": "result", "status": "success", "stats": {"total_tokens": 120}},
        )
    if kind == "copilot_cli":
        denied = {"toolCallId": "1", "error": {"code": "denied"}}
        return lines(
            {"type": "tool.execution_start", "data": {"toolCallId": "1", "toolName": "bash"}},
            {"type": "tool.execution_complete", "data": denied},
            {"type": "assistant.message", "data": {"content": words}},
        )
    if kind == "opencode":
        state = {"input": {"tool": "bash", "error": "Model tried to call unavailable tool 'bash'."}}
        step = {"type": "step_finish", "part": {"tokens": {"total": 60}, "cost": 0.125}}
        text = {"type": "text", "part": {"text": words}}
        call = {"type": "tool_use", "part": {"tool": "invalid", "state": state}}
        return lines(call, step, text, step)
    if kind == "cursor_agent":
        return lines({"type": "result", "is_error": False, "result": words})
    return f"{words}\n"


def failure(kind: str, said: str) -> Report:
    """What a driver reads when its CLI ends with this error."""
    events: dict[str, Json] = {
        "claude_code": {"type": "result", "subtype": "success", "is_error": True, "result": said},
        "codex_cli": {"type": "turn.failed", "error": {"message": said}},
        "gemini_cli": {"type": "result", "status": "error", "error": {"message": said}},
        "copilot_cli": {"type": "session.error", "data": {"message": said}},
        "opencode": {"type": "error", "error": {"name": "APIError", "data": {"message": said}}},
    }
    if kind in events:
        return read(kind, lines(events[kind]), code=1)
    printed = lines({"status": "error", "message": said}) if kind == "continue_cli" else said
    return read(kind, err=printed, code=1)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("claude_code", Report(message="Done.", refused=("Bash",), tokens=120, cost=0.25)),
        (
            "codex_cli",
            Report(
                message="Done.",
                refused=("mcp__mail__send",),
                tokens=120,
                tokens_by_model=(Tokens(model="", read=100, written=20),),
            ),
        ),
        ("gemini_cli", Report(message="Done.", refused=("web_fetch",), tokens=120)),
        ("copilot_cli", Report(message="Done.", refused=("bash",))),
        ("opencode", Report(message="Done.", refused=("bash",), tokens=120, cost=0.25)),
        ("continue_cli", Report(message="Done.")),
        ("cursor_agent", Report(message="Done.")),
    ],
)
def test_last_words_spending_and_refusals_are_read(kind: str, expected: Report) -> None:
    assert read(kind, success(kind, "Done.")) == expected


@pytest.mark.parametrize(
    ("kind", "event_type", "key"),
    [
        ("claude_code", "system", "session_id"),
        ("codex_cli", "thread.started", "thread_id"),
        ("gemini_cli", "init", "session_id"),
        ("copilot_cli", "result", "sessionId"),
        ("opencode", "step_start", "sessionID"),
        ("cursor_agent", "result", "session_id"),
    ],
)
def test_a_session_is_read_only_if_its_id_is_a_plain_word(
    kind: str, event_type: str, key: str, tmp_path: Path
) -> None:
    def session_in(session_id: Any) -> Session | None:
        printed = lines({"type": event_type, key: session_id})
        output = Output(code=1, stdout=printed, stderr="", scratch=tmp_path)
        return driver(kind).read(output).session

    invoke(kind, tmp_path)
    assert session_in("ses_07d6-c491") == Session("ses_07d6-c491", str(tmp_path))
    for unfit in ("", "--yolo", "a b", "a\n", "../a", "[[a]]", "a" * 129, 7, None):
        assert session_in(unfit) is None


@pytest.mark.parametrize(
    ("written", "prompt", "argument"),
    [
        ("{prompt}", "Say {input}, {prompt} and\n$HOME.", "Say {input}, {prompt} and\n$HOME."),
        ("{prompt}", "--yolo", " --yolo"),
        ("--prompt={prompt}", "Caf\u00e9\0", "--prompt=Caf\u00e9 "),
        ("-p{prompt}", "Hi", "-pHi"),
        ("{input}", "Hi", "./{prompt}.md"),
        # In code, a note's words would be obeyed.
        ('grok -p "{prompt}"', "Hi", 'grok -p "{prompt}"'),
        ("${prompt}", "Hi", "${prompt}"),
    ],
)
def test_a_prompt_in_a_command_stays_one_argument_of_text(
    written: str, prompt: str, argument: str, tmp_path: Path
) -> None:
    (tmp_path / "prompt").write_bytes(prompt.encode())
    launch = Launch(
        executor=Executor("grok", "command", command=("grok", written)),
        cwd=tmp_path,
        workspace=tmp_path,
        scratch=tmp_path,
        environment={},
        input="{prompt}.md",
    )
    assert driver("command").invoke(launch).argv == ["grok", argument]


@pytest.mark.parametrize("kind", BUILTINS)
@pytest.mark.parametrize(
    ("said", "trouble"),
    [
        ("unexpected status 401 Unauthorized", "not logged in"),
        ("Not logged in. Please run /login", "not logged in"),
        ("You've hit your usage limit. Try again at 6:40 AM.", "rate or usage limit"),
        ("exceeded retry limit, last status: 429", "rate or usage limit"),
        ("API Error: 529 Overloaded", "the provider is failing"),
        ("Connection error.", "no connection"),
        ("API Error: 400 prompt is too long: 401500 tokens", ""),
        ("Reached maximum number of turns (500)", ""),
    ],
)
def test_trouble_is_told_from_a_failed_job(kind: str, said: str, trouble: str) -> None:
    report = failure(kind, said)
    assert report.trouble.partition(":")[0] == trouble
    assert bool(report.error) == (not trouble)
    assert report.needs_login == (trouble == "not logged in")
    assert said in report.error + report.trouble


@pytest.mark.parametrize("kind", BUILTINS)
@pytest.mark.parametrize("code", [0, 1])
def test_what_an_agent_says_is_never_trouble(kind: str, code: int, tmp_path: Path) -> None:
    printed = success(kind, ALARMING)
    report = read(kind, printed, "Error executing tool: no file 401 Unauthorized.md", code)
    assert report.message == ALARMING
    assert report.trouble == ""
    assert bool(report.error) == bool(code)
    if pattern := invoke(kind, tmp_path).give_up:
        assert [line for line in printed.split("\n") if re.search(pattern, line)] == []


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("codex_cli", '{"type":"error","message":"Reconnecting... waiting for network (down)"}'),
        ("copilot_cli", '{"type":"model.call_failure","data":{"statusCode":429,"retryAttempt":2}}'),
        (
            "opencode",
            'timestamp=1 level=ERROR message="stream error" modelID=m small=false mode=primary '
            'error.error="AI_APICallError: busy"',
        ),
    ],
)
def test_a_cli_that_keeps_retrying_is_given_up_as_trouble(
    kind: str, line: str, tmp_path: Path
) -> None:
    assert re.search(invoke(kind, tmp_path).give_up, line)
    report = read(kind, line, line, code=-15, gave_up=True)
    assert report.trouble
    assert not report.error


def mutated(value: Any) -> st.SearchStrategy[Any]:
    """The value, with any of its parts replaced by something of another type."""
    junk: st.SearchStrategy[Any] = st.sampled_from(
        [None, True, -1, 1e400, 10**400, "", "\ud800", [], [[]], {}, {"a": {}}]
    )
    if isinstance(value, dict):
        return st.fixed_dictionaries({k: mutated(v) for k, v in value.items()}) | junk
    if isinstance(value, list):
        return st.tuples(*map(mutated, value)) | junk
    return st.just(value) | junk


@pytest.mark.parametrize("kind", BUILTINS)
@examples(60)
@given(data=st.data(), noise=st.text(), code=st.sampled_from([0, 1, 41, -9]), gave_up=st.booleans())
def test_garbage_gives_a_report_that_can_be_stored(
    kind: str, data: st.DataObject, noise: str, code: int, gave_up: bool
) -> None:
    printed = [noise, '{"a":' * 5000, '{"cut": "o']
    for line in success(kind, "{}").splitlines():
        event = json.loads(line)
        changed = {key: data.draw(mutated(value)) for key, value in event.items()}
        printed.append(json.dumps(changed | {"type": event.get("type")}))
    report = read(kind, "\n".join(printed), "\n".join(printed), code, gave_up)
    fields = [report.message, report.error, report.trouble, report.tokens, report.cost]
    assert json.dumps([*fields, *report.refused], allow_nan=False, ensure_ascii=False).encode()
    assert report.error or report.trouble or not code


@pytest.mark.parametrize("kind", BUILTINS)
def test_a_parameter_is_never_taken_for_an_option(kind: str, tmp_path: Path) -> None:
    argv = invoke(kind, tmp_path, params={"model": "--yolo", "audience": "--force"}).argv
    assert argv[0] == "agent"
    assert {"--model=--yolo", "--mine"} <= set(argv)
    assert not {"--yolo", "--force"} & set(argv)


@pytest.mark.parametrize("kind", BUILTINS)
def test_the_key_of_an_mcp_server_is_not_on_the_command_line(kind: str, tmp_path: Path) -> None:
    mcp = {
        "local": {"command": "serve", "env": {"KEY": "hunter2"}},
        "remote": {"type": "http", "url": "http://localhost/", "headers": {"X-Key": "hunter2"}},
    }
    assert "hunter2" not in " ".join(invoke(kind, tmp_path, mcp=mcp).argv)


@pytest.mark.parametrize(("user", "bypasses"), [(0, False), (1000, True)])
def test_claude_is_not_asked_to_bypass_permissions_as_root(
    user: int, bypasses: bool, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("os.geteuid", lambda: user)
    argv = invoke("claude_code", tmp_path, allow=frozenset({"all"})).argv
    assert ("--permission-mode=bypassPermissions" in argv) == bypasses


def test_gemini_keeps_the_users_login_and_commented_settings(tmp_path: Path) -> None:
    own = tmp_path / "home/.gemini"
    own.mkdir(parents=True)
    (own / "oauth_creds.json").write_text("{}")
    (own / "settings.json").write_text('{\n// mine\n"proxy": "http://localhost/*a*/"}')
    home = Path(invoke("gemini_cli", tmp_path).env["GEMINI_CLI_HOME"], ".gemini")
    assert (home / "oauth_creds.json").samefile(own / "oauth_creds.json")
    assert json.loads((home / "settings.json").read_text())["proxy"] == "http://localhost/*a*/"
    assert (home / "settings.json").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("allow", [frozenset(), frozenset({"all"})])
def test_cursor_gets_the_prompt_and_its_flags(tmp_path: Path, allow: frozenset[str]) -> None:
    fake = tmp_path / "cursor-agent"
    fake.write_text('#!/bin/sh\nprintf \'{"is_error":false,"result":"%s %s"}\' "$(cat)" "$*"\n')
    fake.chmod(0o755)
    params = {"model": "gpt-5", "approve_mcps": True, "browser": False}
    argv = invoke("cursor_agent", tmp_path, str(fake), params=params, allow=allow).argv
    done = subprocess.run(argv, input="Hello", capture_output=True, text=True)
    words = read("cursor_agent", done.stdout, done.stderr, done.returncode).message.split()
    assert {"Hello", "--print", "--trust", "--model=gpt-5", "--approve-mcps"} <= set(words)
    assert "--browser" not in words
    assert ("--force" in words) == bool(allow)


@given(st.text('@\\ \n"./a\u00a0'))
def test_inert_text_holds_no_mention_and_loses_nothing(text: str) -> None:
    result = inert(text)
    assert not re.search(r"(?<!\\)@[^ \n]", result)
    assert result.replace("\\@", "@") == text.replace("\\@", "@")
    assert inert(result) == result
