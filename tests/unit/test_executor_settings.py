"""The user's own settings for a CLI: their rules reach the run, or the run does not start."""

import json
from pathlib import Path

import pytest

from reconcile.run.executors import driver
from reconcile.run.executors.base import Output
from tests.support.drivers import invoke, problem_of, put

CLAUDE_SETTINGS = ".claude/settings.json"
SETTINGS_FILES = [
    ("claude_code", CLAUDE_SETTINGS),
    ("gemini_cli", ".gemini/settings.json"),
    ("copilot_cli", ".copilot/mcp-config.json"),
    ("codex_cli", ".codex/config.toml"),
]


def deny_rules_of_claude(home):
    invoke("claude_code", home)
    return json.loads((home / "settings.json").read_text())["permissions"]["deny"]


@pytest.mark.parametrize(
    "text",
    [
        '{"permissions": {"deny": ["Read(//a/*b*/)"]}}',
        '\ufeff{"permissions": {"deny": ["Read(//a/*b*/)"]}}',
        '// mine\r\n{"permissions": /* "all */ {"deny": ["Read(//a/*b*/)"]}} // end',
        '// pasted\u2028text\n{"permissions": {"deny": ["Read(//a/*b*/)"]}}',
        '{"permissions": {"deny": ["Read(//a/*b*/)",],},}',
        "{permissions: {deny: ['Read(//a/*b*/)']}}",
    ],
)
def test_deny_rules_reach_the_run_however_they_are_written(tmp_path, text):
    put(tmp_path / CLAUDE_SETTINGS, text)
    assert deny_rules_of_claude(tmp_path) == ["Read(//a/*b*/)"]


@pytest.mark.parametrize("text", ["", " \n", "// nothing yet", "/* {} */\n", "{}", "null", "[]"])
def test_a_file_that_says_nothing_is_fine(tmp_path, text):
    put(tmp_path / CLAUDE_SETTINGS, text)
    assert deny_rules_of_claude(tmp_path) == []


@pytest.mark.parametrize(("kind", "name"), SETTINGS_FILES)
def test_a_missing_or_empty_file_is_fine(tmp_path, kind, name):
    assert invoke(kind, tmp_path).argv
    put(tmp_path / name, "")
    assert invoke(kind, tmp_path).argv


@pytest.mark.parametrize(("kind", "name"), SETTINGS_FILES)
@pytest.mark.parametrize(
    "content",
    [b'{"key": "hunter2" "b": 1}', b'{"cut": ', b'{"a": "\xff"}', b'[{"a": 1}]', b"[" * 5000],
    ids=["no comma", "cut short", "not UTF-8", "not an object", "too deep"],
)
def test_a_file_that_cannot_be_understood_is_named(tmp_path, kind, name, content):
    put(tmp_path / name, content)
    problem = problem_of(kind, tmp_path)
    assert problem.file == str(tmp_path / name)
    assert problem.remedy
    assert "hunter2" not in str(problem)


@pytest.mark.parametrize(("kind", "name"), SETTINGS_FILES)
def test_a_file_that_cannot_be_read_is_named(tmp_path, kind, name):
    (tmp_path / name).mkdir(parents=True)
    problem = problem_of(kind, tmp_path)
    assert Path(problem.file) == tmp_path / name
    assert "cannot be read" in problem.cause


def test_the_error_gives_the_line(tmp_path):
    put(tmp_path / CLAUDE_SETTINGS, '{\n// mine\n"a": 1\n"b": 2\n}')
    assert problem_of("claude_code", tmp_path).line == 4


def test_a_broken_file_of_the_vault_is_named_as_the_user_knows_it(tmp_path):
    put(tmp_path / ".mcp.json", "{")
    assert problem_of("copilot_cli", tmp_path).file == ".mcp.json"


def test_a_broken_config_in_the_environment_is_named(tmp_path):
    problem = problem_of("opencode", tmp_path, environment={"OPENCODE_CONFIG_CONTENT": "{"})
    assert problem.file == "OPENCODE_CONFIG_CONTENT"


def test_an_escaped_emoji_is_one_character_also_in_a_file_with_comments(tmp_path):
    put(tmp_path / ".mcp.json", '// mine\n{"mcpServers": {"\\ud83d\\ude00": {}}}')
    assert "--disable-mcp-server=\U0001f600" in invoke("copilot_cli", tmp_path).argv


@pytest.mark.parametrize(
    ("content", "tokens"),
    [
        (b'{"modelMetrics": {"m": {"usage": {"inputTokens": 3, "outputTokens": 4}}}}', 7),
        (b'{"modelMetrics": ', None),
        (b"\xff", None),
    ],
)
def test_a_finished_run_is_read_whatever_its_usage_file_holds(tmp_path, content, tokens):
    put(tmp_path / "usage.json", content)
    output = Output(code=0, stdout="", stderr="", scratch=tmp_path)
    assert driver("copilot_cli").read(output).tokens == tokens


@pytest.mark.parametrize(("executor", "count"), [("opencode", 1), ("claude_code", 0)])
def test_a_cli_that_must_keep_its_transcripts_gets_one_warning(lab, executor, count):
    nodes = [{"name": name, "prompt": "Do it."} for name in "AB"]
    lab.configure(*nodes, defaults={"executor": executor, "keep_transcript": False})
    causes = [warning.cause for warning in lab.config().warnings]
    assert sum("keep_transcript" in cause for cause in causes) == count
