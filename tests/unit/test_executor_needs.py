"""What each driver asks of a `strict` sandbox."""

import json
import os
from pathlib import Path

import pytest

from reconcile.config.builtins import BUILTINS
from reconcile.config.types import Executor
from reconcile.run.executors import driver
from reconcile.run.executors.base import Launch, Output
from reconcile.run.sandbox import variables
from reconcile.run.sandbox.confinement import Confinement
from tests.support.drivers import put

KEYS = {
    *(name for builtin in BUILTINS.values() for name in builtin.key_variables),
    *("AWS_SECRET_ACCESS_KEY", "MISTRAL_API_KEY", "MY_KEY"),
}
OF_CLAUDE = {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"}
OF_CODEX = {"CODEX_API_KEY", "OPENAI_API_KEY"}


def invoke(kind, folder, *, mounts=True, vault="vault", environment=None, **more):
    (folder / "scratch").mkdir()
    launch = Launch(
        executor=Executor(name=kind, kind=kind, binary="agent"),
        cwd=folder / vault,
        workspace=folder / vault,
        scratch=folder / "scratch",
        environment={"HOME": str(folder / "home"), **(environment or {})},
        confinement=Confinement(level="strict", mounts=mounts),
        **more,
    )
    return driver(kind).invoke(launch)


@pytest.mark.parametrize(
    ("kind", "file", "text", "expected"),
    [
        ("claude_code", "", "", OF_CLAUDE),
        (
            "claude_code",
            ".claude/settings.json",
            '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}, "apiKeyHelper": "echo ${MY_KEY}"}',
            {*OF_CLAUDE, "AWS_SECRET_ACCESS_KEY", "MY_KEY"},
        ),
        ("claude_code", ".claude/settings.json", '{"apiKeyHelper": "\'", "env": 3}', OF_CLAUDE),
        ("codex_cli", "", "", OF_CODEX),
        (
            "codex_cli",
            ".codex/config.toml",
            '[model_providers.a]\nenv_key = "MISTRAL_API_KEY"\nenv_http_headers = {X = "MY_KEY"}',
            {*OF_CODEX, "MISTRAL_API_KEY", "MY_KEY"},
        ),
        ("codex_cli", ".codex/config.toml", "notify = 3\nmodel_providers = {a = 3}", OF_CODEX),
        ("gemini_cli", "", "", {"GEMINI_API_KEY", "GOOGLE_API_KEY"}),
        ("copilot_cli", "", "", {"COPILOT_GITHUB_TOKEN"}),
        ("continue_cli", "", "", {"CONTINUE_API_KEY", "ANTHROPIC_API_KEY"}),
        (
            "continue_cli",
            ".continue/config.yaml",
            "apiKey: ${{ secrets.MY_KEY }}",
            {"CONTINUE_API_KEY", "MY_KEY"},
        ),
        ("opencode", "", "", set()),
        (
            "opencode",
            ".config/opencode/opencode.jsonc",
            '{"model": "mistral/large", "apiKey": "{env:MY_KEY}"}',
            {"MISTRAL_API_KEY", "MY_KEY"},
        ),
        ("cursor_agent", "", "", {"CURSOR_API_KEY"}),
    ],
)
def test_a_cli_inherits_its_own_keys_and_no_others(tmp_path, kind, file, text, expected):
    if file:
        put(tmp_path / "home" / file, text)
    needed = invoke(kind, tmp_path).needs.variables
    assert set(variables.kept(dict.fromkeys(KEYS, "dummy"), needed)) == expected


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("~/bin/key work", [("HOME/bin/key", "work")]),
        ('cat "$HOME/my key" | tr -d x', [("cat", "HOME/my key"), ("tr", "-d", "x")]),
        ("echo $(pass show a); ", [("echo", "$"), ("pass", "show", "a")]),
    ],
)
def test_the_programs_of_a_key_helper_are_asked_for(tmp_path, line, commands):
    home = tmp_path / "home"
    put(home / ".claude/settings.json", json.dumps({"apiKeyHelper": line}))
    expected = [tuple(word.replace("HOME", str(home)) for word in each) for each in commands]
    assert list(invoke("claude_code", tmp_path).needs.commands) == expected


@pytest.mark.parametrize(
    ("kind", "keys", "is_recorded"),
    [
        ("claude_code", {}, True),
        ("claude_code", {"vault": "v" * 200}, False),
        ("claude_code", {"mounts": False}, False),
        ("codex_cli", {}, True),
        ("copilot_cli", {}, False),
        ("opencode", {}, False),
        ("cursor_agent", {}, False),
    ],
)
def test_a_session_is_recorded_only_if_it_is_saved(tmp_path, kind, keys, is_recorded):
    invoke(kind, tmp_path, **keys)
    ids = dict.fromkeys(("session_id", "thread_id", "sessionId", "sessionID"), "s1")
    lines = [json.dumps({"type": name, **ids}) for name in ("thread.started", "result")]
    output = Output(code=0, stdout="\n".join(lines), stderr="", scratch=tmp_path / "scratch")
    assert (driver(kind).read(output).session is not None) == is_recorded


def test_a_pipe_in_the_place_of_copilots_usage_file_is_not_read(tmp_path):
    [flag] = [word for word in invoke("copilot_cli", tmp_path).argv if "usage-output" in word]
    os.mkfifo(Path(flag.partition("=")[2]))
    output = Output(code=0, stdout="", stderr="", scratch=tmp_path / "scratch")
    assert driver("copilot_cli").read(output).tokens is None
