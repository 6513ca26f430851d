"""The TOML that Codex and Gemini are given means what was meant, whatever the text in it."""

import tomllib

import pytest

from tests.support.drivers import invoke, problem_of, put

AWKWARD = ["a.b", 'say "hi" \\', "x = 1\n[y]", "노트 \U0001f600", "\x7f\x1b\t", ""]


def codex_servers(home, mcp):
    prefix = "--config=mcp_servers="
    [flag] = [word for word in invoke("codex_cli", home, mcp=mcp).argv if word.startswith(prefix)]
    return tomllib.loads(f"servers = {flag.removeprefix(prefix)}")["servers"]


@pytest.mark.parametrize("text", AWKWARD)
def test_any_text_reaches_codex_as_it_is(tmp_path, text):
    servers = codex_servers(tmp_path, {text: {"command": text, "args": [text, text]}})
    assert list(servers) == [text]
    assert servers[text]["command"] == text
    assert servers[text]["args"] == [text, text]


def test_a_server_of_the_users_is_turned_off_even_if_its_name_has_a_dot(tmp_path):
    put(tmp_path / ".codex/config.toml", '[mcp_servers."a.b"]\ncommand = "serve"\n')
    assert codex_servers(tmp_path, {}) == {"a.b": {"enabled": False}}


@pytest.mark.parametrize("arguments", [None, [None], [{"a": None}]])
def test_a_null_that_toml_cannot_hold_is_named(tmp_path, arguments):
    problem = problem_of("codex_cli", tmp_path, mcp={"s": {"command": "c", "args": arguments}})
    assert problem.file == ".mcp.json"
    assert "null" in problem.cause


@pytest.mark.parametrize("text", AWKWARD)
def test_any_text_reaches_the_policy_of_gemini_as_it_is(tmp_path, text):
    invoke("gemini_cli", tmp_path, mcp={text: {"command": "serve"}})
    rules = tomllib.loads((tmp_path / "policy.toml").read_text(encoding="utf-8"))["rule"]
    assert [rule["mcpName"] for rule in rules if "mcpName" in rule] == [text]
