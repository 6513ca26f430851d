"""What the drivers make of limits, tokens and schemas, in cases that the stub does not show."""

import json
import os
from datetime import datetime

import pytest

from reconcile.model.records import Limit
from reconcile.run.executors import driver, limits, schemas
from reconcile.run.executors.base import Output, Tokens
from tests.support.drivers import invoke, put

PRINTED_AT = datetime(2027, 3, 1, 0, 10).timestamp()


def output_of(scratch, *events):
    printed = "".join(f"{json.dumps(event)}\n" for event in events)
    put(scratch / "stdout", printed)
    os.utime(scratch / "stdout", (PRINTED_AT, PRINTED_AT))
    return Output(code=0, stdout=printed, stderr="", scratch=scratch)


WEEK = {"rateLimitType": "seven_day", "resetsAt": 900}
WINDOWS = {
    "five_hour": {"utilization": 0.3, "resetsAt": 100},
    "seven_day": {"utilization": 1.02, "resetsAt": 900},
}


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        (
            WEEK | {"status": "rejected", "unifiedWindows": WINDOWS},
            (Limit("five_hour", 100, 0.3), Limit("seven_day", 900, 1.0, is_reached=True)),
        ),
        (WEEK | {"status": "allowed_warning", "utilization": 0.9}, (Limit("seven_day", 900, 0.9),)),
        (WEEK | {"status": "rejected", "isUsingOverage": True}, (Limit("seven_day", 900),)),
        (WEEK | {"status": "rejected", "utilization": 0.1}, (Limit("seven_day", 900, 0.1),)),
        (WEEK | {"status": "rejected"}, (Limit("seven_day", 900, is_reached=True),)),
        ({"status": "rejected"}, ()),
        (WEEK | {"resetsAt": 1.8e12, "utilization": "most"}, (Limit("seven_day"),)),
        ({"rateLimitType": "[[a]]", "resetsAt": 900, "unifiedWindows": 7}, (Limit("", 900),)),
        (None, ()),
    ],
)
def test_claudes_limits(info, expected):
    assert limits.of_claude({"rate_limit_info": info}) == expected


@pytest.mark.parametrize(("is_extra", "is_subscription"), [(False, True), (True, False)])
def test_claudes_extra_usage_is_really_paid_for(tmp_path, is_extra, is_subscription):
    event = {"type": "rate_limit_event", "rate_limit_info": {"isUsingOverage": is_extra}}
    assert driver("claude_code").read(output_of(tmp_path, event)).is_subscription == is_subscription


@pytest.mark.parametrize(
    ("read", "error", "expected"),
    [
        (limits.of_codex, "or try again at 12:40 AM.", datetime(2027, 3, 1, 0, 41)),
        (limits.of_codex, "Try again at 12:05 PM.", datetime(2027, 3, 1, 12, 6)),
        (limits.of_codex, "try again at Mar 3rd, 2027 11:59 PM.", datetime(2027, 3, 4)),
        (limits.of_codex, "try again at Feb 30th, 2027 1:00 PM.", None),
        (limits.of_codex, "try again later.", None),
        (limits.of_gemini, "Your quota will reset after 2h5m.", datetime(2027, 3, 1, 2, 15)),
        (limits.of_gemini, "Your quota will reset after 120s.", datetime(2027, 3, 1, 0, 12)),
        (limits.of_gemini, "Your quota will reset after 50ms.", None),
        (limits.of_gemini, "Please retry in 40s.", None),
    ],
)
def test_a_reset_in_words_counts_from_when_it_was_printed(tmp_path, read, error, expected):
    found = read(error, output_of(tmp_path))
    assert [datetime.fromtimestamp(limit.resets_at) for limit in found] == (
        [expected] if expected else []
    )


def test_a_time_of_codex_in_another_zone_is_not_read(tmp_path):
    invoke("codex_cli", tmp_path, {"TZ": "Pacific/Chatham"})
    assert limits.of_codex("try again at 6:40 AM.", output_of(tmp_path)) == ()


@pytest.mark.parametrize(
    ("config", "params", "model", "is_subscription"),
    [
        ('model = "a"', {}, "a", False),
        ('model = "a"\nforced_login_method = "chatgpt"', {"model": "b"}, "b", True),
        ('model = "a"', {"profile": "fast"}, "", False),
        ('model = "a"\nmodel_provider = "ollama"', {}, "", False),
        ("", {}, "", False),
    ],
)
def test_codexs_model_is_named_only_if_it_is_sure(tmp_path, config, params, model, is_subscription):
    put(tmp_path / "codex/config.toml", config)
    invoke("codex_cli", tmp_path, {"CODEX_HOME": str(tmp_path / "codex")}, params=params)
    usage = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 20}
    output = output_of(tmp_path, {"type": "turn.completed", "usage": usage})
    report = driver("codex_cli").read(output)
    assert report.tokens_by_model == (
        Tokens(model=model, read=100, read_from_cache=60, written=20),
    )
    assert report.is_subscription == is_subscription


def test_geminis_thoughts_count_as_output_and_a_google_account_is_a_subscription(tmp_path):
    login = {"security": {"auth": {"selectedType": "oauth-personal"}}}
    put(tmp_path / ".gemini/settings.json", json.dumps(login))
    invoke("gemini_cli", tmp_path)
    used = {"total_tokens": 150, "input_tokens": 100, "output_tokens": 20, "cached": 60}
    result = {"type": "result", "stats": {"models": {"pro": used, "flash": {"total_tokens": 0}}}}
    report = driver("gemini_cli").read(output_of(tmp_path, result))
    assert report.tokens_by_model == (
        Tokens(model="pro", read=100, read_from_cache=60, written=50),
    )
    assert report.is_subscription


def schema_of(name="tags", **item):
    field = {"type": "array", "items": {"type": "string", **item}}
    rules = {"required": [name], "additionalProperties": False}
    return {"type": "object", "properties": {name: field}, **rules}


@pytest.mark.parametrize(
    ("schema", "for_claude", "for_codex"),
    [
        (schema_of(enum=["café"]), True, True),
        (schema_of("título"), False, True),
        (schema_of(enum=[f"t{number}" for number in range(1001)]), True, False),
        (schema_of(enum=["t" * 100_000]), False, False),
        (schema_of(enum=['The "best"']), True, False),
        (schema_of(minLength=1), True, False),
        (schema_of() | {"required": []}, True, False),
        (None, False, False),
    ],
)
def test_a_schema_that_a_provider_might_refuse_is_not_passed(schema, for_claude, for_codex):
    assert bool(schemas.for_claude(schema)) == for_claude
    assert bool(schemas.for_codex(schema)) == for_codex
