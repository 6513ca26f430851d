"""An executor with `api`: its config, and what is read from its server's response."""

import json

import pytest

from reconcile.config import parameters
from reconcile.config.model_servers import is_local
from reconcile.config.types import API, Executor
from reconcile.model.errors import FatalError
from reconcile.run.executors import api
from reconcile.run.executors.base import Launch, Output, Tokens

LOCAL = {"api": "http://127.0.0.1:1/v1", "model": "small"}
NODE = {"name": "A", "prompt": "Do it.", "executor": "local", "input_path": "In"}


def config_with(lab, server=LOCAL, **keys):
    lab.configure(NODE | keys, executors={"local": server})
    return lab.config()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"api": "localhost:11434"}, "not a server's base URL"),
        ({"api": "http://me:word@host/v1"}, "not a server's base URL"),
        ({"api": "http://host:port/v1"}, "not a server's base URL"),
        ({"model": ""}, "needs a model"),
        ({"command": ["cat"]}, "starts no program"),
        ({"api_key": "kéy"}, "characters that no key has"),
        ({"max_utilization": 80}, "above 0, up to 1,"),
        ({"hours": "at night"}, "hours"),
    ],
)
def test_a_faulty_server_is_named(lab, keys, cause):
    with pytest.raises(FatalError, match=cause):
        config_with(lab, LOCAL | keys, output_path="Out")


@pytest.mark.parametrize(
    ("keys", "address", "limit"),
    [
        ({"api": "http://host:8080/v1/chat/completions/"}, "http://host:8080/v1", None),
        ({"api": "http://host:11434/v1/"}, "http://host:11434/v1", 4096),
        ({"api": "http://host:11434/v1", "max_input_tokens": 9000}, "http://host:11434/v1", 9000),
    ],
)
def test_the_address_is_tidied_and_ollamas_has_a_limit(lab, keys, address, limit):
    executor = config_with(lab, LOCAL | keys, output_path="Out").executors["local"]
    assert executor.api == address
    assert executor.max_input_tokens == limit


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"executor": "claude_code", "executer": "local"}, 'unknown key "executer"'),
        ({"workers": [{"label": "x", "executer": "local"}]}, 'unknown key "executer"'),
        ({"move_to": "Done"}, "its reply has nowhere to go"),
        ({"answer": {"title": "text"}, "output_path": "Out"}, "nothing would write the note"),
        ({"output_type": "update_file", "rename_to": "{{answer}}"}, "replace the note's body"),
        ({"output_type": "update_file", "isolation": "none"}, "replace what you type"),
        ({"output_path": "Out", "workdir": "/code"}, "cannot work in a workdir"),
        ({"executor": "claude_code", "fallback_executors": ["local"]}, "nowhere to go"),
    ],
)
def test_a_node_that_would_lose_the_reply_is_set_aside(lab, keys, cause):
    [error] = config_with(lab, **keys).errors
    assert cause in error.cause


@pytest.mark.parametrize(
    "slip", ["default:", "  executor: local\ndefaults:", "executor: a\ndefaults:"]
)
def test_a_slip_does_not_hand_the_notes_to_another_executor(lab, slip):
    config_with(lab, output_path="Out")
    lab.edit("orchestrator.yaml", "defaults:", slip)
    with pytest.raises(FatalError, match="unknown key"):
        lab.config()


def test_a_short_key_is_a_secret_too(lab):
    assert "hunter2" in config_with(lab, LOCAL | {"api_key": "hunter2"}, output_path="Out").secrets


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("claude_code", {"model": "opus", "max_turns": 3, "tone": "dry"}),
        ("codex_cli", {"tone": "dry"}),
        ("local", {"model": "small", "tone": "dry"}),
    ],
)
def test_a_fallback_gets_the_nodes_words_but_not_its_flags(lab, name, expected):
    written = {"model": "opus", "max_turns": 3, "tone": "dry"}
    config = config_with(
        lab,
        executor="claude_code",
        output_path="Out",
        fallback_executors=["codex_cli", "local"],
        agent_params=written,
        review={"agent_params": written},
    )
    node = config.nodes["A"]
    assert parameters.for_work(node, config.executors[name]) == expected
    assert parameters.for_review(node, config.executors[name]) == expected


def test_a_fallback_keeps_its_own_variables(lab):
    keys = {"executor": "claude_code", "fallback_executors": ["local"], "output_path": "Out"}
    config = config_with(lab, LOCAL | {"env": {"KEY": "own"}}, env={"KEY": "x", "A": "b"}, **keys)
    assert config.executor_of(config.nodes["A"], "local").env == {"KEY": "own", "A": "b"}


@pytest.mark.parametrize(
    ("host", "expected"),
    {
        "localhost": True,
        "[::1]": True,
        "192.168.1.9": True,
        "nas.local": True,
        "models.example.org": False,
        "localhost.example.org": False,
    }.items(),
)
def test_which_servers_are_at_home(host, expected):
    assert is_local(f"http://{host}:1/v1") == expected


def report_of(folder, status, body, address="https://models.example.org/v1"):
    (folder / "prompt").write_text("Do it.")
    executor = Executor(name="local", kind=API, api=address)
    folders = {"cwd": folder, "workspace": folder, "scratch": folder}
    api.invoke(Launch(executor=executor, environment={}, params={"model": "small"}, **folders))
    event = json.dumps({"type": "response", "status": status, "body": body})
    return api.read(Output(code=0, stdout=event, stderr="", scratch=folder))


def choice(**fields):
    return {"choices": [fields], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}


PARTS = [{"type": "thinking", "text": "Hm."}, {"type": "text", "text": "Hi."}]


@pytest.mark.parametrize(
    ("status", "body", "field", "words"),
    [
        (200, choice(message={"content": PARTS}), "message", "Hi."),
        (200, choice(message={"refusal": "No."}), "error", "the model refused: No."),
        (200, choice(finish_reason="content_filter"), "error", "content filter"),
        (200, {"error": {"code": 502, "message": "Broke"}}, "trouble", "provider is failing"),
        (200, {"choices": []}, "trouble", "does not answer as"),
        (200, None, "trouble", "does not answer as"),
        (307, "", "trouble", "(HTTP 307)"),
        (404, "404 page not found", "trouble", "ends in /v1"),
        (429, {"error": "Slow down"}, "trouble", "Slow down"),
        (503, {"error": {"message": "Loading model"}}, "trouble", "Loading model"),
        (400, {"message": "Bad request"}, "error", "Bad request"),
    ],
)
def test_what_a_response_comes_to(tmp_path, status, body, field, words):
    report = report_of(tmp_path, status, body)
    assert words in getattr(report, field)
    assert "Hm." not in report.message


def test_only_a_model_away_from_home_has_a_price(tmp_path):
    body = choice(message={"content": "Hi."})
    away = report_of(tmp_path, 200, body)
    assert away.tokens_by_model == (Tokens(model="small", read=9, written=2),)
    assert report_of(tmp_path, 200, body, address=LOCAL["api"]).tokens_by_model == ()
